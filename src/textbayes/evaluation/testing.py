"""Evaluate a model on texts that it has not learnt."""

from collections.abc import Iterable, Iterator

import numpy as np

from textbayes.arrays import Bools, Ids
from textbayes.errors import DataError, SettingsError
from textbayes.estimators.estimator import Estimator
from textbayes.estimators.options import whole_number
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
from textbayes.inputs.labels import Classes, Label, label_array
from textbayes.kernels.score import LOG_PROBA, Verdicts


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
    none is tested on its twin. `estimator` itself is not changed.
    """
    if whole_number("folds", folds) < 2:
        raise SettingsError(f"folds is {folds}. Use at least 2.")
    sheet, batches = Scoresheet(beta), repeatable(as_batches(texts, labels, None))
    fold_of, classes = _deal(batches, folds)
    for fold in range(folds):
        try:
            model = estimator.fitted_on_part(_Rows(batches, fold_of != fold), classes)
        except DataError as error:
            raise DataError(f"Without fold {fold + 1} of {folds}: {error}") from None
        _add_verdicts(sheet, model, _Rows(batches, fold_of == fold))
    return sheet.result()


def _add_verdicts(sheet: Scoresheet, model: Estimator, batches: Iterable[Batch]) -> None:
    def add(examples: Examples, classes: Classes, verdicts: Verdicts) -> None:
        sheet.add(classes.labels, examples.labels, verdicts)

    model.judge(batches, LOG_PROBA, add)


def _deal(batches: Iterable[Batch], folds: int) -> tuple[Ids, list[Label]]:
    """Each row's fold, and the sorted labels."""
    classes, digests, labels = Classes(), [np.zeros(0, np.uint64)], [np.zeros(0, np.int32)]
    for chunk, numbers, _ in example_chunks(batches, classes):
        digests.append(chunk.digests())
        labels.append(numbers)
    texts, text_of = np.unique(np.concatenate(digests), return_inverse=True)
    if len(texts) < folds:
        raise DataError(
            f"There are {len(texts)} different texts for {folds} folds. Use fewer folds."
        )
    # Texts are dealt by label and then by hash, so the order of the rows cannot matter.
    names, ranks = np.unique(label_array(classes.labels), return_inverse=True)
    text_ranks = np.zeros(len(texts), np.int64)
    np.maximum.at(text_ranks, text_of, ranks[np.concatenate(labels)])
    fold_of = np.empty(len(texts), np.int32)
    fold_of[np.argsort(text_ranks, kind="stable")] = np.arange(len(texts)) % folds
    return fold_of[text_of], names.tolist()


class _Rows:
    """Some rows of a stream of batches."""

    def __init__(self, batches: Iterable[Batch], chosen: Bools) -> None:
        self._batches = batches
        self._chosen = chosen

    def __iter__(self) -> Iterator[Batch]:
        classes = Classes()
        for chunk, labels, weights in example_chunks(self._batches, classes):
            rows = np.flatnonzero(self._chosen[chunk.first_row : chunk.first_row + chunk.rows])
            yield numbered_batch(Examples(chunk.take(rows), labels[rows], weights[rows]), classes)
