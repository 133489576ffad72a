"""The part of each classic variant's weights that depends on a feature's own counts."""

import math

from textbayes.arrays import Bytes, Floats, Floats2D, Ids, Ints
from textbayes.counts.rows import Rows, cells_of, class_in, find_cell
from textbayes.inputs.labels import EVERY_TEXT
from textbayes.jit.compiling import inline, kernel
from textbayes.vocabulary.hash_table import ABSENT

MULTINOMIAL = 0
COMPLEMENT = 1
BERNOULLI = 2
AGAINST_THE_REST = 3  # with several labels, for multinomial and complement alike

ABSENCE_UNIT = 1 << 36  # absence terms are summed as integers, so their order cannot matter
MEMO_ROWS = 256


@inline
def _log_ratio(above: float, below: float) -> float:
    ratio = above / below
    return math.log(ratio) if 0 < ratio < math.inf else math.log(above) - math.log(below)


@inline
def _smoothed(count: float, alpha: float, memo: Floats) -> float:
    """Most counts are a few small numbers, so remembering them spares most logarithms."""
    row = int(min(count, MEMO_ROWS - 1))
    if memo[row, 0] != count:
        memo[row, 0], memo[row, 1] = count, _log_ratio(count + alpha, alpha)
    return float(memo[row, 1])


@inline
def _weigh_against_the_rest(
    rows: Rows, feature: int, alpha: float, scales: Floats, values: Floats, memo: Floats
) -> None:
    """A label's cell less that of EVERY_TEXT is ln((count + α) / α / (the rest's count + α))."""
    own = find_cell(rows, feature, EVERY_TEXT)
    total, unit = 0 if own == ABSENT else rows.counts[own], scales[EVERY_TEXT]
    for cell in range(*cells_of(rows.spans, feature)):
        count = rows.counts[cell]
        values[cell] = _smoothed(count * scales[class_in(rows.owners, cell)], alpha, memo)
        values[cell] += _log_ratio(total * unit + alpha, (total - count) * unit + alpha)
    if own != ABSENT:
        values[own] = math.log(total * unit + alpha) * (total > 0)


@kernel
def weigh_rows(
    rows: Rows,
    features: Ids,
    variant: int,
    alpha: float,
    scales: Floats,
    documents: Ints,
    values: Floats,
    shared: Floats,
    known: Bytes,
    absence: Ints,
    memo: Floats2D,
) -> None:
    """Write these features' weights. `scales` turns each class's counts into real numbers.

    `memo` starts as MEMO_ROWS pairs of zeros.
    """
    for feature in features:
        start, end = cells_of(rows.spans, feature)
        total = 0.0
        for cell in range(start, end):
            total += rows.counts[cell] * scales[class_in(rows.owners, cell)]
        known[feature] = total > 0
        if variant == AGAINST_THE_REST:
            _weigh_against_the_rest(rows, feature, alpha, scales, values, memo)
            continue
        if variant == COMPLEMENT:
            shared[feature] = -math.log(total + alpha)
        for cell in range(start, end):
            label = class_in(rows.owners, cell)
            count = rows.counts[cell] * scales[label]
            if variant == MULTINOMIAL:
                values[cell] = _smoothed(count, alpha, memo)
            elif count == 0:
                values[cell] = 0.0
            elif variant == COMPLEMENT:
                values[cell] = _log_ratio(total + alpha, total - count + alpha)
            else:
                without = (documents[label] - rows.counts[cell]) * scales[label]
                absent = _log_ratio(without + alpha, without + count + alpha)
                values[cell] = _smoothed(count, alpha, memo) - absent
                absence[label] += round(absent * ABSENCE_UNIT)
