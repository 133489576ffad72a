"""What the cases say for deciding: which texts are usual, and how the model answered them."""

import numpy as np

from textbayes.arrays import Bools, Floats, Ids
from textbayes.counts.counts import Counts
from textbayes.deciding.track_record import Contests, TrackRecord
from textbayes.scoring.familiarity import (
    FEWEST_LEFT_OUT,
    NO_NORM,
    USUAL_UNFAMILIAR,
    Norm,
    typicality,
)
from textbayes.tuning.cases import COVERAGE, GROUP_SIZE, TOKENS, Cases
from textbayes.tuning.casework import MOST_TEXTS, growth
from textbayes.tuning.estimate import describes, fair_trial, verdicts_of
from textbayes.tuning.regression import Fit, Weighed

# Of the log of the model's size. A model improves as it grows, so older cases err on the safe side.
MOST_LAG = 1.2
_LENGTH_PENALTY = 0.1  # in standard deviations of coverage, for one of length squared
_LEAST_LENGTH_SPREAD = 0.4  # of its log, or texts of one length would make every other strange


def norm_of(cases: Cases, counts: Counts) -> Norm:
    if len(cases.facts) < FEWEST_LEFT_OUT:
        return NO_NORM
    facts = cases.facts[describes(cases.facts, growth(cases, counts), MOST_LAG)]
    if len(facts) < max(FEWEST_LEFT_OUT, min(counts.distinct() / 4, 200)):
        return NO_NORM
    # In one order, so that the order in which texts arrived cannot matter.
    facts = facts[np.lexsort(facts[:, [GROUP_SIZE, TOKENS, COVERAGE]].T)]
    lengths = np.log1p(facts[:, TOKENS])
    penalty = facts[:, COVERAGE].std() / max(lengths.std(), _LEAST_LENGTH_SPREAD) ** 2
    norm = Norm(0.0, float(lengths.mean()), float(_LENGTH_PENALTY * penalty))
    values = _typicalities(norm, facts)
    order = np.argsort(values, kind="stable")
    texts = (1 / facts[order, GROUP_SIZE]).cumsum()  # near-copies tell as one
    place = max(texts.searchsorted(USUAL_UNFAMILIAR * (texts[-1] + 1), "right") - 1, 0)
    return norm._replace(least=float(values[order[place]]) - 1e-6)


def _typicalities(norm: Norm, facts: Ids) -> Floats:
    return np.asarray(typicality(norm, facts[:, COVERAGE], facts[:, TOKENS]))


def are_familiar(norm: Norm, facts: Ids) -> Bools:
    return np.asarray(~(_typicalities(norm, facts) < norm.least) & (facts[:, COVERAGE] > 0))


def record_of(
    data: Weighed, fitted: Fit, counts: Counts, log_factors: Floats
) -> TrackRecord | None:
    """`log_factors` are the logs of the class weights, by sorted class."""
    if not data.scored.any():
        return None
    cases = data.cases.take(data.scored)
    right = verdicts_of(cases, fitted, log_factors)
    trial = fair_trial(data, right, fitted.fair, counts, MOST_LAG)
    if trial is None or len(trial.rows) < FEWEST_LEFT_OUT:
        return None
    cases, own = cases.take(trial.rows), [(0, 0), (1, 0)]
    scores = np.pad(fitted.held_out[trial.rows], own) + log_factors[cases.candidates]
    total = np.logaddexp.reduce(scores + np.pad(cases.offsets(), own), axis=1)
    prior = np.bincount(data.cases.labels, data.weights, len(log_factors))
    prior = prior.clip(prior[prior > 0].min()) * np.exp(log_factors)
    return TrackRecord(
        chosen=cases.candidates[np.arange(len(scores)), scores.argmax(axis=1)],
        right=right[trial.rows],
        confidence=np.exp(scores.max(axis=1) - total),
        familiar=are_familiar(norm_of(data.cases, counts), cases.facts),
        weights=trial.weights / trial.weights.mean(),
        groups=cases.facts[:, GROUP_SIZE].astype(np.float64),
        texts=len(scores),
        most_texts=MOST_TEXTS,
        contests=Contests(cases.candidates, scores, prior / prior.sum()),
    )
