"""Give each class one spelling."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from textbayes.errors import DataError
from textbayes.files.arrow import label_type, strings
from textbayes.inputs.labels import Label, unknown_class

_BOOLEANS = {"true": "True", "1": "True", "false": "False", "0": "False"}
_INTEGER = re.compile(r"([-+]?\d{1,18})(\.0*)?")  # pandas writes 1.0 in a column with gaps.
_WHOLE = re.compile(r"-?(0|[1-9]\d*)\.0")
_FLOAT = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d\d?)?", re.IGNORECASE)


class Spellings:
    """Maps labels as typed to the spelling of their class.

    A model's own spelling wins, then the commonest among `first_labels`, then the first met.
    `1.0` is `1`, since pandas writes it so once a label is blank.
    Where the model's labels are numbers or booleans, so are those that it gives.
    """

    def __init__(
        self, classes: Sequence[object], first_labels: Iterable[str], keep_case: bool
    ) -> None:
        self.merged: dict[str, str] = {}
        self._keep_case = keep_case
        self._classes = set(classes)
        self._type = label_type(classes)
        self._known = {str(label) for label in classes}
        self._winners: dict[str, str] = {}
        for label in map(str, classes):
            self._winners.setdefault(self._key(label), label)
        commonest = [label for label, _ in Counter(first_labels).most_common()]
        for label in sorted(commonest, key=lambda label: bool(_WHOLE.fullmatch(label))):
            self._winners.setdefault(self._key(label), label)

    @property
    def alike(self) -> list[tuple[str, str]]:
        """Pairs of classes that differ only in a final full stop or in the form of a letter."""
        first: dict[str, str] = {}
        pairs = (
            (first.setdefault(unicodedata.normalize("NFKC", key).rstrip("."), label), label)
            for key, label in self._winners.items()
        )
        return [(one, other) for one, other in pairs if one != other]

    def respell(self, cells: pa.Array) -> pa.DictionaryArray:
        """Turn cells into labels, with null for a blank. Python sees each distinct cell once."""
        typed = cells if pa.types.is_dictionary(cells.type) else pc.dictionary_encode(cells)
        spelled = strings(map(self.spell, typed.dictionary.to_pylist()))
        return pc.dictionary_encode(spelled.cast(self._type)).take(typed.indices)

    def unknown(self, labels: pa.DictionaryArray) -> set[object]:
        return set(labels.dictionary.to_pylist()) - self._classes

    def spell(self, cell: str) -> str | None:
        label = cell.strip()
        if not label or label in self._known:
            return label or None
        if self._type != pa.string():
            return self._as_value(label)
        winner = self._winners.setdefault(self._key(label), label)
        if winner != label:
            self.merged[label] = winner
        return winner

    def _as_value(self, label: str) -> str:
        if self._type == pa.bool_() and label.lower() in _BOOLEANS:
            return _BOOLEANS[label.lower()]
        if self._type == pa.int64() and (integer := _INTEGER.fullmatch(label)):
            return str(int(integer[1]))
        if self._type == pa.float64() and _FLOAT.fullmatch(label):
            return str(float(label))
        raise DataError(
            f"The label {label[:60]!r} is not of the same type as the model's labels, such as "
            f"{min(self._known)}. Correct it, or train a new model from the file."
        )

    def _key(self, label: str) -> str:
        # macOS stores an accent apart from its letter, most of all in the names of folders.
        label = unicodedata.normalize("NFC", label.strip())
        if _WHOLE.fullmatch(label):
            return label.removesuffix(".0")
        # Each format spells a boolean its own way, so that is no choice of the writer's.
        boolean = label.lower() in ("true", "false")
        return label if self._keep_case and not boolean else label.lower()


def find_class(name: str, classes: Sequence[Label]) -> Label | None:
    """The class that a flag or a JSON key means, matched as a label in a file is."""
    spelled = {str(label): label for label in classes}
    with suppress(DataError):
        if name not in spelled:
            name = Spellings(classes, [], keep_case=False).spell(name) or name
    return spelled.get(name)


def class_named(name: str, classes: Sequence[Label]) -> Label:
    if (label := find_class(name, classes)) is None:
        raise unknown_class(name, classes)
    return label
