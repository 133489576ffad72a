"""How sure a fitted blend should be: corrections that scale its evidence as a whole."""

import math

import numpy as np

from textbayes.arrays import Floats
from textbayes.counts.counts import WEIGHT, Counts
from textbayes.scoring.weights import KNEE
from textbayes.tuning.cases import Cases
from textbayes.tuning.newton import Gaussian

MOST_COMPRESSION = 0.7  # below 1, so that a larger lead is always a surer answer
_COMPRESSION_RIDGE = 40.0
_COMPRESSION_STEPS = 3
_FURTHEST_GROWTH = math.log(30)  # beyond which `carried_over` changes no further
_ONE_SIDED_WEIGHT = 10  # of all one-sided cases, times the square of their number of classes
_ONE_SIDED_FACTORS = np.geomspace(0.75, 3, 30)


def margins(leads: Floats) -> Floats:
    """From the rivals' leads, how far each case's best class is ahead of its second."""
    ranked = np.sort(np.pad(leads, [(0, 0), (1, 0)]), axis=1)
    return np.asarray(ranked[:, -1:] - ranked[:, -2:-1])


def compressed(leads: Floats, compression: float) -> Floats:
    """The rivals' leads by the evidence, as the scorer compresses them."""
    return np.asarray(leads * (1 + margins(leads) / KNEE) ** -compression)


def fit_compression(leads: Floats, offsets: Floats, weights: Floats) -> tuple[float, float]:
    """The gain on the evidence and its compression, by Gauss-Newton steps on the log loss.

    Words that agree are seldom independent, so a large lead is worth less than its size says.
    """
    point, margin = np.zeros(2), margins(leads)[:, 0] / KNEE
    leads, offsets = leads.T.copy(), offsets.T.copy()  # sums over a short last axis are slow
    for _ in range(_COMPRESSION_STEPS):
        gain, compression = math.exp(point[0]), point[1]
        length = np.log1p(gain * margin)
        scores = leads * (gain * np.exp(-compression * length))
        top = (scores + offsets).max(axis=0).clip(0)
        odds = np.exp((scores + offsets - top).clip(-50))
        proba = odds / (odds.sum(axis=0) + np.exp(-top))
        mean = (proba * scores).sum(axis=0)
        variance = (proba * scores**2).sum(axis=0) - mean**2
        slopes = np.stack([1 - compression * (1 - np.exp(-length)), -length])
        hessian = (slopes * weights * variance) @ slopes.T + _COMPRESSION_RIDGE * np.eye(2)
        gradient = slopes @ (weights * mean) + _COMPRESSION_RIDGE * point
        point -= np.linalg.solve(hessian, gradient).clip(-0.5, 0.5)
        if point[1] <= 0:
            return 1.0, 0.0
        point[1] = min(point[1], MOST_COMPRESSION)
    return math.exp(point[0]), float(point[1])


def one_sided_temperature(
    cases: Cases, weights: Floats, posterior: Gaussian, counts: Counts
) -> float:
    """A free fit to one class's cases would learn to favour it. They only show how sure to be."""
    mix, log_priors = posterior.mix, np.log(counts.sizes[counts.sorted_classes(), WEIGHT])
    scores = np.pad(cases.scores(mix), [(0, 0), (1, 0)])
    offsets = (
        np.pad(cases.offsets(), [(0, 0), (1, 0)]) + (posterior.bias - log_priors)[cases.candidates]
    )
    variance = 1 / (mix @ posterior.precision @ mix + 1e-12)  # of the log of the factor
    weights = weights * min(
        _ONE_SIDED_WEIGHT * len(np.unique(cases.labels)) ** 2 / weights.sum(), 1
    )
    losses = [
        variance * weights @ np.logaddexp.reduce(factor * scores + offsets, axis=1)
        + math.log(factor) ** 2 / 2
        for factor in _ONE_SIDED_FACTORS
    ]
    return float(_ONE_SIDED_FACTORS[np.argmin(losses)])


def carried_over(cases: Cases, mix: Floats, weights: Floats, grown: Floats) -> float:
    """The factor that carries a blend over to a model that has grown, or shrunk.

    Where the evidence is mostly noise, more texts make it sounder, and it deserves more weight.
    Where it is sound already they only make it louder. docs/auto.md says how this was measured.
    """
    stands_for = np.exp(cases.offsets())
    leads = (cases.scores(mix) * stands_for).sum(axis=1) / stands_for.sum(axis=1)
    signal = (weights @ leads) ** 2 / (weights.sum() * (weights @ leads**2) + 1e-12)
    mean_growth = np.average(grown, weights=weights).clip(-_FURTHEST_GROWTH, _FURTHEST_GROWTH)
    mean_growth *= 0.7 if mean_growth < 0 else 1
    tuned = np.count_nonzero(weights) / (np.count_nonzero(weights) + 100)  # else it is the prior
    return math.exp(tuned * mean_growth * (0.16 - 0.46 * signal))
