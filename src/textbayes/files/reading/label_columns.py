"""Read the label columns of one file, in whichever way each holds its labels."""

import numpy as np
import pyarrow as pa

from textbayes.arrays import Ints
from textbayes.errors import DataError, LateListsError
from textbayes.files.arrow import as_text, lengths, positions, string
from textbayes.files.formats.file_table import FileTable, Request, class_names, plain
from textbayes.files.reading.label_cells import is_range, written_list
from textbayes.files.reading.label_lists import (
    LabelLists,
    gathered,
    holds_marks,
    marked,
    only_labels,
)
from textbayes.files.reading.nested import is_nested, label_column, text_column
from textbayes.files.reading.prodigy import RowAnswers
from textbayes.files.reading.spellings import Spellings


class LabelColumns:
    """Labels come one a row or in lists, as `lists` has it. Null is a row with no answer."""

    def __init__(
        self,
        file: str,
        table: FileTable,
        columns: list[int],
        request: Request,
        lists: LabelLists,
        answers: RowAnswers | None = None,
    ) -> None:
        self._file, self._lists, self._answers = file, lists, answers
        self._as_label = None if columns else request.as_label
        self._names = [table.names[i] for i in columns]
        values = {table.names[i]: {*table.values[i]} for i in columns}
        classes = class_names(request) if lists.several else set()
        named = [name for name in values if len(values) > 1 or plain(name) in classes]
        marks = [name for name in named if holds_marks(values[name])]
        # A column that starts blank is taken to be like the others.
        self._marks = marks if any(map(values.get, marks)) else []
        never_lists = request.multilabel is False and "fastText" not in table.how
        self._whole = {name for name in values if never_lists or any(map(is_range, values[name]))}
        # Where even short lists are written out, a blank is no answer. Elsewhere it is `[]`.
        self._written = {
            name
            for name in values
            if is_nested(table.sample.column(name)) or any(map(_is_short_list, values[name]))
        }

    def survey(self, cells: pa.RecordBatch, rows: Ints) -> tuple[list[str], bool]:
        """The labels as typed, and whether any row needs a list."""
        if not (columns := self._split(cells, rows, may_be_empty=True)):
            return [], False
        if _is_plain(columns):
            return list(filter(None, map(str.strip, as_text(columns[0]).to_pylist()))), False
        found = gathered(columns, Spellings((), (), keep_case=True))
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
        found = gathered(columns, spellings)
        if self._lists.several:
            return found
        for first in self._not_one(found)[:1].tolist():
            labels = f"{found[first].as_py()!r:.80}"
            raise LateListsError(f"{self._file}, row {rows[first]}, has the labels {labels}")
        return only_labels(found)

    def _not_one(self, found: pa.LargeListArray) -> Ints:
        """The rows that an ordinary model cannot take. `[]` may be a row yet to be labelled."""
        sizes, answered = lengths(found), positions(found.is_valid())
        return answered[sizes[answered] != 1] if self._marks else np.flatnonzero(sizes > 1)

    def _split(self, cells: pa.RecordBatch, rows: Ints, may_be_empty: bool) -> list[pa.Array]:
        if self._as_label is not None:
            return [self._lists.split(pa.repeat(string(self._as_label), len(cells)))]
        columns = []
        for name in self._names:
            nested = is_nested(column := cells.column(name))
            typed = (label_column if nested else text_column)(self._file, name, column, rows)
            if self._answers:
                typed = self._answers.labels(cells, typed)
            if name in self._marks:
                columns.append(marked(self._file, name, typed, rows))
            else:
                whole, written = name in self._whole and not nested, name in self._written
                columns.append(self._lists.split(typed, whole, may_be_empty and not written))
        return columns


def _is_plain(columns: list[pa.Array]) -> bool:
    return len(columns) == 1 and bool(pa.types.is_dictionary(columns[0].type))


def _is_short_list(cell: str) -> bool:
    items = written_list(cell)
    return items is not None and len(items) < 2
