"""Rebuild tables from a saved model. These kernels trust nothing that they read."""

import numpy as np
from numpy.typing import NDArray

from textbayes.arrays import Bytes, Ids2D, Ints
from textbayes.counts.rows import NARROWEST, Owners, Rows, probe
from textbayes.jit.compiling import inline, kernel
from textbayes.vocabulary.hash_table import HashTable
from textbayes.vocabulary.keys import NGRAM, joined_key


@inline
def _words_in(kind: int) -> int:
    return max(kind - NGRAM, 1)


@kernel
def append_ngrams(table: HashTable, kinds: Bytes, parts: Ids2D) -> bool:
    """Add n-gram keys, without indexing them. False unless they are in order and well formed."""
    first, last_order = table.used[0], -1
    for index in range(len(parts)):
        entry, head, tail = first + index, int(parts[index, 0]), int(parts[index, 1])
        if not (0 <= head < entry and 0 <= tail < first):
            return False
        if kinds[entry] != kinds[entry - 1]:
            last_order = -1
        if head << 32 | tail <= last_order or _words_in(kinds[head]) >= _words_in(kinds[entry]):
            return False
        last_order = head << 32 | tail
        table.keys[entry, 0], table.keys[entry, 1] = joined_key(head, tail, kinds[entry])
    table.used[0] += len(parts)
    return True


@kernel
def fill_rows(
    rows: Rows,
    sizes: NDArray[np.uint16],
    labels: Owners,
    counts: NDArray[np.uint32] | Ints,
    unit: int,
    totals: Ints,
) -> bool:
    """Lay out saved rows and total them by class. False unless they are well formed."""
    entry = start = 0
    for feature in range(len(sizes)):
        size, width = int(sizes[feature]), NARROWEST
        while width < size:
            width *= 2
        if size == 0 or entry + size > len(labels) or start + width > len(rows.counts):
            return False
        rows.spans[feature, 0], rows.spans[feature, 1] = start, width
        if len(totals) <= NARROWEST:
            rows.owners[start], rows.owners[start + 1] = 1, 2
        last = -1
        for index in range(entry, entry + size):
            label, count = int(labels[index]), int(counts[index]) * unit
            if not last < label < len(totals) or count <= 0:
                return False
            cell = start + label
            if width < len(totals):
                cell, _ = probe(rows.owners, start, width, label)
            rows.owners[cell], rows.counts[cell] = label + 1, count
            totals[label] += count
            last = label
        entry, start = entry + size, start + width
    rows.used[0], rows.used[1] = len(sizes), start
    return entry == len(labels)
