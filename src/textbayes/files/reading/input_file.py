"""Turn one file's table into batches of texts and labels."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from textbayes.errors import DataError, LateListsError
from textbayes.files.arrow import TEXT, as_text, joined, lengths, string
from textbayes.files.formats.detection import open_table
from textbayes.files.formats.file_table import Request
from textbayes.files.formats.source import Source, explained_read_errors
from textbayes.files.reading.column_roles import choose_columns
from textbayes.files.reading.label_cells import written_list
from textbayes.files.reading.label_lists import (
    LabelLists,
    gathered,
    holds_marks,
    marked,
    only_labels,
)
from textbayes.files.reading.nested import is_nested, label_column, picked, with_paths
from textbayes.files.reading.prodigy import ANSWER, answers_of
from textbayes.files.reading.spellings import Spellings

_WEIGHT = r"^\+?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?$"


@dataclass(frozen=True)
class FileBatch:
    """Some rows of one file. A part that was not asked for is None."""

    file: str
    rows: NDArray[np.int64]  # Each row's place in its file, from 1, not counting empty rows.
    texts: pa.LargeStringArray  # Valid UTF-8 with no nulls.
    # With no nulls. Each batch has its own dictionary. With several labels, both hold lists.
    labels: pa.DictionaryArray | pa.LargeListArray | None
    was: pa.DictionaryArray | pa.LargeListArray | None  # Null where the cell is blank.
    weights: NDArray[np.float64] | None
    columns: pa.RecordBatch | None  # The input's own.

    def __len__(self) -> int:
        return len(self.rows)

    def filter(self, keep: pa.BooleanArray) -> "FileBatch":
        def kept(part: Any) -> Any:
            if isinstance(part, np.ndarray):
                return part[_positions(keep)]
            return None if part is None else part.filter(keep)

        parts = self.rows, self.texts, self.labels, self.was, self.weights, self.columns
        return FileBatch(self.file, *map(kept, parts))


class InputFile:
    """A file whose format and columns are settled."""

    def __init__(self, source: Source, request: Request, lists: LabelLists, alone: bool) -> None:
        self.source = source
        self.table, request = with_paths(open_table(source, request), request)
        if not len(self.table.sample):
            raise DataError(f"{source.name} has no rows. Check the export that made it.")
        self.columns = choose_columns(source.name, self.table, request)
        self.notes = []
        self.rejected = 0  # The rows whose label the latest pass left out for their answer.
        self._as_label = request.as_label
        self._answers = answers_of(self.table, self.columns, request, alone)
        self._lists = lists
        label = self.columns.label
        marks = [i for i in label if len(label) > 1 and holds_marks(self.table.values[i])]
        # A column that starts blank is taken to be like the others.
        self._marks = marks if any(self.table.values[i] for i in marks) else []
        # Where even short lists are written out, a blank is no answer. Elsewhere it is `[]`.
        self._written = {
            i
            for i in label
            if is_nested(self.table.sample.column(i))
            or any(_is_short_list(value) for value in {*self.table.values[i]})
        }
        learnt_from = request.remembered.get("text", [])
        if len(learnt_from) > len(self.columns.text) and not request.text:
            self.notes.append(
                f"The model joined the columns {', '.join(map(repr, learnt_from))}, but "
                f"{source.name} does not have them all. --text chooses others."
            )

    @property
    def how(self) -> str:
        form = ", ".join(filter(None, [self.source.compression, self.table.how]))
        given = "" if self._as_label is None else f", all labelled {self._as_label!r}"
        return f"{form}; {self.columns.describe(self.table)}{given}"

    @property
    def is_mail(self) -> bool:
        return self.table.mail and self.table.names.index("text") in self.columns.text

    def first_labels(self) -> tuple[list[str], bool]:
        """The labels in the first rows, and whether any of those rows needs a list."""
        sample = self.table.sample
        rows = np.arange(1, len(sample) + 1, dtype=np.int64)
        if self._answers:
            kept = self._answers.teach(sample)
            sample, rows = sample.filter(kept), rows[_positions(kept)]
        if not (columns := self._split(sample, rows)):
            return [], False
        if len(columns) == 1 and pa.types.is_dictionary(columns[0].type):
            return list(filter(None, map(str.strip, as_text(columns[0]).to_pylist()))), False
        found = gathered(columns, Spellings((), (), keep_case=True))
        labels = as_text(found.flatten()).to_pylist()
        if {*labels} == {"0", "1"} and max(map(_longest, columns)) > 2:
            raise DataError(
                f"The labels of {self.source.name} are lists of 0 and 1, which name no label. "
                "List the names instead, or give each a column and repeat --label."
            )
        return labels, bool(len(self._not_one(found)))

    def batches(
        self, spellings: Spellings, schema: pa.Schema | None
    ) -> Iterator[tuple[FileBatch, int]]:
        """Give each batch, and the number of rows left out of it for having no label."""
        chosen, names = self.columns, self.table.names
        wanted = [names[i] for i in chosen.used] + ([ANSWER] if self._answers else [])
        done = self.rejected = 0
        for cells in self.table.batches(names if schema else list(dict.fromkeys(wanted))):
            total, labels = len(cells), None
            rows = np.arange(done + 1, done + total + 1, dtype=np.int64)
            done += total
            if self._answers:
                kept = self._answers.teach(cells)
                cells, rows = cells.filter(kept), rows[_positions(kept)]
                self.rejected += total - len(cells)
                total = len(cells)
            if typed := self._split(cells, rows):
                labels = self._labels(typed, spellings, rows)
                if labels.null_count:
                    kept = labels.is_valid()
                    cells, labels = cells.filter(kept), labels.filter(kept)
                    rows = rows[_positions(kept)]
            parts = [self._text(cells, i, rows) for i in chosen.text]
            texts = joined(parts, "\n") if len(parts) > 1 else parts[0]
            was = weights = None
            if chosen.was is not None:
                former = self._lists.split(self._label_cells(cells, chosen.was, rows))
                was = self._labels([former], spellings, rows)
            if chosen.weight is not None:
                weights = self._weights(self._text(cells, chosen.weight, rows), rows)
            columns = None
            if schema:
                own = cells.drop_columns(list(self.table.hidden))
                columns = own if self.table.growing else _conformed(own, schema)
            batch = FileBatch(self.source.name, rows, texts, labels, was, weights, columns)
            yield batch, total - len(batch)

    def _split(self, cells: pa.RecordBatch, rows: NDArray[np.int64]) -> list[pa.Array]:
        """What each label column holds, as typed."""
        if self._as_label is not None:
            return [self._lists.split(pa.repeat(string(self._as_label), len(cells)))]
        columns = []
        for i in self.columns.label:
            typed = self._label_cells(cells, i, rows)
            if self._answers:
                typed = self._answers.labels(cells, typed)
            if i not in self._marks:
                columns.append(self._lists.split(typed, blank_is_empty=i not in self._written))
                continue
            names, wrong = marked(typed, self.table.names[i])
            for first in _positions(wrong)[:1].tolist():
                raise DataError(
                    f"{self.source.name}, row {rows[first]}, has {typed[first].as_py()[:30]!r} in "
                    f"{self.table.names[i]!r}, a column of 0 and 1. Correct it, or drop the row."
                )
            columns.append(names)
        return columns

    def _labels(
        self, columns: list[pa.Array], spellings: Spellings, rows: NDArray[np.int64]
    ) -> pa.Array:
        """One label a row or a list of them, as the dataset has it. Null is no answer."""
        if len(columns) == 1 and pa.types.is_dictionary(columns[0].type):
            return spellings.respell(columns[0])
        found = gathered(columns, spellings)
        if self._lists.several:
            return found
        for first in self._not_one(found)[:1].tolist():
            labels = f"{found[first].as_py()!r:.80}"
            raise LateListsError(f"{self.source.name}, row {rows[first]}, has the labels {labels}")
        return only_labels(found)

    def _not_one(self, found: pa.LargeListArray) -> NDArray[np.int64]:
        """The rows that an ordinary model cannot take. `[]` may be a row yet to be labelled."""
        sizes, answered = lengths(found), _positions(found.is_valid())
        return answered[sizes[answered] != 1] if self._marks else np.flatnonzero(sizes > 1)

    def _label_cells(
        self, cells: pa.RecordBatch, position: int, rows: NDArray[np.int64]
    ) -> pa.Array:
        name = self.table.names[position]
        if not is_nested(cells.column(name)):
            return self._text(cells, position, rows)
        column, wrong = label_column(cells.column(name))
        for first in _positions(wrong)[:1].tolist():
            top, dot, rest = name.partition(".")
            raise DataError(
                f"{self.source.name}, row {rows[first]}, has no label or list of labels in "
                f"{name!r}, but {column[first].as_py()[1:-1][:80]}. Point --label at them, with a "
                f"path such as {top}.0{dot}{rest} or {name}.KEY."
            )
        return column

    def _text(self, cells: pa.RecordBatch, position: int, rows: NDArray[np.int64]) -> pa.Array:
        name = self.table.names[position]
        column = cells.column(name)
        if is_nested(column):
            column = picked(column, [])
            if len(found := _positions(pc.match_substring_regex(column.storage, r"^[\[{]"))):
                value = column.storage[int(found[0])].as_py()
                raise DataError(
                    f"{self.source.name}, row {rows[found[0]]}, has a list or an object in "
                    f"{name!r}: {value[:60]}. Point to one value in it, with a path such as "
                    f"{name}.0 or {name}.KEY."
                )
        if pa.types.is_binary(column.type) or pa.types.is_large_binary(column.type):
            with explained_read_errors(f"column {name!r} of {self.source.name}"):
                column = column.cast(TEXT)
        return as_text(column)

    def _weights(self, cells: pa.Array, rows: NDArray[np.int64]) -> NDArray[np.float64]:
        cells = pc.utf8_trim_whitespace(cells)
        wrong = pc.indices_nonzero(pc.invert(pc.match_substring_regex(cells, _WEIGHT)))
        if len(wrong):
            first = wrong[0].as_py()
            raise DataError(
                f"{self.source.name}, row {rows[first]}, has the weight "
                f"{cells[first].as_py()[:30]!r}. --weight needs a number of 0 or more, such as "
                "1.5, in every row."
            )
        return np.from_dlpack(cells.cast(pa.float64())).astype(np.float64)


def _is_short_list(cell: str) -> bool:
    items = written_list(cell)
    return items is not None and len(items) < 2


def _longest(column: pa.Array) -> int:
    return int(lengths(column).max(initial=0)) if pa.types.is_large_list(column.type) else 1


def _positions(flags: pa.Array) -> NDArray[np.int64]:
    return np.from_dlpack(pc.indices_nonzero(flags)).astype(np.int64)


def shared_schema(inputs: list[InputFile]) -> pa.Schema:
    """Every input's columns. One whose type differs from file to file becomes text."""
    types: dict[str, pa.DataType] = {}
    for each in inputs:
        for column in each.table.sample.schema:
            if column.name in each.table.hidden:
                continue
            if types.setdefault(column.name, column.type) != column.type:
                types[column.name] = TEXT
    return pa.schema(types)


def _conformed(cells: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    columns = []
    for wanted in schema:
        present = wanted.name in cells.schema.names
        column = cells.column(wanted.name) if present else pa.nulls(len(cells), wanted.type)
        columns.append(column if column.type == wanted.type else as_text(column))
    return pa.RecordBatch.from_arrays(columns, schema=schema)
