"""Read the label columns of one file, in whichever way each holds its labels."""

from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textbayes.arrays import Ints
from textbayes.errors import DataError, LateListsError
from textbayes.files.arrow import (
    TEXT,
    as_flags,
    as_text,
    is_blank,
    lengths,
    lists,
    numbers,
    positions,
    string,
    strings,
)
from textbayes.files.formats.file_table import FileTable, Request, class_names, plain
from textbayes.files.reading.label_cells import CellSplitter, is_range, written_list
from textbayes.files.reading.nested import is_nested, label_column, text_column
from textbayes.files.reading.prodigy import RowAnswers
from textbayes.files.reading.spellings import Spellings

_YES = ("1", "1.0", "true", "yes")
_NO = ("0", "0.0", "false", "no")


class LabelColumns:
    """Labels come one a row or in lists, as `splitter` has it. Null is a row with no answer."""

    def __init__(
        self,
        file: str,
        table: FileTable,
        columns: list[int],
        request: Request,
        splitter: CellSplitter,
        answers: RowAnswers | None = None,
    ) -> None:
        self._file, self._splitter, self._answers = file, splitter, answers
        self._as_label = None if columns else request.as_label
        self._names = [table.names[i] for i in columns]
        values = {table.names[i]: {*table.values[i]} for i in columns}
        classes = class_names(request) if splitter.several else set()
        named = [name for name in values if len(values) > 1 or plain(name) in classes]
        marks = [name for name in named if _holds_marks(values[name])]
        # A column that starts blank is taken to be like the others.
        self._marks = marks if any(map(values.get, marks)) else []
        never_lists = request.multilabel is False and "fastText" not in table.how
        self._whole = {name for name in values if never_lists or any(map(is_range, values[name]))}
        # Where even short lists are written out, a blank is no answer. Elsewhere it is `[]`.
        self._written = {
            name
            for name in values
            if table.is_to_fill_in
            or is_nested(table.sample.column(name))
            or any(map(_is_short_list, values[name]))
        }
        self.answered = not columns or bool(self._written) or any(values.values())

    def survey(self, cells: pa.RecordBatch, rows: Ints) -> tuple[list[str], bool]:
        """The labels as typed, and whether any row needs a list."""
        if not (columns := self._split(cells, rows, may_be_empty=True)):
            return [], False
        if _is_plain(columns):
            return list(filter(None, map(str.strip, as_text(columns[0]).to_pylist()))), False
        found = _gathered(columns, Spellings((), (), keep_case=True))
        labels = as_text(found.flatten()).to_pylist()
        listed = [each for each in columns if pa.types.is_large_list(each.type)]
        if {*labels} == {"0", "1"} and any((lengths(each) > 2).any() for each in listed):
            raise DataError(
                f"The labels of {self._file} are lists of 0 and 1, which name no label. "
                "List the names instead, or give each a column and repeat --label."
            )
        return labels, bool(len(self._not_one(found)))

    def read(
        self, cells: pa.RecordBatch, rows: Ints, spellings: Spellings, may_be_empty: bool = True
    ) -> pa.Array | None:
        """Unless `may_be_empty`, a blank cell is never taken for an empty list."""
        if not (columns := self._split(cells, rows, may_be_empty)):
            return None
        if _is_plain(columns):
            return spellings.respell(columns[0])
        found = _gathered(columns, spellings)
        if self._splitter.several:
            return found
        for first in self._not_one(found)[:1].tolist():
            labels = f"{found[first].as_py()!r:.80}"
            raise LateListsError(f"{self._file}, row {rows[first]}, has the labels {labels}")
        return _only_labels(found)

    def _not_one(self, found: pa.LargeListArray) -> Ints:
        """The rows that an ordinary model cannot take. `[]` may be a row yet to be labelled."""
        sizes, answered = lengths(found), positions(found.is_valid())
        return answered[sizes[answered] != 1] if self._marks else np.flatnonzero(sizes > 1)

    def _split(self, cells: pa.RecordBatch, rows: Ints, may_be_empty: bool) -> list[pa.Array]:
        if self._as_label is not None:
            return [self._splitter.split(pa.repeat(string(self._as_label), len(cells)))]
        columns = []
        for name in self._names:
            nested = is_nested(column := cells.column(name))
            typed = (label_column if nested else text_column)(self._file, name, column, rows)
            self.answered = self.answered or bool(is_blank(as_text(typed)).false_count)
            if self._answers:
                typed = self._answers.labels(cells, typed)
            if name in self._marks:
                columns.append(_marked(self._file, name, typed, rows))
            else:
                whole, written = name in self._whole and not nested, name in self._written
                columns.append(self._splitter.split(typed, whole, may_be_empty and not written))
        return columns


def _is_plain(columns: list[pa.Array]) -> bool:
    return len(columns) == 1 and bool(pa.types.is_dictionary(columns[0].type))


def _is_short_list(cell: str) -> bool:
    items = written_list(cell)
    return items is not None and len(items) < 2


def _gathered(columns: Sequence[pa.Array], spellings: Spellings) -> pa.LargeListArray:
    """Each row's distinct labels, from columns that are split. Null where every column is."""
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


def _only_labels(found: pa.LargeListArray) -> pa.DictionaryArray:
    """From lists of at most one, with null for the empty."""
    sizes = lengths(found)
    return found.flatten().take(numbers(sizes.cumsum() - 1, valid=sizes > 0))


def _holds_marks(values: Iterable[str]) -> bool:
    """Whether a column says yes or no. -1 and 0.7 are attempts at that, to be refused."""
    distinct = {value.lower() for value in values} - {*_YES, *_NO, "-1", "-1.0"}
    return all(value.startswith("0.") and value[2:].isdecimal() for value in distinct)


def _marked(file: str, name: str, cells: pa.Array, rows: Ints) -> pa.LargeListArray:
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
