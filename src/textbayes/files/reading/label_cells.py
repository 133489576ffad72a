"""Tell whether a cell of text holds one label or a list of them."""

import ast
import json
import re
from collections import Counter
from collections.abc import Collection
from contextlib import suppress

from textbayes.files.arrow import spell

DOCCANO = "#"
BRACKETS = "[,]"  # [a, b], with no quotation marks, as Java and Spark print a list
_OTHER_SEPARATORS = "|;,、，；"

_ITEM = re.compile(r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+"|-?\d++(?:\.\d*+)?""")
# NumPy puts no commas between the items, and Python would join such strings into one.
_ITEMS = rf"\s*+(?:(?:np\.\w++\()?(?:{_ITEM.pattern})(?:\)(?=\s*[],]))?(?:\s*+,\s*+|\s++)?)*+"
_LIST = re.compile(rf"\[{_ITEMS}\]|\{{{_ITEMS}\}}|\((?=\)|.*,){_ITEMS}\)|set\(\)", re.DOTALL)
_CHOICES = re.compile(r"""\{\s*["']choices["']\s*:\s*(\[.*\])\s*\}""", re.DOTALL)  # Label Studio
_BETWEEN_LABELS = re.compile(r"(?<=\S)#(?=[^#\s])")  # not that of `C#`, `#urgent` or `room #4`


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


def parts(cell: str, separator: str) -> list[str]:
    if separator == DOCCANO:
        return _BETWEEN_LABELS.split(cell)
    if separator == BRACKETS:
        return cell.removeprefix("[").removesuffix("]").split(",")
    return cell.split(separator)


def sure_separator(cells: Collection[str], classes: Collection[str]) -> tuple[str, str] | None:
    """A separator, and a cell that it cuts into nothing but labels."""
    if all(cell[0] + cell[-1] == "[]" for cell in cells):
        return next(((BRACKETS, cell) for cell in cells if "," in cell), None)
    return _all_labels(cells, classes, DOCCANO + _OTHER_SEPARATORS)


def likely_separator(cells: Collection[str], classes: Collection[str]) -> tuple[str, str] | None:
    """The same on less evidence: some part of the cell is found in another too."""
    for separator in DOCCANO + _OTHER_SEPARATORS:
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
    cut = {cell: [part.strip().lower() for part in parts(cell, separator)] for cell in marked}
    return {cell: labels for cell, labels in cut.items() if len({*labels}) > 1}
