"""Gather predictions batch by batch, and turn them into an `Evaluation`."""

import math
from collections import Counter, defaultdict
from types import SimpleNamespace
from typing import Any

import numpy as np

from textbayes.arrays import Array, Bools, Ids, enlarged
from textbayes.deciding.bounds import interval
from textbayes.errors import DataError, SettingsError
from textbayes.evaluation.by_threshold import LEVELS, count_levels
from textbayes.evaluation.confidence import calibration, routing
from textbayes.evaluation.confusion import ClassScores, average, confusions, scores_of
from textbayes.evaluation.result import Evaluation
from textbayes.inputs.examples import Examples
from textbayes.inputs.labels import Classes
from textbayes.scoring.score_texts import Verdicts

# As in scikit-learn, so that one impossible row does not make the log loss infinite.
LOWEST_LOG_PROBA = math.log(np.finfo(np.float64).eps)


class Scoresheet:
    """The predictions so far, at 18 bytes a row however many classes there are.

    Batches may come from models with different classes, as the folds of a cross-validation do.
    """

    def __init__(self, beta: float = 1.0, independence: float = 1.0) -> None:
        """`independence` is the rows' effective number over their number. It widens intervals."""
        if not 0 < beta < math.inf:
            raise SettingsError(f"beta must be a number above 0, not {beta}. Use 1 for F1.")
        self._beta, self._independence = float(beta), independence
        self._classes = Classes()
        self._trial: Classes | None = None  # those that the latest batch came with
        self._parts: dict[str, list[Array]] = defaultdict(list)
        self._unseen: Counter[int] = Counter()
        self._loss = 0.0
        self._levels = np.zeros((0, 2, len(LEVELS)), np.int64)

    def add(self, examples: Examples, classes: Classes, verdicts: Verdicts) -> None:
        """Count one batch, whose verdicts have a matrix of log probabilities."""
        numbers, truth = self._numbers(classes), examples.labels
        best, confidence, known, log_proba, learnt, *_ = verdicts
        count_levels(log_proba, truth, numbers, self._levels)
        seen = truth < log_proba.shape[1]
        self._keep(truth=numbers[truth], given=numbers[best], confidence=confidence)
        self._keep(known=known, learnt=learnt)
        self._unseen.update(numbers[truth[~seen]].tolist())
        of_truth = np.where(seen, log_proba[np.arange(len(truth)), truth * seen], -np.inf)
        self._loss -= of_truth.clip(LOWEST_LOG_PROBA, 0).sum()

    def result(self) -> Evaluation:
        """Return the figures for every row added so far."""
        kept = self._kept()
        correct = kept.truth == kept.given
        return Evaluation(
            **self._by_row(correct, kept.known, kept.learnt),
            **self._by_class(kept.truth, kept.given, correct, (kept.truth, kept.given)),
            **calibration(kept.confidence, correct),
            **routing(kept.confidence, correct, kept.known, len(correct)),
        )

    def _numbers(self, classes: Classes) -> Ids:
        """The numbers here of a model's classes, and then of other labels that it was tested on."""
        if classes is not self._trial:
            self._trial, self._numbered = classes, np.zeros(0, np.int32)
        new = classes.labels[classes.multilabel + len(self._numbered) :]
        numbers = np.array([self._classes.number(label) for label in new], np.int32)
        self._numbered = np.append(self._numbered, numbers)
        self._levels = enlarged(self._levels, len(self._classes))
        return self._numbered

    def _keep(self, **parts: Array) -> None:
        for name, part in parts.items():
            self._parts[name].append(part)

    def _kept(self) -> SimpleNamespace:
        """Under each name, all batches' parts as one array."""
        if not any(map(len, self._parts["learnt"])):
            raise DataError("There are no rows to evaluate. Give at least one labelled text.")
        return SimpleNamespace(**{name: np.concatenate(each) for name, each in self._parts.items()})

    def _by_row(self, correct: Bools, known: Bools, learnt: Bools) -> dict[str, Any]:
        rows, hits = len(correct), int(correct.sum())
        return {
            "rows": rows,
            "accuracy": hits / rows,
            "accuracy_interval": interval(hits * self._independence, rows * self._independence),
            "_independence": self._independence,
            "rows_without_known_words": rows - int(known.sum()),
            "log_loss": float(self._loss) / rows,
            "learnt_rows": int(learnt.sum()),
            "accuracy_unseen": None if learnt.all() else float(correct[~learnt].mean()),
        }

    def _by_class(
        self, truth: Ids, given: Ids, right: Bools, taken: tuple[Ids, Ids]
    ) -> dict[str, Any]:
        """From every true label and every given one, and which was `taken` for which."""
        names = self._classes.labels
        used = sorted(np.union1d(truth, given).tolist(), key=names.__getitem__)
        labels = tuple(names[code] for code in used)
        position = np.zeros(len(names), dtype=np.int32)
        position[used] = np.arange(len(used))
        counts = [
            np.bincount(position[each], minlength=len(used)).tolist()
            for each in (given[right], given, truth)
        ]
        scores = list(map(scores_of, *counts, [self._beta] * len(used), strict=True))
        return {
            "labels": labels,
            "beta": self._beta,
            "per_class": ClassScores(zip(labels, scores, strict=True)),
            "rows_given": dict(zip(labels, counts[1], strict=True)),
            "macro": average(scores, weighted=False),
            "weighted": average(scores, weighted=True),
            "confusions": confusions(labels, position[taken[0]], position[taken[1]]),
            "unseen_labels": {names[c]: self._unseen[c] for c in used if c in self._unseen},
            "_levels": self._levels[used],
        }
