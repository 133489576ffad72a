"""Choose the text and label columns of a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from textbayes.display import some
from textbayes.errors import DataError
from textbayes.files.formats.file_table import (
    LABEL_NAMES,
    SCORED_TEXT,
    TEXT_NAMES,
    FileTable,
    Request,
    is_number,
    plain,
)
from textbayes.files.reading.label_cells import written_list


@dataclass(frozen=True)
class Roles:
    """The columns that play each part, by position from 0."""

    text: list[int]
    label: list[int]
    was: int | None
    weight: int | None

    @property
    def used(self) -> list[int]:
        return [i for i in (*self.text, *self.label, self.was, self.weight) if i is not None]

    def describe(self, table: FileTable) -> str:
        roles = {"former label": self.was, "weight": self.weight}
        parts = ["text from " + " + ".join(_title(table, i) for i in self.text)]
        if self.label:
            parts.append("label from " + some([_title(table, i) for i in self.label], 10))
        parts += [f"{role} from {_title(table, i)}" for role, i in roles.items() if i is not None]
        return ", ".join(parts)

    def to_remember(self, table: FileTable) -> dict[str, Any]:
        """Give names, or positions from 1 along with the width that makes them meaningful."""
        keys: list[str | int] = list(range(1, len(table.names) + 1))
        if table.header:
            keys = list(table.names)
        labels = [keys[i] for i in self.label]
        label = labels if len(labels) > 1 else next(iter(labels), None)
        columns = {"text": [keys[i] for i in self.text], "label": label, "width": len(keys)}
        return columns if self.weight is None else columns | {"weight": keys[self.weight]}


def choose_columns(file: str, table: FileTable, request: Request) -> Roles:
    """Take what was asked for, then what a model remembers, then usual names, then content."""

    def given(flag: str, wanted: str | None) -> int | None:
        return None if wanted is None else _find(file, table, flag, wanted)

    text = [_find(file, table, "--text", wanted) for wanted in request.text]
    label = [_find(file, table, "--label", wanted) for wanted in request.label]
    was, weight = given("--was", request.was), given("--weight", request.weight)

    def free() -> list[int]:
        return [i for i in range(len(table.names)) if i not in (*text, *label, was, weight)]

    old_text, old_label = _remembered(table, request)
    old_text = _named(table, SCORED_TEXT)[:1] or old_text
    if not text and set(old_text) <= set(free()):
        text = old_text
    if not label and set(old_label) <= set(free()):
        label = old_label
    if weight is None and (old := _remembered_weight(table, request)) in free():
        weight = old
    if not label and len(found := _usual(table, free(), "label", LABEL_NAMES)) == 1:
        label = found
    if not text and len(found := _usual(table, free(), "text", TEXT_NAMES)) == 1:
        text = found

    text, label = _by_content(file, table, request, free(), text, label)
    columns = Roles(text, label if request.labelled else [], was, weight)
    if len(set(columns.used)) < len(columns.used):
        raise DataError(f"One column of {file} was given twice: {columns.describe(table)}.")
    return columns


def _by_content(
    file: str,
    table: FileTable,
    request: Request,
    free: list[int],
    text: list[int],
    label: list[int],
) -> tuple[list[int], list[int]]:
    """Find among the `free` columns the text and the label, where they are not yet chosen."""
    left = [i for i in free if table.values[i] and (table.header is None or table.header[i])]
    if not text and not label and len(left) == 2:
        label = _plainer_label(table, *left)
        text = [i for i in left if label and i not in label]
    if not text and len(table.names) == 1 and table.header is None:
        text = free
    if not text and len(found := [i for i in left if _could_be_text(table.values[i])]) == 1:
        text = found
    left = [i for i in left if i not in text]
    if not text:
        raise _undecided(file, table, "text", sorted(left, key=lambda i: -_length(table, i)))
    if request.labelled and not label:
        likely = [i for i in left if _could_be_label(table.values[i])]
        if len(left) != 1 or not (likely or request.label_separator):
            raise _undecided(file, table, "label", likely or left)
        label = left
    return text, label


def _named(table: FileTable, name: str) -> list[int]:
    names = table.names if table.header else []
    exact = [i for i, other in enumerate(names) if other == name]
    return exact or [i for i, other in enumerate(names) if plain(other) == plain(name)]


def _find(file: str, table: FileTable, flag: str, wanted: str) -> int:
    if found := _named(table, wanted):
        return found[0]
    if wanted.isdecimal() and 1 <= int(wanted) <= len(table.names):
        return int(wanted) - 1
    raise DataError(f"{file} has no column {wanted!r}. Give {flag} one of: {_listed(table)}.")


def _remembered(table: FileTable, request: Request) -> tuple[list[int], list[int]]:
    def named(keys: list[str]) -> list[int]:
        found = [_named(table, key) for key in keys]
        return [match[0] for match in found] if all(found) else []

    text, label = request.remembered.get("text", []), request.remembered_labels
    if all(isinstance(key, str) for key in text):
        return named(text), named(label)
    # Positions carry over only to a file of the same shape, with its texts where they were.
    if table.header or len(table.names) != request.remembered["width"] or not label:
        return [], []
    if sum(_length(table, key - 1) for key in text) <= _length(table, label[0] - 1):
        return [], []
    return [key - 1 for key in text], [key - 1 for key in label]


def _remembered_weight(table: FileTable, request: Request) -> int | None:
    key = request.remembered.get("weight") if request.labelled or request.as_label else None
    if isinstance(key, str):
        return next(iter(_named(table, key)), None)
    same_shape = not table.header and len(table.names) == request.remembered.get("width")
    return key - 1 if key and same_shape else None


def _usual(table: FileTable, free: list[int], best: str, usual: frozenset[str]) -> list[int]:
    names = {i: plain(table.header[i]) for i in free} if table.header else {}
    exact = [i for i, name in names.items() if name == best]
    return exact or [i for i, name in names.items() if name in usual]


def _plainer_label(table: FileTable, *pair: int) -> list[int]:
    """Of two columns, find the one with far fewer different values, or else far shorter ones."""
    for label, text in (pair, pair[::-1]):
        labels, texts = len(set(table.values[label])), len(set(table.values[text]))
        shorter = labels <= texts and _length(table, label) * 1.5 < _length(table, text)
        mostly_filled = len(table.values[label]) * 2 >= len(table.values[text])
        worded = not all(map(is_number, table.values[text]))
        plausible = worded and mostly_filled and _could_be_label(table.values[label])
        if plausible and (labels * 2 <= texts or shorter):
            return [label]
    return []


def _could_be_text(values: list[str]) -> bool:
    few_words = len(set(values)) * 2 <= len(values) and not any(" " in value for value in values)
    return not few_words and not all(map(is_number, values))


def _could_be_label(values: list[str]) -> bool:
    if all(written_list(value) is not None for value in values):
        return True
    if fmean(map(len, values)) > 100:
        return False
    too_few_to_tell = len(values) <= (2 if all(map(is_number, values)) else 20)
    return too_few_to_tell or len(set(values)) <= 0.9 * len(values)


def _length(table: FileTable, column: int) -> float:
    return fmean(map(len, table.values[column] or [""]))


def _undecided(file: str, table: FileTable, role: str, candidates: list[int]) -> DataError:
    if not candidates:
        return DataError(
            f"{file} has no {role} column ({table.how}; it has {_listed(table)}). Add one, or "
            "check --separator and --input-format."
        )
    several = " (repeat it to join several)" if role == "text" else " (repeat it for several)"
    return DataError(
        f"Cannot tell which column of {file} is the {role}. Choose with --{role}{several}: "
        f"{_listed(table, candidates)}."
    )


def _listed(table: FileTable, columns: Sequence[int] = ()) -> str:
    """These columns, or else all."""

    def shown(i: int) -> str:
        name = repr(table.names[i]) if table.header else str(i + 1)
        return f"{name} (such as {table.values[i][0][:30]!r})" if table.values[i] else name

    return some(list(map(shown, columns or range(len(table.names)))), 30)


def _title(table: FileTable, column: int) -> str:
    return repr(table.names[column]) if table.header else f"column {column + 1}"
