"""Gather predictions batch by batch, and turn them into an `Evaluation`."""

import math
from collections import Counter

import numpy as np

from textbayes.arrays import Array, Ids, enlarged
from textbayes.deciding.bounds import interval
from textbayes.errors import DataError, SettingsError
from textbayes.evaluation.by_threshold import LEVELS, count_levels
from textbayes.evaluation.confidence import Thresholds, calibration_bins
from textbayes.evaluation.confusion import ClassScores, average, class_scores, confusions
from textbayes.evaluation.result import Evaluation
from textbayes.inputs.labels import Classes, Label
from textbayes.scoring.score_texts import Verdicts

# As in scikit-learn, so that one impossible row does not make the log loss infinite.
LOWEST_LOG_PROBA = math.log(np.finfo(np.float64).eps)


class Scoresheet:
    """The predictions so far, at 18 bytes a row however many classes there are.

    Batches may come from models with different classes, as the folds of a cross-validation do.
    """

    def __init__(self, beta: float = 1.0) -> None:
        if not 0 < beta < math.inf:
            raise SettingsError(f"beta must be a number above 0, not {beta}. Use 1 for F1.")
        self._beta = float(beta)
        self._classes = Classes()
        self._batches: list[tuple[Array, ...]] = []
        self._unseen: Counter[int] = Counter()
        self._loss = 0.0
        self._levels = np.zeros((0, 2, len(LEVELS)), np.int64)

    def add(self, labels: list[Label], truth: Ids, verdicts: Verdicts) -> None:
        """Count one batch, whose verdicts have a matrix of log probabilities.

        `truth` holds positions in `labels`, which start with the model's own classes.
        """
        numbers = np.array([self._classes.number(label) for label in labels], np.int32)
        best, confidence, known, log_proba, learnt, _ = verdicts
        self._levels = enlarged(self._levels, len(self._classes))
        count_levels(log_proba, truth, numbers, self._levels)
        seen = truth < log_proba.shape[1]
        self._batches.append((numbers[truth], numbers[best], confidence, known, learnt))
        self._unseen.update(numbers[truth[~seen]].tolist())
        of_truth = np.where(seen, log_proba[np.arange(len(truth)), truth * seen], -np.inf)
        self._loss -= of_truth.clip(LOWEST_LOG_PROBA, 0).sum()

    def result(self) -> Evaluation:
        """Return the figures for every row added so far."""
        rows = sum(len(batch[0]) for batch in self._batches)
        if not rows:
            raise DataError("There are no rows to evaluate. Give at least one labelled text.")
        truth, predicted, confidence, known, learnt = map(
            np.concatenate, zip(*self._batches, strict=True)
        )
        names = self._classes.labels
        used = sorted(np.union1d(truth, predicted).tolist(), key=names.__getitem__)
        labels = tuple(names[code] for code in used)
        position = np.zeros(len(names), dtype=np.int32)
        position[used] = np.arange(len(used))
        truth, predicted = position[truth], position[predicted]

        correct = truth == predicted
        scores = class_scores(len(labels), truth, predicted, self._beta)
        bins = calibration_bins(confidence, correct)
        thresholds = Thresholds(confidence, correct, known)
        return Evaluation(
            rows=rows,
            accuracy=int(correct.sum()) / rows,
            accuracy_interval=interval(int(correct.sum()), rows),
            labels=labels,
            beta=self._beta,
            per_class=ClassScores(zip(labels, scores, strict=True)),
            macro=average(scores, weighted=False),
            weighted=average(scores, weighted=True),
            confusions=confusions(labels, truth, predicted),
            unseen_labels={names[c]: self._unseen[c] for c in used if c in self._unseen},
            rows_without_known_words=rows - int(known.sum()),
            log_loss=float(self._loss) / rows,
            calibration_error=sum(b.rows * abs(b.accuracy - b.confidence) for b in bins) / rows,
            calibration_bins=bins,
            routing=thresholds.routing(),
            coverage_curve=thresholds.curve(),
            _levels=self._levels[used],
            learnt_rows=int(learnt.sum()),
            accuracy_unseen=None if learnt.all() else float(correct[~learnt].mean()),
        )
