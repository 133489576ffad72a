"""A bounded sample of a stream's distinct texts, for tuning. It lives only in memory.

It holds the texts with the smallest sampling keys. It is far larger than tuning needs, and for most
corpora it is the whole, so that the near-copies of the texts that are tuned on can be found in it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from textbayes.arrays import Array, Bytes, Ints
from textbayes.counts.count_texts import Lesson
from textbayes.counts.fingerprints import sampling_keys
from textbayes.inputs.chunks import Chunk, pack_bytes
from textbayes.jit.compiling import kernel
from textbayes.text.identify import Identities, blank_identities

MOST_TEXTS = 100_000
MOST_BYTES = 32 << 20
LONGEST_BYTES = 1 << 20  # a longer text would crowd out many others
_MOST_LOAD = 1.25  # in full samples
_CHUNK_COST = 1 << 14  # in bytes, for the time that each chunk takes to go through


@kernel
def copy_texts(data: Bytes, starts: Ints, sizes: Ints, places: Ints, out: Bytes) -> None:
    for text in range(len(starts)):
        source, target = data[starts[text] :], out[places[text] :]
        for at in range(sizes[text]):
            target[at] = source[at]


class Contents(NamedTuple):
    """Texts, left in the chunks that they came in."""

    chunks: Sequence[Chunk]
    places: Ints  # by text: its chunk, its row there, and its size in bytes
    tokens: Ints
    identities: Identities

    def take(self, rows: Array) -> Contents:
        identities = Identities._make(each.take(rows, axis=0) for each in self.identities)
        return Contents(self.chunks, self.places[rows], self.tokens[rows], identities)

    def texts(self) -> Chunk:
        chunks, rows, sizes = self.places.T
        offsets, order = np.append(0, sizes.cumsum()), np.argsort(chunks, kind="stable")
        data = np.empty(offsets[-1], np.uint8)
        for some in np.split(order, np.flatnonzero(np.diff(chunks[order])) + 1):
            for chunk in chunks[some[:1]]:
                source, starts, _ = self.chunks[chunk]
                copy_texts(source, starts[rows[some]], sizes[some], offsets[some], data)
        data.flags.writeable = False
        return Chunk(data, offsets)

    def packed(self) -> Contents:
        """In a chunk of their own, which lets go of the others."""
        return _in_chunk(self.texts(), self.tokens, self.identities)

    def only(self) -> Sample:
        return self.packed().as_sample()

    def compact(self) -> Sample:
        """A sample of these texts, packed unless letting go of the chunks would save little."""
        held = sum(chunk.size + _CHUNK_COST for chunk in self.chunks)
        return (
            self.only()
            if held > 2 * (self.places[:, 2].sum() + 16 * _CHUNK_COST)
            else self.as_sample()
        )

    def as_sample(self) -> Sample:
        sample = Sample()
        sample.hold(self)
        return sample


class Sample:
    def __init__(self) -> None:
        self._parts = [_in_chunk(pack_bytes([]), np.zeros(0, np.int64), blank_identities(0))]
        self._load = 0.0  # in full samples
        self._beyond = np.iinfo(np.int64).max  # the smallest key that has found no room

    def offer(self, chunk: Chunk, lesson: Lesson) -> None:
        part = _in_chunk(chunk, lesson.tokens, lesson.identities)
        wanted = (lesson.weights > 0) & (part.places[:, 2] <= LONGEST_BYTES)
        wanted &= sampling_keys(*lesson.identities[:2]) < self._beyond
        self.hold(part if wanted.all() else part.take(np.flatnonzero(wanted)).packed())

    def add(self, other: Sample) -> None:
        self._parts += other._parts[1:]
        self._load += other._load
        self._keep_small()

    def hold(self, part: Contents) -> None:
        self._parts.append(part)
        size = sum(chunk.size for chunk in part.chunks)
        self._load += max(len(part.places) / MOST_TEXTS, (size + _CHUNK_COST) / MOST_BYTES)
        self._keep_small()

    def _keep_small(self) -> None:
        if self._load > _MOST_LOAD:
            kept = self.contents()
            self._parts[1:], self._load = [], 0.0
            self.hold(kept.packed())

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
            keys = sampling_keys(fingerprints[rows], anchors[rows])
            by_key = np.argsort(keys)
            fitting = np.count_nonzero(whole.places[rows[by_key], 2].cumsum() <= MOST_BYTES)
            self._beyond = min(self._beyond, int(keys[by_key[min(int(fitting), MOST_TEXTS)]]))
            rows = rows[keys < self._beyond]
        return whole.take(rows)


def _in_chunk(chunk: Chunk, tokens: Ints, identities: Identities) -> Contents:
    rows = np.arange(chunk.rows)
    return Contents(
        [chunk], np.stack([0 * rows, rows, np.diff(chunk.offsets)], 1), tokens, identities
    )
