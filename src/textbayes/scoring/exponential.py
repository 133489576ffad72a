"""e to a power, in plain arithmetic. A loop over it is vectorised, and one over `exp` is not."""

import math

import numpy as np

from textbayes.jit.compiling import inline

_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10  # multiples of the first are exact
_LOG2_E = 1 / math.log(2)
_FAR = 750.0  # beyond it, the result is 0 or infinite


@inline
def _two_to(power: int) -> float:
    return float(np.int64(power + 1023 << 52).view(np.float64))


@inline
def exponential(power: float) -> float:
    """Right to the last digit or two: a power of two, times a Padé approximant of what is left."""
    power = min(max(power, -_FAR), _FAR)
    twos = np.rint(power * _LOG2_E)
    rest = power - twos * _LN2_HIGH - twos * _LN2_LOW
    square = rest * rest
    even = 665280 + square * (75600 + square * (840 + square))
    odd = rest * (332640 + square * (10080 + square * 42))
    whole = int(np.int32(twos))  # used in halves, since one double cannot hold the extremes
    return float((1 + 2 * odd / (even - odd)) * _two_to(whole >> 1) * _two_to(whole + 1 >> 1))


@inline
def sigmoid(log_odds: float) -> float:
    return 1 / (1 + exponential(-log_odds))
