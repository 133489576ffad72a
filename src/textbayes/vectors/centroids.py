"""Each class's centroid, and a word's weight: how far its vector points the centroid's way.

A centroid is the mean vector of a class's words, less that of all words. So it follows from the
counts, and learning, forgetting and merging need nothing more.

A sum of vectors has one more column, which counts them.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from textbayes.arrays import Array, Floats, Floats2D, Ids, Ids2D, Ints
from textbayes.counts.counts import Counts
from textbayes.counts.rows import Rows, cells_of, class_in
from textbayes.jit.compiling import kernel, vectorised
from textbayes.text.listing import Listing
from textbayes.threads import plain_blas
from textbayes.vectors.table import Vectors
from textbayes.vocabulary.pieces import list_word_pieces

_SHORTEST = 0.01  # of a usual vector's length; a centroid shorter than this has no clear direction
_ROWS_AT_ONCE = 1 << 10  # whose floats stay in the cache


class Centroids(NamedTuple):
    offsets: Ints  # by feature, into `pieces`
    pieces: Ids
    table: Annotated[NDArray[np.int8], 2]
    usual_length: float
    trust: float  # the square of the share of the counted words that have a vector
    sums: Floats2D  # by class
    total: Floats


@plain_blas()
def centroids_of(vectors: Vectors, counts: Counts, words: Array) -> Centroids:
    """`words` are the features that have vectors, in rising order."""
    offsets, pieces = list_word_pieces(counts.vocabulary, words, vectors.pieces)
    totals = counts.totals(words)
    trust = float(totals[np.diff(offsets) > 0].sum() / max(int(totals.sum()), 1)) ** 2
    offsets = np.repeat(offsets, np.diff(np.r_[-1, words, counts.features]))
    used, places = np.unique(pieces, return_inverse=True)
    # Counted by piece first, so that the order in which words were learnt cannot matter.
    by_piece = np.zeros((len(used), len(counts.classes)))
    count_pieces(counts.rows, offsets, places, by_piece)
    sums = np.zeros((len(counts.classes), vectors.table.shape[1] + 1))
    for first in range(0, len(used), _ROWS_AT_ONCE):
        rows = slice(first, first + _ROWS_AT_ONCE)
        sums[:, :-1] += by_piece[rows].T @ vectors.table[used[rows]].astype(np.float64)
    sums[:, -1] = by_piece.sum(axis=0)
    total = sums[counts.counted_classes()[: 1 if counts.multilabel else None]].sum(axis=0)
    return Centroids(offsets, pieces, vectors.table, vectors.usual_length, trust, sums, total)


@plain_blas()
def piece_weights(centroids: Centroids, factor: float, out: Floats) -> None:
    """Write `factor` times each piece's weight for each class."""
    sums, total, length = centroids.sums, centroids.total, centroids.usual_length
    centre = total[:-1] / max(total[-1], 1)
    away = (sums[:, :-1] / sums[:, -1:].clip(1) - centre) * (sums[:, -1:] > 0)
    lengths = np.sqrt((away**2).sum(axis=1, keepdims=True) + (_SHORTEST * length) ** 2)
    directions = (away / lengths * factor * centroids.trust / length).T
    for first in range(0, len(out), _ROWS_AT_ONCE):
        rows = slice(first, first + _ROWS_AT_ONCE)
        np.matmul(centroids.table[rows].astype(np.float64), directions, out[rows])
    out -= centre @ directions


@kernel
def count_pieces(rows: Rows, offsets: Ints, places: Ints, out: Floats2D) -> None:
    for word in range(len(offsets) - 1):
        for at in range(offsets[word], offsets[word + 1]):
            for cell in range(*cells_of(rows.spans, word)):
                if rows.counts[cell]:
                    out[places[at], class_in(rows.owners, cell)] += rows.counts[cell]


@vectorised
def add_scaled(source: Array, factor: float, out: Array) -> None:
    for index in range(len(source)):
        out[index] += factor * source[index]


@vectorised
def _add(source: Array, out: Ids) -> None:
    for index in range(len(source)):
        out[index] += source[index]


@kernel
def _sum_vectors(centroids: Centroids, listing: Listing, out: Ids2D) -> None:
    for text in range(len(out)):
        for word in listing.ids[listing.offsets[text] : listing.offsets[text + 1]]:
            for at in range(centroids.offsets[word], centroids.offsets[word + 1]):
                _add(centroids.table[centroids.pieces[at]], out[text])
                out[text, out.shape[1] - 1] += 1


def text_sums(centroids: Centroids, listing: Listing) -> Ids:
    """For each learnt text, the sum of the vectors of its distinct words' pieces."""
    out = np.zeros((len(listing.tokens), len(centroids.total)), np.int32)
    _sum_vectors(centroids, listing, out)
    return out


@vectorised
def score_without(centroids: Centroids, label: int, own: Floats, whole: Floats, text: Ids) -> float:
    """The sum of a text's weights for a class, once `own` has left it and `whole` has left all."""
    sums, total, last = centroids.sums[label], centroids.total, len(text) - 1
    if sums[last] - own[last] <= 1e-5 * sums[last]:  # what rounding may leave of nothing
        return 0.0
    in_class, in_all = 1 / (sums[last] - own[last]), 1 / (total[last] - whole[last])
    product, squares = 0.0, (_SHORTEST * centroids.usual_length) ** 2
    for index in range(last):
        centre = (total[index] - whole[index]) * in_all
        away = (sums[index] - own[index]) * in_class - centre
        product += (text[index] - text[last] * centre) * away
        squares += away * away
    return centroids.trust * product / math.sqrt(squares) / centroids.usual_length
