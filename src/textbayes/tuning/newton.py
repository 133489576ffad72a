"""Penalised softmax regression by Newton's method: the log loss, its gradient and its Hessian."""

import math
from typing import Annotated, NamedTuple

import numpy as np

from textbayes.arrays import Floats, Floats2D, Ids2D
from textbayes.jit.compiling import kernel, vectorised
from textbayes.jit.intrinsics import add_four
from textbayes.threads import both
from textbayes.tuning.views import Singles

_NEGLIGIBLE = 1e-4  # in the Hessian, which only steers the steps


class Regression(NamedTuple):
    """By case. Its own class is candidate 0, and has the score 0."""

    candidates: Ids2D  # which bias each has
    leads: Annotated[Singles, 2]  # by rival and parameter
    offsets: Floats2D  # by rival: the fixed part of its score
    weights: Floats


class Derivatives(NamedTuple):
    gradient: Floats
    hessian: Floats2D
    bias_gradient: Floats
    bias_hessian: Floats  # a diagonal that bounds the true one, which would be classes²
    coupling: Floats2D  # the Hessian's block by class and parameter


@vectorised
def _dot(leads: Singles, mix: Floats) -> float:
    total = 0.0
    for index in range(len(mix)):
        total += leads[index] * mix[index]
    return total


@vectorised
def _add_scaled(source: Floats, factor: float, out: Floats) -> None:
    for index in range(len(out)):
        out[index] += factor * source[index]


@vectorised
def _weigh_case(
    problem: Regression, case: int, mix: Floats, bias: Floats, proba: Floats, gradient: Floats
) -> float:
    """Write the candidates' probabilities and the gradient of the case's loss, and return that."""
    leads, labels = problem.leads[case], problem.candidates[case]
    top = proba[0] = 0.0
    for rival in range(len(labels) - 1):
        fixed = problem.offsets[case, rival] + bias[labels[rival + 1]] - bias[labels[0]]
        proba[rival + 1] = _dot(leads[rival * len(mix) :], mix) + fixed
        top = max(top, proba[rival + 1])
    total = 0.0
    for place in range(len(labels)):
        proba[place] = math.exp(proba[place] - top)
        total += proba[place]
    for index in range(len(mix)):
        gradient[index] = 0
    proba[0] /= total
    for rival in range(len(labels) - 1):
        proba[rival + 1] /= total
        _add_scaled(leads[rival * len(mix) :], proba[rival + 1], gradient)
    return float(top + math.log(total))


@kernel
def log_loss(
    problem: Regression, mix: Floats, bias: Floats, second: bool, work: Floats2D, out: Derivatives
) -> float:
    """Return the loss, and add its first derivatives to `out`, and on request the `second`.

    Only the lower triangle of `out.hessian` is complete. Its rows, and the three of `work`, are
    padded to a multiple of four.
    """
    proba, mean, away = work[0], work[1, : len(mix)], work[2, : len(mix)]
    loss = 0.0
    for case in range(len(problem.weights)):
        weight, leads, labels = problem.weights[case], problem.leads[case], problem.candidates[case]
        loss += weight * _weigh_case(problem, case, mix, bias, proba, mean)
        _add_scaled(mean, weight, out.gradient)
        out.bias_gradient[labels[0]] -= weight
        for place in range(len(labels)):
            label, chance = labels[place], proba[place]
            out.bias_gradient[label] += weight * chance
            if not second:
                continue
            out.bias_hessian[label] += 2 * weight * chance * (1 - chance)
            if chance * (1 - chance) < _NEGLIGIBLE:
                continue
            for index in range(len(mix)):
                away[index] = -mean[index]
            if place:
                _add_scaled(leads[(place - 1) * len(mix) :], 1.0, away)
            _add_scaled(away, weight * chance, out.coupling[label])
            for index in range(len(mix)):
                factor = weight * chance * away[index]
                if factor:
                    for at in range(0, index + 1, 4):
                        add_four(away, at, factor, out.hessian[index])
    return loss


@kernel
def score_held_out(
    problem: Regression,
    mix: Floats,
    bias: Floats,
    covariance: Floats2D,
    bias_variance: Floats,
    pulls: Floats,
    work: Floats2D,
    out: Floats2D,
) -> None:
    """Write the rivals' scores, less their offsets, by a blend fitted without the case.

    One Newton step undoes its pull on the blend, which counts `pulls[case]` times.
    """
    proba, gradient, without = work[0], work[1], work[2]
    for case in range(len(pulls)):
        pull, leads, labels = pulls[case], problem.leads[case], problem.candidates[case]
        _weigh_case(problem, case, mix, bias, proba, gradient)
        for index in range(len(mix)):
            without[index] = mix[index]
        for index in range(len(mix)):
            _add_scaled(covariance[index], pull * gradient[index], without)
        own = bias[labels[0]] + bias_variance[labels[0]] * pull * (proba[0] - 1)
        for rival in range(len(labels) - 1):
            label = labels[rival + 1]
            theirs = bias[label] + bias_variance[label] * pull * proba[rival + 1]
            out[case, rival] = _dot(leads[rival * len(mix) :], without)
            out[case, rival] += (theirs - own) * (label != labels[0])


_FEWEST_TO_HALVE = 1 << 17  # numbers; with fewer, a second thread costs more than it saves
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
    size, padded = len(mix), len(mix) + 3 & ~3
    out = Derivatives(
        gradient=np.zeros(size),
        hessian=np.zeros((size, padded)),
        bias_gradient=np.zeros(len(bias)),
        bias_hessian=np.zeros(len(bias)),
        coupling=np.zeros((len(bias), size)),
    )
    loss = log_loss(problem, mix, bias, second, np.zeros((3, padded)), out)
    lower = np.tril(out.hessian[:, :size])
    return loss, out._replace(hessian=lower + np.tril(lower, -1).T)


def _in_halves(
    problem: Regression, mix: Floats, bias: Floats, second: bool, threads: int
) -> tuple[float, Derivatives]:
    """The cases are halved whatever the threads, so that those cannot change a sum."""
    if problem.leads.size < _FEWEST_TO_HALVE:
        return loss_and_derivatives(problem, mix, bias, second)
    middle = len(problem.weights) // 2

    def half(rows: slice) -> tuple[float, Derivatives]:
        part = Regression._make(each[rows] for each in problem)
        return loss_and_derivatives(part, mix, bias, second)

    (loss, ours), (more, theirs) = both(
        lambda: half(slice(middle)), lambda: half(slice(middle, None)), threads
    )
    return loss + more, Derivatives._make(map(np.add, ours, theirs, strict=True))


def fit(problem: Regression, prior: Gaussian, threads: int = 1) -> Gaussian:
    """The likeliest blend, with the Hessian there as its precision."""
    mix, bias = prior.mix, prior.bias
    best, lowest, gain = prior, np.inf, np.inf
    step, bias_step = np.zeros_like(mix), np.zeros_like(bias)
    for _ in range(_MOST_STEPS):
        # The Hessian is most of the work, and it hardly changes over a short step.
        renew = gain >= _LONG_STEP * lowest
        loss, first = _in_halves(problem, mix, bias, renew, threads)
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
    out, work = np.empty(problem.offsets.shape), np.empty((3, len(fitted.mix)))
    variances = np.linalg.inv(fitted.precision).astype(np.float64), 1 / fitted.bias_precision
    score_held_out(problem, fitted.mix, fitted.bias, *variances, pulls, work, out)
    return out
