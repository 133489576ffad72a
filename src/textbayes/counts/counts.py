"""A model's truth: integer counts by feature and class. Learning is adding them."""

import numpy as np

from textbayes.arrays import Array, Floats, Ids, Ints, enlarged
from textbayes.counts.count_texts import LARGEST_TOTAL, ONE
from textbayes.counts.fingerprints import LABEL, Fingerprints
from textbayes.counts.rows import (
    NARROWEST,
    Entries,
    Rows,
    add_entries,
    list_entries,
    read_counts,
    sum_rows,
    total_rows,
)
from textbayes.errors import ChangeError, DataError
from textbayes.inputs.labels import EVERY_TEXT, Classes, Label
from textbayes.jit import needs
from textbayes.text.extractor import NO_IDF
from textbayes.threads import both
from textbayes.vocabulary.vocabulary import Vocabulary

# The columns of `Counts.sizes`. WEIGHT, the sum of sample weights, and TOTAL are in units of ONE.
DOCUMENTS, WEIGHT, TOTAL = range(3)
_SMALL, _MOST_CELLS = 1 << 22, (1 << 31) - 1


class Counts:
    """Features and classes keep their numbers for good. One without counts is as if absent."""

    def __init__(
        self, classes: Classes | None = None, vocabulary: Vocabulary | None = None
    ) -> None:
        self.classes = Classes() if classes is None else classes
        self.vocabulary = Vocabulary() if vocabulary is None else vocabulary
        self.rows = Rows(
            spans=np.zeros((0, 2), np.int32),
            owners=np.zeros(0, np.uint16),
            counts=np.zeros(0, np.int64),
            used=np.zeros(2, np.int64),
        )
        self.idf: Floats = NO_IDF  # by feature; only with tf-idf
        self.fingerprints = Fingerprints()  # of a classic model, only if a server took them
        self._sizes = np.zeros((0, 3), np.int64)

    @property
    def sizes(self) -> Ints:
        """By class: its DOCUMENTS, WEIGHT and TOTAL."""
        self._sizes = enlarged(self._sizes, len(self.classes))
        return self._sizes

    @property
    def features(self) -> int:
        return int(self.rows.used[0])

    @property
    def multilabel(self) -> bool:
        return self.classes.multilabel

    @property
    def texts(self) -> int:
        return self.in_all(self.sizes[:, DOCUMENTS])

    def in_all(self, by_class: Ints) -> int:
        """The sum of a number over the texts, from its sums by class."""
        return int(by_class[EVERY_TEXT] if self.multilabel else by_class.sum())

    def counted_classes(self) -> Ids:
        """The numbers of the classes that have texts, by label. EVERY_TEXT is first, or absent."""
        return self.classes.by_label(np.flatnonzero(self.sizes[:, DOCUMENTS]).tolist())

    def sorted_classes(self) -> Ids:
        """Those that have a label."""
        return self.counted_classes()[self.multilabel :]

    def ranks(self) -> Ids:
        """By class number, its place in `counted_classes`, or -1. So is item -1."""
        order, ranks = self.counted_classes(), np.full(len(self.classes) + 1, -1, np.int32)
        ranks[order] = np.arange(len(order))
        return ranks

    def unremembered(self) -> Ints:
        """By class, how many of its texts left no fingerprint."""
        return self.sizes[:, DOCUMENTS] - self.fingerprints.copies_by_class(len(self.classes))

    def distinct_texts(self) -> Ints:
        """By class. Each text without a fingerprint is taken for another."""
        remembered = np.bincount(self.fingerprints.table[:, LABEL], minlength=len(self.classes))
        return remembered + self.unremembered()

    def distinct(self) -> int:
        return self.in_all(self.distinct_texts())

    def labels(self) -> list[Label]:
        return [self.classes.labels[number] for number in self.sorted_classes().tolist()]

    def numbers_of(self, other: Counts) -> Ids:
        """The numbers here of the other's classes. New ones get the next numbers."""
        return np.array([self.classes.number(label) for label in other.classes.labels], np.int32)

    def check_alike(self, other: Counts) -> None:
        if self.classes and other.classes and self.multilabel != other.multilabel:
            raise ChangeError(
                "One side has a list of labels for each text, and the other a single label. "
                "Nothing was changed. For several labels, train on lists from the start."
            )

    def check_addable(self, other: Counts) -> None:
        self.check_alike(other)
        check_total(sum(_heaviest(counts) for counts in (self, other)))
        self.numbers_of(other)

    def make_room(self, cells: int = 0) -> None:
        """Make room for a row for every feature, and for this many more cells."""
        spans, owners, counts, used = self.rows
        capacity = len(self.vocabulary.table.keys)
        wanted = int(used[1]) + NARROWEST * (capacity - self.features) + cells
        if wanted > _MOST_CELLS:
            raise DataError("The table of counts has reached its limit. Use shorter n-grams.")
        self.rows = Rows(
            spans=enlarged(spans, capacity, used[0]),
            owners=enlarged(owners, wanted, used[1]),
            counts=enlarged(counts, wanted, used[1]),
            used=used,
        )

    def grow(self) -> None:
        """Make room after a kernel has run out of cells."""
        cells = int(self.rows.used[1]) + 4096
        # Cells that stay untouched cost nothing, and moving the used ones does.
        more = 2 * cells if cells < _SMALL else cells
        self.make_room(0 if len(self.classes) <= NARROWEST else more)

    def fill(self, step: needs.Step) -> None:
        """Run a kernel that may run out of cells."""
        needs.run_to_end(step, lambda *_: self.grow())

    def entries(self, features: Array | None = None) -> Entries:
        """The non-zero counts of all rows or, numbered by position, of the given ones."""
        if features is None:
            wanted, room = np.arange(self.features, dtype=np.int32), self.rows.used[1] + 1
        else:
            wanted, room = features.astype(np.int32), self.rows.spans[features, 1].sum() + 1
        out = np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room, np.int64)
        count = list_entries(self.rows, wanted, *out)
        return Entries(out[0][:count], out[1][:count], out[2][:count])

    def totals(self, features: Ints) -> Ints:
        """These features' counts, summed over the classes."""
        out = np.empty(len(features), np.int64)
        total_rows(self.rows, features, out)
        return out

    def summary(self) -> tuple[Ints, Ints]:
        """Each feature's total count, and each class's largest count."""
        totals, largest = (
            np.empty(self.features, np.int64),
            np.zeros(len(self.classes) + 1, np.int64),
        )
        sum_rows(self.rows, totals, largest)
        if self.multilabel:
            features = np.arange(self.features, dtype=np.int32)
            read_counts(self.rows, features, np.full_like(features, EVERY_TEXT), totals)
        return totals, largest[:-1]

    def add(self, other: Counts, threads: int = 1) -> Ids:
        """Add other counts to these, and return the features that they touch."""
        self.check_addable(other)
        numbers = self.numbers_of(other)

        def renumbered() -> Entries:
            entries = other.entries()
            return entries._replace(labels=numbers.take(entries.labels))

        ids, entries = both(lambda: self._ids_of(other), renumbered, threads)
        self.apply(entries._replace(features=ids.take(entries.features)), numbers, other.sizes)
        self.fingerprints.add(other.fingerprints, numbers)
        return ids

    def _ids_of(self, other: Counts) -> Ids:
        if other.vocabulary is self.vocabulary:
            return np.arange(other.features, dtype=np.int32)
        return self.vocabulary.match(other.vocabulary, insert=True)

    def apply(self, entries: Entries, classes: Ids, sizes: Ints) -> None:
        """Add amounts, which may be negative, and the change that they make to classes' sizes."""
        shape = len(self.vocabulary), len(self.classes)
        self.fill(lambda first: add_entries(self.rows, *shape, entries, first))
        self.sizes[classes] += sizes


def _heaviest(counts: Counts) -> float:
    return float(counts.sizes.sum(axis=0, dtype=np.float64).max(initial=0))


def check_total(total: float) -> None:
    if total > LARGEST_TOTAL:
        raise DataError(
            f"The weighted counts would add up to more than {LARGEST_TOTAL / ONE:.1e}, which is "
            "the limit. Divide the sample weights by a common factor."
        )
