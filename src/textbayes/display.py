"""Keep users' text from steering a terminal."""

import re

# Controls other than tab and line feed, marks that reorder a line, and halves of surrogate pairs.
_UNSAFE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def harmless(text: str) -> str:
    """Spell out the characters that a terminal would obey."""
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def one_line(value: object) -> str:
    """A value as harmless text that fits a cell of a table."""
    return " ".join(harmless(str(value)).split())
