"""Runs kernels over texts for one thread, and supplies what they ask for on the way."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from textbayes.arrays import Floats, Ids, enlarged
from textbayes.errors import DataError
from textbayes.inputs.chunks import LONGEST_TEXT, Chunk
from textbayes.jit import needs
from textbayes.text import fold
from textbayes.text.characters import shared_characters
from textbayes.text.extract import Recipe
from textbayes.text.listing import Listing, list_features
from textbayes.text.rules import Rules, Stems
from textbayes.text.scratch import Scratch
from textbayes.text.settings import STRIPS, WEIGHTINGS, TextSettings
from textbayes.text.spelling import plain_table
from textbayes.text.stemming import stemming
from textbayes.text.weighting import BINARY, DAMPED
from textbayes.vocabulary.hash_table import HashTable
from textbayes.vocabulary.vocabulary import Vocabulary

NO_TABLE: HashTable = Vocabulary(1).table
NO_RULES = Rules(
    NO_TABLE, np.zeros(0, np.uint8), np.zeros(1, np.int32), np.zeros((0, 2), np.int32), 0
)
NO_IDF: Floats = np.zeros(0)
_NO_STEMS = Stems(NO_TABLE, NO_TABLE, np.zeros(0, np.int32))
_SPELLINGS_KEPT = np.zeros(0, np.int64)
_FIRST_SCRATCH_BYTES = 1 << 11
_MOST_LIGHT_BYTES = 1 << 16
_MOST_CACHED_STEMS = 1 << 20


class Extractor:
    """Not thread-safe: it owns scratch arrays. The rules and the idf may be shared."""

    def __init__(
        self,
        settings: TextSettings,
        rules: Rules = NO_RULES,
        idf: Floats = NO_IDF,
        positions: bool = False,
    ) -> None:
        self.settings = settings
        self._positions = positions
        self._characters = shared_characters(settings.lowercase, settings.pictographs)
        self._stemmer = _Stemmer(settings) if settings.stem else None
        self.recipe = Recipe(
            characters=self._characters.table,
            lower=settings.lowercase,
            plain=plain_table() if settings.fold_spelling else _SPELLINGS_KEPT,
            strip=STRIPS.index(settings.strip),
            keep_signs=settings.punctuation,
            rules=rules,
            stems=self._stemmer.stems if self._stemmer else _NO_STEMS,
            ngrams=settings.ngrams,
            edges=settings.edges,
            weighting=WEIGHTINGS.index(settings.weighting),
            idf=idf,
        )
        self.scratch = self._new_scratch(_FIRST_SCRATCH_BYTES)

    @property
    def is_light(self) -> bool:
        """Whether it holds so little memory that it may be kept for later."""
        return not self._stemmer and len(self.scratch.folded) <= _MOST_LIGHT_BYTES

    def run(
        self, chunk: Chunk, step: needs.Step, supply: Callable[[int], None] | None = None
    ) -> None:
        """Take `step` through the chunk. Needs that are not about reading text go to `supply`."""

        def provide(text: int, need: int) -> None:
            if need == needs.CHARACTERS:
                self._describe_characters(chunk, text)
            elif need == needs.SCRATCH:
                self._enlarge_scratch(chunk, text)
            elif need == needs.STEMS and self._stemmer:
                self._stemmer.learn(chunk.part(text, chunk.rows))
                self.recipe = self.recipe._replace(stems=self._stemmer.stems)
            elif supply:
                supply(need)
            else:
                raise AssertionError(f"nothing supplies need {need}")

        needs.run_to_end(step, provide)

    def ready(self, vocabulary: Vocabulary) -> tuple[Recipe, Scratch, HashTable]:
        """What a kernel needs to find features in this vocabulary, until it next grows."""
        words = len(vocabulary.table.keys) // 64 + 1
        if self.recipe.weighting in (BINARY, DAMPED) and len(self.scratch.present) < words:
            self.scratch = self.scratch._replace(present=np.zeros(words, np.int64))
        return self.recipe, self.scratch, vocabulary.table

    def listing(
        self, chunk: Chunk, vocabulary: Vocabulary, *, grow: bool, weighted: bool
    ) -> Listing:
        """The chunk's features: as they count if `weighted`, else every occurrence."""
        room = chunk.size // 4 * self.settings.ngrams + 64
        out = Listing(
            offsets=np.zeros(chunk.rows + 1, np.int64),
            tokens=np.zeros(chunk.rows, np.int32),
            matches=np.zeros(chunk.rows, np.int32),
            ids=np.empty(room, np.int32),
            values=np.empty(room if weighted else 0),
        )

        def step(first: int) -> tuple[int, int]:
            reading = self.ready(vocabulary)
            return list_features(chunk.data, chunk.offsets, first, *reading, grow, out)

        def supply(need: int) -> None:
            nonlocal out
            if need == needs.VOCABULARY:
                vocabulary.grow()
            else:
                ids = enlarged(out.ids, 2 * len(out.ids))
                out = out._replace(ids=ids, values=enlarged(out.values, 2 * len(out.values)))

        self.run(chunk, step, supply)
        return out._replace(ids=out.ids[: out.offsets[-1]], values=out.values[: out.offsets[-1]])

    def spans(self, count: int) -> Ids:
        """The start and end, in characters, of the last text's first `count` features."""
        origins, (starts, ends) = self.scratch.origins, self.scratch.extents[:count].T
        return np.stack([origins[starts], origins[ends - 1] + 1], axis=1)

    def _describe_characters(self, chunk: Chunk, text: int) -> None:
        try:
            self._characters.describe(chunk.raw(text).decode())
        except UnicodeDecodeError:
            raise DataError(
                f"The text in row {chunk.first_row + text} (counting from 0) is not valid UTF-8. "
                "Decode it with its real encoding first."
            ) from None

    def _enlarge_scratch(self, chunk: Chunk, text: int) -> None:
        size = int(chunk.offsets[text + 1] - chunk.offsets[text])
        room = len(self.scratch.folded) - fold.PADDING
        if size > LONGEST_TEXT or room > LONGEST_TEXT:
            has = "grows when it is normalised" if size <= LONGEST_TEXT else f"has {size:,} bytes"
            raise DataError(
                f"The text in row {chunk.first_row + text} (counting from 0) is too long: it "
                f"{has}, and the limit is {LONGEST_TEXT >> 20} MB. Split it into shorter texts."
            )
        self.scratch = self._new_scratch(min(max(size + size // 8, 2 * room), LONGEST_TEXT + 1))

    def _new_scratch(self, size: int) -> Scratch:
        """Room for a token at every byte. Memory that stays untouched costs nothing."""
        size += fold.PADDING
        features = size * self.settings.ngrams + 2 * self.settings.edges + size

        def ids(*shape: int) -> Any:
            return np.empty(shape, np.int32)

        return Scratch(
            folded=np.empty(size, np.uint8),
            marks=np.empty(fold.MOST_MARKS + 1, np.int64),
            unknown_words=np.empty(3 * size, np.uint8),
            origins=ids(size if self._positions else 0),
            starts=ids(size),
            ends=ids(size),
            keys=np.empty((size, 2), np.int64),
            derived_keys=np.empty((size + 2 * self.settings.edges, 2), np.int64),
            entries=ids(size),
            strangers=ids(size),
            matches=ids(size, 3),
            found=ids(features),
            extents=ids(features if self._positions else 0, 2),
            ids=ids(features + 1),
            values=np.empty(features + 1),
            cells=ids(features + 1),
            seen=np.zeros(4 << features.bit_length(), np.int64),
            present=np.zeros(0, np.int64),
            trace=np.zeros(5, np.int64),
        )


class _Stemmer:
    """Stems each distinct word once."""

    def __init__(self, settings: TextSettings) -> None:
        self._stem = stemming(settings)
        self._extractor = Extractor(replace(settings.bare(), strip=settings.strip))
        self._clear()

    def _clear(self) -> None:
        self._words, self._stems = Vocabulary(), Vocabulary()
        self._stem_of = np.zeros(1024, np.int32)

    @property
    def stems(self) -> Stems:
        return Stems(self._words.table, self._stems.table, self._stem_of)

    def learn(self, chunk: Chunk) -> None:
        if len(self._words) > _MOST_CACHED_STEMS:
            self._clear()
        known = len(self._words)
        try:
            self._extractor.listing(chunk, self._words, grow=True, weighted=False)
            words = self._words.words(np.arange(known, len(self._words)))
            self._stem_of = enlarged(self._stem_of, len(self._words.table.keys))
            self._stem_of[known : len(self._words)] = self._stems.add_words(self._stem(words))
        except BaseException:
            self._clear()  # words without stems must not stay behind
            raise
