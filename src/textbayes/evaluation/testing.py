"""Evaluate a model on texts that it has not learnt."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from textbayes.arrays import Array, Bools, Ids
from textbayes.errors import DataError, SettingsError
from textbayes.estimators.estimator import Estimator
from textbayes.estimators.options import whole_number
from textbayes.evaluation.copied_rows import survey_rows
from textbayes.evaluation.metrics import Scoresheet
from textbayes.evaluation.result import Evaluation
from textbayes.inputs.columns import Column
from textbayes.inputs.examples import (
    Batch,
    Examples,
    as_batches,
    example_chunks,
    numbered_batch,
    repeatable,
)
from textbayes.inputs.labels import Classes
from textbayes.scoring.score_texts import LOG_PROBA, Verdicts
from textbayes.text.analyzer import Analyzer
from textbayes.tuning.estimate import FEWEST_COPIES
from textbayes.tuning.tuned_method import SETTINGS


def evaluate(
    model: Estimator, texts: Column, labels: Column | None = None, *, beta: float = 1.0
) -> Evaluation:
    """Measure a fitted model. Without `labels`, `texts` is what `read` returns."""
    sheet = Scoresheet(beta)
    _add_verdicts(sheet, model, as_batches(texts, labels, None))
    return sheet.result()


def cross_validate(
    estimator: Estimator,
    texts: Column,
    labels: Column | None = None,
    *,
    folds: int = 5,
    beta: float = 1.0,
) -> Evaluation:
    """Measure a model's settings on one corpus: each fold is judged by a fit on the others.

    Each class's rows are dealt to the folds in turn. Copies of a text go to one fold, so that
    none is tested on its twin. Where many rows have one, a second round deals them apart, for
    `accuracy_with_copies`. `estimator` itself is not changed.
    """
    if whole_number("folds", folds) < 2:
        raise SettingsError(f"folds is {folds}. Use at least 2.")
    batches = repeatable(as_batches(texts, labels, None))
    classes = Classes()
    rows = survey_rows(Analyzer(SETTINGS), batches, classes)
    names, ranks = sorted(classes.labels), classes.ranks()

    def measure(units: Array) -> Evaluation:
        sheet, fold_of = Scoresheet(beta), _deal(units, ranks[rows.labels], folds)
        for fold in range(folds):
            try:
                model = estimator._fitted_on_part(_Rows(batches, fold_of != fold), names)
            except DataError as error:
                raise DataError(f"Without fold {fold + 1} of {folds}: {error}") from None
            _add_verdicts(sheet, model, _Rows(batches, fold_of == fold))
        return sheet.result()

    groups = rows.groups[rows.texts]
    result = measure(groups)
    copied = int(np.count_nonzero(np.bincount(groups)[groups] > 1))
    if copied < FEWEST_COPIES * len(groups):
        return replace(result, copied_rows=copied)
    in_turn = np.lexsort((ranks[rows.labels], rows.texts, groups)).argsort()
    return replace(result, copied_rows=copied, accuracy_with_copies=measure(in_turn).accuracy)


def _add_verdicts(sheet: Scoresheet, model: Estimator, batches: Iterable[Batch]) -> None:
    def add(examples: Examples, classes: Classes, verdicts: Verdicts) -> None:
        sheet.add(classes.labels, examples.labels, verdicts)

    model._judge(batches, LOG_PROBA, add)


def _deal(units: Array, ranks: Array, folds: int) -> Ids:
    """Each row's fold. Units are dealt by label and then by number, whatever the rows' order."""
    distinct, unit_of = np.unique(units, return_inverse=True)
    if len(distinct) < folds:
        raise DataError(
            f"There are {len(distinct)} different texts for {folds} folds. Use fewer folds."
        )
    unit_ranks = np.zeros(len(distinct), np.int64)
    np.maximum.at(unit_ranks, unit_of, ranks)
    fold_of = np.empty(len(distinct), np.int32)
    fold_of[np.argsort(unit_ranks, kind="stable")] = np.arange(len(distinct)) % folds
    return fold_of[unit_of]


class _Rows:
    """Some rows of a stream of batches."""

    def __init__(self, batches: Iterable[Batch], chosen: Bools) -> None:
        self._batches = batches
        self._chosen = chosen

    def __iter__(self) -> Iterator[Batch]:
        classes = Classes()
        for chunk, labels, weights, _ in example_chunks(self._batches, classes):
            rows = np.flatnonzero(self._chosen[chunk.first_row : chunk.first_row + chunk.rows])
            yield numbered_batch(Examples(chunk.take(rows), labels[rows], weights[rows]), classes)
