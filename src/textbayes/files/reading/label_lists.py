"""Turn label columns into one label a row, or into a list of them."""

from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textbayes.arrays import Ints
from textbayes.errors import DataError
from textbayes.files.arrow import (
    TEXT,
    as_flags,
    is_blank,
    lengths,
    lists,
    numbers,
    positions,
    strings,
)
from textbayes.files.formats.file_table import Request
from textbayes.files.reading import label_cells
from textbayes.files.reading.spellings import Spellings

_YES = ("1", "1.0", "true", "yes")
_NO = ("0", "0.0", "false", "no")


class LabelLists:
    """What is known so far of how a dataset's cells hold their labels."""

    def __init__(self, request: Request) -> None:
        self.several = bool(request.multilabel)
        self.separator = request.label_separator
        if not self.separator and request.multilabel is not False:
            self.separator = request.remembered.get("label_separator")
        self._classes = set(map(str, request.classes))
        self._whole: dict[str, None] = {}  # The cells that were taken for one label, in order.

    def split(
        self, column: pa.Array, whole: bool = False, blank_is_empty: bool = False
    ) -> pa.Array:
        """A list of texts for each cell, with null for a blank. Or texts, if none holds a list.

        With `whole`, a cell of text is one label, whatever it looks like.
        """
        if pa.types.is_large_list(column.type):
            return column
        coded = pc.dictionary_encode(column)
        cells = [cell.strip() for cell in coded.dictionary.to_pylist()]
        found = [None if whole else self._items(cell) for cell in cells]
        if not self.several and all(items is None for items in found):
            return coded
        items = [[cell] if each is None else each for cell, each in zip(cells, found, strict=True)]
        answered = np.array([blank_is_empty or bool(cell) for cell in cells], np.bool_)
        distinct = lists(strings(chain(*items)), np.array(list(map(len, items))), answered)
        return distinct.take(coded.indices)

    def _items(self, cell: str) -> list[str] | None:
        if not cell or cell in self._classes or cell in self._whole:
            return None
        if (items := label_cells.written_list(cell)) is not None:
            return items
        if self.separator:
            return label_cells.parts(cell, self.separator)
        self._whole[cell] = None
        return None

    def find_separator(self) -> str | None:
        """Judge the cells so far. If they plainly hold lists, cut them from now on and name one."""
        found = label_cells.sure_separator(self._whole, self._classes)
        if not found:
            return None
        separator, cell = found
        if separator not in (label_cells.DOCCANO, label_cells.BRACKETS):
            raise DataError(
                f"Cannot tell whether {cell[:60]!r} is one label or several. Give "
                f"--label-separator {separator!r} to cut such cells, or --no-multilabel to keep "
                "them whole."
            )
        self.separator, self.several, self._whole = separator, True, {}
        return cell

    @property
    def notes(self) -> list[str]:
        found = label_cells.likely_separator(self._whole, self._classes)
        if not found:
            return []
        separator, cell = found
        return [f"Took {cell[:60]!r} for one label. --label-separator {separator!r} makes several."]


def gathered(columns: Sequence[pa.Array], spellings: Spellings) -> pa.LargeListArray:
    """Each row's distinct labels, from what `split` gave. Null where every column is."""
    size = len(columns[0])
    columns = [
        each if pa.types.is_large_list(each.type) else _lists_of_one(each) for each in columns
    ]
    rows = np.concatenate([np.arange(size).repeat(lengths(each)) for each in columns])
    labels = spellings.respell(pa.concat_arrays([each.flatten() for each in columns]))
    real = np.flatnonzero(as_flags(labels.is_valid()))
    codes = np.from_dlpack(labels.indices.drop_null()).astype(np.int64)
    kept = np.sort(real[np.unique(rows[real] << 32 | codes, return_index=True)[1]])
    kept = kept[np.argsort(rows[kept], kind="stable")]
    answered = np.any([as_flags(each.is_valid()) for each in columns], axis=0)
    return lists(labels.take(numbers(kept)), np.bincount(rows[kept], minlength=size), answered)


def only_labels(found: pa.LargeListArray) -> pa.DictionaryArray:
    """From lists of at most one, with null for the empty."""
    sizes = lengths(found)
    return found.flatten().take(numbers(sizes.cumsum() - 1, valid=sizes > 0))


def holds_marks(values: Iterable[str]) -> bool:
    """Whether a column says yes or no. -1 and 0.7 are attempts at that, which `marked` refuses."""
    distinct = {value.lower() for value in values} - {*_YES, *_NO, "-1", "-1.0"}
    return all(value.startswith("0.") and value[2:].isdecimal() for value in distinct)


def marked(file: str, name: str, cells: pa.Array, rows: Ints) -> pa.LargeListArray:
    """The column's name where it says yes."""
    places = pc.index_in(pc.utf8_lower(pc.utf8_trim_whitespace(cells)), strings([*_YES, *_NO, ""]))
    for first in positions(places.is_null())[:1].tolist():
        raise DataError(
            f"{file}, row {rows[first]}, has {cells[first].as_py()[:30]!r} in {name!r}, a column "
            "of 0 and 1. Correct it, or drop the row."
        )
    sizes = np.array([1] * len(_YES) + [0] * len(_NO) + [0])
    answers = lists(strings([name] * len(_YES)), sizes, np.arange(len(sizes)) < len(sizes) - 1)
    return answers.take(places)


def _lists_of_one(coded: pa.DictionaryArray) -> pa.LargeListArray:
    cells = coded.cast(TEXT)
    return lists(cells, np.ones(len(cells), np.int64), as_flags(pc.invert(is_blank(cells))))
