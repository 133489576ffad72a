"""Turn one file's table into batches of texts and labels."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from textbayes.errors import DataError
from textbayes.files.arrow import TEXT, as_text, joined, string
from textbayes.files.formats.detection import open_table
from textbayes.files.formats.file_table import Request
from textbayes.files.formats.source import Source, explained_read_errors
from textbayes.files.reading.column_roles import choose_columns
from textbayes.files.reading.nested import is_nested, picked, with_paths
from textbayes.files.reading.prodigy import ANSWER, answers_of
from textbayes.files.reading.spellings import Spellings

_WEIGHT = r"^\+?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?$"


@dataclass(frozen=True)
class FileBatch:
    """Some rows of one file. A part that was not asked for is None."""

    file: str
    rows: NDArray[np.int64]  # Each row's place in its file, from 1, not counting empty rows.
    texts: pa.LargeStringArray  # Valid UTF-8 with no nulls.
    labels: pa.DictionaryArray | None  # With no nulls. Each batch has its own dictionary.
    was: pa.DictionaryArray | None  # Null where the cell is blank.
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

    def __init__(self, source: Source, request: Request, alone: bool) -> None:
        self.source = source
        self.table, request = with_paths(open_table(source, request), request)
        if not len(self.table.sample):
            raise DataError(f"{source.name} has no rows. Check the export that made it.")
        self.columns = choose_columns(source.name, self.table, request)
        self.notes = []
        self.rejected = 0  # The rows whose label the latest pass left out for their answer.
        self._as_label = request.as_label
        self._answers = answers_of(self.table, self.columns, request, alone)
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

    @property
    def first_labels(self) -> list[str]:
        if self.columns.label is None:
            return []
        if not is_nested(column := self.table.sample.column(self.columns.label)):
            return self.table.values[self.columns.label]
        return list(filter(None, map(str.strip, as_text(picked(column, [])).to_pylist())))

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
            if self._as_label is not None:
                labels = spellings.respell(pa.repeat(string(self._as_label), total))
            elif chosen.label is not None:
                typed = self._text(cells, chosen.label, rows)
                labels = spellings.respell(
                    self._answers.labels(cells, typed) if self._answers else typed
                )
                if labels.null_count:
                    kept = labels.is_valid()
                    cells, labels = cells.filter(kept), labels.filter(kept)
                    rows = rows[_positions(kept)]
            parts = [self._text(cells, i, rows) for i in chosen.text]
            texts = joined(parts, "\n") if len(parts) > 1 else parts[0]
            was = weights = None
            if chosen.was is not None:
                was = spellings.respell(self._text(cells, chosen.was, rows))
            if chosen.weight is not None:
                weights = self._weights(self._text(cells, chosen.weight, rows), rows)
            columns = None
            if schema:
                own = cells.drop_columns(list(self.table.hidden))
                columns = own if self.table.growing else _conformed(own, schema)
            batch = FileBatch(self.source.name, rows, texts, labels, was, weights, columns)
            yield batch, total - len(batch)

    def _text(self, cells: pa.RecordBatch, position: int, rows: NDArray[np.int64]) -> pa.Array:
        name = self.table.names[position]
        column = cells.column(name)
        if is_nested(column):
            column = picked(column, [])
            if len(found := _positions(pc.match_substring_regex(column.storage, r"^[\[{]"))):
                value = column.storage[int(found[0])].as_py()
                raise DataError(
                    f"{self.source.name}, row {rows[found[0]]}, has a list or an object in "
                    f"{name!r}: {value[:60]}. Give each row one text and one label, or point "
                    f"--text or --label at one, with a path such as {name}.0 or {name}.KEY."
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
