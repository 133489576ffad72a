"""The log loss of a blend on left-out scores, with its first and second derivatives."""

import math
from typing import NamedTuple

from textbayes.arrays import Bools, Floats, Ids
from textbayes.kernels.intrinsics import add_four
from textbayes.kernels.jit import kernel, vectorised
from textbayes.kernels.views import PARAMETERS, Singles

_NEGLIGIBLE = 1e-4  # of curvature, which only steers the steps


class Problem(NamedTuple):
    """By case. Candidate 0 is the right one."""

    candidates: Ids
    scores: Singles
    offsets: Floats  # by candidate: fixed terms of its score
    weights: Floats


class Slopes(NamedTuple):
    gradient: Floats
    curvature: Floats
    bias_gradient: Floats
    bias_curvature: Floats  # a diagonal that bounds the true curvature, which would be classes²
    coupling: Floats  # by class and parameter


@vectorised
def _dot(scores: Singles, blend: Floats) -> float:
    total = 0.0
    for index in range(PARAMETERS):
        total += scores[index] * blend[index]
    return total


@vectorised
def _add_scaled(source: Floats, factor: float, out: Floats) -> None:
    for index in range(PARAMETERS):
        out[index] += factor * source[index]


@vectorised
def _weigh_case(
    problem: Problem, case: int, blend: Floats, bias: Floats, chances: Floats, mean: Floats
) -> float:
    """Write the candidates' probabilities and their mean scores, and return the loss."""
    scores, count = problem.scores[case], problem.candidates.shape[1]
    top = -1e300
    for place in range(count):
        fixed = problem.offsets[case, place] + bias[problem.candidates[case, place]]
        chances[place] = _dot(scores[place * PARAMETERS :], blend) + fixed
        top = max(top, chances[place])
    loss, total = top - chances[0], 0.0
    for place in range(count):
        chances[place] = math.exp(chances[place] - top)
        total += chances[place]
    for index in range(PARAMETERS):
        mean[index] = 0
    for place in range(count):
        chances[place] /= total
        _add_scaled(scores[place * PARAMETERS :], chances[place], mean)
    return float(loss + math.log(total))


@kernel
def measure(
    problem: Problem, blend: Floats, bias: Floats, curved: bool, work: Floats, out: Slopes
) -> float:
    """Return the loss, and add its gradients to `out`, with its curvatures if `curved`.

    Only the lower triangle of `out.curvature` is complete. `work` has three rows of PARAMETERS.
    """
    chances, mean, away = work[0], work[1], work[2]
    loss = 0.0
    for case in range(len(problem.weights)):
        weight, scores = problem.weights[case], problem.scores[case]
        loss += weight * _weigh_case(problem, case, blend, bias, chances, mean)
        _add_scaled(mean, weight, out.gradient)
        _add_scaled(scores[0:], -weight, out.gradient)
        out.bias_gradient[problem.candidates[case, 0]] -= weight
        for place in range(problem.candidates.shape[1]):
            label, chance = problem.candidates[case, place], chances[place]
            out.bias_gradient[label] += weight * chance
            if not curved:
                continue
            out.bias_curvature[label] += 2 * weight * chance * (1 - chance)
            if chance * (1 - chance) < _NEGLIGIBLE:
                continue
            for index in range(PARAMETERS):
                away[index] = scores[place * PARAMETERS + index] - mean[index]
            _add_scaled(away, weight * chance, out.coupling[label])
            for index in range(PARAMETERS):
                factor = weight * chance * away[index]
                if factor:
                    for at in range(0, index + 1, 4):
                        add_four(away, at, factor, out.curvature[index])
    return loss


@kernel
def judge_held_out(
    problem: Problem,
    blend: Floats,
    bias: Floats,
    shift: Floats,
    inverse: Floats,
    bias_inverse: Floats,
    work: Floats,
    right: Bools,
) -> None:
    """Whether each case is right once its own pull on the blend is undone, by one Newton step.

    A class's whole bias is `bias + shift`: the cases' offsets only serve the fit.
    """
    chances, mean, unpulled = work[0], work[1], work[2]
    for case in range(len(right)):
        weight, scores = problem.weights[case], problem.scores[case]
        _weigh_case(problem, case, blend, bias, chances, mean)
        for index in range(PARAMETERS):
            unpulled[index] = blend[index]
        for index in range(PARAMETERS):
            _add_scaled(inverse[index], weight * (mean[index] - scores[index]), unpulled)
        own = rival = -math.inf
        for place in range(problem.candidates.shape[1]):
            label = problem.candidates[case, place]
            score = _dot(scores[place * PARAMETERS :], unpulled) + bias[label] + shift[label]
            score += bias_inverse[label] * weight * (chances[place] - (place == 0))
            own, rival = (score, rival) if place == 0 else (own, max(rival, score))
        right[case] = own > rival
