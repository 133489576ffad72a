"""With several labels for a text, tuning goes by pairs: a case, and a label it was scored for."""

import math
from typing import NamedTuple

import numpy as np

from textbayes.arrays import Bools, Floats, Ids, Ints
from textbayes.counts.counts import WEIGHT, Counts
from textbayes.counts.fingerprints import COPIES, WEIGHTS, find_entries
from textbayes.tuning.cases import GROUP_SIZE, LATER, MODEL_SIZE, NO_CLASS, Cases
from textbayes.tuning.casework import growth
from textbayes.tuning.label_blend import prior_log_odds
from textbayes.tuning.regression import LARGEST_GROUP, effective_size
from textbayes.tuning.views import Singles

_FURTHEST_SHIFT = 12.0


class Pairs(NamedTuple):
    """By pair, in order of case. Labels are numbered in sorted order."""

    cases: Ints
    labels: Ids
    views: Singles
    truth: Floats  # the share of the text's copies that have the label
    weights: Floats  # with the labels that it stands for
    priors: Floats  # the label's log odds, without the text
    findable: Bools  # False if no other text has the label, and the pair shows nothing
    shifts: Floats  # for a label that came late, and so was scored for few texts without it


class Paired(NamedTuple):
    pairs: Pairs
    cases: Cases
    growth: Floats  # by case


def pairs_of(cases: Cases, counts: Counts, text_weight: float, mix: Floats) -> Paired:
    """`mix` serves to tell texts that were picked for being hard, which are left out."""
    order, table = counts.counted_classes(), counts.fingerprints.table
    cases = cases.renumbered(counts.ranks())
    cases = cases.take((cases.candidates[:, 1:] != NO_CLASS).any(axis=1))
    numbers = order[cases.candidates]
    entries = find_entries(table, cases.fingerprints.repeat(numbers.shape[1]), numbers.ravel())
    entries = entries.reshape(numbers.shape)
    amounts = table[entries, WEIGHTS] * ((entries >= 0) & (cases.candidates != NO_CLASS))
    truth = amounts[:, 1:] / amounts[:, :1]
    if (later := cases.facts[:, LATER] > 0).any() and _are_harder(later, cases, truth, mix):
        cases = cases.take(~later)
        truth, entries, amounts = truth[~later], entries[~later], amounts[~later]

    grown, sizes = growth(cases, counts), cases.facts[:, GROUP_SIZE]
    whole, copies = table[entries[:, 0]].T[[WEIGHTS, COPIES]]
    weights = whole / copies * (LARGEST_GROUP / sizes).clip(max=1) * np.exp(-abs(grown))
    if len(weights):
        weights *= effective_size(weights, sizes) / weights.sum()

    scored = cases.candidates[:, 1:] != NO_CLASS
    rows, labels, truth = scored.nonzero()[0], cases.candidates[:, 1:][scored] - 1, truth[scored]
    pairs = Pairs(
        cases=rows,
        labels=labels,
        views=cases.leads[scored].astype(np.float32),
        truth=truth,
        weights=weights[rows] * np.exp(cases.offsets()[scored]),
        priors=prior_log_odds(counts, text_weight, order[labels + 1], truth),
        findable=amounts[:, 1:][scored] < counts.sizes[order[labels + 1], WEIGHT],
        shifts=_shifts(cases.facts[:, MODEL_SIZE], weights, rows, labels, truth, len(order)),
    )
    return Paired(pairs, cases, grown)


def _are_harder(later: Bools, cases: Cases, truth: Floats, mix: Floats) -> bool:
    """A model improves as it grows, so later texts that fare worse were picked for being hard."""
    if later.all():
        return False
    scores = np.where(cases.candidates[:, 1:] == NO_CLASS, -np.inf, cases.scores(mix))
    hits = truth[np.arange(len(truth)), scores.argmax(axis=1)]
    noise = math.sqrt(hits.var() * (1 / later.sum() + 1 / (~later).sum()))
    return bool(hits[later].mean() < hits[~later].mean() - 2 * noise)


def _shifts(
    moments: Ids, weights: Floats, rows: Ints, labels: Ids, truth: Floats, classes: int
) -> Floats:
    """A case that was scored before a label existed is a text without it, but gives no pair."""
    first = np.full(classes, np.iinfo(np.int32).max, np.int32)
    np.minimum.at(first, labels, moments[rows])
    by_moment = np.argsort(moments)
    earlier = np.append(0, weights[by_moment].cumsum())[moments[by_moment].searchsorted(first)]
    lacking = weights.sum() - np.bincount(labels, weights[rows] * truth, classes)
    met = ((lacking - earlier) / lacking.clip(1e-9)).clip(math.exp(-_FURTHEST_SHIFT))
    return np.asarray((-np.log(met) * (earlier > 0))[labels])
