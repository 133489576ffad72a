"""How a delimited file separates and quotes its cells."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from textbayes.errors import SettingsError
from textbayes.files.formats.file_table import Request, class_names, expected_names, plain
from textbayes.files.formats.grid import TITLE_ROWS, Row, filled, named_header, usual_width
from textbayes.files.formats.source import MAX_ROW_BYTES, Source

ONE_COLUMN = "\x1f"  # A separator that texts do not hold.
SEPARATORS = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars"}
SEPARATOR_LINE = re.compile(r'"?sep=([\t -~])"?[\r\n]')  # As Excel reads it.
_GUESS_CHARACTERS = 16_000


class Separator(NamedTuple):
    character: str | None
    sure: bool = False  # Texts hold commas too. This says that the lines cannot be mere texts.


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


def checked_separator(separator: str | None) -> str | None:
    if separator in ("tab", r"\t"):
        return "\t"
    if separator and (len(separator) > 1 or not separator.isascii() or separator in '"\r\n\0'):
        raise SettingsError("--separator must be one ASCII character, such as ; or the word tab.")
    return separator


def find_dialect(source: Source, request: Request) -> Dialect:
    head = source.head
    declared = SEPARATOR_LINE.match(head)
    given = request.separator or (declared[1] if declared else None)
    separator = given or plain_separator(head, request).character
    dialect = Dialect(separator) if separator else _guess(head, list(SEPARATORS))
    if not separator and _splits_sentences(dialect, head):
        dialect = Dialect(ONE_COLUMN)
    if dialect.separator not in (",", ";"):
        # Many of these files are written with no quoting, so that a text may open a quotation
        # and never close it. Only the whole file shows which kind it is.
        return dialect if _is_regular(source, dialect) else replace(dialect, quote=None)
    if f'{dialect.separator} "' in head and _mostly_spaced(dialect.first_rows(head)):
        return replace(dialect, spaced=True)
    if '\\"' in head and regular_end(head.encode(), dialect) is None:
        start = head.rfind("\n", 0, head.index('\\"')) + 1
        return replace(dialect, escape=_guess(head[start:], [dialect.separator]).escape)
    return dialect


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


def _is_regular(source: Source, dialect: Dialect) -> bool:
    open_quote = b""
    for block in source.blocks():
        data = open_quote + block.data
        end = regular_end(data, dialect)
        if end is None:
            return False
        open_quote = str(dialect.quote).encode() if end < len(data) else b""
    return not open_quote


def plain_separator(head: str, request: Request) -> Separator:
    """Settle the separator from expected names or a plain pattern, without the cost of a guess."""
    even = []
    for separator in SEPARATORS:
        rows = Dialect(separator).first_rows(head)
        top = named_header(rows, request)
        if top is not None and len(rows[top]) > 1 and (not top or usual_width(rows[top + 1 :]) > 1):
            expected = expected_names(request)
            bare = any(plain(cell) in expected and cell == cell.strip() for cell in rows[top])
            return Separator(separator, sure=bare and not any(rows[:top]))
        rows = [row for row in rows if filled(row)]
        rows = rows[:-1] if len(rows) > 2 else rows  # The last may be cut short.
        if len(rows) > 1 and len(set(map(len, rows))) == 1 and len(rows[0]) > 1:
            classes = class_names(request)
            labelled = any(set(map(plain, cells)) <= classes for cells in zip(*rows, strict=True))
            even.append(Separator(separator, sure=labelled or separator == "\t"))
    tabs = [line.count("\t") for line in head.splitlines()[:TITLE_ROWS] if line.strip()]
    if all(tabs):
        return Separator("\t", sure=len(tabs) > 1 and len({*tabs[:2], *tabs[:-1]}) == 1)
    if len(even := [each for each in even if each.sure] or even) == 1:
        return even[0]
    # A lone name such as "Reviews" may head one column, or be the title of a table.
    rows = Dialect(ONE_COLUMN).first_rows(head)
    if named_header(rows, request) is not None:
        cut = [bool(re.search(r"\S[\t,;|]\S", row[0])) for row in rows if filled(row)]
        return Separator(ONE_COLUMN if sum(cut) <= len(cut) / 2 else None)
    return Separator(None)


def _guess(head: str, separators: list[str]) -> Dialect:
    import clevercsv

    sample = head[:_GUESS_CHARACTERS].replace("\0", "")
    sample = sample[: sample.rfind("\n") + 1] or sample
    found = clevercsv.Detector().detect(sample, delimiters=separators)
    if found is None or not found.delimiter:
        return Dialect(ONE_COLUMN)
    # A sample with no quoted cell says nothing of the rest, and an apostrophe is usually text.
    apostrophes = found.quotechar == "'" and re.search(rf"(?m)(^|[{found.delimiter}])'", sample)
    backslashes = found.escapechar == "\\" and '\\"' in sample
    return Dialect(found.delimiter, "'" if apostrophes else '"', "\\" if backslashes else None)


def _splits_sentences(dialect: Dialect, head: str) -> bool:
    """Whether the separator is only punctuation, in a file of one text a line."""
    rows = [row for row in dialect.first_rows(head) if filled(row)]
    width = usual_width(rows)
    uneven = sum(len(row) != width for row in rows) > len(rows) / 4
    return width == 1 or (uneven and _mostly_spaced(rows))


def _mostly_spaced(rows: list[Row]) -> bool:
    spaced = [all(cell[:1] in " " for cell in row[1:]) for row in rows if filled(row) > 1]
    return sum(spaced) > len(spaced) / 2
