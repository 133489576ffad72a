"""Labelled texts, from columns or from a stream of batches, as aligned chunks."""

from collections.abc import Callable, Iterable, Iterator
from functools import wraps
from itertools import islice
from typing import Any, NamedTuple, Protocol

import numpy as np

from textbayes.arrays import Array, Floats, Ids
from textbayes.errors import DataError, LateListsError
from textbayes.inputs.chunks import Chunk
from textbayes.inputs.columns import Column, as_column, is_stored
from textbayes.inputs.label_lists import (
    NO_LISTS,
    LabelLists,
    holds_lists,
    lists_of_matrix,
    matrix_columns,
)
from textbayes.inputs.labels import EVERY_TEXT, NO_LABEL, Classes, check_weights
from textbayes.inputs.texts import text_chunks


class Batch(Protocol):
    """Columns of equal length, as `textbayes.read` yields them."""

    @property
    def texts(self) -> Any: ...
    @property
    def labels(self) -> Any: ...
    @property
    def weights(self) -> Any: ...


class Columns(NamedTuple):
    """The plainest `Batch`."""

    texts: Any
    labels: Any
    weights: Any = None


class Examples(NamedTuple):
    texts: Chunk
    labels: Ids  # EVERY_TEXT, where there are `lists`
    weights: Floats
    lists: LabelLists = NO_LISTS  # only with several labels for a text

    def pairs(self) -> tuple[Array | slice, Ids]:
        """The row and the class of each time that a text counts."""
        if self.lists is NO_LISTS:
            return slice(None), self.labels
        rows = np.append(np.arange(self.texts.rows), self.lists.rows())
        return rows, np.append(self.labels, self.lists.numbers)

    def take(self, rows: Array | slice) -> Examples:
        texts = self.texts
        texts = texts.part(rows.start, rows.stop) if isinstance(rows, slice) else texts.take(rows)
        lists = self.lists if self.lists is NO_LISTS else self.lists.take(rows)
        return Examples(texts, self.labels[rows], self.weights[rows], lists)


def as_batches(
    texts: Column, labels: Column | None, weights: Column | None, lists: bool = False
) -> Iterable[Batch]:
    """Without labels, `texts` is itself a stream of batches.

    `lists` says that [[0, 1]] holds the labels 0 and 1, and is no matrix.
    """
    if labels is not None:
        if (hasattr(labels, "shape") or not lists) and matrix_columns(labels):
            labels = lists_of_matrix(labels)
        return [Columns(texts, labels, weights)]
    if weights is not None or isinstance(texts, str) or not isinstance(texts, Iterable):
        raise _no_labels()
    return texts


def repeatable(batches: Iterable[Batch]) -> Iterable[Batch]:
    """The same rows, for more than one pass. What may be readable only once is held in memory."""
    if isinstance(batches, list):
        columns = [getattr(batch, name, None) for batch in batches for name in Columns._fields]
        once = any(column is not None and not is_stored(column) for column in columns)
    else:
        once = isinstance(batches, Iterator)
    if not once:
        return batches
    classes = Classes()
    return [numbered_batch(examples, classes) for examples in example_chunks(batches, classes)]


def again_for_lists[**Arguments, Result](
    job: Callable[Arguments, Result],
) -> Callable[Arguments, Result]:
    """Start a job again when its file turns out to have several labels a text.

    The job must change nothing until it has read its dataset to the end. The other way, a pass
    ahead of the job, would slow down every file that has one label a text.
    """

    @wraps(job)
    def repeated(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        while True:
            try:
                return job(*args, **kwargs)
            except LateListsError as late:
                # A generator over the dataset could not be read from its start again.
                if not any(each is late.dataset for each in (*args, *kwargs.values())):
                    raise

    return repeated


def example_chunks(batches: Iterable[Batch], classes: Classes) -> Iterator[Examples]:
    """Chunks of the batches' rows, with their labels numbered by `classes`.

    If that is empty, the first chunk shows whether a text has one label or several.
    """
    row = 0
    for batch in batches:
        if getattr(batch, "labels", None) is None:
            raise _no_labels()
        labels = _Cursor(batch.labels, "labels")
        weights = None if batch.weights is None else _Cursor(batch.weights, "sample weights")
        for chunk in text_chunks(batch.texts, row):
            numbers, lists = _numbered(labels.take(chunk.rows), classes, row)
            amounts = check_weights(weights.take(chunk.rows), row) if weights else None
            yield Examples(
                chunk, numbers, np.ones(chunk.rows) if amounts is None else amounts, lists
            )
            row += chunk.rows
        labels.finish()
        if weights:
            weights.finish()


def _numbered(labels: Any, classes: Classes, row: int) -> tuple[Ids, LabelLists]:
    if not classes.multilabel:
        try:
            return classes.encode(labels, row), NO_LISTS
        except DataError:
            if not holds_lists(labels):
                raise
        if classes:
            raise DataError(
                f"There are lists of labels from row {row} on (counting from 0), where each text "
                "before had one label. To train for several labels, give every text a list."
            )
        classes.number(NO_LABEL)
    return np.full(len(labels), EVERY_TEXT, np.int32), classes.encode_lists(labels, row)


def numbered_batch(examples: Examples, classes: Classes) -> Batch:
    """Turn a chunk back into a batch."""
    texts, numbers, weights, lists = examples
    if classes.multilabel:
        return Columns(texts, lists.named(classes.labels), weights)
    return Columns(texts, [classes.labels[number] for number in numbers.tolist()], weights)


def _no_labels() -> DataError:
    return DataError("The labels are missing. Give texts and labels, or what `read` returns.")


class _Cursor:
    """Hands out a column's rows in step with the texts."""

    def __init__(self, column: Column, name: str) -> None:
        self._column = as_column(column, name)
        self._name = name
        self._taken = 0

    def _next(self, rows: int) -> Any:
        if isinstance(self._column, Iterator):
            return list(islice(self._column, rows))
        return self._column[self._taken : self._taken + rows]

    def take(self, rows: int) -> Any:
        part = self._next(rows)
        self._taken += len(part)
        if len(part) < rows:
            raise DataError(
                f"There are more texts than the {self._taken:,} {self._name}. Give one for each."
            )
        return part

    def finish(self) -> None:
        if len(self._next(1)):
            raise DataError(
                f"There are more {self._name} than the {self._taken:,} texts. Give one for each."
            )
