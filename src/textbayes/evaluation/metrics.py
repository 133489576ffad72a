"""Gather predictions batch by batch, and turn them into an `Evaluation`."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from textbayes.errors import DataError, SettingsError
from textbayes.evaluation.confidence import Thresholds, calibration_bins
from textbayes.evaluation.confusion import average, class_scores, confusions
from textbayes.evaluation.result import Evaluation
from textbayes.inputs.labels import Label

Labels = Sequence[Label] | NDArray[Any]

# As in scikit-learn, so that one impossible row does not make the log loss infinite.
LOWEST_LOG_PROBA = math.log(np.finfo(np.float64).eps)


class Tally:
    """The predictions so far, at 17 bytes a row however many classes there are.

    Batches may come from models with different classes, as the folds of a cross-validation do.
    """

    def __init__(self, beta: float = 1.0) -> None:
        if not 0 < beta < math.inf:
            raise SettingsError(f"beta must be a number above 0, not {beta}. Use 1 for F1.")
        self._beta = float(beta)
        self._codes: dict[Label, int] = {}
        self._batches: list[tuple[NDArray[Any], ...]] = []
        self._unseen: Counter[int] = Counter()
        self._loss = 0.0

    def add(
        self,
        truth: Labels,
        *,
        classes: Labels,
        predicted: ArrayLike,
        confidence: ArrayLike,
        true_log_proba: ArrayLike,
        known: ArrayLike | None = None,
        truth_labels: Labels | None = None,
    ) -> None:
        """Count one batch.

        Args:
            truth: Each row's true label or, with `truth_labels`, its position in that list.
            classes: The classes of the model that made these predictions.
            predicted: The position in `classes` of each row's predicted class.
            confidence: The probability of that class.
            true_log_proba: The log probability of the true class. Ignored for a row whose
                label is not in `classes`.
            known: Whether the model knew any word of the row. All true by default.
            truth_labels: The labels that the codes in `truth` stand for.
        """
        predicted = np.asarray(predicted, dtype=np.intp)
        confidence = np.array(confidence, dtype=np.float64)
        true_log_proba = np.asarray(true_log_proba, dtype=np.float64)
        known = np.ones(len(predicted), dtype=bool) if known is None else np.array(known, bool)
        if any(
            len(column) != len(truth) for column in (predicted, confidence, true_log_proba, known)
        ):
            raise DataError(
                f"The {len(truth):,} labels do not match the predictions in number. "
                "Give one label for each text."
            )
        class_codes = self._encode(classes)
        if truth_labels is None:
            true_codes = self._encode(truth)
        else:
            true_codes = self._encode(truth_labels)[np.asarray(truth, dtype=np.intp)]
        seen = np.isin(true_codes, class_codes)
        self._batches.append((true_codes, class_codes[predicted], confidence, known))
        self._unseen.update(true_codes[~seen].tolist())
        self._loss -= np.where(seen, true_log_proba, -np.inf).clip(LOWEST_LOG_PROBA, 0).sum()

    def result(self) -> Evaluation:
        """Return the figures for every row added so far."""
        rows = sum(len(batch[0]) for batch in self._batches)
        if not rows:
            raise DataError("There are no rows to evaluate. Give at least one labelled text.")
        truth, predicted, confidence, known = map(np.concatenate, zip(*self._batches, strict=True))
        names = list(self._codes)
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
            labels=labels,
            beta=self._beta,
            per_class=dict(zip(labels, scores, strict=True)),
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
        )

    def _encode(self, labels: Labels) -> NDArray[np.int32]:
        """Give each label a code that is the same in every batch."""
        listed = labels.tolist() if isinstance(labels, np.ndarray) else labels
        # The type is part of the key, because Python takes True and 1 for the same label.
        for _, label in dict.fromkeys(zip(map(type, listed), listed, strict=True)):
            self._register(label.item() if isinstance(label, np.generic) else label)
        return np.fromiter(map(self._codes.__getitem__, listed), np.int32, len(listed))

    def _register(self, label: Label) -> None:
        first = next(iter(self._codes), label)
        if type(label) is not type(first):
            raise DataError(
                f"The label {label!r} is of another type than the model's label {first!r}. "
                f"Give every label as {type(first).__name__}."
            )
        self._codes.setdefault(label, len(self._codes))
