"""From counts and a blend of views to one table of weights."""

from textbayes.arrays import Array, Bytes, Floats, Floats2D, Ids, Ids2D, Ints
from textbayes.counts.rows import NARROWEST, Owners, Rows, cells_of, claim_cell, class_in, open_rows
from textbayes.jit import needs
from textbayes.jit.compiling import helper, inline, kernel
from textbayes.jit.intrinsics import prefetch
from textbayes.scoring.familiarity import attestation
from textbayes.scoring.weights import Weights
from textbayes.tuning.families import PAIRS, VIEWS, WORDS
from textbayes.tuning.views import (
    BATCH,
    FamilyCounts,
    Shares,
    Singles,
    compute_views,
    put_count,
    put_sums,
    row_sums,
    with_spread,
)
from textbayes.vocabulary.hash_table import AHEAD


@helper
def _write_cells(
    batch: Singles, places: Ids, size: int, shares: Shares, blend: Floats, values: Floats
) -> None:
    compute_views(batch, size, shares.texts, shares.several)
    for at in range(size):
        weight = 0.0
        for view in range(VIEWS):
            weight += blend[places[at, 1], view] * batch[view * BATCH + at]
        values[places[at, 0]] = weight


@kernel
def blend_rows(
    counted: FamilyCounts,
    shares: Shares,
    blend: Floats2D,
    first: int,
    last: int,
    batch: Singles,
    places: Ids2D,
    values: Floats,
    alive: Bytes,
) -> None:
    """Write the weights of some rows into `values`, which starts as zeros."""
    rows, size = counted.rows, 0
    for feature in range(first, last):
        total, scaled_total, squares = row_sums(counted, shares, feature)
        sums, family = with_spread(shares, total, scaled_total, squares), counted.families[feature]
        alive[feature] = (total > 0) + attestation(total) * (family in (WORDS, PAIRS))
        for cell in range(*cells_of(rows.spans, feature)):
            count = rows.counts[cell] * shares.per_count
            inverse = shares.inverse[family, class_in(rows.owners, cell)]
            put_count(batch, size, count, count * inverse)
            put_sums(batch, size, sums)
            places[size, 0], places[size, 1] = cell, family
            size += count > 0
            if size == BATCH:
                _write_cells(batch, places, size, shares, blend, values)
                size = 0
    _write_cells(batch, places, size, shares, blend, values)


@inline
def _expect_row(spans: Ids, owners: Owners, cells: Array, rows: Ids, place: int) -> None:
    """Ask for the memory of the rows that come a little after this place."""
    if place + 2 * AHEAD < len(rows):
        prefetch(spans, 2 * rows[place + 2 * AHEAD])
        prefetch(owners, spans[rows[place + AHEAD], 0])
        prefetch(cells, spans[rows[place + AHEAD], 0])


@kernel
def count_fragments(
    rows: Rows,
    words: Ints,
    offsets: Ints,
    fragments: Ids,
    first: int,
    out: Rows,
    size: int,
    classes: int,
) -> tuple[int, int]:
    """Add each word's counts to its fragments', from place `first` in `fragments` on.

    Returns the place that it stopped at, and the need.
    """
    if not open_rows(out, size, classes):
        return first, needs.CELLS
    for word in words:
        start, end = cells_of(rows.spans, word)
        for place in range(max(offsets[word], first), offsets[word + 1]):
            _expect_row(out.spans, out.owners, out.counts, fragments, place)
            fragment = fragments[place]
            # A row is widened at most until it is dense, and all its widths sum to twice that.
            if classes > NARROWEST and out.used[1] + 4 * classes > len(out.counts):
                return place, needs.CELLS
            for cell in range(start, end):
                if rows.counts[cell]:
                    target = claim_cell(out, fragment, class_in(rows.owners, cell), classes)
                    out.counts[target] += rows.counts[cell]
    return len(fragments), needs.NOTHING


@inline
def _add_row(weights: Weights, row: int, target: Floats) -> None:
    start, width, classes = weights.spans[row, 0], weights.spans[row, 1], len(weights.bias)
    if width >= classes:
        added = weights.values[start:]
        for label in range(classes):
            target[label] += added[label]
    else:
        for cell in range(start, start + width):
            target[class_in(weights.owners, cell)] += weights.values[cell]


@kernel
def make_dense(weights: Weights, rows: Ints, free: int) -> None:
    """Move these rows to a cell for every class, from cell `free` on."""
    for row in rows:
        _add_row(weights, row, weights.values[free:])
        weights.spans[row, 0], weights.spans[row, 1] = free, len(weights.bias)
        free += len(weights.bias)


@kernel
def fold_fragments(weights: Weights, words: Ints, offsets: Ints, fragments: Ids) -> None:
    """Add its fragments' weights to each of these words', whose rows are dense."""
    spans = weights.spans[weights.first_fragment :]
    for word in words:
        target = weights.values[weights.spans[word, 0] :]
        for place in range(offsets[word], offsets[word + 1]):
            _expect_row(spans, weights.owners, weights.values, fragments, place)
            _add_row(weights, weights.first_fragment + fragments[place], target)
