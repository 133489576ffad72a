"""Deal a corpus into folds, and fit a model without each."""

from collections.abc import Iterable, Iterator

import numpy as np

from textbayes.arrays import Array, Bools, Ids
from textbayes.errors import DataError
from textbayes.estimators.estimator import Estimator
from textbayes.evaluation.copied_rows import survey_rows
from textbayes.inputs.examples import Batch, example_chunks, numbered_batch
from textbayes.inputs.labels import Classes
from textbayes.text.analyzer import Analyzer
from textbayes.tuning.tuned_method import SETTINGS

Trial = tuple[Estimator, Iterable[Batch]]  # A fitted model, and the rows to test it on.


class Corpus:
    def __init__(self, batches: Iterable[Batch]) -> None:
        """`batches` must be repeatable."""
        self._batches, self.classes = batches, Classes()
        self.rows = rows = survey_rows(Analyzer(SETTINGS), batches, self.classes)
        self.groups = rows.groups[rows.texts]  # by row
        self.strata = self.classes.ranks()[rows.labels]  # by row
        if self.classes.multilabel:  # A row goes by its rarest label, which most needs spreading.
            sizes = np.bincount(rows.lists.numbers, minlength=len(self.classes))
            rarity = np.lexsort((self.classes.ranks(), -sizes)).argsort().astype(np.int32) + 1
            np.maximum.at(self.strata, rows.lists.rows(), rarity[rows.lists.numbers])

    def deal(self, units: Array, folds: int) -> Ids:
        """Each row's fold. Units are dealt by label and then by number, in any order of rows."""
        distinct, unit_of = np.unique(units, return_inverse=True)
        if len(distinct) < folds:
            raise DataError(
                f"There are {len(distinct)} different texts for {folds} folds. Use fewer folds."
            )
        unit_strata = np.zeros(len(distinct), np.int64)
        np.maximum.at(unit_strata, unit_of, self.strata)
        fold_of = np.empty(len(distinct), np.int32)
        fold_of[np.argsort(unit_strata, kind="stable")] = np.arange(len(distinct)) % folds
        return fold_of[unit_of]

    def trials(self, estimator: Estimator, fold_of: Ids, folds: int) -> Iterator[Trial]:
        names = sorted(self.classes.labels[self.classes.multilabel :])
        for fold in range(folds):
            try:
                model = estimator._fitted_on_part(_Rows(self._batches, fold_of != fold), names)
            except DataError as error:
                raise DataError(f"Without fold {fold + 1} of {folds}: {error}") from None
            yield model, _Rows(self._batches, fold_of == fold)


class _Rows:
    """Some rows of a stream of batches."""

    def __init__(self, batches: Iterable[Batch], chosen: Bools) -> None:
        self._batches = batches
        self._chosen = chosen

    def __iter__(self) -> Iterator[Batch]:
        classes = Classes()
        for examples in example_chunks(self._batches, classes):
            first = examples.texts.first_row
            rows = np.flatnonzero(self._chosen[first : first + examples.texts.rows])
            yield numbered_batch(examples.take(rows), classes)
