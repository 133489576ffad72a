"""Fit a blend to cases, which may come from many stages of a model's life."""

import math
from typing import NamedTuple

import numpy as np

from textbayes.arrays import Bools, Floats, Ids, Ints
from textbayes.counts.counts import Counts
from textbayes.counts.fingerprints import COPIES, WEIGHTS, find_entries, first_entries
from textbayes.methods.balance import values_by_class
from textbayes.tuning import newton, picked
from textbayes.tuning.blend import Blend
from textbayes.tuning.cases import GROUP_SIZE, LATER, NO_CLASS, RIGHT, Cases, rival_leads
from textbayes.tuning.casework import growth
from textbayes.tuning.families import VECTORS_MIX, VIEWS, WITH_VECTORS, without_dense
from textbayes.tuning.newton import Gaussian, Regression
from textbayes.tuning.periods import allow_for_class_mix
from textbayes.tuning.temperature import (
    carried_over,
    compressed,
    fit_compression,
    one_sided_temperature,
)

_RIDGE = 150.0  # divided by the square root of the number of cases
_STIFFNESS = np.repeat([family.stiffness for family in WITH_VECTORS], VIEWS)
_TEMPERATURE_RIDGE = 10.0  # on scaling the whole prior mix, which few cases can settle
LARGEST_GROUP = 20  # a larger group of copies weighs as one of this size
_AFTER_CORRECTIONS = 2.0  # counts of nothing but hard texts understate the evidence in usual ones
_LEAST_TRUST = 0.05  # in the prior mix


class Weighed(NamedTuple):
    """Cases, with their classes numbered in sorted order."""

    cases: Cases
    weights: Floats
    copies: Ints  # how often the text was learnt, with any label
    growth: Floats
    scored: Bools  # whether it has a rival, and is fit to be tuned on
    corrections: float  # the share of the cases that are not, for being picked as mistakes
    picked: Bools  # whether it was picked for being doubtful


class Fit(NamedTuple):
    mix: Floats
    bias: Floats  # by sorted class
    held_out: Floats  # by scored case and rival: its lead, by a blend fitted without the case
    fair: Bools  # by scored case: False if its class won because it was its turn
    compression: float = 0.0


def weighed(cases: Cases, counts: Counts) -> Weighed:
    """Together, a text's cases weigh as one average copy of it."""
    table, ranks = counts.fingerprints.table, counts.ranks()
    entries, firsts = find_entries(table, cases.fingerprints, cases.labels), first_entries(table)
    copies = np.add.reduceat(table[:, COPIES], firsts)[firsts.searchsorted(entries, "right") - 1]
    weights = (
        table[entries, WEIGHTS] / copies * (LARGEST_GROUP / cases.facts[:, GROUP_SIZE]).clip(max=1)
    )
    # In one order, so that the order in which texts or classes arrived cannot matter.
    order = np.lexsort((ranks[cases.labels], cases.fingerprints))
    cases = cases._replace(candidates=ranks[cases.candidates]).take(order)
    scored = (cases.candidates[:, 1:] != NO_CLASS).any(axis=1)
    later = scored & (cases.facts[:, LATER] > 0)
    later &= later.any() and _are_corrections(cases.take(later))
    share = later.sum() / max(scored.sum(), 1)
    grown, doubtful = growth(cases, counts), picked.were_picked(cases.facts)
    return Weighed(cases, weights[order], copies[order], grown, scored & ~later, share, doubtful)


def _are_corrections(cases: Cases) -> bool:
    """Texts that were picked for being mistakes were right far less often than they seem sure."""
    leads = cases.scores(VECTORS_MIX)
    best = np.where(cases.candidates[:, 1:] == NO_CLASS, 0, leads).max(axis=1).clip(0)
    confidence = np.exp(best - np.logaddexp.reduce(leads + cases.offsets(), axis=1, initial=0))
    return bool(np.count_nonzero(cases.facts[:, LATER] == RIGHT) < confidence.sum() / 2)


def effective_size(weights: Floats, group_sizes: Ids) -> float:
    """How many independent cases of equal weight would tell as much, by Kish's formula."""
    return float(weights.sum() ** 2 / (weights**2 @ group_sizes))


def fit(data: Weighed, counts: Counts, start: Blend, with_fragments: bool, threads: int) -> Fit:
    """`start` is the prior, and what too few cases leave standing."""
    mix, bias = start.mix.copy(), values_by_class(start.bias, counts, 0.0)[counts.sorted_classes()]
    if not with_fragments:
        without_dense(mix)
    factor = _AFTER_CORRECTIONS**data.corrections
    if not data.scored.any():
        return Fit(
            factor * mix, bias, np.zeros((0, data.cases.leads.shape[1])), np.zeros(0, np.bool_)
        )
    cases = data.cases if data.scored.all() else data.cases.take(data.scored)
    grown, sizes = data.growth[data.scored], cases.facts[:, GROUP_SIZE]
    # A case says less about a model that is far larger or smaller than the one that scored it.
    weights = data.weights[data.scored] * np.exp(-abs(grown))
    lag = max(np.average(grown, weights=weights), 0)
    weights *= effective_size(weights, sizes) * math.exp(-lag / 2) / weights.sum()

    leads = cases.leads.astype(np.float32)
    if not with_fragments:
        without_dense(leads.reshape(*leads.shape[:2], *mix.shape))
    biased, shifts, one_sided = allow_for_class_mix(cases, weights, counts)
    fair = weights * ~one_sided
    problem = Regression(biased, leads.reshape(len(leads), -1), cases.offsets() + shifts, fair)
    # Where most cases are one-sided, the rest are a poor sample too.
    share = fair.sum() / weights.sum()
    size = fair.sum() * share**2
    posterior = newton.fit(problem, _prior(mix.ravel(), bias, max(size, 0.1)), threads)

    # Chance, or texts picked for being hard, can teach it to turn the evidence round.
    usual, tuned = (leads @ each.astype(np.float32) for each in (mix.ravel(), posterior.mix))
    if (usual * (tuned - _LEAST_TRUST * usual)).sum() < 0:
        posterior = posterior._replace(mix=_LEAST_TRUST * mix.ravel())

    own = problem._replace(candidates=cases.candidates.clip(0))
    held_out = newton.held_out_scores(own, posterior, fair * sizes)
    biases = rival_leads(posterior.bias, own.candidates)
    absent = cases.candidates[:, 1:] == NO_CLASS
    evidence = np.where(
        absent, (held_out - biases).min(axis=1, keepdims=True).clip(max=0), held_out - biases
    )
    fixed = problem.offsets + rival_leads(posterior.bias, biased)
    gain, compression = fit_compression(evidence, fixed, fair)
    held_out = np.where(absent, -np.inf, compressed(gain * evidence, compression) + biases)
    factor *= gain * picked.boldness(
        np.average(data.picked[data.scored], weights=weights), len(bias)
    )
    if fair @ abs(grown):
        factor *= carried_over(cases, posterior.mix, fair, grown) ** share
    if one_sided.any():
        factor *= one_sided_temperature(
            cases.take(one_sided), weights[one_sided], posterior, counts
        )
    return Fit(
        factor * posterior.mix.reshape(mix.shape), posterior.bias, held_out, fair > 0, compression
    )


def _prior(mix: Floats, bias: Floats, size: float) -> Gaussian:
    ridge = _RIDGE / math.sqrt(size)
    covariance = (
        np.diag(1 / (ridge * _STIFFNESS[: len(mix)])) + np.outer(mix, mix) / _TEMPERATURE_RIDGE
    )
    return Gaussian(mix, np.linalg.inv(covariance), bias, np.full(len(bias), ridge))
