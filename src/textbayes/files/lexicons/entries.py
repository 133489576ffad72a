"""A lexicon's entries: as the lines of a file, a Python mapping or a JSON object."""

import json
import math
import re
from collections.abc import Iterable, Mapping
from numbers import Real
from pathlib import Path
from typing import Any

from textbayes.errors import SettingsError

Lines = list[tuple[int, str]]  # Each with its number in the file.
Entries = Iterable[tuple[str, str]]  # An entry and one of its categories.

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


def mapping_pairs(mapping: Mapping[Any, Any], name: str) -> Entries:
    pairs = []
    has_lists = False
    for word, value in mapping.items():
        if isinstance(value, list | tuple | set | frozenset):
            categories, has_lists = list(value), True
        elif isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value):
            categories = by_sign(float(value))
        else:
            categories = [value]
        if not all(isinstance(part, str) and part.strip() for part in (word, *categories)):
            raise SettingsError(
                f"{name} takes {word!r} to {value!r}. "
                "Take each word to a category, a list of categories or a finite score."
            )
        pairs += [(word, category) for category in categories]
    if not pairs:
        raise SettingsError(f"{name} has no entries. Add words with a category or a score.")
    # Words outnumber their categories, so lists that hold more names than there are keys may
    # well be lists of words.
    named = {category for _, category in pairs if category.lower() not in POLARITIES}
    keys_are_polarities = all(word.lower() in POLARITIES for word in mapping)
    if named and (keys_are_polarities or (has_lists and len(named) >= len(mapping))):
        raise SettingsError(
            f"{name} may take categories to words, but it must take words to categories, as in "
            "{'good': 'positive', 'great': 'positive'}. Turn it round. If its keys are words "
            "already, give a list of mappings, each with one category for a word."
        )
    return pairs


def read_json(path: Path, lines: Lines) -> Entries:
    try:
        mapping = json.loads("\n".join(line for _, line in lines))
    except json.JSONDecodeError as error:
        raise fault(path, lines[error.lineno - 1][0], f"{error.msg}. Mend the JSON.") from None
    if not isinstance(mapping, dict):
        raise fault(path, lines[0][0], 'expected a JSON object, such as {"good": "positive"}.')
    return mapping_pairs(mapping, str(path))
