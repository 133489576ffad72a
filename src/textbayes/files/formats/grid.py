"""Find the table in rows of cells, as CSV files and spreadsheets hold them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from textbayes.errors import DataError
from textbayes.files.arrow import added_names, is_blank, strings
from textbayes.files.formats.file_table import (
    LABEL_NAMES,
    Request,
    class_names,
    expected_names,
    is_number,
    plain,
)

TITLE_ROWS = 30  # How far down a header is looked for.

Row = list[str]


@dataclass(frozen=True)
class Layout:
    start: int  # The index of the first row of data.
    header: Row | None
    width: int
    lone_cell: str = ""  # It stands first, and could be a title as well as a row of data.

    @property
    def names(self) -> list[str]:
        header = self.header or [""] * self.width
        return added_names([], (name or f"column_{i}" for i, name in enumerate(header, 1)))

    @property
    def how(self) -> str:
        if self.lone_cell:
            return f"no header, with the lone {self.lone_cell[:30]!r} above read as a row"
        if self.header is None:
            return f"no header, from row {self.start + 1}" if self.start else "no header"
        return f"header in row {self.start}" if self.start > 1 else "header"

    def batch(self, rows: Sequence[Row]) -> pa.RecordBatch:
        columns = [strings(_cell(row, i) for row in rows) for i in range(self.width)]
        return self.only_data(pa.RecordBatch.from_arrays(columns, self.names))

    def only_data(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        """Leave out empty rows, and the copies of the header in files joined end to end."""
        if self.width == 1:
            return batch  # Here an empty row is a blank text, and `predict` owes it an answer.
        batch = _without(batch, map(is_blank, batch.columns))
        if self.header:
            batch = _without(batch, map(pc.equal, batch.columns, strings(self.header), strict=True))
        return batch


def _without(batch: pa.RecordBatch, tests: Iterator[pa.Array]) -> pa.RecordBatch:
    """Drop the rows that pass every test. Usually the first test shows that there are none."""
    passed = next(tests)
    while passed.true_count and (test := next(tests, None)) is not None:
        passed = pc.and_(passed, test)
    return batch.filter(pc.invert(passed)) if passed.true_count else batch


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
            width = usual_width(rows[top:])
            if set_apart and width > 1:
                return Layout(top, None, width)
            lone = "".join(rows[0]).strip() if top and width > 1 else ""
            return Layout(0, None, width, lone)
    return Layout(top + 1, [cell.strip() for cell in rows[top]], len(rows[top]))


def named_header(rows: list[Row], request: Request) -> int | None:
    """Find the row near the top that best matches the column names that we expect."""
    expected, top = expected_names(request), _below_title(rows)
    best, best_score = None, 0
    for index, row in enumerate(rows[top:TITLE_ROWS], top):
        others = [other for other in rows[index + 1 :] if other != row]
        found = {
            plain(cell)
            for i, cell in enumerate(row)
            if _could_be_name(cell) and plain(cell) in expected and not _recurs(row, i, others)
        }
        score = len(found) + ("text" in found) + bool(found & LABEL_NAMES)
        if score > best_score and (len(found) > 1 or _heads_the_rest(row, rows[:index])):
            best, best_score = index, score
    return best


def _heads_the_rest(row: Row, above: list[Row]) -> bool:
    """Whether one expected name makes a header. Among data, it is a short text or a rare label."""
    if len(row) == 1 and 0 < len(above) < 6:
        return not filled(above[-1]) or above[-1][0].startswith("#")
    return all(filled(other) < filled(row) for other in above) and all(map(_could_be_name, row))


def _below_title(rows: list[Row]) -> int:
    """Pass over a few lone cells, if mostly fuller rows follow."""
    sizes = [filled(row) for row in rows]
    top = next((i for i, size in enumerate(sizes[:TITLE_ROWS]) if size > 1), 0)
    if top and sum(size > 1 for size in sizes) > sizes[top:].count(1) + sum(sizes[:top]) / 3:
        return top
    return next(i for i, size in enumerate([*sizes, 1]) if size)


def _is_header(name: str, row: Row, below: list[Row], request: Request) -> bool:
    """Judge a row of unfamiliar names: a header differs in kind from what is under it."""
    if len(row) > 1 and row == [str(i) for i in range(len(row))]:
        return True  # As pandas names columns.
    used = [i for i, cell in enumerate(row) if cell.strip()]
    if len(used) < 2 or not any(map(filled, below)) or not all(map(_could_be_name, row)):
        return False
    classes = class_names(request)
    if any(is_number(row[i]) or plain(row[i]) in classes or _recurs(row, i, below) for i in used):
        return False
    differs = any(_is_uniform([plain(_cell(other, i)) for other in below], classes) for i in used)
    words = max(len(cell.split()) for cell in row)
    if differs and words <= 3:
        return True
    if not differs and words > 1:
        return False
    raise DataError(
        f"Cannot tell whether the first row of {name} ({', '.join(map(repr, row))}) names the "
        "columns. Give --header or --no-header."
    )


def _is_uniform(cells: list[str], classes: set[str]) -> bool:
    """Whether a column holds numbers or the same few values, so that a new word would stand out."""
    times = Counter(filter(None, cells))
    repetitive = list(times.values()).count(1) <= times.total() / 4
    return bool(times) and (repetitive or times.keys() <= classes or all(map(is_number, times)))


def _could_be_name(cell: str) -> bool:
    return len(cell) <= 80 and not cell.rstrip().endswith(("!", "。", "..."))


def _recurs(row: Row, column: int, rows: list[Row]) -> bool:
    value = row[column].strip().lower()
    return any(_cell(other, column).strip().lower() == value for other in rows)


def _cell(row: Row, column: int) -> str:
    return row[column] if column < len(row) else ""
