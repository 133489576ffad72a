"""What each class would get from a threshold on its own probability."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from textbayes.arrays import Floats2D, Ids, Ints
from textbayes.deciding.bounds import lower_bound
from textbayes.jit.compiling import kernel
from textbayes.tabular import TabularDict

LEVELS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99, 0.999)
_LOG_LEVELS = tuple(np.log(LEVELS).tolist())


@dataclass(frozen=True)
class OperatingPoint:
    """The rows whose probability of a class reaches a threshold. None is a rate of no rows."""

    rows: int
    precision: float | None
    precision_at_least: float | None
    """With 99 % confidence."""
    recall: float | None
    false_positive_rate: float | None


class OperatingPoints(TabularDict[float, OperatingPoint]):
    """By threshold."""

    def _columns(self) -> dict[str, list[Any]]:
        return self._by_field("threshold", OperatingPoint.__annotations__)


@kernel
def count_levels(log_proba: Floats2D, truth: Ids, numbers: Ids, out: Annotated[Ints, 3]) -> None:
    """Add rows to `out`: by class number, whether it is true, and the highest level reached."""
    for row in range(len(log_proba)):
        for label in range(log_proba.shape[1]):
            level = -1
            while level + 1 < len(LEVELS) and log_proba[row, label] >= _LOG_LEVELS[level + 1]:
                level += 1
            if level >= 0:
                out[numbers[label], int(truth[row] == label), level] += 1


def operating_points(counted: Ints, support: int, rows: int) -> OperatingPoints:
    """From one class's part of what `count_levels` adds to."""
    wrong, right = counted[:, ::-1].cumsum(axis=1)[:, ::-1].tolist()
    points = OperatingPoints()
    for level, misses, hits in zip(LEVELS, wrong, right, strict=True):
        chosen = hits + misses
        points[level] = OperatingPoint(
            rows=chosen,
            precision=hits / chosen if chosen else None,
            precision_at_least=float(lower_bound(hits / chosen, chosen)) if chosen else None,
            recall=hits / support if support else None,
            false_positive_rate=misses / (rows - support) if rows > support else None,
        )
    return points
