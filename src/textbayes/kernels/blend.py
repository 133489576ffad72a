"""From counts and a blend of views to one table of weights."""

from textbayes.arrays import Bytes, Floats, Ids, Ints
from textbayes.kernels.jit import helper, kernel
from textbayes.kernels.rows import NARROWEST, Rows, claim_cell, open_rows
from textbayes.kernels.views import (
    BATCH,
    VIEWS,
    Ledger,
    Shares,
    Singles,
    compute_views,
    put_cell,
    row_sums,
    with_spread,
)
from textbayes.kernels.weights import Weights


@helper
def _write_cells(
    batch: Singles, places: Ids, size: int, texts: float, blend: Floats, values: Floats
) -> None:
    compute_views(batch, size, texts)
    for at in range(size):
        weight = 0.0
        for view in range(VIEWS):
            weight += blend[places[at, 1], view] * batch[view * BATCH + at]
        values[places[at, 0]] = weight


@kernel
def blend_rows(
    ledger: Ledger,
    shares: Shares,
    blend: Floats,
    first: int,
    last: int,
    batch: Singles,
    places: Ids,
    values: Floats,
    alive: Bytes,
) -> None:
    """Write the weights of some rows into `values`, which starts as zeros."""
    rows, size = ledger.rows, 0
    for feature in range(first, last):
        total, scaled_total, squares = row_sums(ledger, shares, feature)
        alive[feature] = total > 0
        sums, family = with_spread(shares, total, scaled_total, squares), ledger.families[feature]
        for cell in range(rows.spans[feature, 0], rows.spans[feature, 0] + rows.spans[feature, 1]):
            count = rows.counts[cell] * shares.per_count
            inverse = shares.inverse[family, max(rows.owners[cell] - 1, 0)]
            put_cell(batch, size, count, count * inverse, sums)
            places[size, 0], places[size, 1] = cell, family
            size += count > 0
            if size == BATCH:
                _write_cells(batch, places, size, shares.texts, blend, values)
                size = 0
    _write_cells(batch, places, size, shares.texts, blend, values)


@kernel
def count_fragments(
    words: Rows, offsets: Ints, fragments: Ids, first: int, out: Rows, size: int, classes: int
) -> int:
    """Add each word's counts to its fragments', from place `first` in `fragments` on.

    Returns the place where room ran out, or -1.
    """
    if not open_rows(out, size, classes):
        return first
    for word in range(len(offsets) - 1):
        start, end = words.spans[word, 0], words.spans[word, 0] + words.spans[word, 1]
        for place in range(max(offsets[word], first), offsets[word + 1]):
            fragment = fragments[place]
            if classes <= NARROWEST:
                out.counts[NARROWEST * fragment] += words.counts[start]
                out.counts[NARROWEST * fragment + 1] += words.counts[start + 1]
                continue
            # A row is widened at most until it is dense, and all its widths sum to twice that.
            if out.used[1] + 4 * classes > len(out.counts):
                return place
            for cell in range(start, end):
                if words.counts[cell]:
                    target = claim_cell(out, fragment, words.owners[cell] - 1)
                    out.counts[target] += words.counts[cell]
    return -1


@kernel
def fold_fragments(weights: Weights, offsets: Ints, fragments: Ids, free: int) -> None:
    """Add its fragments' weights to each word's, whose row becomes dense from cell `free` on."""
    spans, values, classes = weights.spans, weights.values, len(weights.bias)
    for word in range(len(offsets) - 1):
        if offsets[word] == offsets[word + 1]:
            continue
        start, width = spans[word, 0], spans[word, 1]
        if width < classes:
            for cell in range(start, start + width):
                values[free + max(weights.owners[cell] - 1, 0)] += values[cell]
            spans[word, 0], spans[word, 1] = free, classes
            start, free = free, free + classes
        for fragment in fragments[offsets[word] : offsets[word + 1]]:
            row = weights.first_fragment + fragment
            source, width = spans[row, 0], spans[row, 1]
            if width >= classes:
                for label in range(classes):
                    values[start + label] += values[source + label]
            else:
                for cell in range(source, source + width):
                    values[start + max(weights.owners[cell] - 1, 0)] += values[cell]
