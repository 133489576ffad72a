"""With several labels for a text: the share of a batch that has each.

A label's mean probability in a batch lies between that of the left-out texts with the label and
that of those without. Where it lies gives the share, and Fieller's method gives the interval.
"""

import threading
from collections.abc import Iterator

import numpy as np

from textbayes.arrays import Array, Floats, enlarged
from textbayes.deciding.bounds import TWO_SIDED
from textbayes.deciding.quantify import ClassShares, Share
from textbayes.deciding.track_record import TrackRecord
from textbayes.errors import DataError
from textbayes.scoring.familiarity import no_left_out_scores

_MOST_SHARES = 10_000_000


class LabelQuantifier:
    """Sums the probabilities of groups of texts, and estimates each group's shares."""

    def __init__(self, classes: Array, record: TrackRecord | None) -> None:
        if record is None:
            raise no_left_out_scores("An estimate of shares")
        self._labels, self._lock = classes.tolist(), threading.Lock()
        self._sums = np.zeros((0, len(classes) + 1))  # by group: each label's, then the texts

        def total(values: Floats) -> Floats:
            """By whether texts lack or have it, and by label."""
            places = record.right * len(classes) + record.chosen
            return np.asarray(np.bincount(places, values, 2 * len(classes)).reshape(2, -1) + 1e-300)

        weights, chances = record.weights, record.confidence
        mass = total(weights)
        sizes = mass**2 / total(weights**2 * record.groups)
        self._means = np.where(sizes > 0.5, total(weights * chances) / mass, [[0], [1]])
        spreads = (total(weights * chances**2) / mass - self._means**2).clip(0) * (sizes > 0.5)
        # One more text that goes wrong, or a few without a mistake would claim that none can be.
        self._variances = spreads + 1 / (np.stack([mass[0], sizes[1]]) + 1)
        self._doubts = spreads / sizes.clip(1) + (self._variances - spreads) ** 2

    def add(self, joint: Floats, groups: Array | int = 0) -> None:
        """Count texts by their log odds, each in the group of this number. Threads may."""
        size = int(np.max(groups, initial=0)) + 1
        if size * len(self._labels) > _MOST_SHARES:
            raise DataError(
                f"The groups times the labels are over {_MOST_SHARES:,}. Choose a coarser column."
            )
        rows = np.column_stack([0.5 + 0.5 * np.tanh(joint / 2), np.ones(len(joint))])
        with self._lock:
            if size > len(self._sums):
                self._sums = enlarged(self._sums, 2 * size)
            if isinstance(groups, int):
                self._sums[groups] += rows.sum(axis=0)
            else:
                np.add.at(self._sums, groups, rows)

    def results(self) -> Iterator[tuple[int, ClassShares]]:
        """Each group's number of texts, and its shares, in order of the groups' numbers."""
        for sums in self._sums[self._sums[:, -1] > 0]:
            yield int(sums[-1]), self._estimate(sums[:-1] / sums[-1], sums[-1])

    def _estimate(self, mean: Floats, texts: float) -> ClassShares:
        """The interval holds each share at which this mean would be no surprise."""
        gap, excess = self._means[1] - self._means[0], mean - self._means[0]
        usable = gap > 1e-3
        share = np.where(usable, excess / gap.clip(1e-3), mean).clip(0, 1)
        excess = np.where(usable, share * gap, excess)
        (without, within), (lacking, having) = self._variances / texts, self._doubts
        # (excess - share * gap)² less the squared margin is a * share² - 2 * b * share + c.
        a = gap**2 - TWO_SIDED**2 * (having + lacking)
        b = excess * gap + TWO_SIDED**2 * ((within - without) / 2 - lacking)
        c = excess**2 - TWO_SIDED**2 * (without + lacking)
        root = np.sqrt((b**2 - a * c).clip(0))
        low = np.where(usable & (c > 0), c / (b + root).clip(1e-300), 0)
        high = np.where(usable & (a > 0), (b + root) / a.clip(1e-300), 1)
        figures = np.column_stack([share, np.minimum(low, share), high.clip(share, 1)]).tolist()
        return ClassShares(zip(self._labels, map(Share._make, figures), strict=True))
