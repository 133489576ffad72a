"""Labels and sample weights: check them, and number the labels."""

import math
from collections.abc import Iterable
from enum import Enum
from typing import Any, cast

import numpy as np

from textbayes.arrays import Array, Floats, Ids
from textbayes.display import some
from textbayes.errors import DataError, SettingsError
from textbayes.inputs.columns import is_arrow

Label = str | int | bool | float
MOST_CLASSES = 50_000


class Classes:
    """Gives each label the next number when it first appears. All are of one type."""

    def __init__(self, labels: Iterable[Label] = ()) -> None:
        self.labels: list[Label] = []
        self._numbers: dict[Label, int] = {}
        for label in labels:
            self.number(label)

    def __len__(self) -> int:
        return len(self.labels)

    def ranks(self) -> Ids:
        """By class number, its place among the sorted labels."""
        return np.argsort(sorted(range(len(self)), key=self.labels.__getitem__)).astype(np.int32)

    def find(self, label: object) -> int | None:
        label = plain_label(label)
        alike = bool(self.labels) and type(label) is type(self.labels[0])
        return self._numbers.get(label) if alike else None

    def number(self, label: Label) -> int:
        # Python takes 1, 1.0 and True for one key, so the type is checked first.
        if self.labels and type(label) is not type(self.labels[0]):
            raise DataError(
                f"The labels {self.labels[0]!r} and {label!r} are of different types. "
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
        distinct, codes = _factorise(labels, first_row)
        for code, label in enumerate(distinct):
            if not is_label(plain_label(label)):
                raise _not_a_label(label, first_row + int(np.argmax(codes == code)))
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
        "Give every text one string, integer or boolean, or drop that row."
    )


def _factorise(labels: Any, first_row: int) -> tuple[list[Any], Array]:
    """The distinct labels, and each row's position among them."""
    if is_arrow(labels):
        return _factorise_arrow(labels, first_row)
    if isinstance(labels, np.ndarray):
        if labels.dtype.kind in "biuf":
            distinct, codes = np.unique(labels, return_inverse=True)
            return distinct.tolist(), codes
        labels = labels.tolist()
    if set(map(type, labels)) == {str}:
        keys = labels
    else:
        for index, label in enumerate(labels):
            if not isinstance(label, str | int | float | np.generic | Enum):
                raise _not_a_label(label, first_row + index)
        keys = list(zip(map(type, labels), labels, strict=True))
    positions = {key: position for position, key in enumerate(dict.fromkeys(keys))}
    codes = np.fromiter(map(positions.__getitem__, keys), np.int32, len(keys))
    return [key if keys is labels else key[1] for key in positions], codes


def _factorise_arrow(labels: Any, first_row: int) -> tuple[list[Any], Array]:
    import pyarrow as pa

    if isinstance(labels, pa.ChunkedArray):
        labels = labels.chunk(0) if labels.num_chunks == 1 else labels.combine_chunks()
    if labels.null_count or pa.types.is_nested(labels.type):
        return _factorise(labels.to_pylist(), first_row)
    if not pa.types.is_dictionary(labels.type):
        labels = labels.dictionary_encode()
    indices: Array = np.from_dlpack(labels.indices)  # `to_numpy` would import pandas
    used = np.bincount(indices.astype(np.intp)) > 0  # a dictionary may hold more than is used
    distinct = [labels.dictionary[index].as_py() for index in np.flatnonzero(used)]
    return distinct, (np.cumsum(used) - 1)[indices]


def check_weights(weights: Any, first_row: int) -> Floats:
    try:
        values = np.asarray(weights, np.float64)
    except (TypeError, ValueError):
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
