"""Fit one logistic blend for all labels, then each label's own slope and bias, then calibrate."""

import math
from typing import NamedTuple

import numpy as np

from textbayes.arrays import Array, Floats
from textbayes.scoring.weights import KNEE, TAPER_FROM
from textbayes.tuning.cases import TOKENS, Cases
from textbayes.tuning.families import PARAMETERS, VIEWS
from textbayes.tuning.label_blend import Common
from textbayes.tuning.label_pairs import Pairs
from textbayes.tuning.temperature import MOST_COMPRESSION

_RIDGE = 15.0  # divided by the square root of the number of cases
_BIAS_RIDGE, _SLOPE_RIDGE = 3.0, 120.0
_CALIBRATION_RIDGE, _CALIBRATION_STEPS = 20.0, 5
_FOLDS = 3
_MOST_STEPS, _SMALL_GAIN = 30, 1.0
_MOST_STRETCH = 0.5  # which undoes the damping of long texts
_PRIOR_CASES = 10  # that speak for a threshold of one half


class LabelFit(NamedTuple):
    mix: Floats
    bias: Floats  # by sorted label, as are the slopes
    slopes: Floats
    compression: float
    common: Common
    held_out: Floats  # by pair: its log odds before the taper, by a blend fitted without its case


def sigmoid(log_odds: Array) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * log_odds))


def fit(pairs: Pairs, cases: Cases, labels: int, start: Floats) -> LabelFit:
    """`start` is the prior mix, and what too few cases leave standing."""
    pairs = pairs._replace(weights=pairs.weights * pairs.findable)
    if not (pairs.weights * pairs.truth).any():
        return LabelFit(start, np.zeros(labels), np.ones(labels), 0.0, Common(), pairs.priors)
    columns = pairs.views, np.ones(len(pairs.views), np.float32), pairs.priors.astype(np.float32)
    design, prior = np.column_stack(columns), np.append(start, Common()[:2])
    design[:, np.flatnonzero(~start.any(axis=1).repeat(VIEWS))] = 0  # families that are not in use
    ridge = _RIDGE / math.sqrt(len(cases.facts))
    point = _logistic(design, pairs, prior, ridge)

    def parts(point: Floats) -> Floats:
        """By pair: the label's own evidence, that of words being known at all, and the rest."""
        places = np.arange(len(point))
        kinds = np.where(places >= start.size, 2, (places < PARAMETERS) & (places % VIEWS == 0))
        return np.asarray((np.eye(3)[kinds].T * point).astype(np.float32) @ design.T, np.float64)

    # Each fold is taken out by one Newton step, and then has its labels fitted again.
    folds = cases.fingerprints[pairs.cases] % _FOLDS
    chances = sigmoid(design @ point.astype(np.float32) + pairs.shifts)
    derivatives = [_derivatives(design, pairs, chances, folds == fold) for fold in range(_FOLDS)]
    hessian = sum(each for _, each in derivatives) + ridge * np.eye(len(point))
    evidence, base = np.empty((2, len(design)))
    for fold, (gradient, own_hessian) in enumerate(derivatives):
        own, known, rest = parts(point + np.linalg.solve(hessian - own_hessian, gradient))
        inside = folds == fold
        bias, slopes = _by_label(own, known + rest, pairs, ~inside, labels)
        evidence[inside] = (own * slopes[pairs.labels] + known)[inside]
        base[inside] = (rest + bias[pairs.labels])[inside]
    own, known, rest = parts(point)
    bias, slopes = _by_label(own, known + rest, pairs, folds >= 0, labels)

    tokens = cases.facts[:, TOKENS].clip(1)
    longest = float(np.quantile(tokens, 0.99))
    found, held_out = _calibrated(evidence, base, np.log(tokens.clip(max=longest)), pairs)
    shift, base_gain, gain, stretch, compression, taper = found
    intercept, prior_weight = point[-2:] * base_gain
    threshold = _threshold(held_out, pairs, len(tokens))
    linear = float(intercept + shift), float(prior_weight)
    common = Common(*linear, threshold, stretch, longest, taper)
    mix = gain * point[:-2].reshape(start.shape)
    return LabelFit(mix, bias * base_gain, slopes, compression, common, held_out)


def _derivatives(
    design: Array, pairs: Pairs, chances: Floats, rows: Array | slice = slice(None)
) -> tuple[Floats, Floats]:
    """The gradient and the Hessian of these rows' log loss."""
    design, weights, chances = design[rows], pairs.weights[rows], chances[rows]
    scaled = design * np.sqrt(weights * chances * (1 - chances)).astype(np.float32)[:, None]
    errors = (weights * (chances - pairs.truth[rows])).astype(np.float32)
    return (errors @ design).astype(np.float64), (scaled.T @ scaled).astype(np.float64)


def _logistic(design: Array, pairs: Pairs, prior: Floats, ridge: float) -> Floats:
    """Newton's method, with a shorter step wherever the loss has risen."""
    step: Array = np.zeros_like(prior)
    best, lowest = prior, np.inf
    for _ in range(_MOST_STEPS):
        point = best - step
        scores = design @ point.astype(np.float32) + pairs.shifts
        losses = np.log1p(np.exp(-abs(scores))) + scores.clip(0) - pairs.truth * scores
        loss = pairs.weights @ losses + ridge * (point - prior) @ (point - prior) / 2
        if loss > lowest:
            step /= 3
            continue
        gradient, hessian = _derivatives(design, pairs, sigmoid(scores))
        gradient += ridge * (point - prior)
        step = np.linalg.solve(hessian + ridge * np.eye(len(prior)), gradient)
        best, lowest = point, loss
        if gradient @ step < _SMALL_GAIN:
            return best - step
    return best


def _by_label(
    own: Floats, rest: Floats, pairs: Pairs, rows: Array, labels: int
) -> tuple[Floats, Floats]:
    """Each label's bias, and the factor on its own evidence."""
    label, truth, weights = pairs.labels[rows], pairs.truth[rows], pairs.weights[rows]
    own, rest = own[rows], (rest + pairs.shifts)[rows]
    bias, slopes = np.zeros(labels), np.ones(labels)
    for _ in range(4):
        chances = sigmoid(rest + bias[label] + slopes[label] * own)
        errors, curves = weights * (chances - truth), weights * chances * (1 - chances)
        terms = errors, errors * own, curves, curves * own, curves * own**2
        sums: list[Array] = [np.bincount(label, term, labels) for term in terms]
        by_bias, by_slope, first, mixed, second = sums
        by_bias, by_slope = by_bias + _BIAS_RIDGE * bias, by_slope + _SLOPE_RIDGE * (slopes - 1)
        first, second = first + _BIAS_RIDGE, second + _SLOPE_RIDGE
        determinant = first * second - mixed**2
        bias -= ((second * by_bias - mixed * by_slope) / determinant).clip(-1, 1)
        slopes -= ((first * by_slope - mixed * by_bias) / determinant).clip(-0.2, 0.2)
    return bias, slopes


def _calibrated(
    evidence: Floats, base: Floats, log_tokens: Floats, pairs: Pairs
) -> tuple[list[float], Floats]:
    """By Gauss-Newton steps: a shift, two gains, the stretch, the compression and the taper.

    Also the log odds that they give, before the taper.
    """
    strongest, lengths = np.zeros(len(log_tokens)), log_tokens - log_tokens.mean()
    np.maximum.at(strongest, pairs.cases, evidence)
    point, usual_base = np.zeros(6), np.average(base, weights=pairs.weights)
    for last in [False] * _CALIBRATION_STEPS + [True]:
        shift, log_base_gain, log_gain, stretch, compression, taper = point
        gains = np.exp(log_gain + stretch * lengths)
        log_strength = np.log1p(gains * strongest / KNEE)
        scaled = evidence * (gains * np.exp(-compression * log_strength))[pairs.cases]
        spread = (base - usual_base) * math.exp(log_base_gain)
        log_odds = shift + usual_base + spread + scaled
        if last:
            break
        gained = scaled * (1 - compression * (1 - np.exp(-log_strength)))[pairs.cases]
        slopes = gained, gained * lengths[pairs.cases], -scaled * log_strength[pairs.cases]
        above = (log_odds - TAPER_FROM).clip(0)
        design = np.array([np.ones(len(base)), spread, *slopes, -above], np.float32)
        design[:-1] *= np.where(above > 0, np.float32(1 - taper), np.float32(1))
        chances = sigmoid(log_odds - taper * above + pairs.shifts)
        gradient, hessian = _derivatives(design.T, pairs, chances)
        step = np.linalg.solve(
            hessian + _CALIBRATION_RIDGE * np.eye(6), gradient + _CALIBRATION_RIDGE * point
        )
        point -= step / max(1, 2 * abs(step[1:]).max())
        point[3:] = point[3:].clip([-_MOST_STRETCH, 0, 0], [_MOST_STRETCH, *[MOST_COMPRESSION] * 2])
    base_gain, gain = math.exp(log_base_gain), math.exp(log_gain - stretch * log_tokens.mean())
    found = shift + usual_base * (1 - base_gain), base_gain, gain, stretch, compression, taper
    return list(map(float, found)), log_odds


def _threshold(log_odds: Floats, pairs: Pairs, cases: int) -> float:
    """With calibrated probabilities, F1 is highest from a threshold of half that F1 on."""
    order, hits = np.argsort(-log_odds, kind="stable"), pairs.weights * pairs.truth
    best = (2 * hits[order].cumsum() / (pairs.weights[order].cumsum() + hits.sum())).max()
    return float((best * cases + _PRIOR_CASES) / (cases + _PRIOR_CASES) / 2)
