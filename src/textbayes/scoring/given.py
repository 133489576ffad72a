"""With several labels for a text: those whose probability reaches its threshold."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from textbayes.arrays import Bools, Floats, Floats2D, Ids, enlarged
from textbayes.inputs.label_lists import NO_LISTS, LabelLists
from textbayes.jit import needs
from textbayes.jit.compiling import helper, kernel
from textbayes.scoring.exponential import sigmoid

_ROUNDING = 1e-6  # in log odds; the probability itself decides within it


class Given(NamedTuple):
    """Each text's labels, likeliest first, by their positions in the sorted classes."""

    lists: LabelLists
    probabilities: Floats  # by item of `lists.numbers`

    @classmethod
    def blank(cls, texts: int, room: int) -> Given:
        """For `give` to fill."""
        lists = LabelLists(np.zeros(texts + 1, np.int64), np.empty(room, np.int32))
        return cls(lists, np.empty(room))

    def enlarged(self) -> Given:
        (offsets, numbers), room = self.lists, 4 * len(self.probabilities)
        lists = LabelLists(offsets, enlarged(numbers, room))
        return Given(lists, enlarged(self.probabilities, room))

    def filled(self) -> Given:
        """A copy without the room that was left over."""
        (offsets, numbers), end = self.lists, self.lists.offsets[-1]
        lists = LabelLists(offsets.copy(), numbers[:end].copy())
        return Given(lists, self.probabilities[:end].copy())

    @classmethod
    def joined(cls, parts: Sequence[Given]) -> Given:
        sizes = np.concatenate([[0], *(np.diff(part.lists.offsets) for part in parts)])
        lists = LabelLists(sizes.cumsum(), np.concatenate([part.lists.numbers for part in parts]))
        return cls(lists, np.concatenate([part.probabilities for part in parts]))

    def equals(self, truth: LabelLists) -> Bools:
        """By text. In `truth`, the classes are numbered after EVERY_TEXT."""
        ours = self.lists.rows() << 16 | self.lists.numbers + 1
        differences = np.setxor1d(ours, truth.rows() << 16 | truth.numbers, assume_unique=True)
        return np.asarray(np.bincount(differences >> 16, minlength=len(truth.offsets) - 1) == 0)

    def where(self, kept: Bools) -> Given:
        rows, (offsets, numbers) = self.lists.rows()[kept], self.lists
        return Given(LabelLists.of(rows, numbers[kept], len(offsets) - 1), self.probabilities[kept])


NOT_GIVEN = Given(NO_LISTS, np.zeros(0))
NO_FLOORS = np.zeros((2, 0))


class Floors:
    """By class, the probability from which a text gets the label."""

    def __init__(self, probabilities: Floats) -> None:
        with np.errstate(divide="ignore"):
            logs = np.log(probabilities.clip(max=1 - _ROUNDING))
            log_odds = logs - np.log1p(-np.exp(logs)) - _ROUNDING
        self.table = np.stack([log_odds, probabilities])

    def reached(self, log_odds: Floats) -> Given:
        room = np.count_nonzero(log_odds >= self.table[0])
        given = Given.blank(len(log_odds), int(room))
        _give_rows(log_odds, self.table, given)
        return given.filled()


@helper
def _sort(scores: Floats, labels: Ids) -> None:
    """Highest score first, and then lowest label. Shell's way, since there may be thousands."""
    gap = len(labels)
    while gap > 1:
        gap = gap // 3 | 1
        for index in range(gap, len(labels)):
            label, at = labels[index], index
            while at >= gap:
                other = labels[at - gap]
                if (scores[other], label) > (scores[label], other):
                    break
                labels[at], at = other, at - gap
            labels[at] = label


@helper
def give(log_odds: Floats, floors: Floats2D, out: Given, text: int) -> int:
    """List the labels of a text after those of the one before. Returns the need."""
    offsets, numbers = out.lists
    start = end = offsets[text]
    for label in range(len(log_odds)):
        if log_odds[label] >= floors[0, label] and sigmoid(log_odds[label]) >= floors[1, label]:
            if end == len(numbers):
                return needs.OUTPUT
            numbers[end] = label
            end += 1
    offsets[text + 1] = end
    _sort(log_odds, numbers[start:end])
    for item in range(start, end):
        out.probabilities[item] = sigmoid(log_odds[numbers[item]])
    return needs.NOTHING


@kernel
def _give_rows(log_odds: Floats2D, floors: Floats2D, out: Given) -> None:
    for text in range(len(log_odds)):
        give(log_odds[text], floors, out, text)
