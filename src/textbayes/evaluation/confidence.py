"""What a model's confidence is worth: calibration, and the precision that a threshold buys."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from textbayes.arrays import Bools, Floats
from textbayes.deciding.bounds import precision_curve

CALIBRATION_BINS = 15
CURVE_POINTS = 200
TARGETS = (0.9, 0.95, 0.99)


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


def calibration(confidence: Floats, correct: Bools) -> dict[str, Any]:
    """An evaluation's fields: those of the equal-width bins that hold a row, and the mean gap."""
    edges = np.linspace(0, 1, CALIBRATION_BINS + 1)
    bins = np.searchsorted(edges[1:-1], confidence)
    rows = np.bincount(bins)
    claimed = np.bincount(bins, weights=confidence)
    right = np.bincount(bins, weights=correct)
    filled = tuple(
        CalibrationBin(
            low=float(edges[i]),
            high=float(edges[i + 1]),
            rows=int(rows[i]),
            confidence=float(claimed[i] / rows[i]),
            accuracy=float(right[i] / rows[i]),
        )
        for i in np.flatnonzero(rows)
    )
    gaps = sum(each.rows * abs(each.accuracy - each.confidence) for each in filled)
    return {"calibration_error": gaps / len(correct), "calibration_bins": filled}


def routing(confidence: Floats, correct: Bools, known: Bools, test_rows: int) -> dict[str, Any]:
    """An evaluation's fields: a route to each target, and points spread evenly over coverage.

    Each of the `test_rows` may have given several answers.
    """
    curve = precision_curve(confidence[known], correct[known])
    levels = np.append(curve.levels, 0)

    def cutoff(place: int) -> Cutoff:
        rows = int(curve.rows[place])
        threshold = _short_threshold(*levels[place : place + 2].tolist())
        return Cutoff(threshold, rows, rows / len(confidence), float(curve.precision[place]))

    def route(target: float) -> Route:
        if (place := curve.laxest(target)) is None:
            return Route(target, rows_needed=curve.rows_needed(target, test_rows))
        return Route(target, **vars(cutoff(place)))

    spread = np.linspace(1, curve.rows[-1], CURVE_POINTS) if len(curve.rows) else np.zeros(0)
    places = np.unique(np.searchsorted(curve.rows, spread)).tolist()
    return {"routing": tuple(map(route, TARGETS)), "coverage_curve": tuple(map(cutoff, places))}


def _short_threshold(kept: float, left_out: float) -> float:
    """Return a number of few digits that `kept` reaches and `left_out` does not.

    It lies in the upper half of the gap, so that it also parts the two in single precision.
    """
    for digits in range(2, 16):
        threshold: float = math.floor(kept * 10**digits) / 10**digits
        if (kept + left_out) / 2 < threshold <= kept:
            return threshold
    return kept
