"""Several labels for one text: as lists, or as the rows of a 0/1 matrix."""

from collections.abc import Sequence
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np

from textbayes.arrays import Array, Ids, Ints
from textbayes.errors import DataError
from textbayes.inputs.columns import is_arrow

_LISTS = list, tuple, set, frozenset, np.ndarray


class LabelLists(NamedTuple):
    """Each text's labels, by number, one text after the other."""

    offsets: Ints  # by text
    numbers: Ids

    @classmethod
    def of(cls, rows: Array, numbers: Array, texts: int) -> LabelLists:
        """From pairs of a text's row and a label, in order of row."""
        return cls(rows.searchsorted(np.arange(texts + 1)), numbers.astype(np.int32))

    def rows(self) -> Ints:
        """By item of `numbers`, whose it is."""
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))

    def take(self, rows: Array | slice) -> LabelLists:
        starts, ends = self.offsets[:-1][rows], self.offsets[1:][rows]
        offsets = np.concatenate([[0], (ends - starts).cumsum()])
        places = np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], ends - starts)
        return LabelLists(offsets, self.numbers[places])

    def split(self, items: list[Any]) -> list[list[Any]]:
        """Something for each item of `numbers`, as a list for each text."""
        return [items[start:end] for start, end in pairwise(self.offsets.tolist())]

    def named(self, names: Sequence[Any]) -> list[list[Any]]:
        return self.split(list(map(names.__getitem__, self.numbers.tolist())))


NO_LISTS = LabelLists(np.zeros(0, np.int64), np.zeros(0, np.int32))


def holds_lists(labels: Any) -> bool:
    """Whether any row of a list, NumPy array or Arrow array is a list of labels."""
    if is_arrow(labels):
        return hasattr(labels.type, "value_field")
    if isinstance(labels, np.ndarray) and labels.dtype != object:
        return False
    return any(issubclass(kind, _LISTS) for kind in set(map(type, labels)))


def flattened(labels: Any) -> tuple[Any, Ints]:
    """All the rows' labels in one column, and whose each is. A plain label is a list of one."""
    if not holds_lists(labels):
        return labels, np.arange(len(labels))
    if is_arrow(labels) and not labels.null_count:
        labels = labels.combine_chunks() if hasattr(labels, "chunks") else labels
        flat, sizes = labels.flatten(), np.from_dlpack(labels.value_lengths()).astype(np.int64)
    else:
        rows = labels.to_pylist() if is_arrow(labels) else labels
        rows = [row if isinstance(row, _LISTS) else [row] for row in rows]
        flat, sizes = list(chain.from_iterable(rows)), np.fromiter(map(len, rows), np.int64)
    return flat, np.repeat(np.arange(len(sizes)), sizes)


def matrix_columns(labels: Any) -> int:
    """The width of a 0/1 matrix such as scikit-learn takes, or 0 if the labels are none."""
    shape: Sequence[int] = getattr(labels, "shape", [])
    if len(shape) == 2:
        return int(shape[1]) if shape[1] > 1 else 0
    if not (isinstance(labels, list | tuple) and labels and isinstance(labels[0], list | tuple)):
        return 0
    width = len(labels[0])
    is_matrix = width > 1 and all(
        isinstance(row, _LISTS) and len(row) == width and all(each in (0, 1) for each in row)
        for row in labels
    )
    return width * is_matrix


def lists_of_matrix(matrix: Any) -> list[list[int]]:
    """The columns that hold 1 in each row of a dense or sparse matrix."""
    matrix = matrix.tocsr() if hasattr(matrix, "tocsr") else np.asarray(matrix)
    rows, columns = matrix.nonzero()
    if len(rows) and not np.all(np.asarray(matrix[rows, columns]) == 1):
        raise DataError(
            "The labels are a table with other values than 0 and 1. Select one column, as in "
            "table['name'], or give a list of labels for each text."
        )
    return LabelLists.of(rows, columns, matrix.shape[0]).split(columns.tolist())
