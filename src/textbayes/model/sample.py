"""A bounded sample of a stream's texts, for tuning.

It holds the texts with the smallest hashes. So it does not depend on their order, all copies of a
text are in it together, and the samples of a stream's parts add up to the sample of the whole.
"""

from typing import NamedTuple

import numpy as np

from textbayes.arrays import Ids, Ints
from textbayes.inputs.chunks import Chunk, pack_bytes
from textbayes.kernels.count import Lesson

MOST_TEXTS = 8000
MOST_TOKENS = 1_500_000

# The columns of a record, which stands for all copies of a text that have one label.
_DIGEST, _LABEL, _TOKENS, _WEIGHT, _ROWS = range(5)


class Contents(NamedTuple):
    """The distinct texts, and how often each was learnt with each label."""

    texts: Chunk
    tokens: Ints
    offsets: Ints  # by text, into the fields below
    labels: Ids
    weights: Ints  # the sum of the copies' sample weights, in units of ONE
    rows: Ints


class Sample:
    def __init__(self) -> None:
        self._records = [np.zeros((0, 5), np.int64)]
        self._pending = 0.0
        self._texts: dict[int, bytes] = {}
        self._highest = np.iinfo(np.int64).max

    def __bool__(self) -> bool:
        return bool(self._texts)

    def offer(self, chunk: Chunk, lesson: Lesson) -> None:
        rows = np.flatnonzero((lesson.digests <= self._highest) & (lesson.weights > 0))
        columns = lesson.digests, lesson.labels, lesson.tokens, lesson.weights
        self._records.append(np.stack([*(column[rows] for column in columns), rows * 0 + 1], 1))
        self._texts.update(zip(lesson.digests[rows].tolist(), chunk.texts(rows), strict=True))
        self._note(self._records[-1])

    def add(self, other: "Sample", numbers: Ids) -> None:
        """Join the sample of other texts, whose classes have these numbers here."""
        self._records.append(np.concatenate(other._records))
        self._records[-1][:, _LABEL] = numbers[self._records[-1][:, _LABEL]]
        self._texts |= other._texts
        self._note(self._records[-1])

    def contents(self) -> Contents:
        self._settle()
        records = self._records[0]
        digests, firsts = np.unique(records[:, _DIGEST], return_index=True)
        texts = pack_bytes([self._texts[digest] for digest in digests.tolist()])
        labels, weights, rows = records[:, [_LABEL, _WEIGHT, _ROWS]].T.copy()
        offsets = np.append(firsts, len(records))
        return Contents(
            texts, records[firsts, _TOKENS], offsets, labels.astype(np.int32), weights, rows
        )

    def _note(self, records: Ints) -> None:
        """Settle when a few samples' worth is waiting."""
        self._pending += len(records) / MOST_TEXTS + records[:, _TOKENS].sum() / MOST_TOKENS
        if self._pending > 3:
            self._settle()

    def _settle(self) -> None:
        """Sum the records of copies, and drop the texts beyond the bounds."""
        records = np.concatenate(self._records)
        if len(records) == 0:
            return
        records = records[np.lexsort((records[:, _LABEL], records[:, _DIGEST]))]
        firsts = np.flatnonzero(
            np.r_[True, (records[1:, :_TOKENS] != records[:-1, :_TOKENS]).any(1)]
        )
        sums = np.add.reduceat(records[:, _WEIGHT:], firsts)
        records = np.hstack([records[firsts, :_WEIGHT], sums])

        digests, firsts = np.unique(records[:, _DIGEST], return_index=True)
        within = np.searchsorted(records[firsts, _TOKENS].cumsum(), MOST_TOKENS) + 1
        kept = digests[: min(MOST_TEXTS, int(within))].tolist()
        if len(kept) < len(digests):
            self._highest = kept[-1]
            self._texts = {digest: self._texts[digest] for digest in kept}
        self._records, self._pending = [records[records[:, _DIGEST] <= kept[-1]]], 0
