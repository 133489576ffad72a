"""Labels and sample weights: check them, and number the labels."""

import math
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from enum import Enum
from itertools import count
from typing import Any, cast

import numpy as np

from textbayes.arrays import Array, Floats, Ids, Ints
from textbayes.display import some
from textbayes.errors import DataError, SettingsError
from textbayes.inputs.columns import is_arrow
from textbayes.inputs.label_lists import LabelLists, flattened

Label = str | int | bool | float
MOST_CLASSES = 50_000
# Where a text has several labels, class 0 counts every text once. It has no label of its own.
EVERY_TEXT, NO_LABEL = 0, cast(Label, None)


class Classes:
    """Gives each label the next number when it first appears. All are of one type."""

    def __init__(self, labels: Iterable[Label] = ()) -> None:
        self.labels: list[Label] = []
        self._numbers: dict[Label, int] = {}
        for label in labels:
            self.number(label)

    def __len__(self) -> int:
        return len(self.labels)

    @classmethod
    def starting(cls, multilabel: bool, labels: Iterable[Label] = ()) -> Classes:
        return cls([NO_LABEL, *labels] if multilabel else labels)

    @property
    def multilabel(self) -> bool:
        return self.labels[:1] == [NO_LABEL]

    def by_label(self, numbers: Iterable[int]) -> Ids:
        """These classes in sorted order, with EVERY_TEXT first."""
        names = self.labels
        order = sorted(numbers, key=lambda each: (names[each] is not NO_LABEL, names[each]))
        return np.array(order, np.int32)

    def ranks(self) -> Ids:
        """By class number, its place among the sorted labels."""
        return np.argsort(self.by_label(range(len(self)))).astype(np.int32)

    def find(self, label: object) -> int | None:
        label = plain_label(label)
        alike = bool(self.labels) and type(label) is type(self.labels[-1])
        return self._numbers.get(label) if alike else None

    def number(self, label: Label) -> int:
        # Python takes 1, 1.0 and True for one key, so the type is checked first.
        last = self.labels[-1] if self.labels else NO_LABEL
        if type(label) is not type(last) and NO_LABEL not in (label, last):
            raise DataError(
                f"The labels {last!r} and {label!r} are of different types. "
                "Make them all strings, all integers or all booleans."
            )
        if label not in self._numbers:
            if len(self.labels) == MOST_CLASSES:
                raise DataError(
                    f"There are more than {MOST_CLASSES:,} different labels, which is the limit. "
                    "Check that the labels are classes, and not ids or texts."
                )
            self._numbers[label] = len(self.labels)
            self.labels.append(label)
        return self._numbers[label]

    def encode(self, labels: Any, first_row: int) -> Ids:
        """The numbers of a list, NumPy array or Arrow array of labels."""
        return self._encode(labels, range(first_row, first_row + len(labels)))

    def encode_lists(self, labels: Any, first_row: int) -> LabelLists:
        """Likewise for a list of labels in each row. One that is repeated counts once."""
        flat, rows = flattened(labels)
        pairs = np.unique(rows << 16 | self._encode(flat, first_row + rows))
        return LabelLists.of(pairs >> 16, pairs & 0xFFFF, len(labels))

    def _encode(self, labels: Any, rows: range | Ints) -> Ids:
        distinct, codes = _factorise(labels, rows)
        for code, label in enumerate(distinct):
            if not is_label(plain_label(label)):
                raise _not_a_label(label, rows[int(np.argmax(codes == code))])
        numbers = np.array([self.number(plain_label(label)) for label in distinct], np.int32)
        return numbers[codes]


def plain_label(label: Any) -> Any:
    """A NumPy scalar or an enum's member is saved, and comes back, as its value."""
    label = label.value if isinstance(label, Enum) else label
    if isinstance(label, np.generic):
        return label.item()
    return str.__str__(label) if isinstance(label, str) else label


def label_array(labels: list[Label]) -> Array:
    """Python objects where NumPy would pad strings to the longest, or round huge integers."""
    first = labels[0] if labels else None
    huge = type(first) is int and max(map(abs, cast(list[int], labels))) >= 1 << 63
    return np.array(labels, object if huge or isinstance(first, str) else None)


def is_label(label: object) -> bool:
    return type(label) in (str, int, bool) or (type(label) is float and math.isfinite(label))


def _not_a_label(value: object, row: int) -> DataError:
    return DataError(
        f"The label in row {row} (counting from 0) is {value!r:.60}. "
        "Give every text a string, integer or boolean, or a list of them, or drop that row."
    )


def _factorise(labels: Any, rows: range | Ints) -> tuple[list[Any], Array]:
    """The distinct labels, and each row's position among them."""
    if is_arrow(labels):
        return _factorise_arrow(labels, rows)
    if isinstance(labels, np.ndarray):
        if labels.dtype.kind in "biuf":
            values, places = np.unique(labels, return_inverse=True)
            return values.tolist(), places
        labels = labels.tolist()
    if labels and type(labels[0]) is str:
        with suppress(TypeError):  # a later one is no label at all
            distinct, codes = _numbered(labels)
            if set(map(type, distinct)) == {str}:
                return distinct, codes
    for index, label in enumerate(labels):
        if not isinstance(label, str | int | float | np.generic | Enum):
            raise _not_a_label(label, rows[index])
    distinct, codes = _numbered(zip(map(type, labels), labels, strict=True))  # as 1 equals True
    return [label for _, label in distinct], codes


def _numbered(keys: Iterable[Any]) -> tuple[list[Any], Array]:
    positions: dict[Any, int] = defaultdict(count().__next__)
    codes = np.fromiter(map(positions.__getitem__, keys), np.int32)
    return list(positions), codes


def _factorise_arrow(labels: Any, rows: range | Ints) -> tuple[list[Any], Array]:
    import pyarrow as pa

    if isinstance(labels, pa.ChunkedArray):
        labels = labels.chunk(0) if labels.num_chunks == 1 else labels.combine_chunks()
    if labels.null_count or pa.types.is_nested(labels.type) or not len(labels):
        return _factorise(labels.to_pylist(), rows)
    if not pa.types.is_dictionary(labels.type):
        labels = labels.dictionary_encode()
    indices: Array = np.from_dlpack(labels.indices)  # `to_numpy` would import pandas
    used = np.bincount(indices.astype(np.intp)) > 0  # a dictionary may hold more than is used
    distinct = [labels.dictionary[index].as_py() for index in np.flatnonzero(used)]
    return distinct, (np.cumsum(used) - 1)[indices]


def check_weights(weights: Any, first_row: int) -> Floats:
    try:
        values = np.asarray(weights, np.float64)
    except TypeError, ValueError:
        values = np.empty((0, 0))
    if values.ndim != 1:
        raise DataError("sample_weight must hold one number for each text.")
    wrong = np.flatnonzero(~np.isfinite(values) | (values < 0))
    if len(wrong):
        raise DataError(
            f"sample_weight is {values[wrong[0]]} in row {first_row + wrong[0]} (counting from 0). "
            "Give every text a finite weight of 0 or more."
        )
    return values


def unknown_class(label: object, classes: Iterable[Label]) -> SettingsError:
    names = some([repr(each) for each in classes], 10)
    return SettingsError(f"There is no class {label!r:.60}. Name one of {names}.")
