"""The outcome of an evaluation where a text has several labels."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from textbayes.display import text_table
from textbayes.evaluation.confusion import Scores
from textbayes.evaluation.result import Evaluation


@dataclass(frozen=True)
class TopScores:
    """Of each text's `k` likeliest labels, whatever their probabilities."""

    k: int
    precision: float
    recall: float


@dataclass(frozen=True, repr=False, kw_only=True)
class MultilabelEvaluation(Evaluation):
    """The fields of an `Evaluation` mean this here:

    `accuracy` is the share of exact matches, and `log_loss` is summed over a row's labels.
    `confusions` sets each missed label against the likeliest wrong one of its row, if it has one.
    `routing` and `coverage_curve` count the labels that were given, in place of rows. So does
    calibration, which also takes the likeliest label of a row that was given none.
    """

    multilabel: ClassVar[bool] = True

    micro: Scores
    """Over all labels of all rows. `support` counts the true ones."""
    micro_interval: tuple[float, float]
    """Of its F-score, at 95 %."""
    at_k: tuple[TopScores, ...]
    rows_without_labels: int
    """The rows that were given none."""
    micro_unseen: float | None
    """The F-score on the rows that the model does not remember from training."""
    micro_with_copies: float | None = None

    @property
    def overlap(self) -> str:
        return self._overlap(f"Micro-F{self.beta:g}", self.micro_unseen, self.micro_with_copies)

    def _with_copies(self, other: Self) -> Self:
        return replace(super()._with_copies(other), micro_with_copies=other.micro.f_score)

    def to_dict(self) -> dict[str, Any]:
        return {
            "rows": self.rows,
            "micro": vars(self.micro).copy(),
            "micro_interval": list(self.micro_interval),
            "at_k": [vars(each).copy() for each in self.at_k],
            **super().to_dict(),
            "rows_without_labels": self.rows_without_labels,
            "micro_unseen": self.micro_unseen,
            "micro_with_copies": self.micro_with_copies,
        }

    def _summary(self) -> str:
        (low, high), (least, most) = self.micro_interval, self.accuracy_interval
        figures = (
            f"Micro-F{self.beta:g} {self.micro.f_score:.2%} on {self.rows:,} rows "
            f"(95% interval {low:.2%} to {high:.2%})\n{self.overlap}"
            f"Macro-F{self.beta:g} {self.macro.f_score:.2%}\n"
            f"Exact matches {self.accuracy:.2%} (95% interval {least:.2%} to {most:.2%})\n"
            f"Calibration error {self.calibration_error:.2%}, log loss {self.log_loss:.4f}"
        )
        rows = [[f"At {s.k}", f"{s.precision:.2%}", f"{s.recall:.2%}"] for s in self.at_k]
        header = ["Likeliest labels", "Precision", "Recall"]
        return f"{figures}\n\n{text_table(header, rows)}" if rows else figures

    def _averages(self) -> list[tuple[str, Scores]]:
        return [("micro average", self.micro), *super()._averages()]

    def _notes(self) -> str:
        bare = f"Rows that were given no label: {self.rows_without_labels:,}"
        return f"{bare if self.rows_without_labels else ''}\n{super()._notes()}".strip()
