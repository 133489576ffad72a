"""What tuning found, and the accuracy to expect. An estimate that may be untrue is not given."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from textbayes.arrays import Bools, Floats, Ids, Ints
from textbayes.counts.counts import Counts
from textbayes.counts.fingerprints import COPIES, first_entries
from textbayes.tuning.cases import (
    AMONG_COPIES,
    GROUP_SIZE,
    LATER,
    OUTDATED,
    RIGHT,
    Cases,
    rival_leads,
)
from textbayes.tuning.families import WITH_VECTORS
from textbayes.tuning.picked import allow_estimate
from textbayes.tuning.regression import Fit, Weighed, effective_size

MOST_GROWTH = 0.35  # of the log of the model's size, since a case was scored
LEARNING_RATE = 0.45  # the error rate falls at most as the number of texts to this power
MOST_DOUBT = 0.03  # the standard error, plus what the model's change of size may amount to
_MOST_UNTESTED = 0.02  # the share of texts in classes that have no case to go by
FEWEST_COPIES = 0.05  # the share of rows with a copy, from which they get a figure of their own


@dataclass(frozen=True)
class Tuning:
    """What tuning found."""

    texts: int = 0
    """How many different texts the model was tuned on."""
    accuracy: float | None = None
    """The accuracy to expect on unseen texts: like the training texts, but no copies of them."""
    evidence: dict[str, float] = field(default_factory=dict)
    """Each family of features, with its share of the evidence."""
    margin: float | None = None
    """Half the width of the 95 % interval of `accuracy`, or of `micro_f1`."""
    accuracy_with_copies: float | None = None
    """Where the training texts repeat, the accuracy to expect on more rows that repeat alike."""
    micro_f1: float | None = None
    """With several labels for a text, this takes the place of `accuracy`."""

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Tuning:
        tuning = cls(**saved)
        rates = tuning.accuracy, tuning.margin, tuning.accuracy_with_copies, tuning.micro_f1
        shares = [*(rate for rate in rates if rate is not None), *tuning.evidence.values()]
        if type(tuning.texts) is not int or not all(0 <= share <= 1 for share in shares):
            raise ValueError("tuning")
        return tuning


class Trial(NamedTuple):
    """The cases that show how the model does now, as rows of the scored ones."""

    rows: Ints
    weights: Floats
    size: float  # effective
    drift: float  # how far the log of the texts behind each case is from today's, on average


def findings(data: Weighed, fitted: Fit, counts: Counts, log_factors: Floats) -> Tuning:
    """`log_factors` are the logs of the class weights, by sorted class."""
    if not data.scored.any():
        return Tuning()
    cases = data.cases if data.scored.all() else data.cases.take(data.scored)
    right = verdicts_of(cases, fitted, log_factors)
    leads = -cases.leads[:, 0].sum(axis=0, dtype=np.float64).reshape(fitted.mix.shape) * fitted.mix
    evidence = family_shares(leads)
    texts = len(np.unique(cases.fingerprints))

    trial = fair_trial(data, right, fitted.fair, counts)
    if trial is None or not allow_estimate(data.picked):
        return Tuning(texts, None, evidence, None, _with_copies(data, right, None, counts))
    accuracy = float(np.average(right[trial.rows], weights=trial.weights))
    error = _standard_error(accuracy, trial.size)
    bias = LEARNING_RATE * trial.drift * min(1 - accuracy, 2 * accuracy)
    # A drawn rival that wins shows that one of the classes which it stands for might have too.
    rivals = fitted.held_out + rival_leads(log_factors, cases.candidates)
    stood_for, won = np.exp(cases.offsets()), rivals >= 0
    hidden = (won * (stood_for - 1).clip(0)).sum(axis=1) * ~(won & (stood_for == 1)).any(axis=1)
    unscored = float(np.average(hidden[trial.rows], weights=trial.weights)) / 2
    bias += unscored
    with_copies = _with_copies(data, right, trial if unscored < MOST_DOUBT / 2 else None, counts)
    if error + bias > MOST_DOUBT:
        return Tuning(texts, None, evidence, None, with_copies)
    return Tuning(texts, accuracy, evidence, 1.96 * error + bias, with_copies)


def family_shares(leads: Floats) -> dict[str, float]:
    """From what each family's views add for the right answers, its share, largest first."""
    by_family = leads.sum(axis=1).clip(0)
    names = (family.name for family in WITH_VECTORS)
    ranked = sorted(zip(names, by_family.tolist(), strict=False), key=lambda each: -each[1])
    return {name: lead / float(by_family.sum()) for name, lead in ranked if lead > 0}


def verdicts_of(scored: Cases, fitted: Fit, log_factors: Floats) -> Bools:
    """Whether each case is right, by a blend that was fitted without it."""
    leads = fitted.held_out + rival_leads(log_factors, scored.candidates)
    return np.asarray(leads.max(axis=1) < 0)


def describes(facts: Ids, growth: Floats, most_lag: float) -> Bools:
    """By case, whether today's model is near enough to the one that scored it."""
    return np.asarray((growth >= -MOST_GROWTH) & (growth <= most_lag) & (facts[:, OUTDATED] == 0))


def fair_trial(
    data: Weighed, right: Bools, fair: Bools, counts: Counts, most_lag: float = MOST_GROWTH
) -> Trial | None:
    """Only cases scored by a model much like today's, weighted to the mix of its classes."""
    facts, labels = data.cases.facts[data.scored], data.cases.labels[data.scored]
    weights, grown = data.weights[data.scored], abs(data.growth[data.scored])
    usable = fair & describes(facts, data.growth[data.scored], most_lag)
    usable &= ~data.picked[data.scored]
    later = facts[:, LATER] > 0
    if (usable & later).any() and not later.all():
        # A model improves as it grows, so later texts that fare worse were picked for being hard.
        before, since = right[~later], right[usable & later]
        noise = math.hypot(*(_standard_error(each.mean(), len(each)) for each in (before, since)))
        usable &= ~later | (since.mean() > before.mean() - 2 * noise)

    order = counts.sorted_classes()
    whole = np.bincount(data.cases.labels, data.weights, len(order))
    tested = np.bincount(labels[usable], weights[usable], len(order))
    represented = len(data.weights) >= min(counts.distinct() / 2, 400)
    if not represented or whole[tested == 0].sum() > _MOST_UNTESTED * whole.sum():
        return None
    rows = np.flatnonzero(usable)
    weights = weights[rows] * whole[labels[rows]] / tested[labels[rows]]
    # Leaving a text out takes more from a small class.
    groups, texts = facts[rows, GROUP_SIZE], counts.distinct_texts()[order][labels[rows]]
    drift = np.average(grown[rows] + np.log(texts / (texts - groups).clip(0.5)), weights=weights)
    return Trial(rows, weights, effective_size(weights, groups), float(drift))


def _standard_error(accuracy: float, size: float) -> float:
    """Agresti and Coull's, which is not 0 at 100 %."""
    adjusted = (accuracy * size + 2) / (size + 4)
    return math.sqrt(adjusted * (1 - adjusted) / (size + 4))


def _with_copies(data: Weighed, right: Bools, trial: Trial | None, counts: Counts) -> float | None:
    """The accuracy when each row is left out alone, so that its copies speak for it."""
    table = counts.fingerprints.table
    rows, repeated, recalled = _recall(table)
    near = exact = recalled / rows
    grouped_share, lone_error = 0.0, (rows - repeated) / rows
    if trial is not None:
        facts = data.cases.facts[data.scored][trial.rows]
        lone = data.copies[data.scored][trial.rows] == 1
        grouped, verdicts = lone & (facts[:, GROUP_SIZE] > 1), facts[:, AMONG_COPIES]
        probed = verdicts[grouped & (verdicts > 0)]
        if lone.any() and (len(probed) or not grouped.any()):
            hits = right[trial.rows][lone & ~grouped].sum() + grouped.sum() * (
                probed == RIGHT
            ).sum() / max(len(probed), 1)
            lone_share, accuracy = (rows - repeated) / rows, hits / lone.sum()
            near = exact + lone_share * accuracy
            grouped_share = lone_share * grouped.sum() / lone.sum()
            lone_error = lone_share * (
                _standard_error(accuracy, lone.sum()) + LEARNING_RATE * trial.drift * (1 - accuracy)
            )
    doubt = math.hypot(
        lone_error, repeated / rows * _standard_error(recalled / max(repeated, 1), repeated)
    )
    enough = repeated / rows + grouped_share >= FEWEST_COPIES and not counts.unremembered().any()
    return float(near) if enough and doubt <= MOST_DOUBT else None


def _recall(table: Ints) -> tuple[int, int, float]:
    """The numbers of rows, of those with an exact copy, and of those that it labels right."""
    firsts, copies = first_entries(table), table[:, COPIES]
    sizes = np.diff(firsts, append=len(table))
    totals = np.add.reduceat(copies, firsts).repeat(sizes)
    most = np.maximum.reduceat(copies, firsts).repeat(sizes)
    leaders = np.add.reduceat((copies == most).astype(np.int64), firsts).repeat(sizes)
    second = np.maximum.reduceat(np.where(copies == most, 0, copies), firsts).repeat(sizes)
    chance = (copies == most) * (leaders == 1) * (np.sign(copies - 1 - second) + 1) / 2
    return (
        int(copies.sum()),
        int(copies[totals > 1].sum()),
        float((copies * chance)[totals > 1].sum()),
    )
