"""What a model's confidence is worth: calibration, and the precision that a threshold buys."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from textbayes.deciding.bounds import precision_curve

CALIBRATION_BINS = 15
CURVE_POINTS = 200
TARGET_PERCENTS = (90, 95, 99)


@dataclass(frozen=True)
class CalibrationBin:
    """The rows with `low < confidence <= high`: their mean confidence and their accuracy."""

    low: float
    high: float
    rows: int
    confidence: float
    accuracy: float


@dataclass(frozen=True)
class Cutoff:
    """The rows with a known word and `confidence >= min_confidence`, and their share of all."""

    min_confidence: float
    rows: int
    share: float
    precision: float


@dataclass(frozen=True)
class Route:
    """The most rows whose precision reaches a target with 99 % confidence. There may be none."""

    target: float
    min_confidence: float | None = None
    rows: int = 0
    share: float = 0.0
    precision: float | None = None
    rows_needed: int | None = None
    """With no threshold: about how many test rows would give one, if any number would."""

    @property
    def advice(self) -> str:
        """The threshold in full, since rounded it would route other rows. Or why there is none."""
        if self.rows:
            return str(self.min_confidence)
        return f"needs about {self.rows_needed:,} rows" if self.rows_needed else "out of reach"


def calibration_bins(
    confidence: NDArray[np.float64], correct: NDArray[np.bool_]
) -> tuple[CalibrationBin, ...]:
    """Return those of the equal-width bins that hold a row."""
    edges = np.linspace(0, 1, CALIBRATION_BINS + 1)
    bins = np.searchsorted(edges[1:-1], confidence)
    rows = np.bincount(bins)
    claimed = np.bincount(bins, weights=confidence)
    right = np.bincount(bins, weights=correct)
    return tuple(
        CalibrationBin(
            low=float(edges[i]),
            high=float(edges[i + 1]),
            rows=int(rows[i]),
            confidence=float(claimed[i] / rows[i]),
            accuracy=float(right[i] / rows[i]),
        )
        for i in np.flatnonzero(rows)
    )


class Thresholds:
    """Every distinct result that a minimum confidence can give, from strictest to laxest."""

    def __init__(
        self, confidence: NDArray[np.float64], correct: NDArray[np.bool_], known: NDArray[np.bool_]
    ) -> None:
        self._curve = precision_curve(confidence[known], correct[known])
        self._levels, self._rows = self._curve.levels, self._curve.rows
        self._all_rows = len(confidence)

    def routing(self, at_hand: int) -> tuple[Route, ...]:
        """`at_hand` counts the test rows, each of which may have given several answers."""
        return tuple(self._route(percent, at_hand) for percent in TARGET_PERCENTS)

    def curve(self) -> tuple[Cutoff, ...]:
        """Return precision against coverage, at points spread evenly over coverage."""
        if not len(self._levels):
            return ()
        wanted = np.linspace(1, self._rows[-1], CURVE_POINTS)
        return tuple(self._cutoff(i) for i in np.unique(np.searchsorted(self._rows, wanted)))

    def _route(self, percent: int, at_hand: int) -> Route:
        target = percent / 100
        if (place := self._curve.laxest(target)) is None:
            return Route(target, rows_needed=self._curve.rows_needed(target, at_hand))
        return Route(target, **vars(self._cutoff(place)))

    def _cutoff(self, index: int) -> Cutoff:
        next_level = self._levels[index + 1] if index + 1 < len(self._levels) else 0.0
        rows = int(self._rows[index])
        return Cutoff(
            min_confidence=_short_threshold(float(self._levels[index]), float(next_level)),
            rows=rows,
            share=rows / self._all_rows,
            precision=float(self._curve.precision[index]),
        )


def _short_threshold(kept: float, left_out: float) -> float:
    """Return a number of few digits that `kept` reaches and `left_out` does not.

    It lies in the upper half of the gap, so that it also parts the two in single precision.
    """
    for digits in range(2, 16):
        threshold: float = math.floor(kept * 10**digits) / 10**digits
        if (kept + left_out) / 2 < threshold <= kept:
            return threshold
    return kept
