"""What the readers of every format share."""

import re
from collections.abc import Iterable
from pathlib import Path

from textbayes.errors import SettingsError

Lines = list[tuple[int, str]]  # Each with its number in the file.
Pairs = Iterable[tuple[str, str]]  # An entry and one of its categories.

POLARITIES = {
    "positive": "positive",
    "pos": "positive",
    "negative": "negative",
    "neg": "negative",
}

# VADER has entries such as ";)" and users have hashtags, so a comment mark needs a space after it.
COMMENT = re.compile(r"[;#]+( |$)")


def read_lines(path: Path) -> Lines:
    """Return the lines that are neither blank nor comments. There is at least one."""
    try:
        text = _decode(path)
    except OSError as error:
        raise SettingsError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except UnicodeError:
        raise SettingsError(f"{path} is not readable text. Save it as UTF-8 text or CSV.") from None
    # A leading tab stays: it is an empty first cell.
    numbered = enumerate((line.rstrip().lstrip(" ") for line in text.splitlines()), start=1)
    lines = [(n, line) for n, line in numbered if line and not COMMENT.match(line)]
    if not lines:
        raise SettingsError(f"{path} is empty. Write one entry on each line.")
    return lines


def _decode(path: Path) -> str:
    from textbayes.files.formats.source import detect_encoding  # Late, because it loads pyarrow.

    data = path.read_bytes()
    text = data.decode(detect_encoding(data)).removeprefix("\ufeff")
    if "\0" in text:
        raise UnicodeError
    return text


def fault(path: Path, line: int, cause: str) -> SettingsError:
    return SettingsError(f"{path}, line {line}: {cause}")


def by_sign(score: float) -> list[str]:
    return ["positive" if score > 0 else "negative"] if score else []
