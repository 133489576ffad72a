"""Turn one file's table into batches of texts and labels."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textbayes.arrays import Floats, Ints
from textbayes.errors import DataError
from textbayes.files.arrow import TEXT, as_text, joined, positions
from textbayes.files.formats.detection import open_table
from textbayes.files.formats.file_table import SCORED_TEXT, Request
from textbayes.files.formats.source import Source
from textbayes.files.reading.column_roles import choose_columns
from textbayes.files.reading.label_cells import CellSplitter
from textbayes.files.reading.label_columns import LabelColumns
from textbayes.files.reading.nested import text_column, with_paths
from textbayes.files.reading.prodigy import ANSWER, answers_of
from textbayes.files.reading.spellings import Spellings

_WEIGHT = r"^\+?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?$"


@dataclass(frozen=True)
class FileBatch:
    """Some rows of one file. A part that was not asked for is None."""

    file: str
    rows: Ints  # Each row's place in its file, from 1, not counting empty rows.
    texts: pa.LargeStringArray  # Valid UTF-8 with no nulls.
    # With no nulls. Each batch has its own dictionary. With several labels, both hold lists.
    labels: pa.DictionaryArray | pa.LargeListArray | None
    was: pa.DictionaryArray | pa.LargeListArray | None  # Null where the cell is blank.
    weights: Floats | None
    columns: pa.RecordBatch | None  # The input's own.

    def __len__(self) -> int:
        return len(self.rows)

    def filter(self, keep: pa.BooleanArray) -> FileBatch:
        def kept(part: Any) -> Any:
            if isinstance(part, np.ndarray):
                return part[positions(keep)]
            return None if part is None else part.filter(keep)

        parts = self.rows, self.texts, self.labels, self.was, self.weights, self.columns
        return FileBatch(self.file, *map(kept, parts))


class InputFile:
    """A file whose format and columns are settled."""

    def __init__(
        self, source: Source, request: Request, splitter: CellSplitter, alone: bool
    ) -> None:
        self.source = source
        self.table, request = with_paths(open_table(source, request), request)
        if not len(self.table.sample):
            raise DataError(f"{source.name} has no rows. Check the export that made it.")
        self.columns = choose_columns(source.name, self.table, request)
        self.notes = []
        self.rejected = 0  # The rows whose label the latest pass left out for their answer.
        self._as_label = request.as_label
        self._answers = answers_of(self.table, self.columns, request, alone)
        chosen, was = self.columns.label, [] if self.columns.was is None else [self.columns.was]
        name, table = source.name, self.table
        self._labels = LabelColumns(name, table, chosen, request, splitter, self._answers)
        self._former = LabelColumns(name, table, was, request, splitter) if was else None
        learnt_from = request.remembered.get("text", [])
        is_chosen = request.text or SCORED_TEXT in table.names
        if len(learnt_from) > len(self.columns.text) and not is_chosen:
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
    def is_unfilled(self) -> bool:
        """Whether every label cell so far was blank, and yet was taken for an empty list."""
        return not self._labels.answered

    def first_labels(self) -> tuple[list[str], bool]:
        """The labels in the first rows, and whether any of those rows needs a list."""
        sample = self.table.sample
        return self._labels.survey(*self._teaching(sample, np.arange(1, len(sample) + 1)))

    def batches(
        self, spellings: Spellings, schema: pa.Schema | None
    ) -> Iterator[tuple[FileBatch, int]]:
        """Give each batch, and the number of rows left out of it for having no label."""
        chosen, names = self.columns, self.table.names
        wanted = [names[i] for i in chosen.used] + ([ANSWER] if self._answers else [])
        done = self.rejected = 0
        for cells in self.table.batches(names if schema else list(dict.fromkeys(wanted))):
            first, done = done + 1, done + len(cells)
            cells, rows = self._teaching(cells, np.arange(first, done + 1, dtype=np.int64))
            total = len(cells)
            self.rejected += done + 1 - first - total
            labels = self._labels.read(cells, rows, spellings)
            if labels is not None and labels.null_count:
                kept = labels.is_valid()
                cells, labels, rows = cells.filter(kept), labels.filter(kept), rows[positions(kept)]
            parts = [self._text(cells, i, rows) for i in chosen.text]
            texts = joined(parts, "\n") if len(parts) > 1 else parts[0]
            was = weights = None
            if self._former:
                was = self._former.read(cells, rows, spellings, may_be_empty=False)
            if chosen.weight is not None:
                weights = self._weights(self._text(cells, chosen.weight, rows), rows)
            columns = None
            if schema:
                own = cells.drop_columns(list(self.table.hidden))
                columns = own if self.table.growing else _conformed(own, schema)
            batch = FileBatch(self.source.name, rows, texts, labels, was, weights, columns)
            yield batch, total - len(batch)

    def _teaching(self, cells: pa.RecordBatch, rows: Ints) -> tuple[pa.RecordBatch, Ints]:
        """Without the rows that were rejected in Prodigy."""
        if not self._answers:
            return cells, rows
        kept = self._answers.teach(cells)
        return cells.filter(kept), rows[positions(kept)]

    def _text(self, cells: pa.RecordBatch, position: int, rows: Ints) -> pa.Array:
        name = self.table.names[position]
        return text_column(self.source.name, name, cells.column(name), rows)

    def _weights(self, cells: pa.Array, rows: Ints) -> Floats:
        cells = pc.utf8_trim_whitespace(cells)
        for first in positions(pc.invert(pc.match_substring_regex(cells, _WEIGHT)))[:1].tolist():
            raise DataError(
                f"{self.source.name}, row {rows[first]}, has the weight "
                f"{cells[first].as_py()[:30]!r}. --weight needs a number of 0 or more, such as "
                "1.5, in every row."
            )
        return np.from_dlpack(cells.cast(pa.float64())).astype(np.float64)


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
