"""Which rows of a corpus are copies of each other, and folds that keep those together."""

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from textbayes.arrays import Array, Bools, Ids
from textbayes.counts.counting import fixed_point
from textbayes.counts.fingerprints import Fingerprints, entries_of
from textbayes.errors import DataError
from textbayes.estimators.estimator import Estimator
from textbayes.inputs.examples import Batch, example_chunks, numbered_batch
from textbayes.inputs.label_lists import LabelLists
from textbayes.inputs.labels import Classes
from textbayes.text.analyzer import Analyzer
from textbayes.text.copies import group_copies, identities_of
from textbayes.text.identify import Identities, blank_identities
from textbayes.tuning.tuned_method import SETTINGS

_FEWEST_OTHERS = 3  # groups of copies in a class

Fold = tuple[Estimator, Iterable[Batch]]  # A fitted model, and the rows to test it on.


class Corpus:
    def __init__(self, batches: Iterable[Batch], classes: Classes) -> None:
        """`batches` must be repeatable. `classes` numbers their labels."""
        self.batches, self.classes = batches, classes
        extractor = Analyzer(SETTINGS).extractor()
        parts = [(*blank_identities(0), np.zeros(0, np.int32), np.zeros(0, np.int64))]
        owners, listed = [np.zeros(0, np.int64)], [np.zeros(0, np.int32)]
        for chunk, labels, weights, lists in example_chunks(batches, classes):
            if classes.multilabel:
                owners.append(chunk.first_row + lists.rows())
                listed.append(lists.numbers)
            parts.append((*identities_of(extractor, chunk), labels, fixed_point(weights)))
        *columns, labels, amounts = map(np.concatenate, zip(*parts, strict=True))
        identities = Identities(*columns)
        # All the rows' entries, as a model keeps them.
        self.table = Fingerprints(entries_of(identities, labels, amounts)).table
        # By distinct text:
        self.fingerprints, firsts, texts = np.unique(identities.fingerprints, True, True)
        self.text_groups = group_copies(identities.sketches[firsts])
        # By row:
        self.texts, self.groups = texts, self.text_groups[texts]
        self.labels, self.learnt = labels, amounts > 0
        self.lists = LabelLists.of(np.concatenate(owners), np.concatenate(listed), len(labels))

    @cached_property
    def strata(self) -> Ids:
        """By row, the rank of its label. Of several, the rarest, which most needs spreading."""
        ranks, lists = self.classes.ranks(), self.lists
        strata: Ids = ranks[self.labels]
        if self.classes.multilabel:
            sizes = np.bincount(lists.numbers, minlength=len(ranks))
            rarity = np.lexsort((ranks, -sizes)).argsort().astype(np.int32) + 1
            np.maximum.at(strata, lists.rows(), rarity[lists.numbers])
        return strata

    def common_classes(self) -> Bools:
        """By class, whether it has enough groups that a text unlike them is suspect."""
        groups, labels = self.groups, self.labels
        if self.classes.multilabel:
            groups, labels = groups[self.lists.rows()], self.lists.numbers
        memberships = np.unique(groups.astype(np.int64) << 16 | labels)
        return np.bincount(memberships & 0xFFFF) > _FEWEST_OTHERS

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

    def trials(self, estimator: Estimator, fold_of: Ids, folds: int) -> Iterator[Fold]:
        names = sorted(self.classes.labels[self.classes.multilabel :])
        for fold in range(folds):
            try:
                model = estimator._fitted_on_part(_Rows(self.batches, fold_of != fold), names)
            except DataError as error:
                raise DataError(f"Without fold {fold + 1} of {folds}: {error}") from None
            yield model, _Rows(self.batches, fold_of == fold)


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
