"""A model's weights as a plain sparse table, in the order in which they would be saved."""

from typing import NamedTuple

import numpy as np

from textbayes.arrays import Array, Bytes, Floats, Ids, Ints
from textbayes.counts.snapshot import canonical_order
from textbayes.scoring.scorer import Scorer
from textbayes.scoring.weights import Weights
from textbayes.vocabulary import keys
from textbayes.vocabulary.fragments import list_word_fragments
from textbayes.vocabulary.pieces import list_word_pieces
from textbayes.vocabulary.vocabulary import Vocabulary


class Cells(NamedTuple):
    """By row, and then by sorted class."""

    rows: Array
    classes: Array
    values: Floats

    def take(self, chosen: Array) -> Cells:
        return Cells._make(each[chosen] for each in self)


class Table(NamedTuple):
    """A row for each feature, fragment and piece. The spelled ones come first."""

    kinds: Bytes
    spellings: Bytes  # each ends in a zero byte
    lengths: Ints  # by spelled row, with that byte
    parts: Ids  # by n-gram, as rows
    idf: Floats
    usage: Floats  # how much of it to expect in new texts, in units of one text's worth
    cells: Cells


def table_of(scorer: Scorer, classes: Ids, totals: Ints) -> Table:
    """A column for each of `classes`. `totals` is how much of each feature the texts had."""
    weights, vocabulary, fragments = scorer.weights, Vocabulary(), Vocabulary()
    fragments.table = weights.fragments
    vocabulary.match(scorer.vocabulary, insert=True)
    first_fragment = len(vocabulary)
    vocabulary.match(fragments, insert=True)

    usage = np.zeros(len(vocabulary))
    features = np.flatnonzero(weights.known[: len(totals)])
    usage[features] = _expected(totals[features], vocabulary.kinds[features])
    if len(fragments):
        rarities = usage[:first_fragment].clip(max=1)
        usage[first_fragment:] = _guessing_usage(scorer.vocabulary, rarities, fragments)

    order, place = canonical_order(vocabulary, usage > 0, alphabetical=True)
    kinds = vocabulary.kinds[order]
    spelled, ngrams = np.split(order, [np.count_nonzero(kinds < keys.NGRAM)])
    spellings = np.frombuffer(vocabulary.spellings(spelled), np.uint8)
    rows = np.where(order < first_fragment, order, order - first_fragment + weights.first_fragment)
    return Table(
        kinds=kinds,
        spellings=spellings,
        lengths=np.diff(np.flatnonzero(spellings == 0), prepend=-1),
        parts=place.take(vocabulary.parts(ngrams)).astype(np.int32),
        idf=scorer.idf[order] if len(scorer.idf) else scorer.idf,
        usage=usage[order],
        cells=_shifted(_cells(weights, rows, classes), len(rows), len(classes)),
    )


def _expected(totals: Ints, kinds: Bytes) -> Floats:
    """A rare feature comes again less often than its count says, by Ney's absolute discount."""
    times = totals / np.median(totals)  # most features were in one text
    once, twice = (np.bincount(kinds, times < most) + 1 for most in (1.5, 2.5))
    twice += 1 - once
    return np.asarray(times - (once / (once + 2 * twice))[kinds] * times.clip(max=1))


def _guessing_usage(words: Vocabulary, rarities: Floats, guessing: Vocabulary) -> Floats:
    """Fragments and pieces serve only unknown words, which are much like the rare known ones."""
    known = np.flatnonzero((words.kinds <= keys.NEGATED) & (rarities > 0))
    size, pieces, listed = len(guessing), guessing.kinds == keys.PIECE, Vocabulary()
    listed.match(guessing, insert=True)  # a copy, since listing adds any fragment that is missing
    usage = np.zeros(size)
    for list_parts in [list_word_fragments, list_word_pieces][: 1 + pieces.any()]:
        offsets, ids = list_parts(words, known, listed)
        usage += np.bincount(ids, rarities[known].repeat(np.diff(offsets)), size)[:size]
    # A piece that no training text had is of use all the same.
    return np.asarray(usage + pieces * rarities[known].sum() / max(np.count_nonzero(pieces), 1))


def _cells(weights: Weights, features: Array, order: Ids) -> Cells:
    classes = len(weights.bias)
    starts, widths = weights.spans[features].T.astype(np.int64)
    widths = widths.clip(max=classes)
    rows = np.arange(len(features)).repeat(widths)
    places = np.arange(len(rows)) - (widths.cumsum() - widths)[rows]
    held = np.flatnonzero(weights.values[starts[rows] + places])
    rows, numbers = rows[held], places[held]
    cells = starts[rows] + numbers
    sparse = widths[rows] < classes
    numbers[sparse] = weights.owners[cells[sparse]].astype(np.int64) - 1
    ranks = np.full(classes, -1)
    ranks[order] = np.arange(len(order))
    return Cells(rows, ranks[numbers], weights.values[cells]).take(ranks[numbers] >= 0)


def _shifted(cells: Cells, rows: int, classes: int) -> Cells:
    """Only differences between classes count, so each row's median can become 0 and be left out."""
    full = 2 * np.bincount(cells.rows, minlength=rows) >= classes
    dense, sparse = cells.take(full[cells.rows]), cells.take(~full[cells.rows])
    matrix = np.zeros((np.count_nonzero(full), classes))
    matrix[(full.cumsum() - 1)[dense.rows], dense.classes] = dense.values
    matrix -= np.sort(matrix, axis=1)[:, (classes - 1) // 2, None]
    at, columns = matrix.nonzero()
    dense = Cells(np.flatnonzero(full)[at], columns, matrix[at, columns])
    cells = Cells._make(map(np.concatenate, zip(dense, sparse, strict=True)))
    return cells.take(np.argsort(cells.rows * classes + cells.classes, kind="stable"))
