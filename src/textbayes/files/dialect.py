"""How a delimited file separates and quotes its cells."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from textbayes.files.grid import TITLE_ROWS, Row, filled, named_header, usual_width
from textbayes.files.source import MAX_ROW_BYTES, Block, Source
from textbayes.files.table import BATCH_BYTES, Request

ONE_COLUMN = "\x1f"  # A separator that texts do not hold.
SEPARATORS = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars"}
_GUESS_CHARACTERS = 16_000


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str | None = '"'
    escape: str | None = None
    spaced: bool = False  # A space follows each separator.

    @property
    def how(self) -> str:
        if self.separator == ONE_COLUMN:
            return "one column"
        return f"separated by {SEPARATORS.get(self.separator, repr(self.separator))}"

    def reader(self, lines: Iterable[str], *, strict: bool) -> Any:
        return csv.reader(
            lines,
            delimiter=self.separator,
            quotechar=self.quote,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            escapechar=self.escape,
            skipinitialspace=self.spaced,
            strict=strict,
        )

    def first_rows(self, text: str) -> list[Row]:
        with long_cells():
            return list(islice(self.reader(io.StringIO(text, newline=""), strict=False), 200))


@contextmanager
def long_cells() -> Iterator[None]:
    """Lift the csv module's limit on a cell, which the whole process shares, for a moment."""
    before = csv.field_size_limit(MAX_ROW_BYTES)
    try:
        yield
    finally:
        csv.field_size_limit(before)


def find_dialect(source: Source, request: Request) -> Dialect:
    head = source.head
    declared = re.match(r'"?sep=(.)"?\s*[\r\n]', head)
    separator = request.separator or (declared and declared[1]) or _by_header(head, request)
    dialect = Dialect(separator) if separator else _guess(head, SEPARATORS)
    rows = [row for row in dialect.first_rows(head) if filled(row)]
    even = sum(len(row) == usual_width(rows) for row in rows) if len(rows) else 0
    if dialect.separator in (",", ";"):
        spaced = [all(cell[:1] in " " for cell in row[1:]) for row in rows if filled(row) > 1]
        if sum(spaced) > len(spaced) / 2 and dialect.separator + ' "' in head:
            dialect = replace(dialect, spaced=True)
        elif not separator and even < 0.7 * len(rows) and _is_prose(rows, spaced):
            dialect = Dialect(ONE_COLUMN)
        elif '\\"' in head and not _is_regular(source, dialect, _GUESS_CHARACTERS * 10):
            dialect = _guess(head, [dialect.separator], around='\\"')
    if dialect.separator in (",", ";") or dialect.quote != '"':
        return dialect
    # Many of these files are written with no quoting, so that a text may open with a quotation
    # mark and never close it. Only the whole file shows which kind it is.
    return dialect if _is_regular(source, dialect) else replace(dialect, quote=None)


def regular_end(data: bytes, dialect: Dialect) -> int | None:
    """Find where the last whole row ends, or give None if a quotation mark is out of place."""
    if dialect.quote is None or dialect.quote.encode() not in data:
        return len(data)
    codes = np.frombuffer(data, np.uint8)
    marks = np.flatnonzero(codes == ord(dialect.quote))
    opening, closing = marks[::2], marks[1::2]
    beside = np.concatenate([opening[opening > 0] - 1, closing[closing < len(data) - 1] + 1])
    allowed = np.zeros(256, bool)
    allowed[list(f"{dialect.separator}{dialect.quote}\r\n".encode())] = True
    if not allowed[codes[beside]].all():
        return None
    end = len(data)
    while (before := int(np.searchsorted(marks, end))) % 2:  # An odd count is inside a cell.
        mark = int(marks[before - 1])
        newline = data.rfind(b"\n", 0, mark)
        end = max(newline, data.rfind(b"\r", newline + 1, mark)) + 1
    return end


def _is_regular(source: Source, dialect: Dialect, only_first: int | None = None) -> bool:
    blocks: Iterable[Block] = source.blocks(only_first or BATCH_BYTES)
    inside = b""
    for _, data in islice(blocks, 1 if only_first else None):
        data = inside + data
        end = regular_end(data, dialect)
        if end is None:
            return False
        inside = b'"' if end < len(data) else b""
    return not inside or only_first is not None


def _is_prose(rows: list[Row], spaced: list[bool]) -> bool:
    """Commas in sentences have a space after them."""
    return sum(spaced) > len(spaced) / 2 or usual_width(rows) == 1


def _by_header(head: str, request: Request) -> str | None:
    """A header of expected names settles the separator, without the cost of guessing."""
    for separator in (*SEPARATORS, ONE_COLUMN):
        rows = Dialect(separator).first_rows(head)[: TITLE_ROWS * 2]
        top = named_header(rows, request)
        if top is not None and len(rows[top]) > 1:
            return separator
    tabbed = [("\t" in line) for line in head.split("\n")[:TITLE_ROWS] if line.strip()]
    if tabbed and all(tabbed):
        return "\t"
    return ONE_COLUMN if top is not None and len(rows) > top + 1 and _alone(rows, top) else None


def _alone(rows: list[Row], top: int) -> bool:
    """Tell the header of a single column from a title such as "Reviews" above a table."""
    below = [row[0] for row in rows[top + 1 :] if filled(row)]
    tight = (re.search(r"\S[\t,;|]\S", line) for line in below)
    return not below or not all(tight)


def _guess(head: str, separators: Iterable[str], around: str = "") -> Dialect:
    import clevercsv

    start = head.rfind("\n", 0, head.find(around)) + 1
    sample = head[start : start + _GUESS_CHARACTERS].replace("\0", "")
    if len(head) > start + _GUESS_CHARACTERS:
        sample = sample[: sample.rfind("\n") + 1] or sample
    separators = list(separators)
    found = clevercsv.Detector().detect(sample, delimiters=separators)
    if found is None or not found.delimiter:
        return Dialect(separators[0] if around else ONE_COLUMN)
    # The sample may hold no quoted cell, and an apostrophe or backslash is usually just text.
    single = found.quotechar == "'" and re.search(rf"(?m)(^|[{found.delimiter}])'", sample)
    escape = "\\" if around and found.escapechar == "\\" else None
    return Dialect(found.delimiter, "'" if single else '"', escape)
