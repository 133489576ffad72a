"""Set the labels that texts were given against their true ones, where a text has several."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from textbayes.arrays import Array, Bools, Floats
from textbayes.deciding.bounds import TWO_SIDED, lower_bound
from textbayes.evaluation.confusion import Scores, scores_of
from textbayes.inputs.examples import Examples
from textbayes.scoring.given import Floors, Given
from textbayes.scoring.score_texts import Verdicts


def reaching(log_odds: Floats, probability: float) -> Given:
    """The labels that would be given if this were the model's threshold."""
    return Floors(np.full(log_odds.shape[1], probability)).reached(log_odds)


class Errors(NamedTuple):
    """Some labels that were missed, or else wrongly given."""

    missed: bool
    rows: Array
    labels: Array
    log_odds: Floats  # in favour of the error


class Marked:
    """Labels are columns of the verdicts' matrix. Those that the model never saw lie beyond it."""

    def __init__(self, examples: Examples, verdicts: Verdicts) -> None:
        self.log_odds, (lists, self.probabilities) = verdicts.matrix, verdicts.given
        self.rows, self.given = lists.rows(), lists.numbers
        self.true_rows, self.truth = examples.lists.rows(), examples.lists.numbers - 1
        self.seen = self.truth < self.log_odds.shape[1]
        self.right = self.is_true(self.rows, self.given)
        self.missed = ~np.isin(self.true_rows << 16 | self.truth, self.rows << 16 | self.given)
        each = self.rows[self.right], self.rows, self.true_rows
        # By row, how many labels are right, given and true.
        self.counts = np.stack([np.bincount(n, minlength=examples.texts.rows) for n in each], 1)

    def is_true(self, rows: Array, labels: Array) -> Bools:
        return np.isin(rows << 16 | labels, self.true_rows << 16 | self.truth)

    def errors(self) -> Iterator[Errors]:
        """The wrong labels, and then the missed ones that the model could have given."""
        rows, labels = self.rows[~self.right], self.given[~self.right]
        yield Errors(False, rows, labels, self.log_odds[rows, labels])
        rows, labels = self.true_rows[self.missed & self.seen], self.truth[self.missed & self.seen]
        yield Errors(True, rows, labels, -self.log_odds[rows, labels])


def mistakes(counts: Array) -> Array:
    """By row, its missing and wrong labels."""
    return np.asarray(counts[:, 1] + counts[:, 2] - 2 * counts[:, 0])


def micro_scores(counts: Array, beta: float = 1.0) -> Scores:
    hits, given, true = counts.sum(axis=0).tolist()
    return scores_of(hits, given, true, beta)


def micro_interval(
    counts: Array, beta: float = 1.0, independence: float = 1.0
) -> tuple[float, float]:
    """The 95 % interval of the micro-averaged F-score.

    A row's labels go right or wrong together, so its variance is taken over rows. That says how
    many independent answers would tell as much, and those get Wilson's bounds. Copies leave only
    the share `independence` of them.
    """
    score, sizes = micro_scores(counts, beta).f_score, counts[:, 1] + beta**2 * counts[:, 2]
    if not sizes.any():
        return 0.0, 1.0
    variance = (((1 + beta**2) * counts[:, 0] - score * sizes) ** 2).sum() / sizes.sum() ** 2
    answers = float(np.count_nonzero(sizes))
    if variance > 1e-18:
        answers = min(score * (1 - score) / variance, counts[:, 1:].sum())
    answers *= independence
    low, rest = (float(lower_bound(each, answers, TWO_SIDED)) for each in (score, 1 - score))
    return low if score > 0 else 0.0, 1 - rest if score < 1 else 1.0
