"""What a model says about a batch of texts."""

from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from textbayes.arrays import Array, Bools, Floats, Ids
from textbayes.errors import SettingsError
from textbayes.scoring.familiarity import no_left_out_scores
from textbayes.scoring.given import Given

_FEW = 64  # classes; to find more of the highest, sorting is quicker than searching for each


class Answers(NamedTuple):
    """One row for each text, all from one state of the model."""

    classes: Array
    """The labels, sorted."""
    best: Ids
    """The position in `classes` of the likeliest class."""
    confidence: Floats
    """The probability of that class."""
    known: Bools
    """Whether the model knew any word of the text."""
    matrix: Floats
    """One column for each class, if scores were asked for."""
    learnt: Bools
    """Whether the model remembers learning this very text."""
    familiarity: Floats
    """Below 0 for a text unlike the training texts, or NaN if the model cannot tell."""
    given: Given | None = None
    """With several labels for a text, those that it gets, and their probabilities."""

    @property
    def familiar(self) -> Bools:
        """False for a text unlike the training texts, as about 2 % of their like are too."""
        if np.isnan(self.familiarity[:1]).any():
            raise no_left_out_scores("Telling familiar texts")
        return self.familiarity >= 0

    def sure(self, min_confidence: float) -> Bools:
        """The rows that have a known word and at least this confidence."""
        check_confidence(min_confidence)
        return self.known & (self.confidence >= min_confidence)

    def labels(self, min_confidence: float | None = None) -> Any:
        """The likeliest labels; with `min_confidence`, None for the rows that are not `sure`.

        With several labels, a list for each text, of those that are `sure`.
        """
        if (given := self.given) is not None:
            if min_confidence is not None:
                sure = self.sure(min_confidence)[given.lists.rows()]
                given = given.where(sure & (given.probabilities >= min_confidence))
            return given.lists.split(self.classes.take(given.lists.numbers).tolist())
        labels: Array = self.classes.take(self.best)
        if min_confidence is not None:
            labels = labels.astype(object)
            labels[~self.sure(min_confidence)] = None
        return labels


def check_confidence(value: object, name: str = "min_confidence") -> None:
    if not (isinstance(value, Real) and 0 <= float(value) <= 1):
        raise SettingsError(f"{name} is {value!r:.60}. Give a number from 0 to 1.")


def highest(matrix: Floats, k: int) -> tuple[Array, Floats]:
    """Each row's `k` highest columns and their values. It may overwrite the matrix."""
    if k > _FEW:
        order = np.argsort(-matrix, axis=1, kind="stable")[:, :k].copy()
        return order, np.take_along_axis(matrix, order, 1)
    rows = np.arange(len(matrix))
    positions, values = np.empty((len(rows), k), np.intp), np.empty((len(rows), k))
    for rank in range(k):
        positions[:, rank] = best = matrix.argmax(axis=1)
        values[:, rank], matrix[rows, best] = matrix[rows, best], -np.inf
    return positions, values
