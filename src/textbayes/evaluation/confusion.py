"""Which labels a model takes for which, and the precision, recall and F-score that follow."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from textbayes.arrays import Ids
from textbayes.inputs.labels import Label
from textbayes.tabular import TabularDict


@dataclass(frozen=True)
class Scores:
    """The scores of one class or an average of them. `support` counts the true rows."""

    precision: float
    recall: float
    f_score: float
    support: int


class ClassScores(TabularDict[Label, Scores]):
    """By label."""

    def _columns(self) -> dict[str, list[Any]]:
        return self._by_field("label", Scores.__annotations__)


@dataclass(frozen=True)
class Confusion:
    """One non-zero cell of the confusion matrix."""

    true: Label
    predicted: Label
    rows: int


def confusions(labels: tuple[Label, ...], truth: Ids, predicted: Ids) -> tuple[Confusion, ...]:
    """Return the non-zero cells, largest first. Both arrays hold positions in `labels`."""
    cells, rows = np.unique(truth.astype(np.int64) * len(labels) + predicted, return_counts=True)
    order = np.argsort(-rows, kind="stable")
    return tuple(
        Confusion(labels[cell // len(labels)], labels[cell % len(labels)], count)
        for cell, count in zip(cells[order].tolist(), rows[order].tolist(), strict=True)
    )


def scores_of(hits: int, picks: int, rows: int, beta: float) -> Scores:
    """A ratio with nothing to divide by is 0."""
    return Scores(
        precision=hits / picks if hits else 0.0,
        recall=hits / rows if hits else 0.0,
        f_score=(1 + beta**2) * hits / (beta**2 * rows + picks) if hits else 0.0,
        support=rows,
    )


def average(scores: list[Scores], *, weighted: bool) -> Scores:
    """Average over the classes, equally or by their support."""
    support = [one.support for one in scores]
    table = [(one.precision, one.recall, one.f_score) for one in scores] or [(0.0, 0.0, 0.0)]
    weights = support if weighted and any(support) else None
    precision, recall, f_score = np.average(table, axis=0, weights=weights)
    return Scores(float(precision), float(recall), float(f_score), sum(support))
