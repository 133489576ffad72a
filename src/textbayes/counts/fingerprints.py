"""Which texts a model has learnt: a fingerprint of each, counted by class like any feature."""

import numpy as np

from textbayes.arrays import Array, Ids, Ints
from textbayes.text.identify import Identities

# The columns of an entry, which stands for all exact copies of a text that have one label.
FINGERPRINT, ANCHOR, LABEL, COPIES, WEIGHTS = range(5)

MOST_ENTRIES = 2_000_000
_MOST_CORRECTIONS = 1000  # so many texts at a time are remembered even past the limit
_NO_ENTRIES: Ints = np.zeros((0, 5), np.int64)


def sampling_keys(fingerprints: Ints, anchors: Array) -> Ints:
    """Where not all texts can be kept, those with the smallest keys are.

    So the choice does not depend on their order, the choices from a stream's parts add up to the
    choice from the whole, and near-copies are mostly kept together.
    """
    return np.asarray(anchors.astype(np.int64) << 31 | fingerprints >> 32)


class Fingerprints:
    def __init__(self, table: Ints = _NO_ENTRIES) -> None:
        self._parts = [_summed(table)]
        self._waiting = 0

    @property
    def table(self) -> Ints:
        """The entries, by fingerprint and then by class number."""
        if len(parts := self._parts) > 1:
            self._parts, self._waiting = (parts := [_summed(np.concatenate(parts))]), 0
        return parts[0]

    def note(self, entries: Ints) -> None:
        """Count a chunk of a stream."""
        self._append(entries)
        if self._waiting > MOST_ENTRIES:
            self.trim()

    def trim(self) -> None:
        """Keep within the limit."""
        if len(table := self.table) > MOST_ENTRIES:
            self._parts = [table[_keys(table) <= _highest_kept(table)]]

    def add(self, other: Fingerprints, numbers: Ids) -> None:
        """Join the fingerprints of other texts, whose classes have these numbers here."""
        new = other.renumbered(numbers)
        if len(new) > _MOST_CORRECTIONS and len(new) + len(self.table) > MOST_ENTRIES:
            new = new[_keys(new) <= _highest_kept(_summed(np.concatenate([self.table, new])))]
        self._append(new)

    def without(self, other: Fingerprints, numbers: Ids) -> tuple[Fingerprints, Ints, Ints]:
        """What is left; the copies that were not here; and entries whose weights do not fit."""
        taken = other.renumbered(numbers) * [1, 1, 1, -1, -1]
        table = _summed(np.concatenate([self.table, taken]))
        copies, weights = table[:, COPIES], table[:, WEIGHTS]
        misweighed = table[(copies >= 0) & (np.sign(copies) != np.sign(weights))]
        return Fingerprints(table[copies > 0]), abs(table[copies < 0]), misweighed

    def renumbered(self, numbers: Ids) -> Ints:
        table = self.table.copy()
        table[:, LABEL] = numbers[table[:, LABEL]]
        return _summed(table)

    def copies_by_class(self, classes: int) -> Ints:
        table = self.table
        return np.bincount(table[:, LABEL], table[:, COPIES], classes).astype(np.int64)

    def _append(self, entries: Ints) -> None:
        if len(entries):
            self._parts.append(entries)
            self._waiting += len(entries)


def entries_of(
    identities: Identities, labels: Ids, weights: Ints, texts: Array | slice = slice(None)
) -> Ints:
    """An entry for each label that has a weight. `texts` says whose each is."""
    hashes = identities.fingerprints[texts], identities.anchors[texts]
    columns = *hashes, labels, np.sign(weights), weights
    return np.asarray(np.stack(columns, axis=1)[weights > 0])


def first_entries(table: Ints) -> Ints:
    """Where each distinct text's entries start."""
    return np.flatnonzero(np.diff(table[:, FINGERPRINT], prepend=-1))


def entries_for(table: Ints, fingerprints: Ints) -> tuple[Ints, Ints]:
    """These texts' entries, one text after the other, and the offsets by text."""
    column = table[:, FINGERPRINT].copy()
    starts = column.searchsorted(fingerprints)
    sizes = column.searchsorted(fingerprints, "right") - starts
    offsets = np.concatenate([[0], sizes.cumsum()])
    return table[np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], sizes)], offsets


def find_entries(table: Ints, fingerprints: Ints, labels: Array) -> Ints:
    """The entry of each text with its label, or -1."""
    if len(table) == 0:
        return np.full(len(labels), -1)
    column = table[:, FINGERPRINT].copy()
    firsts = first_entries(table)
    keys = firsts.repeat(np.diff(firsts, append=len(table))) << 16 | table[:, LABEL]
    found = keys.searchsorted(column.searchsorted(fingerprints) << 16 | labels).clip(
        max=len(table) - 1
    )
    return np.where((column[found] == fingerprints) & (table[found, LABEL] == labels), found, -1)


def _summed(table: Ints) -> Ints:
    """Sort entries, and add up those of one text and label."""
    if len(table) < 2:
        return table
    column = table[:, FINGERPRINT]
    steps = np.diff(column)
    if (steps > 0).all():
        return table
    # A stable sort is the quicker one only where long runs are in order already.
    in_runs = np.count_nonzero(steps < 0) < len(table) // 8
    order = np.argsort(column, kind="stable" if in_runs else None)
    texts = np.cumsum(np.diff(column[order], prepend=-1) != 0)
    keys = texts << 16 | table[order, LABEL]
    by_label = np.argsort(keys, kind="stable")
    table = table.take(order[by_label], axis=0)
    firsts = np.flatnonzero(np.diff(keys[by_label], prepend=-1))
    summed = table.take(firsts, axis=0)
    for amounts in (COPIES, WEIGHTS):
        summed[:, amounts] = np.add.reduceat(table[:, amounts], firsts)
    return np.asarray(summed)


def _keys(table: Ints) -> Ints:
    return sampling_keys(table[:, FINGERPRINT], table[:, ANCHOR])


def _highest_kept(table: Ints) -> int:
    last = min(MOST_ENTRIES, len(table)) - 1
    return int(np.partition(_keys(table), last)[last])
