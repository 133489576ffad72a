"""Scores in percent, worked out the same way for every side and without textbayes's own metrics."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import f1_score

from benchmarks.data import Split

BINS = 15


class Scores(NamedTuple):
    accuracy: float
    macro_f1: float
    calibration_error: float | None


def score(labels: list[str], predicted: list[str], confidence: list[float] | None) -> Scores:
    right = np.array(labels, object) == np.array(predicted, object)
    macro_f1 = f1_score(labels, predicted, average="macro", zero_division=0)
    error = None if confidence is None else 100 * _calibration_error(right, np.array(confidence))
    return Scores(100 * float(right.mean()), 100 * float(macro_f1), error)


def _calibration_error(right: NDArray[np.bool], confidence: NDArray[np.float64]) -> float:
    """The gap between confidence and accuracy in bins of equal width, weighted by their rows."""
    bins = np.minimum((confidence * BINS).astype(int), BINS - 1)
    return float(np.abs(np.bincount(bins, right - confidence)).sum() / len(right))


def scores_of(model: Any, test: Split) -> Scores:
    """For a textbayes model."""
    answers = model.answer(test.texts)
    return score(test.labels, answers.labels().tolist(), answers.confidence.tolist())
