"""With several labels for a text: those whose probability reaches its threshold."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from textbayes.arrays import Bools, Floats
from textbayes.inputs.label_lists import LabelLists
from textbayes.scoring.score_texts import JOINT, PROBA

_ROUNDING = 1e-6  # in log odds; the probability itself decides within it


class Given(NamedTuple):
    """Each text's labels, likeliest first, by their positions in the sorted classes."""

    lists: LabelLists
    probabilities: Floats  # by item of `lists.numbers`

    @classmethod
    def joined(cls, parts: Sequence["Given"]) -> "Given":
        sizes = np.concatenate([[0], *(np.diff(part.lists.offsets) for part in parts)])
        lists = LabelLists(sizes.cumsum(), np.concatenate([part.lists.numbers for part in parts]))
        return cls(lists, np.concatenate([part.probabilities for part in parts]))

    def equals(self, truth: LabelLists) -> Bools:
        """By text. In `truth`, the classes are numbered after EVERY_TEXT."""
        ours = self.lists.rows() << 16 | self.lists.numbers + 1
        differences = np.setxor1d(ours, truth.rows() << 16 | truth.numbers, assume_unique=True)
        return np.asarray(np.bincount(differences >> 16, minlength=len(truth.offsets) - 1) == 0)

    def where(self, kept: Bools) -> "Given":
        rows, (offsets, numbers) = self.lists.rows()[kept], self.lists
        return Given(LabelLists.of(rows, numbers[kept], len(offsets) - 1), self.probabilities[kept])


class Floors:
    """By class, the probability from which a text gets the label."""

    def __init__(self, probabilities: Floats) -> None:
        self.probabilities = probabilities
        with np.errstate(divide="ignore"):
            logs = np.log(probabilities.clip(max=1 - _ROUNDING))
            self._logs, self._log_odds = (
                logs - _ROUNDING,
                logs - np.log1p(-np.exp(logs)) - _ROUNDING,
            )

    def reached(self, matrix: Floats, level: int) -> Given:
        """`level` says what the matrix holds."""
        least = {JOINT: self._log_odds, PROBA: self.probabilities}.get(level, self._logs)
        cells = (matrix >= least).ravel().nonzero()[0]
        (rows, columns), scores = np.divmod(cells, len(least)), matrix.take(cells)
        if level == JOINT:
            chances = 1 / (1 + np.exp(-scores.clip(-700)))
        else:
            chances = scores if level == PROBA else np.exp(scores)
        order = np.lexsort((-scores, rows))
        order = order[(chances >= self.probabilities[columns])[order]]
        return Given(LabelLists.of(rows[order], columns[order], len(matrix)), chances[order])
