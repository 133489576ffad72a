"""Fit a blend to left-out scores: penalised softmax regression by Newton's method."""

from typing import NamedTuple

import numpy as np

from textbayes.arrays import Floats
from textbayes.kernels.softmax import Derivatives, Regression, log_loss, score_held_out
from textbayes.kernels.views import PARAMETERS

_MOST_STEPS = 40
_SMALL_GAIN = 0.1  # in the sum of log losses
_LONG_STEP = 0.02  # its gain, as a share of the loss


class Gaussian(NamedTuple):
    """A prior or posterior over the mix of views and the classes' biases."""

    mix: Floats
    precision: Floats
    bias: Floats
    bias_precision: Floats  # diagonal


def loss_and_derivatives(
    problem: Regression, mix: Floats, bias: Floats, second: bool = True
) -> tuple[float, Derivatives]:
    out = Derivatives(
        gradient=np.zeros(PARAMETERS),
        hessian=np.zeros((PARAMETERS, PARAMETERS)),
        bias_gradient=np.zeros(len(bias)),
        bias_hessian=np.zeros(len(bias)),
        coupling=np.zeros((len(bias), PARAMETERS)),
    )
    loss = log_loss(problem, mix, bias, second, np.empty((3, PARAMETERS)), out)
    lower = np.tril(out.hessian)
    return loss, out._replace(hessian=lower + np.tril(lower, -1).T)


def fit(problem: Regression, prior: Gaussian) -> Gaussian:
    """The likeliest blend, with the Hessian there as its precision."""
    mix, bias = prior.mix, prior.bias
    best, lowest, gain = prior, np.inf, np.inf
    step, bias_step = np.zeros_like(mix), np.zeros_like(bias)
    for _ in range(_MOST_STEPS):
        # The Hessian is most of the work, and it hardly changes over a short step.
        renew = gain >= _LONG_STEP * lowest
        loss, first = loss_and_derivatives(problem, mix, bias, renew)
        if renew:
            second = first
        pull = prior.precision @ (mix - prior.mix)
        bias_pull = prior.bias_precision * (bias - prior.bias)
        loss += float(pull @ (mix - prior.mix) + bias_pull @ (bias - prior.bias)) / 2
        if loss < lowest:
            hessian = second.hessian + prior.precision
            best = Gaussian(mix, hessian, bias, second.bias_hessian + prior.bias_precision)
            lowest = loss
            gradient, bias_gradient = first.gradient + pull, first.bias_gradient + bias_pull
            # The biases are eliminated first, so the cost is linear in the number of classes.
            scaled = second.coupling / best.bias_precision[:, None]
            reduced = hessian - np.einsum("ci,cj->ij", second.coupling, scaled)
            step = np.linalg.solve(reduced, gradient - bias_gradient @ scaled)
            bias_step = bias_gradient / best.bias_precision - scaled @ step
            gain = abs(float(gradient @ step + bias_gradient @ bias_step))
            if gain < _SMALL_GAIN:
                break
        else:
            step, bias_step, gain = step / 3, bias_step / 3, np.inf
        mix, bias = best.mix - step, best.bias - bias_step
    return best


def held_out_scores(problem: Regression, fitted: Gaussian, pulls: Floats) -> Floats:
    """Each case's rivals' scores, less their offsets, by a blend fitted without the case."""
    out, work = np.empty(problem.offsets.shape), np.empty((3, PARAMETERS))
    variances = np.linalg.inv(fitted.precision).astype(np.float64), 1 / fitted.bias_precision
    score_held_out(problem, fitted.mix, fitted.bias, *variances, pulls, work, out)
    return out
