"""Confidence bounds on a rate, and the threshold at which one promises a precision."""

import math
from typing import Any, NamedTuple

import numpy as np

from textbayes.arrays import Bools, Floats

TWO_SIDED = 1.959963984540054  # the normal quantile of a 95 % interval
# That of a 99 % bound. The laxest of many thresholds is taken, and new rows have their own luck,
# so promises from a 95 % bound fail up to one time in five.
ONE_SIDED = 2.3263478740408408
_FEWEST_TO_GO_BY, _LEAST_SHARE_TO_GO_BY = 5, 0.1  # of the rows, to say how many it would take
_GROWTHS = np.geomspace(1.05, 1e5, 200)


def lower_bound(rate: Any, size: Any, quantile: float = ONE_SIDED) -> Any:
    """Wilson's score bound with continuity correction, for numbers or arrays."""
    rate, spread = np.maximum(rate - 0.5 / size, 0), quantile**2 / size
    root = np.sqrt(spread * rate * (1 - rate) + spread**2 / 4)
    return np.maximum((rate + spread / 2 - root) / (1 + spread), 0)


def interval(hits: float, rows: float) -> tuple[float, float]:
    """The 95 % interval of a rate."""
    low, rest = (lower_bound(each / rows, rows, TWO_SIDED) for each in (hits, rows - hits))
    return float(low) if hits else 0.0, 1 - float(rest) if hits < rows else 1.0


class PrecisionCurve(NamedTuple):
    """Every distinct result that a minimum confidence can give, from strictest to laxest."""

    levels: Floats
    rows: Floats  # weighted
    precision: Floats
    sizes: Floats  # how many independent rows of equal weight would tell as much

    def laxest(self, target: float) -> int | None:
        """The place of the lowest level whose precision is `target` with 99 % confidence."""
        safe = np.flatnonzero(lower_bound(self.precision, self.sizes) >= target)
        return int(safe[-1]) if len(safe) else None

    def rows_needed(self, target: float, at_hand: int) -> int | None:
        """About how many rows like those at hand would promise it. None if no number would."""
        fewest = max(_FEWEST_TO_GO_BY, _LEAST_SHARE_TO_GO_BY * self.sizes.max(initial=0))
        hopeful = (self.sizes >= fewest) & (self.precision > target)
        precision, sizes = self.precision[hopeful], self.sizes[hopeful]
        if self.sizes.max(initial=0) < _FEWEST_TO_GO_BY:  # too few to rule anything out
            precision, sizes = np.ones(1), np.array([self.sizes.max(initial=1)])
        for growth in _GROWTHS if len(sizes) else ():
            if (lower_bound(precision, growth * sizes) >= target).any():
                unit = 10 ** max(int(math.log10(growth * at_hand)) - 1, 0)
                return int(math.ceil(growth * at_hand / unit) * unit)
        return None


def precision_curve(
    confidence: Floats, right: Bools, weights: Floats | None = None, groups: Floats | None = None
) -> PrecisionCurve:
    """`groups` says by row how many rows are near-copies of each other, and so tell as one."""
    # No threshold can part rows of equal confidence, so they go in or out together.
    levels, level_of = np.unique(-confidence, return_inverse=True)
    weights = np.ones(len(right)) if weights is None else weights
    squares = weights**2 if groups is None else weights**2 * groups
    rows, hits, squares = (
        np.bincount(level_of, each).cumsum() for each in (weights, weights * right, squares)
    )
    return PrecisionCurve(-levels, rows, hits / rows, rows**2 / squares)
