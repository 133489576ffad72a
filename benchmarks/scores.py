"""Scores in percent, worked out the same way for every side and without textbayes's own metrics."""

from typing import Any, NamedTuple

import numpy as np

BINS = 15


class Scores(NamedTuple):
    accuracy: float
    macro_f1: float
    calibration_error: float | None


def score(labels: list[str], predicted: Any, confidence: Any) -> Scores:
    from sklearn.metrics import f1_score

    right = np.array(labels, object) == np.array(predicted, object)
    macro_f1 = f1_score(labels, list(predicted), average="macro", zero_division=0)
    error = None if confidence is None else 100 * _calibration_error(right, confidence)
    return Scores(100 * float(right.mean()), 100 * float(macro_f1), error)


def _calibration_error(right: np.ndarray, confidence: np.ndarray) -> float:
    """The gap between confidence and accuracy in bins of equal width, weighted by their rows."""
    bins = np.minimum((confidence * BINS).astype(int), BINS - 1)
    return float(np.abs(np.bincount(bins, right - confidence)).sum() / len(right))
