"""Users' text on a terminal: in tables, and never able to steer it."""

import re
from collections.abc import Iterable, Sequence
from itertools import starmap

# Controls other than tab and line feed, marks that reorder a line, and halves of surrogate pairs.
_UNSAFE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def harmless(text: str) -> str:
    """Spell out the characters that a terminal would obey."""
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def one_line(value: object) -> str:
    """A value as harmless text that fits a cell of a table."""
    return " ".join(harmless(str(value)).split())


def shortened(text: str, most: int = 30) -> str:
    text = " ".join(text.split())
    return text if len(text) <= most else text[: most - 1] + "…"


def percent(share: float) -> str:
    """Rounding never turns "almost" into all or none."""
    if 0.9995 <= share < 1:
        return ">99.9%"
    return "<0.1%" if 0 < share < 0.0005 else f"{share:.1%}"


def counted(number: int, one: str, many: str = "") -> str:
    return f"1 {one}" if number == 1 else f"{number:,} {many or one + 's'}"


def some(items: Sequence[str], most: int = 5) -> str:
    """A list of any length, in a few words."""
    return ", ".join(items[:most]) + (f" and {len(items) - most:,} more" if items[most:] else "")


def text_table(header: Sequence[str], rows: Iterable[Sequence[str]], ragged: bool = False) -> str:
    """Names on the left, then figures aligned to the right. A `ragged` last column is prose."""
    from rich.cells import cell_len

    cells = [list(map(one_line, row)) for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]

    def padded(position: int, cell: str) -> str:
        space = " " * (widths[position] - cell_len(cell))
        return space + cell if 0 < position < len(header) - ragged else cell + space

    return "\n".join("  ".join(starmap(padded, enumerate(row))).rstrip() for row in cells)
