"""What a caller asks of a file, the column names to expect, and the table that a format gives."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pyarrow as pa

from textbayes.files.arrow import as_text

BATCH_BYTES = 4 << 20
SAMPLE_ROWS = 1000
SAMPLE_BYTES = 1 << 20

# "text" and "label" themselves win over the others.
_TEXT = """text texts body comment comments content description document email headline message
    messages msg phrase post question query review reviews reviewtext sentence sms subject title
    tweet tweets tweettext commenttext scoredtext utterance texte texto testo tekst текст 文本"""
_LABEL = """label labels category class classification emotion intent language polarity sentiment
    tag target topic categoria catégorie categoría etiqueta kategorie klasse метка 标签"""
TEXT_NAMES = frozenset(_TEXT.split())
LABEL_NAMES = frozenset(_LABEL.split())
SCORED_TEXT = "scored_text"  # `suggest` writes it, and it wins over what a model remembers.


@dataclass(frozen=True)
class Request:
    """The arguments of `read`, which describes them."""

    text: Sequence[str]
    label: Sequence[str]
    was: str | None
    weight: str | None
    as_label: str | None
    labelled: bool
    multilabel: bool | None
    label_separator: str | None
    separator: str | None
    header: bool | None
    format: str | None
    sheet: str | None
    remembered: Mapping[str, Any]
    classes: Sequence[object]
    keep_columns: bool
    live: bool

    @property
    def remembered_labels(self) -> list[Any]:
        """A model keeps one label column by itself, and several in a list."""
        label = self.remembered.get("label") or []
        return label if isinstance(label, list) else [label]


@dataclass(frozen=True)
class FileTable:
    how: str  # The format and its settings, in words.
    header: list[str] | None  # Names as typed, so some may be blank or repeated.
    sample: pa.RecordBatch  # The first rows, under unique names.
    batches: Callable[[list[str]], Iterator[pa.RecordBatch]]  # One pass over the named columns.
    growing: bool = False  # Whether a batch also holds every other column met so far.
    hidden: tuple[str, ...] = ()  # Columns that are made for the model, and are not written out.
    mail: bool = False  # Whether the column "text" holds what `read_message` makes.

    @property
    def names(self) -> list[str]:
        return list(self.sample.schema.names)

    @property
    def is_to_fill_in(self) -> bool:
        """Whether it has the columns that `suggest` adds, so that its labels may be unfinished."""
        return SCORED_TEXT in self.names or {"predicted", "confidence"} <= {*self.names}

    @cached_property
    def values(self) -> list[list[str]]:
        """Each column's first values that are not blank."""
        cells = (as_text(column).to_pylist() for column in self.sample.columns)
        return [[value for cell in column if (value := cell.strip())] for column in cells]


def in_groups[Item](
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


def plain(name: str) -> str:
    """Reduce a name so that `Review Text`, `review_text` and `reviewText` are the same."""
    return re.sub(r"[\s_]+", "", name).lower()


def expected_names(request: Request) -> frozenset[str]:
    """The names that show a row to be the header."""
    remembered = [*request.remembered.get("text", []), *request.remembered_labels]
    given = [*request.text, *request.label, request.was, request.weight, *remembered]
    names = {plain(name) for name in given if isinstance(name, str) and not name.isdecimal()}
    return (TEXT_NAMES | LABEL_NAMES | names) - class_names(request) - {""}


def class_names(request: Request) -> set[str]:
    return {plain(str(label)) for label in request.classes}


def is_number(cell: str) -> bool:
    return re.fullmatch(r"\s*[-+]?\d[\d.,]*\s*", cell) is not None


def by_name_or_position(names: list[str], wanted: str) -> str | None:
    """The name that is meant: in any letter case, or by its position from 1."""
    spellings = {str(position): name for position, name in enumerate(names, 1)}
    spellings |= {name.lower(): name for name in names}
    return wanted if wanted in names else spellings.get(wanted.lower())
