"""What a caller asks of a file, and the table that every format gives back."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any, TypeVar

import pyarrow as pa

from textbayes.files.arrays import as_text

BATCH_BYTES = 4 << 20
SAMPLE_ROWS = 1000
SAMPLE_BYTES = 1 << 20

Item = TypeVar("Item")


@dataclass(frozen=True)
class Request:
    """The arguments of `read`, which describes them."""

    text: Sequence[str]
    label: str | None
    was: str | None
    weight: str | None
    labelled: bool
    separator: str | None
    header: bool | None
    format: str | None
    sheet: str | None
    remembered: Mapping[str, Any]
    classes: Sequence[object]
    keep_columns: bool
    live: bool


@dataclass(frozen=True)
class Table:
    how: str  # The format and its settings, in words.
    header: list[str] | None  # Names as typed, so some may be blank or repeated.
    sample: pa.RecordBatch  # The first rows, under unique names.
    batches: Callable[[list[str]], Iterator[pa.RecordBatch]]  # One pass over the named columns.
    growing: bool = False  # Whether a batch also holds every other column met so far.

    @property
    def names(self) -> list[str]:
        return list(self.sample.schema.names)

    @cached_property
    def values(self) -> list[list[str]]:
        """Each column's first values that are not blank."""
        cells = (as_text(column).to_pylist() for column in self.sample.columns)
        return [[value for cell in column if (value := cell.strip())] for column in cells]


def added_names(existing: Iterable[str], wanted: Iterable[str]) -> list[str]:
    """Name new columns as wanted, with `_2`, `_3` and so on where a name is taken in any case."""
    taken = {name.lower() for name in existing}
    names = []
    for name in wanted:
        spellings = (f"{name}_{number}" if number > 1 else name for number in count(1))
        names.append(next(free for free in spellings if free.lower() not in taken))
        taken.add(names[-1].lower())
    return names


def in_groups(
    items: Iterable[Item], size: Callable[[Item], int], limit: int = BATCH_BYTES
) -> Iterator[list[Item]]:
    """Gather items into lists of about `limit` bytes."""
    group, total = [], 0
    for item in items:
        group.append(item)
        total += size(item) + 100  # Even an empty item takes room.
        if total >= limit:
            yield group
            group, total = [], 0
    if group:
        yield group
