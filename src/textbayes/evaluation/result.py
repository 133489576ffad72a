"""The outcome of an evaluation, as an object, as JSON data and as plain text."""

from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np

from textbayes.arrays import Ints
from textbayes.display import one_line, some, text_table
from textbayes.evaluation.by_threshold import OperatingPoints, operating_points
from textbayes.evaluation.confidence import CalibrationBin, Cutoff, Route
from textbayes.evaluation.confusion import ClassScores, Confusion, Scores
from textbayes.inputs.labels import Classes, Label, unknown_class

# The full matrix grows with the square of the labels, so past this `to_dict` has only its cells.
MOST_MATRIX_LABELS = 300
MOST_PRINTED_LABELS = 30
MOST_PRINTED_MISTAKES = 5


@dataclass(frozen=True, repr=False)
class Evaluation:
    """How a model did on labelled rows. Every rate runs from 0 to 1.

    `labels` holds, sorted, each label that was true or predicted for some row. `unseen_labels`
    counts the rows whose label the model had not learnt; they are errors in every figure.
    """

    multilabel: ClassVar[bool] = False

    rows: int
    accuracy: float
    accuracy_interval: tuple[float, float]
    labels: tuple[Label, ...]
    beta: float
    per_class: ClassScores
    rows_given: dict[Label, int]
    """By label, how many rows were given it, rightly or not."""
    macro: Scores
    weighted: Scores
    confusions: tuple[Confusion, ...]
    unseen_labels: dict[Label, int]
    rows_without_known_words: int
    log_loss: float
    calibration_error: float
    calibration_bins: tuple[CalibrationBin, ...]
    routing: tuple[Route, ...]
    coverage_curve: tuple[Cutoff, ...]
    _levels: Ints = field(compare=False)
    _independence: float
    learnt_rows: int
    """The rows whose text the model remembers from training."""
    accuracy_unseen: float | None
    """The accuracy on the other rows."""
    copied_rows: int | None = None
    """In a cross-validation, the rows that have a copy."""
    accuracy_with_copies: float | None = None
    """Where those are many, the accuracy when a row's copies may be in training."""

    @property
    def confusion_matrix(self) -> Ints:
        """Row counts by true label (down) and predicted label (across), in `labels` order."""
        position = {label: i for i, label in enumerate(self.labels)}
        matrix = np.zeros((len(position), len(position)), dtype=np.int64)
        for cell in self.confusions:
            matrix[position[cell.true], position[cell.predicted]] = cell.rows
        return matrix

    @property
    def _mix_ups(self) -> list[Confusion]:
        """The confusions that are mistakes, commonest first."""
        return [cell for cell in self.confusions if cell.true != cell.predicted]

    def by_threshold(self, label: Label) -> OperatingPoints:
        """A class's precision, recall and false-positive rate, for each of some `thresholds`."""
        if (position := Classes(self.labels).find(label)) is None:
            raise unknown_class(label, self.labels)
        support = self.per_class[self.labels[position]].support
        return operating_points(self._levels[position], support, self.rows)

    @property
    def overlap(self) -> str:
        """A line on the rows that were in training or have copies, if there are such."""
        return self._overlap("Accuracy", self.accuracy_unseen, self.accuracy_with_copies)

    def _overlap(self, measure: str, unseen: float | None, with_copies: float | None) -> str:
        if with_copies is not None:
            return (
                f"That is for unseen texts. {self.copied_rows:,} rows have a copy, and for rows "
                f"that repeat alike it is {with_copies:.2%}\n"
            )
        if unseen is None:
            return "Every row was in training, so this says nothing of unseen texts\n"
        if not self.learnt_rows:
            return ""
        return (
            f"Rows that were in training: {self.learnt_rows:,}. "
            f"{measure} without them {unseen:.2%}\n"
        )

    def _with_copies(self, other: Self) -> Self:
        """`other` is a cross-validation that dealt copies apart."""
        return replace(self, accuracy_with_copies=other.accuracy)

    def to_dict(self) -> dict[str, Any]:
        """Return strict JSON data. Labels are values, never keys, so they keep their type."""
        has_matrix = len(self.labels) <= MOST_MATRIX_LABELS
        return {
            "rows": self.rows,
            "accuracy": self.accuracy,
            "accuracy_interval": list(self.accuracy_interval),
            "labels": list(self.labels),
            "beta": self.beta,
            "per_class": self.per_class._records(),
            "macro": vars(self.macro).copy(),
            "weighted": vars(self.weighted).copy(),
            "confusion_matrix": self.confusion_matrix.tolist() if has_matrix else None,
            "confusions": [vars(cell).copy() for cell in self.confusions],
            "unseen_labels": [{"label": name, "rows": n} for name, n in self.unseen_labels.items()],
            "rows_without_known_words": self.rows_without_known_words,
            "log_loss": self.log_loss,
            "calibration_error": self.calibration_error,
            "calibration_bins": [vars(one).copy() for one in self.calibration_bins],
            "routing": [vars(route).copy() for route in self.routing],
            "coverage_curve": [vars(point).copy() for point in self.coverage_curve],
            "learnt_rows": self.learnt_rows,
            "accuracy_unseen": self.accuracy_unseen,
            "copied_rows": self.copied_rows,
            "accuracy_with_copies": self.accuracy_with_copies,
        }

    def __repr__(self) -> str:
        parts = self._summary(), self._classes(), self._mistakes(), self._routes(), self._notes()
        return "\n\n".join(part for part in parts if part)

    def _summary(self) -> str:
        low, high = self.accuracy_interval
        return (
            f"Accuracy {self.accuracy:.2%} on {self.rows:,} rows "
            f"(95% interval {low:.2%} to {high:.2%})\n{self.overlap}"
            f"Calibration error {self.calibration_error:.2%}, log loss {self.log_loss:.4f}"
        )

    def _averages(self) -> list[tuple[str, Scores]]:
        return [("macro average", self.macro), ("weighted average", self.weighted)]

    def _classes(self) -> str:
        largest = sorted(self.labels, key=lambda label: -self.per_class[label].support)
        shown = sorted(largest[:MOST_PRINTED_LABELS])
        named = [(str(label), self.per_class[label]) for label in shown] + self._averages()
        rows = [
            [name, f"{s.precision:.2%}", f"{s.recall:.2%}", f"{s.f_score:.2%}", f"{s.support:,}"]
            for name, s in named
        ]
        title = "Label" if self.multilabel else "Class"
        if len(shown) < len(self.labels):
            title += f" (largest {len(shown)} of {len(self.labels):,})"
        return text_table([title, "Precision", "Recall", f"F{self.beta:g}", "Rows"], rows)

    def _mistakes(self) -> str:
        rows = [
            [f"{one_line(cell.true)} taken for {one_line(cell.predicted)}", f"{cell.rows:,}"]
            for cell in self._mix_ups[:MOST_PRINTED_MISTAKES]
        ]
        return text_table(["Commonest mistakes", "Rows"], rows) if rows else ""

    def _routes(self) -> str:
        rows = [
            [f"{r.target:.0%}", f"{r.rows:,}", f"{r.share:.2%}", r.advice] for r in self.routing
        ]
        kept = "Labels kept" if self.multilabel else "Rows routed"
        return text_table(["Promised precision", kept, "Share", "Min confidence"], rows)

    def _notes(self) -> str:
        notes = []
        if self.unseen_labels:
            names = [f"{one_line(label)} ({n:,})" for label, n in self.unseen_labels.items()]
            listed = some(names, MOST_PRINTED_LABELS)
            notes.append(f"Labels that the model never saw, counted as errors: {listed}")
        if self.rows_without_known_words:
            notes.append(
                f"Rows with no known word, never routed: {self.rows_without_known_words:,}"
            )
        return "\n".join(notes)
