"""The views: six measures of how much a feature speaks for a class, all read off its counts.

A self-tuned model's weight is a blend of these. Each is zero where the count is zero, so the
weights are as sparse as the counts. docs/auto.md gives the formulas.

Cells are gathered into a batch, in single precision, so that one loop computes sixteen at a time.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textbayes.arrays import Bytes, Floats, Floats2D, Ints2D
from textbayes.counts.rows import Rows, cells_of, class_in, find_cell
from textbayes.inputs.labels import EVERY_TEXT
from textbayes.jit.compiling import helper, inline, kernel
from textbayes.jit.intrinsics import prefetch
from textbayes.tuning.families import VIEWS
from textbayes.vocabulary.hash_table import ABSENT

Singles = NDArray[np.float32]

# A batch is one array of columns, so that the compiler can see that they do not overlap.
BATCH = 256
_COUNT, _SCALED, _TOTAL, _SCALED_TOTAL, _SPREAD = (BATCH * at for at in range(VIEWS, VIEWS + 5))
BATCH_ITEMS = BATCH * (VIEWS + 5)
NARROW = 4  # rows up to this wide are quicker to sum again than to look up


class FamilyCounts(NamedTuple):
    rows: Rows
    families: Bytes  # by feature
    sums: Floats2D  # by feature, what `row_sums` gives; filled only for wide rows


class Shares(NamedTuple):
    per_count: float  # turns a count into a number of average texts
    per_weight: float  # likewise, a sum of sample weights
    texts: float
    classes: float
    totals: Floats2D  # by family and class, in average texts
    inverse: Floats2D  # by family and class: 1 / the class's share of the family's counts
    wholes: Floats  # by family, in average texts
    several: bool  # labels for a text. Then a row's total is that of EVERY_TEXT, whose inverse is 0


@inline
def rounded(value: float) -> float:
    """Single-precision terms add up exactly in double precision, so their order cannot matter."""
    return np.float64(np.float32(value))


@inline
def _sum_row(counted: FamilyCounts, shares: Shares, feature: int) -> tuple[float, float, float]:
    rows, family = counted.rows, counted.families[feature]
    total, scaled_total, squares = 0, 0.0, 0.0
    if shares.several:
        cell = find_cell(rows, feature, EVERY_TEXT)
        return (0 if cell == ABSENT else rows.counts[cell]) * shares.per_count, 1.0, 0.0
    for cell in range(*cells_of(rows.spans, feature)):
        inverse = shares.inverse[family, class_in(rows.owners, cell)]
        scaled = rows.counts[cell] * shares.per_count * inverse
        total += rows.counts[cell]
        scaled_total += rounded(scaled)
        squares += rounded(scaled * scaled)
    return total * shares.per_count, scaled_total, squares


@inline
def row_sums(counted: FamilyCounts, shares: Shares, feature: int) -> tuple[float, float, float]:
    """The sum of a row's counts, of its counts divided by class share, and of their squares."""
    if counted.rows.spans[feature, 1] <= NARROW:
        return _sum_row(counted, shares, feature)
    return counted.sums[feature, 0], counted.sums[feature, 1], counted.sums[feature, 2]


@inline
def expect_sums(counted: FamilyCounts, feature: int) -> None:
    prefetch(counted.sums, 3 * feature * (counted.rows.spans[feature, 1] > NARROW))


@kernel
def sum_wide_rows(counted: FamilyCounts, shares: Shares) -> None:
    sums = counted.sums
    for feature in range(len(counted.families)):
        if counted.rows.spans[feature, 1] > NARROW:
            sums[feature, 0], sums[feature, 1], sums[feature, 2] = _sum_row(
                counted, shares, feature
            )


@kernel
def sum_families(rows: Rows, families: Bytes, out: Ints2D) -> None:
    for feature in range(len(families)):
        for cell in range(*cells_of(rows.spans, feature)):
            out[families[feature], class_in(rows.owners, cell)] += rows.counts[cell]


@inline
def put_count(batch: Singles, at: int, count: float, scaled: float) -> None:
    batch[_COUNT + at], batch[_SCALED + at] = count, scaled


@inline
def put_sums(batch: Singles, at: int, sums: tuple[float, float, float]) -> None:
    batch[_TOTAL + at], batch[_SCALED_TOTAL + at], batch[_SPREAD + at] = sums


@inline
def with_spread(
    shares: Shares, total: float, scaled: float, squares: float
) -> tuple[float, float, float]:
    """Row sums with the squares turned into how far the row is from an even one."""
    return total, scaled, max(squares / (scaled * scaled) - 1 / shares.classes, 0.0)


_F = np.float32
_SQRT_HALF_BITS = int(_F(0.5**0.5).view(np.int32))


@inline
def _log(value: np.float32) -> np.float32:
    """The logarithm to single precision, in operations that vectorise as a library call cannot."""
    bits = _F(value).view(np.int32)
    exponent = np.int32(bits - _SQRT_HALF_BITS) >> 23
    mantissa = np.int32(bits - (exponent << 23)).view(np.float32)
    ratio = (mantissa - _F(1)) / (mantissa + _F(1))
    square = ratio * ratio
    series = _F(2) + square * (_F(2 / 3) + square * (_F(2 / 5) + square * _F(2 / 7)))
    return _F(_F(np.int32(exponent)) * _F(0.6931471805599453) + ratio * series)


@helper
def compute_label_views(batch: Singles, size: int, texts: float) -> None:
    """With several labels for a text. EVERY_TEXT has only the first view, and labels the others."""
    one = _F(1)
    for at in range(size):
        scaled, total = batch[_SCALED + at], batch[_TOTAL + at]
        count = min(batch[_COUNT + at], total) * _F(scaled > 0)
        expected = total * count / max(scaled, _F(1e-20))  # if the feature said nothing
        recall = scaled / (_F(texts) + scaled / max(count, _F(1e-20)))
        batch[at] = -_F((scaled == 0) & (batch[_COUNT + at] > 0))
        batch[BATCH + at] = count / (total + _F(5))
        batch[2 * BATCH + at] = (count - expected) / (total + _F(3))
        batch[3 * BATCH + at] = _log(one + count / (expected + _F(0.3)))
        batch[4 * BATCH + at] = _log((total + one) / (total - count + one))
        batch[5 * BATCH + at] = np.sqrt(recall) * _log(one + _F(texts) / total) * _F(0.2)


@helper
def compute_views(batch: Singles, size: int, texts: float, several: bool) -> None:
    """Write view v of cell i to `batch[v * BATCH + i]`."""
    if several:
        compute_label_views(batch, size, texts)
        return
    one = _F(1)
    for at in range(size):
        count, scaled, total = batch[_COUNT + at], batch[_SCALED + at], batch[_TOTAL + at]
        share = min(scaled / batch[_SCALED_TOTAL + at], one)
        purity = np.sqrt(batch[_SPREAD + at]) * total / (total + _F(2))
        smoothed = _F(2) * _log(one + scaled * _F(0.01))
        complement = _log((total + _F(0.5)) / (total * (one - share) + _F(0.5)))
        batch[at] = _log(one + scaled) * purity
        batch[BATCH + at] = smoothed * purity
        batch[2 * BATCH + at] = smoothed
        batch[3 * BATCH + at] = complement * purity
        batch[4 * BATCH + at] = _F(3) * np.sqrt(count * total) / (total + _F(8))
        batch[5 * BATCH + at] = _F(0.5) * share * _log(one + _F(texts) / total)
