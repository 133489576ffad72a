"""Counts by feature and class: sparse over classes, and changeable in place.

A feature's row is a tiny hash table of cells. Its width is a power of two, and a class's home is
its number modulo that width. So a row at least as wide as the number of classes is simply dense,
and with two classes feature `f` has the cells `2 * f` and `2 * f + 1`.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textbayes.arrays import Ids, Ids2D, Ints
from textbayes.jit import needs
from textbayes.jit.compiling import helper, inline, kernel
from textbayes.jit.intrinsics import prefetch
from textbayes.vocabulary.hash_table import ABSENT, AHEAD

NARROWEST = 2
_MOST_PROBES = 16  # a row is widened rather than searched further for a free cell

Owners = NDArray[np.uint16]


class Rows(NamedTuple):
    spans: Ids2D  # by feature: first cell, width
    owners: Owners  # by cell: class + 1, or 0 if free
    counts: Ints  # by cell
    used: Ints  # how many rows, and how many cells


class Entries(NamedTuple):
    features: Ids
    labels: Ids
    amounts: Ints


@inline
def cells_of(spans: Ids, feature: int) -> tuple[int, int]:
    """The range of a row's cells."""
    return spans[feature, 0], spans[feature, 0] + spans[feature, 1]


@inline
def class_in(owners: Owners, cell: int) -> int:
    """A free cell, which holds 0, passes for class 0. That spares the loops a branch."""
    return max(int(owners[cell]) - 1, 0)


@inline
def open_rows(rows: Rows, features: int, classes: int) -> bool:
    """Give every new feature an empty row, if there is room."""
    opened, cell = rows.used[0], rows.used[1]
    if features > len(rows.spans) or cell + NARROWEST * (features - opened) > len(rows.counts):
        return False
    for feature in range(opened, features):
        rows.spans[feature, 0], rows.spans[feature, 1] = cell, NARROWEST
        if classes <= NARROWEST:
            rows.owners[cell], rows.owners[cell + 1] = 1, 2
        cell += NARROWEST
    rows.used[0], rows.used[1] = features, cell
    return True


@inline
def probe(owners: Owners, start: int, width: int, label: int) -> tuple[int, int]:
    """A class's cell in a row, or the free one that it would get, or ABSENT; and the steps."""
    for step in range(width):
        cell = start + ((label + step) & (width - 1))
        if (owners[cell] == label + 1) | (owners[cell] == 0):
            return cell, step
    return ABSENT, width


@helper
def _widen(rows: Rows, feature: int, label: int) -> int:
    """Move a row to new cells, twice as many, and return the free one for `label`."""
    old, width, new = rows.spans[feature, 0], rows.spans[feature, 1], rows.used[1]
    if new + 2 * width > len(rows.counts):
        return needs.CELLS
    for cell in range(old, old + width):
        if rows.owners[cell]:
            moved, _ = probe(rows.owners, new, 2 * width, rows.owners[cell] - 1)
            rows.owners[moved], rows.counts[moved] = rows.owners[cell], rows.counts[cell]
    rows.spans[feature, 0], rows.spans[feature, 1] = new, 2 * width
    rows.used[1] = new + 2 * width
    return probe(rows.owners, new, 2 * width, label)[0]


@inline
def claim_cell(rows: Rows, feature: int, label: int, classes: int) -> int:
    """The cell for a feature and class, or needs.CELLS. The row's other cells may move."""
    if classes <= NARROWEST:
        return NARROWEST * feature + label
    cell, steps = probe(rows.owners, rows.spans[feature, 0], rows.spans[feature, 1], label)
    if cell == ABSENT or (steps > _MOST_PROBES and rows.owners[cell] == 0):
        cell = _widen(rows, feature, label)
    if cell >= 0:
        rows.owners[cell] = label + 1
    return cell


@inline
def expect_cell(rows: Rows, feature: int, label: int) -> None:
    """Ask for the memory that finding this cell will read."""
    home = rows.spans[feature, 0] + (label & rows.spans[feature, 1] - 1)
    prefetch(rows.owners, home)
    prefetch(rows.counts, home)


@inline
def expect_cells(rows: Rows, features: Ids, label: int) -> None:
    """Likewise for many at once, so that the waits overlap."""
    for feature in features:
        prefetch(rows.spans, 2 * feature)
    for feature in features:
        expect_cell(rows, feature, label)


@inline
def find_cell(rows: Rows, feature: int, label: int) -> int:
    """The cell with a feature's count for a class; otherwise a free one, or ABSENT."""
    return probe(rows.owners, rows.spans[feature, 0], rows.spans[feature, 1], label)[0]


@kernel
def add_entries(
    rows: Rows, size: int, classes: int, entries: Entries, first: int
) -> tuple[int, int]:
    """Add the amounts from `first` on, for `size` features. Returns the stop, and the need."""
    features, labels, amounts = entries
    if not open_rows(rows, size, classes):
        return first, needs.CELLS
    for entry in range(first, len(features)):
        if entry + 2 * AHEAD < len(features):
            prefetch(rows.spans, 2 * features[entry + 2 * AHEAD])
            expect_cell(rows, features[entry + AHEAD], labels[entry + AHEAD])
        cell = claim_cell(rows, features[entry], labels[entry], classes)
        if cell < 0:
            return entry, needs.CELLS
        rows.counts[cell] += amounts[entry]
    return len(features), needs.NOTHING


@kernel
def read_counts(rows: Rows, features: Ids, labels: Ids, out: Ints) -> None:
    for entry in range(len(features)):
        cell = find_cell(rows, features[entry], labels[entry])
        out[entry] = 0 if cell == ABSENT else rows.counts[cell]


@kernel
def list_entries(rows: Rows, wanted: Ids, features: Ids, labels: Ids, amounts: Ints) -> int:
    """Write the non-zero counts of the wanted rows, by position in `wanted`. Returns how many."""
    count = 0
    for position in range(len(wanted)):
        if position + 2 * AHEAD < len(wanted):
            prefetch(rows.spans, 2 * wanted[position + 2 * AHEAD])
            prefetch(rows.counts, rows.spans[wanted[position + AHEAD], 0])
            prefetch(rows.owners, rows.spans[wanted[position + AHEAD], 0])
        start, width = rows.spans[wanted[position], 0], rows.spans[wanted[position], 1]
        for cell in range(start, start + width):
            features[count], labels[count] = position, rows.owners[cell] - 1
            amounts[count] = rows.counts[cell]
            count += rows.counts[cell] != 0
    return count


@inline
def row_total(rows: Rows, feature: int) -> int:
    total = 0
    for cell in range(*cells_of(rows.spans, feature)):
        total += rows.counts[cell]
    return total


@kernel
def total_rows(rows: Rows, features: Ints, out: Ints) -> None:
    for index in range(len(features)):
        out[index] = row_total(rows, features[index])


@kernel
def sum_rows(rows: Rows, by_feature: Ints, largest: Ints) -> None:
    """Total each feature's counts, and find each class's largest count."""
    for feature in range(len(by_feature)):
        by_feature[feature] = row_total(rows, feature)
        for cell in range(*cells_of(rows.spans, feature)):
            label = class_in(rows.owners, cell)
            largest[label] = max(largest[label], rows.counts[cell])
