"""Each class's share of a batch whose mix of classes may differ from the training texts'.

EM finds the mix that best explains the batch's probabilities (Saerens, Latinne and Decaestecker).
That is right only if they are calibrated, so it is then corrected by how the left-out texts of each
class fare under that same mix, which also gives the interval.

A text is reduced to a cell: its likeliest classes, and their rounded odds. Only cells are counted,
so a batch of any length can stream through.
"""

import math
import threading
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from textbayes.arrays import Array, Floats, Floats2D, Ids, Ids2D, Ints
from textbayes.deciding.bounds import TWO_SIDED
from textbayes.deciding.track_record import TrackRecord
from textbayes.errors import DataError, SettingsError
from textbayes.inputs.labels import Label
from textbayes.jit.compiling import inline, kernel
from textbayes.scoring.familiarity import no_left_out_scores
from textbayes.tabular import TabularDict

_TOP = 3  # classes in a cell
_CLASS_BITS, _GAP_BITS = 9, 5
_GAP_STEP, _FURTHEST = 0.4, (1 << _GAP_BITS) - 1  # in log odds, and in such steps
_PLACE_BITS = _CLASS_BITS + _GAP_BITS
_CELL_BITS = _TOP * _PLACE_BITS
MOST_SHARED_CLASSES, MOST_GROUPS = 500, 1_000_000  # a group and a cell fill one integer
_MOST_STEPS, _SMALL_STEP = 100, 1e-4
_ALL_CLASSES = np.zeros((0, 0), np.int32)
_FEWEST_TO_COMPACT = 1 << 18


class Share(NamedTuple):
    """A class's share of a batch, and its 95 % interval."""

    share: float
    low: float
    high: float


class ClassShares(TabularDict[Label, Share]):
    """By label."""

    def _columns(self) -> dict[str, list[Any]]:
        return self._by_field("label", Share._fields)


@kernel
def _find_cells(scores: Floats2D, candidates: Ids2D, out: Ints) -> None:
    for row in range(len(scores)):
        first = second = third = -math.inf
        one = two = three = 0
        for column in range(scores.shape[1]):
            score = scores[row, column]
            if score > third:
                label = candidates[row, column] if len(candidates) else column
                third, three = score, label
                if score > second:
                    second, two, third, three = score, label, second, two
                if score > first:
                    first, one, second, two = score, label, first, one
        rivals = _place(three, first - third) << _PLACE_BITS | _place(two, first - second)
        out[row] = rivals << _PLACE_BITS | _place(one, 0.0)


@inline
def _place(label: int, gap: float) -> int:
    """Which class is out of the running does not matter."""
    steps = int(min(gap / _GAP_STEP + 0.5, _FURTHEST))
    return label << _GAP_BITS | steps if steps < _FURTHEST else _FURTHEST


def _cells_of_scores(scores: Floats, candidates: Ids = _ALL_CLASSES) -> Ints:
    """By row of log scores, its cell."""
    cells = np.empty(len(scores), np.int64)
    _find_cells(scores, candidates, cells)
    return cells


class _Cells(NamedTuple):
    classes: Ints  # by place and cell
    likelihoods: Floats

    @classmethod
    def unpacked(cls, cells: Ints, prior: Floats) -> _Cells:
        parts = cells >> _PLACE_BITS * np.arange(_TOP)[:, None] & (1 << _PLACE_BITS) - 1
        classes, gaps = parts >> _GAP_BITS, parts & _FURTHEST
        return cls(classes, np.exp(-_GAP_STEP * gaps) * (gaps < _FURTHEST) / prior[classes])

    def posteriors(self, mix: Floats) -> Floats:
        joint = self.likelihoods * mix[self.classes]
        return np.asarray(joint / joint.sum(axis=0))


class Quantifier:
    """Counts the cells of groups of texts, and estimates each group's shares."""

    def __init__(self, classes: Array, record: TrackRecord | None) -> None:
        if record is None or record.contests is None:
            raise no_left_out_scores("An estimate of shares")
        if len(classes) > MOST_SHARED_CLASSES:
            raise SettingsError(
                f"Shares are estimated for at most {MOST_SHARED_CLASSES} classes, and the model "
                f"has {len(classes):,}. Count its predictions instead."
            )
        self._labels, (candidates, scores, self._prior) = classes.tolist(), record.contests
        self._known = _Cells.unpacked(_cells_of_scores(scores, candidates), self._prior)
        self._truth = truth = candidates[:, 0].astype(np.int64)
        self._weights = record.weights / np.bincount(truth, record.weights)[truth]
        squares = np.bincount(truth, self._weights**2 * record.groups, len(classes))
        self._sizes = (squares > 0) / squares.clip(1e-300)  # by class, in independent texts
        self._parts = [(np.zeros(0, np.int64), np.zeros(0))]
        self._loose = 0  # texts, since equal cells were last put together
        self._lock = threading.Lock()

    def add(self, joint: Floats, groups: Array | int = 0) -> None:
        """Count texts by their joint scores, each in the group of this number. Threads may."""
        if np.max(groups, initial=0) >= MOST_GROUPS:
            raise DataError(f"There are over {MOST_GROUPS:,} groups. Choose a coarser column.")
        keys = np.int64(1 << _CELL_BITS) * groups + _cells_of_scores(joint)
        with self._lock:
            self._parts.append((keys, np.ones(len(keys))))
            self._loose += len(keys)
            if self._loose > max(len(self._parts[0][0]), _FEWEST_TO_COMPACT):
                self._compact()

    def _compact(self) -> tuple[Ints, Floats]:
        keys, counts = map(np.concatenate, zip(*self._parts, strict=True))
        keys, key_of = np.unique(keys, return_inverse=True)
        self._parts = [(keys, np.bincount(key_of, counts).astype(np.float64))]
        self._loose = 0
        return self._parts[0]

    def results(self) -> Iterator[tuple[int, ClassShares]]:
        """Each group's number of texts, and its shares, in order of the groups' numbers."""
        keys, counts = self._compact()
        cuts = np.flatnonzero(np.diff(keys >> _CELL_BITS, prepend=-1))
        for cells, texts in zip(np.split(keys, cuts)[1:], np.split(counts, cuts)[1:], strict=True):
            yield int(texts.sum()), self._estimate(_Cells.unpacked(cells, self._prior), texts)

    def _estimate(self, cells: _Cells, counts: Floats) -> ClassShares:
        classes, rows, mix = len(self._labels), counts.sum(), self._prior
        for step in range(_MOST_STEPS):
            seen = _sums(cells.classes, cells.posteriors(mix) * counts / rows, classes)
            # Two texts more, so that no class drops out and leaves nothing to correct.
            update = (seen * rows + 2 / classes) / (rows + 2)
            if abs(update - mix).max() < _SMALL_STEP or step == _MOST_STEPS - 1:
                break
            mix = update

        # `confusion[c]` is the mean posterior of the left-out texts of class c.
        known, posteriors = self._known.classes, self._known.posteriors(mix)
        confusion = _sums(self._truth * classes + known, posteriors * self._weights, classes**2)
        confusion = confusion.reshape(classes, classes) + np.diag((self._sizes == 0) + 1e-9)
        inverse = np.linalg.inv(confusion)
        solved = seen @ inverse

        # Chance is in the batch's texts, and in the left-out ones.
        likely = np.maximum(mix, solved.clip(0, 1))
        chance = likely / rows + likely**2 / self._sizes.clip(1)
        products = posteriors[:, None] * posteriors * self._weights * chance[self._truth]
        moments = _sums(known[:, None] * classes + known, products, classes**2)
        covariance = moments.reshape(classes, classes) - confusion.T * chance @ confusion
        covariance += _unseen_mistakes(chance / (self._sizes + 1))
        variance = (covariance @ inverse * inverse).sum(axis=0).clip(0)
        margin = TWO_SIDED * np.sqrt(variance)

        shares = solved.clip(0) / solved.clip(0).sum()
        low = np.minimum(solved - margin, shares).clip(0, 1)
        high = np.maximum(solved.clip(0) + margin, shares).clip(0, 1)
        low = np.minimum(low, 1 - margin).clip(0)
        figures = map(Share._make, np.column_stack([shares, low, high]).tolist())
        return ClassShares(zip(self._labels, figures, strict=True))


def _sums(places: Ints, amounts: Floats, size: int) -> Floats:
    return np.asarray(np.bincount(places.ravel(), amounts.ravel(), size), np.float64)


def _unseen_mistakes(weights: Floats) -> Floats:
    """The covariance of one more text of each class that is taken for any other.

    Left-out texts without a mistake would otherwise claim that there can be none.
    """
    pairs = np.add.outer(weights, weights) / (len(weights) - 1)
    return np.asarray(np.diag(pairs.sum(axis=1)) - pairs)
