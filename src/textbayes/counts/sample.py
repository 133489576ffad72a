"""A bounded sample of a stream's distinct texts, for tuning. It lives only in memory.

It holds the texts with the smallest sampling keys. It is far larger than tuning needs, and for most
corpora it is the whole, so that the near-copies of the texts that are tuned on can be found in it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from textbayes.arrays import Array, Ints
from textbayes.counts.count_texts import Lesson
from textbayes.counts.fingerprints import sampling_keys
from textbayes.inputs.chunks import Chunk, pack_bytes
from textbayes.text.identify import Identities, blank_identities

MOST_TEXTS = 100_000
MOST_BYTES = 48 << 20
LONGEST_BYTES = 1 << 20  # a longer text would crowd out many others
_CHUNK_COST = 1 << 14  # in bytes, for the time that each chunk takes to go through


class Contents(NamedTuple):
    """Texts, left in the chunks that they came in."""

    chunks: Sequence[Chunk]
    places: Ints  # by text: its chunk, its row there, and its size in bytes
    tokens: Ints
    identities: Identities

    def take(self, rows: Array) -> "Contents":
        identities = Identities._make(each.take(rows, axis=0) for each in self.identities)
        return Contents(self.chunks, self.places[rows], self.tokens[rows], identities)

    def texts(self) -> Chunk:
        texts = np.empty(len(self.places), object)
        order = np.argsort(self.places[:, 0])
        for rows in np.split(order, np.flatnonzero(np.diff(self.places[order, 0])) + 1):
            for chunk in self.places[rows[:1], 0]:
                texts[rows] = self.chunks[chunk].texts(self.places[rows, 1])
        return pack_bytes(texts.tolist())

    def only(self) -> "Sample":
        """A sample of just these texts, which lets go of the chunks."""
        return _in_chunk(self.texts(), self.tokens, self.identities).as_sample()

    def compact(self) -> "Sample":
        """The same, unless letting go of the chunks would save little."""
        held = sum(chunk.size + _CHUNK_COST for chunk in self.chunks)
        return (
            self.only()
            if held > 2 * (self.places[:, 2].sum() + 16 * _CHUNK_COST)
            else self.as_sample()
        )

    def as_sample(self) -> "Sample":
        sample = Sample()
        sample.hold(self)
        return sample


class Sample:
    def __init__(self) -> None:
        self._parts = [_in_chunk(pack_bytes([]), np.zeros(0, np.int64), blank_identities(0))]
        self._load = 0.0  # in full samples

    def offer(self, chunk: Chunk, lesson: Lesson) -> None:
        part = _in_chunk(chunk, lesson.tokens, lesson.identities)
        wanted = (lesson.weights > 0) & (part.places[:, 2] <= LONGEST_BYTES)
        self.hold(part if wanted.all() else part.take(np.flatnonzero(wanted)))

    def add(self, other: "Sample") -> None:
        for part in other._parts[1:]:
            self.hold(part)

    def hold(self, part: Contents) -> None:
        self._parts.append(part)
        size = sum(chunk.size for chunk in part.chunks)
        self._load += max(len(part.places) / MOST_TEXTS, (size + _CHUNK_COST) / MOST_BYTES)
        if self._load > 3:
            vars(self).update(vars(self.contents().only()))

    def contents(self) -> Contents:
        """The distinct texts within the bounds, in order of fingerprint."""
        chunks, places, tokens, identities = zip(*self._parts, strict=True)
        firsts = np.cumsum([0, *map(len, chunks)])
        whole = Contents(
            chunks=[chunk for each in chunks for chunk in each],
            places=np.concatenate(
                [p + np.array([first, 0, 0]) for p, first in zip(places, firsts[:-1], strict=True)]
            ),
            tokens=np.concatenate(tokens),
            identities=Identities._make(map(np.concatenate, zip(*identities, strict=True))),
        )
        fingerprints, anchors, _ = whole.identities
        rows = np.unique(fingerprints, return_index=True)[1]
        if len(rows) > MOST_TEXTS or whole.places[rows, 2].sum() > MOST_BYTES:
            by_key = np.argsort(sampling_keys(fingerprints[rows], anchors[rows]))[:MOST_TEXTS]
            rows = rows[np.sort(by_key[whole.places[rows[by_key], 2].cumsum() <= MOST_BYTES])]
        return whole.take(rows)


def _in_chunk(chunk: Chunk, tokens: Ints, identities: Identities) -> Contents:
    rows = np.arange(chunk.rows)
    return Contents(
        [chunk], np.stack([0 * rows, rows, np.diff(chunk.offsets)], 1), tokens, identities
    )
