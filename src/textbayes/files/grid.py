"""Find the table in rows of cells, as CSV files and spreadsheets hold them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from textbayes.errors import DataError
from textbayes.files.arrays import count, is_blank, strings
from textbayes.files.names import class_names, expected_names, is_number, plain
from textbayes.files.table import Request, added_names

TITLE_ROWS = 30  # How far down a header is looked for.

Row = list[str]


@dataclass(frozen=True)
class Layout:
    start: int  # The index of the first row of data.
    header: Row | None
    width: int

    @property
    def names(self) -> list[str]:
        header = self.header or [""] * self.width
        return added_names([], (name or f"column_{i}" for i, name in enumerate(header, 1)))

    @property
    def how(self) -> str:
        if self.header is None:
            return f"no header, from row {self.start + 1}" if self.start else "no header"
        return f"header in row {self.start}" if self.start > 1 else "header"

    def batch(self, rows: Sequence[Row]) -> pa.RecordBatch:
        columns = [strings(_cell(row, i) for row in rows) for i in range(self.width)]
        return without_empty_rows(pa.RecordBatch.from_arrays(columns, self.names))


def without_empty_rows(batch: pa.RecordBatch) -> pa.RecordBatch:
    if batch.num_columns == 1:
        return batch  # Here an empty row is a blank text, and `predict` owes it an answer.
    empty = is_blank(batch.column(0))
    for column in batch.columns[1:]:
        if count(empty):
            empty = pc.and_(empty, is_blank(column))
    return batch.filter(pc.invert(empty)) if count(empty) else batch


def filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def usual_width(rows: Sequence[Row]) -> int:
    widths = Counter(len(row) for row in rows if filled(row))
    return max(widths, key=lambda width: (widths[width], width), default=1)


def find_layout(name: str, rows: list[Row], request: Request) -> Layout:
    """Decide from the first rows where the data starts and whether a header stands above it."""
    if not any(map(filled, rows)):
        raise DataError(f"{name} is empty. Check the export that made it.")
    top = None if request.header is False else named_header(rows, request)
    if top is None:
        top = _below_title(rows)
        has_header = request.header
        if has_header is None:
            has_header = _is_header(name, rows[top], rows[top + 1 :], request)
        if not has_header:
            # With no header to confirm it, only a line set apart by an empty row is a title.
            set_apart = top > 0 and not filled(rows[top - 1])
            return Layout(top if set_apart else 0, None, usual_width(rows[top:]))
    return Layout(top + 1, [cell.strip() for cell in rows[top]], len(rows[top]))


def named_header(rows: list[Row], request: Request) -> int | None:
    """Find the row near the top with the most of the column names that we expect."""
    expected, top = expected_names(request), _below_title(rows)
    best, most = None, 0
    for index, row in enumerate(rows[top:TITLE_ROWS], top):
        found = {
            plain(cell)
            for i, cell in enumerate(row)
            if len(cell) < 200 and plain(cell) in expected and not _recurs(row, i, rows)
        }
        # One name lower down is more likely a short text or a rare label.
        wider = all(filled(above) < filled(row) for above in rows[:index])
        if len(found) > most and (len(found) > 1 or (wider and all(map(_could_be_name, row)))):
            best, most = index, len(found)
    return best


def _below_title(rows: list[Row]) -> int:
    several = sum(filled(row) > 1 for row in rows)
    least = 2 if several > sum(filled(row) == 1 for row in rows[TITLE_ROWS:]) else 1
    return next((i for i, row in enumerate(rows[:TITLE_ROWS]) if filled(row) >= least), 0)


def _is_header(name: str, row: Row, below: list[Row], request: Request) -> bool:
    """Judge a row of unfamiliar names: a header differs in kind from what is under it."""
    if len(row) > 1 and row == [str(i) for i in range(len(row))]:
        return True  # As pandas names columns.
    cells = {i: cell for i, cell in enumerate(row) if cell.strip()}
    classes = class_names(request)
    if len(cells) < 2 or not any(map(filled, below)):
        return False
    if any(is_number(c) or plain(c) in classes or _recurs(row, i, below) for i, c in cells.items()):
        return False
    if not all(map(_could_be_name, row)):
        return False
    for i in cells:
        values = [value for other in below if (value := plain(_cell(other, i)))]
        seen_once = sum(times == 1 for times in Counter(values).values())
        odd_one_out = seen_once <= len(values) / 4 or set(values) <= classes
        if values and (odd_one_out or all(map(is_number, values))):
            if any(len(cell.split()) > 3 for cell in row):
                break  # As likely a short text with a rare label.
            return True
    else:
        if any(len(cell.split()) > 1 for cell in row):
            return False
    raise DataError(
        f"Cannot tell whether the first row of {name} ({', '.join(map(repr, row))}) names the "
        "columns. Give --header or --no-header."
    )


def _could_be_name(cell: str) -> bool:
    return len(cell) <= 80 and not cell.rstrip().endswith(("!", "。", "..."))


def _recurs(row: Row, column: int, rows: list[Row]) -> bool:
    value = row[column].strip().lower()
    return any(_cell(other, column).strip().lower() == value for other in rows if other != row)


def _cell(row: Row, column: int) -> str:
    return row[column] if column < len(row) else ""
