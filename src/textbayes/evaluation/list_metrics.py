"""Gather predictions of several labels a text, and turn them into a `MultilabelEvaluation`."""

import numpy as np

from textbayes.arrays import Floats, Ids
from textbayes.evaluation.by_threshold import LEVELS
from textbayes.evaluation.confidence import calibration, routing
from textbayes.evaluation.list_result import MultilabelEvaluation, TopScores
from textbayes.evaluation.marking import Marked, micro_interval, micro_scores, mistakes, reaching
from textbayes.evaluation.metrics import LOWEST_LOG_PROBA, Scoresheet
from textbayes.inputs.examples import Examples
from textbayes.inputs.labels import Classes
from textbayes.scoring.answers import highest
from textbayes.scoring.score_texts import Verdicts

RANKS = (1, 3, 5)


class ListScoresheet(Scoresheet):
    """Its memory follows the labels that are true or given, however many others there are."""

    def __init__(self, beta: float = 1.0, independence: float = 1.0) -> None:
        super().__init__(beta, independence)
        self._top = np.zeros((max(RANKS), 2), np.int64)  # By rank, the right labels and all.

    def add(self, examples: Examples, classes: Classes, verdicts: Verdicts) -> None:
        """Count one batch, whose verdicts have a matrix of log odds."""
        best, confidence, known, log_odds, learnt, *_ = verdicts
        numbers, marked = self._numbers(classes), Marked(examples, verdicts)
        self._count_levels(marked, log_odds, numbers)
        self._count_loss(marked, log_odds, numbers)
        self._count_top(marked, log_odds)
        bare = np.flatnonzero(marked.counts[:, 1] == 0)
        taken, taken_for = _taken(marked)
        self._keep(counts=marked.counts, known=known, learnt=learnt)  # by row
        self._keep(withheld=confidence[bare], were_true=marked.is_true(bare, best[bare]))
        self._keep(truth=numbers[marked.truth], taken=numbers[taken], taken_for=numbers[taken_for])
        self._keep(given=numbers[marked.given], confidence=marked.probabilities)  # by label given
        self._keep(right=marked.right, trusted=known[marked.rows])

    def _count_levels(self, marked: Marked, log_odds: Floats, numbers: Ids) -> None:
        lists, probabilities = reaching(log_odds, LEVELS[0])
        true = marked.is_true(lists.rows(), lists.numbers).astype(np.intp)
        levels = np.searchsorted(LEVELS, probabilities, "right") - 1
        np.add.at(self._levels, (numbers[lists.numbers], true, levels), 1)

    def _count_loss(self, marked: Marked, log_odds: Floats, numbers: Ids) -> None:
        seen = marked.seen
        self._unseen.update(numbers[marked.truth[~seen]].tolist())
        against = log_odds.clip(LOWEST_LOG_PROBA, -LOWEST_LOG_PROBA)
        against[marked.true_rows[seen], marked.truth[seen]] *= -1
        self._loss += np.log1p(np.exp(against)).sum() - LOWEST_LOG_PROBA * np.count_nonzero(~seen)

    def _count_top(self, marked: Marked, log_odds: Floats) -> None:
        """It overwrites the log odds."""
        rows = np.arange(len(log_odds))
        top = highest(log_odds, min(max(RANKS), log_odds.shape[1]))[0]
        self._top[: top.shape[1], 0] += marked.is_true(rows[:, None], top).sum(axis=0)
        self._top[: top.shape[1], 1] += len(rows)

    def result(self) -> MultilabelEvaluation:
        kept = self._kept()
        counts, learnt, confidence, right = kept.counts, kept.learnt, kept.confidence, kept.right
        hits, picks = self._top.cumsum(axis=0).T.tolist()
        unseen = None if learnt.all() else micro_scores(counts[~learnt], self._beta).f_score
        return MultilabelEvaluation(
            **self._by_row(mistakes(counts) == 0, kept.known, learnt),
            **self._by_class(kept.truth, kept.given, right, (kept.taken, kept.taken_for)),
            **calibration(np.append(confidence, kept.withheld), np.append(right, kept.were_true)),
            **routing(confidence, right, kept.trusted, len(counts)),
            micro=micro_scores(counts, self._beta),
            micro_interval=micro_interval(counts, self._beta, self._independence),
            micro_unseen=unseen,
            at_k=tuple(
                TopScores(k, hits[k - 1] / picks[k - 1], hits[k - 1] / len(kept.truth))
                for k in RANKS
                if self._top[k - 1, 1] and len(kept.truth)
            ),
            rows_without_labels=int(np.count_nonzero(counts[:, 1] == 0)),
        )


def _taken(marked: Marked) -> tuple[Ids, Ids]:
    """A true label is taken for itself if given, and else for its row's likeliest wrong one."""
    rows, first = np.unique(marked.rows[~marked.right], return_index=True)
    instead = np.full(len(marked.counts), -1)
    instead[rows] = marked.given[~marked.right][first]
    taken_for = np.where(marked.missed, instead[marked.true_rows], marked.truth)
    return marked.truth[taken_for >= 0], taken_for[taken_for >= 0]
