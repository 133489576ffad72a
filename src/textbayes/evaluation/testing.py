"""Evaluate a model on texts that it has not learnt."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from textbayes.arrays import Array
from textbayes.errors import SettingsError
from textbayes.estimators.estimator import Estimator
from textbayes.estimators.options import whole_number
from textbayes.evaluation.corpus import Corpus, Fold
from textbayes.evaluation.list_metrics import ListScoresheet
from textbayes.evaluation.metrics import Scoresheet
from textbayes.evaluation.result import Evaluation
from textbayes.inputs.columns import Column
from textbayes.inputs.examples import again_for_lists, as_batches, repeatable
from textbayes.inputs.labels import Classes
from textbayes.scoring.score_texts import LOG_PROBA
from textbayes.tuning.estimate import FEWEST_COPIES


@again_for_lists
def evaluate(
    model: Estimator, texts: Column, labels: Column | None = None, *, beta: float = 1.0
) -> Evaluation:
    """Measure a fitted model. Without `labels`, `texts` is what `read` returns."""
    return _measure([(model, model._labelled(texts, labels, None))], model.multilabel_, beta)


@again_for_lists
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
    corpus = Corpus(repeatable(as_batches(texts, labels, None)), Classes())
    groups, sizes = corpus.groups, np.bincount(corpus.groups)
    independence = len(groups) / int(sizes @ sizes)  # Kish's effective size, for each row

    def measure(units: Array) -> Evaluation:
        trials = corpus.trials(estimator, corpus.deal(units, folds), folds)
        return _measure(trials, corpus.classes.multilabel, beta, independence)

    copied = int(np.count_nonzero(sizes[groups] > 1))
    result = replace(measure(groups), copied_rows=copied)
    if copied < FEWEST_COPIES * len(groups):
        return result
    in_turn = np.lexsort((corpus.strata, corpus.texts, groups)).argsort()
    return result._with_copies(measure(in_turn))


def _measure(
    trials: Iterable[Fold], multilabel: bool, beta: float, independence: float = 1.0
) -> Evaluation:
    sheet = (ListScoresheet if multilabel else Scoresheet)(beta, independence)
    for model, batches in trials:
        model._judge(batches, LOG_PROBA, sheet.add)
    return sheet.result()
