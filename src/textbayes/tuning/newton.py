"""Fit a blend to left-out scores: penalised softmax regression by Newton's method."""

from typing import NamedTuple

import numpy as np

from textbayes.arrays import Bools, Floats
from textbayes.kernels.softmax import Problem, Slopes, judge_held_out, measure
from textbayes.kernels.views import PARAMETERS

_MOST_STEPS = 40
_SMALL_GAIN = 0.1  # in the sum of log losses
_LONG_STEP = 0.02  # its gain, as a share of the loss


class Belief(NamedTuple):
    """A Gaussian over the mix of views and the classes' biases."""

    mix: Floats
    precision: Floats
    bias: Floats
    bias_precision: Floats  # diagonal

    def weakened(self, factor: float) -> "Belief":
        return Belief(self.mix, self.precision * factor, self.bias, self.bias_precision * factor)

    def joined(self, other: "Belief") -> "Belief":
        precision = self.precision + other.precision
        bias_precision = self.bias_precision + other.bias_precision
        pull = self.precision @ self.mix + other.precision @ other.mix
        bias_pull = self.bias_precision * self.bias + other.bias_precision * other.bias
        mix = np.linalg.solve(precision, pull).astype(np.float64)
        return Belief(mix, precision, bias_pull / bias_precision, bias_precision)


def loss_and_slopes(
    problem: Problem, mix: Floats, bias: Floats, curved: bool = True
) -> tuple[float, Slopes]:
    slopes = Slopes(
        gradient=np.zeros(PARAMETERS),
        curvature=np.zeros((PARAMETERS, PARAMETERS)),
        bias_gradient=np.zeros(len(bias)),
        bias_curvature=np.zeros(len(bias)),
        coupling=np.zeros((len(bias), PARAMETERS)),
    )
    loss = measure(problem, mix, bias, curved, np.empty((3, PARAMETERS)), slopes)
    lower = np.tril(slopes.curvature)
    return loss, slopes._replace(curvature=lower + np.tril(lower, -1).T)


def fit(problem: Problem, prior: Belief) -> Belief:
    """The likeliest blend, with the curvature there."""
    mix, bias = prior.mix, prior.bias
    best, lowest, gain = prior, np.inf, np.inf
    step, bias_step = np.zeros_like(mix), np.zeros_like(bias)
    for _ in range(_MOST_STEPS):
        # Curvature is most of the work, and it hardly changes over a short step.
        curved = gain >= _LONG_STEP * lowest
        loss, slopes = loss_and_slopes(problem, mix, bias, curved)
        if curved:
            bends = slopes
        pull = prior.precision @ (mix - prior.mix)
        bias_pull = prior.bias_precision * (bias - prior.bias)
        loss += float(pull @ (mix - prior.mix) + bias_pull @ (bias - prior.bias)) / 2
        if loss < lowest:
            curvature = bends.curvature + prior.precision
            best = Belief(mix, curvature, bias, bends.bias_curvature + prior.bias_precision)
            lowest = loss
            gradient, bias_gradient = slopes.gradient + pull, slopes.bias_gradient + bias_pull
            # The biases are eliminated first, so the cost is linear in the number of classes.
            scaled = bends.coupling / best.bias_precision[:, None]
            reduced = curvature - np.einsum("ci,cj->ij", bends.coupling, scaled)
            step = np.linalg.solve(reduced, gradient - bias_gradient @ scaled)
            bias_step = bias_gradient / best.bias_precision - scaled @ step
            gain = abs(float(gradient @ step + bias_gradient @ bias_step))
            if gain < _SMALL_GAIN:
                break
        else:
            step, bias_step, gain = step / 3, bias_step / 3, np.inf
        mix, bias = best.mix - step, best.bias - bias_step
    return best


def right_when_held_out(problem: Problem, fitted: Belief, shift: Floats) -> Bools:
    """Which cases a blend fitted without them would get right, with `shift` added by class."""
    right, work = np.empty(len(problem.weights), np.bool_), np.empty((3, PARAMETERS))
    inverse = np.linalg.inv(fitted.precision).astype(np.float64), 1 / fitted.bias_precision
    judge_held_out(problem, fitted.mix, fitted.bias, shift, *inverse, work, right)
    return right
