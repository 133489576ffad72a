"""Tell whether a cell of text holds one label or a list of them, and cut it if so."""

import ast
import json
import re
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textbayes.errors import DataError
from textbayes.files.arrow import lists, spell, strings
from textbayes.files.formats.file_table import Request

_DOCCANO = "#"
_BRACKETS = "[,]"  # [a, b], with no quotation marks, as Java and Spark print a list
_OTHER_SEPARATORS = "|;,、，；"

_ITEM = re.compile(r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+"|-?\d++(?:\.\d*+)?""")
# NumPy puts no commas between the items, and Python would join such strings into one.
_ITEMS = rf"\s*+(?:(?:np\.\w++\()?(?:{_ITEM.pattern})(?:\)(?=\s*[],]))?(?:\s*+,\s*+|\s++)?)*+"
_LIST = re.compile(rf"\[{_ITEMS}\]|\{{{_ITEMS}\}}|\((?=\)|.*,){_ITEMS}\)|set\(\)", re.DOTALL)
_CHOICES = re.compile(r"""\{\s*["']choices["']\s*:\s*(\[.*\])\s*\}""", re.DOTALL)  # Label Studio
_BETWEEN_LABELS = re.compile(r"(?<=\S)#(?=[^#\s])")  # not that of `C#`, `#urgent` or `room #4`


class CellSplitter:
    """What is known so far of how a dataset's cells hold their labels."""

    def __init__(self, request: Request) -> None:
        self.several = bool(request.multilabel)
        self.separator = request.label_separator
        if not self.separator and request.multilabel is not False:
            self.separator = request.remembered.get("label_separator")
        self._is_told = bool(request.label_separator)
        self._classes = set(map(str, request.classes))
        self._known = {label.lower() for label in self._classes if self.several}
        self._whole: dict[str, None] = {}  # The cells that were taken for one label, in order.

    def split(
        self, column: pa.Array, whole: bool = False, blank_is_empty: bool = False
    ) -> pa.Array:
        """A list of texts for each cell, with null for a blank. Or texts, if none holds a list.

        With `whole`, a cell of text is one label, whatever it looks like.
        """
        if pa.types.is_large_list(column.type):
            return column
        coded = pc.dictionary_encode(column)
        cells = [cell.strip() for cell in coded.dictionary.to_pylist()]
        found = [None if whole else self._items(cell) for cell in cells]
        if not self.several and all(items is None for items in found):
            return coded
        items = [[cell] if each is None else each for cell, each in zip(cells, found, strict=True)]
        answered = np.array([blank_is_empty or bool(cell) for cell in cells], np.bool_)
        distinct = lists(strings(chain(*items)), np.array(list(map(len, items))), answered)
        return distinct.take(coded.indices)

    def _items(self, cell: str) -> list[str] | None:
        if not cell or cell in self._classes or cell in self._whole:
            return None
        items = labels_in(cell, self.separator, self._known)
        if items != [cell] or self._is_told or (self.separator and not self._known):
            return items
        self._whole[cell] = None
        return None

    def find_separator(self) -> str | None:
        """Judge the cells so far. If they plainly hold lists, cut them from now on and name one."""
        if not (found := _sure_separator(self._whole, self._classes)):
            return None
        separator, cell = found
        if separator not in (_DOCCANO, _BRACKETS):
            raise DataError(
                f"Cannot tell whether {cell[:60]!r} is one label or several. Give "
                f"--label-separator {separator!r} to cut such cells, or --no-multilabel to keep "
                "them whole."
            )
        self.separator, self.several, self._whole = separator, True, {}
        return cell

    @property
    def notes(self) -> list[str]:
        if not (found := _likely_separator(self._whole, self._classes)):
            return []
        separator, cell = found
        return [f"Took {cell[:60]!r} for one label. --label-separator {separator!r} makes several."]


def labels_in(cell: str, separator: str | None, known: Collection[str]) -> list[str]:
    """`known` are a model's labels, in lower case. Any usual separator may stand between those."""

    def cut(part: str) -> list[str]:
        if known and part.strip().lower() not in known:
            for mark in (*_DOCCANO, *_OTHER_SEPARATORS, _BRACKETS):
                labels = list(filter(None, map(str.strip, _parts(part.strip(), mark))))
                if labels and all(label.lower() in known for label in labels):
                    return labels
        return [part]

    if cell.lower() in known:
        return [cell]
    if (items := written_list(cell)) is not None:
        return items
    parts = _parts(cell, separator) if separator else [cell]
    return [label for part in parts if part.strip() for label in cut(part)]


def written_list(cell: str) -> list[str] | None:
    """The items of a list as JSON, Python, NumPy or Label Studio write it, if this is one."""
    if not cell.startswith(("[", "{", "(", "set()")):
        return None
    if choices := _CHOICES.fullmatch(cell):
        cell = choices[1]
    with suppress(ValueError, RecursionError):
        items = json.loads(cell)
        if isinstance(items, list) and not any(isinstance(each, list | dict) for each in items):
            return [spell(each) or "" for each in items]
    with suppress(ValueError, SyntaxError):
        if _LIST.fullmatch(cell):
            return list(map(_unquoted, _ITEM.findall(re.sub(r"\bnp\.\w+\(", "(", cell))))
    return None


def is_range(cell: str) -> bool:
    """Beside such a label, `[0, 10]` is a range too."""
    return re.fullmatch(r"\([^][(),]+,[^][(),]+\]|\[[^][(),]+,[^][(),]+\)", cell) is not None


def _unquoted(item: str) -> str:
    if item[0] not in "'\"":
        return item.removesuffix(".")
    return str(ast.literal_eval(item)) if "\\" in item else item[1:-1]


def _parts(cell: str, separator: str) -> list[str]:
    if separator == _DOCCANO:
        return _BETWEEN_LABELS.split(cell)
    if separator == _BRACKETS:
        return cell.removeprefix("[").removesuffix("]").split(",")
    return cell.split(separator)


def _sure_separator(cells: Collection[str], classes: Collection[str]) -> tuple[str, str] | None:
    """A separator, and a cell that it cuts into nothing but labels."""
    if all(cell[0] + cell[-1] == "[]" for cell in cells):
        return next(((_BRACKETS, cell) for cell in cells if "," in cell), None)
    return _all_labels(cells, classes, _DOCCANO + _OTHER_SEPARATORS)


def _likely_separator(cells: Collection[str], classes: Collection[str]) -> tuple[str, str] | None:
    """The same on less evidence: some part of the cell is found in another too."""
    for separator in _DOCCANO + _OTHER_SEPARATORS:
        if cut := _cut(cells, separator):
            times = Counter(label.lower() for label in (*cells, *classes))
            times.update(label for labels in cut.values() for label in labels)
            for cell, labels in cut.items():
                if any(times[label] > 1 for label in labels):
                    return separator, cell
    return _all_labels(cells, classes, " ")  # Even so, `pop rock` may be one.


def _all_labels(
    cells: Collection[str], classes: Collection[str], separators: str
) -> tuple[str, str] | None:
    """A part is a label if it also stands alone, or stands first in one cell and not in another."""
    alone = {label.lower() for label in (*cells, *classes)}
    for separator in separators:
        cut = _cut(cells, separator)
        first = {labels[0] for labels in cut.values() if separator != " "}
        free = alone | first.intersection(label for each in cut.values() for label in each[1:])
        for cell, labels in cut.items():
            if free.issuperset(labels):
                return separator, cell
    return None


def _cut(cells: Collection[str], separator: str) -> dict[str, list[str]]:
    marked = (cell for cell in cells if separator in cell)
    cut = {cell: [part.strip().lower() for part in _parts(cell, separator)] for cell in marked}
    return {cell: labels for cell, labels in cut.items() if len({*labels}) > 1}
