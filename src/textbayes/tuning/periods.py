"""Texts may arrive class by class, and then a class wins because it is its turn.

So the cases are cut into periods, by the size that the model had when it scored them, and each
period's own mix of classes is allowed for.
"""

import numpy as np

from textbayes.arrays import Bools, Floats, Ids, Ints
from textbayes.counts.counts import DOCUMENTS, WEIGHT, Counts
from textbayes.tuning.cases import MODEL_SIZE, NO_CLASS, Cases

_FEWEST_IN_BATCH = 8
_FEWEST_IN_STRETCH = 50  # cases that came a few at a time; and two for each class
_HOPELESS = -2.0  # a shift that leaves a rival no real chance


def allow_for_class_mix(cases: Cases, weights: Floats, counts: Counts) -> tuple[Ids, Floats, Bools]:
    """Which bias each candidate has in the fit, each rival's shift, and the one-sided cases.

    A rival without a case in the period shares the own class's bias, since nothing there can speak
    for one of its own. Classes are numbered in sorted order.
    """
    order, labels, candidates = counts.sorted_classes(), cases.labels, cases.candidates
    sizes, (period, in_batch) = counts.sizes[order], _periods(cases, len(order))
    usual = counts.distinct_texts()[order] * (sizes[:, WEIGHT] / sizes[:, DOCUMENTS])
    # By period and class:
    seen = np.zeros((period.max() + 1, len(order)))
    np.add.at(seen, (period[:, 0], labels), weights / weights.mean())
    expected = seen.sum(axis=1, keepdims=True) * usual / usual.sum()
    existed = np.zeros((len(seen), len(order) + 1), np.bool_)  # the last takes NO_CLASS
    existed[period, candidates] = True
    due = expected * existed[:, :-1]
    missed = (due >= 3) & (seen < due / 10)
    lopsided = (due * missed).sum(axis=1, keepdims=True) > due.sum(axis=1, keepdims=True) / 10

    shifts = np.log((seen + 1) / (expected + 1))[period, candidates]
    out = ((missed | (seen == 0)) & lopsided)[period, candidates] | (candidates == NO_CLASS)
    shifts = np.where(out[:, 1:], -1e6, shifts[:, 1:] - shifts[:, :1])
    took_part = (seen[period, candidates] > 0) & (candidates != NO_CLASS)
    # Within a lopsided stretch, the classes that are there took turns too.
    one_sided = out[:, 0] | (shifts.max(axis=1) < _HOPELESS) | lopsided[period[:, 0], 0] & ~in_batch
    return np.where(took_part, candidates, labels[:, None]), shifts, one_sided


def _periods(cases: Cases, classes: int) -> tuple[Ints, Bools]:
    """A batch is a period by itself, and texts that came a few at a time are taken in stretches."""
    _, moment_of, arrivals = np.unique(cases.facts[:, MODEL_SIZE], False, True, True)
    batch = arrivals >= _FEWEST_IN_BATCH
    stretches = (arrivals * ~batch).cumsum() // max(_FEWEST_IN_STRETCH, 2 * classes)
    periods = np.where(batch, -1 - np.arange(len(batch)), stretches)
    return np.unique(periods, return_inverse=True)[1][moment_of, None], batch[moment_of]
