"""An exact vocabulary that grows: the Python side of the kernels' hash table."""

import unicodedata
from collections.abc import Sequence
from functools import partial

import numpy as np

from textbayes.arrays import Array, Bytes, Ids, Ints, enlarged
from textbayes.errors import DataError
from textbayes.inputs.chunks import pack_strings
from textbayes.vocabulary import keys
from textbayes.vocabulary.hash_table import (
    HashTable,
    add_spellings,
    fill_slots,
    match_keys,
    write_spellings,
)

MOST_FEATURES = 1 << 29
_SPARE_BYTES = 16  # kernels read and write spellings sixteen bytes at a time

decompose = partial(unicodedata.normalize, "NFKD")  # the form in which the kernels hold words
compose = partial(unicodedata.normalize, "NFKC")  # the form in which people see words


class Vocabulary:
    def __init__(self, capacity: int = 1024) -> None:
        capacity = 1 << (max(capacity, 1) - 1).bit_length()
        self.table = HashTable(
            slots=np.zeros(2 * capacity, np.uint32),
            keys=np.zeros((capacity, 2), np.int64),
            spellings=np.zeros(1024, np.uint8),
            used=np.zeros(2, np.int64),
        )

    def __len__(self) -> int:
        return int(self.table.used[0])

    @property
    def raw_keys(self) -> Ints:
        return self.table.keys[: len(self)]

    @property
    def kinds(self) -> Bytes:
        return np.asarray(self.raw_keys.view(np.uint8)[:, 15] & keys.KIND_BITS)

    def parts(self, ngrams: Array) -> Ids:
        """For each of these n-grams, the ids of its first n - 1 words and of its last word."""
        return self.table.keys.ravel().take(2 * ngrams).view(np.int32).reshape(-1, 2)

    def reserve(self, features: int, spelling_bytes: int = 0) -> None:
        """Make room for this many more."""
        slots, old_keys, spellings, used = self.table
        if used[1] + spelling_bytes > len(spellings):
            spellings = enlarged(spellings, 2 * int(used[1] + spelling_bytes))
        wanted = len(self) + features
        if wanted <= len(old_keys):
            self.table = HashTable(slots, old_keys, spellings, used)
            return
        if wanted > MOST_FEATURES:
            raise DataError(
                f"There are more than {MOST_FEATURES:,} different features, which is the limit. "
                "Use shorter n-grams."
            )
        capacity = 1 << (wanted - 1).bit_length()
        if capacity <= 1 << 20:  # small tables skip a size, which saves moving them as often
            capacity *= 2
        table = HashTable(
            np.zeros(2 * capacity, np.uint32),
            enlarged(old_keys, capacity, len(self)),
            spellings,
            used,
        )
        fill_slots(table, 0)
        self.table = table

    def grow(self) -> None:
        """Make room for one more key of any length."""
        self.reserve(1, keys.LONGEST_SPELLING)

    def add_spellings(self, data: bytes, offsets: Ints, kinds: Bytes) -> Ids:
        self.reserve(len(kinds), len(data))
        ids = np.empty(len(kinds), np.int32)
        padded = np.frombuffer(bytearray(data + bytes(_SPARE_BYTES)), np.uint8)
        add_spellings(self.table, padded, offsets, kinds, ids)
        return ids

    def add_words(self, words: Sequence[str], kind: int = keys.WORD) -> Ids:
        data, offsets, _ = pack_strings(words)
        return self.add_spellings(data.tobytes(), offsets, np.full(len(words), kind, np.uint8))

    def match(self, other: Vocabulary, insert: bool) -> Ids:
        """The id here of each feature of `other`; -1 if it is absent and not to be inserted."""
        if insert:
            self.reserve(len(other), int(other.table.used[1]))
        ids = np.zeros(len(other), np.int32)
        match_keys(self.table, other.table, insert, ids)
        return ids

    def spellings(self, ids: Array) -> bytes:
        """These features' bytes, each followed by a zero byte. None may be an n-gram."""
        high = self.table.keys[ids, 1]
        long_bytes = (high[high & keys.LONG != 0] >> 40 & keys.LONGEST_SPELLING).sum()
        out = np.empty(_SPARE_BYTES * (len(ids) + 1) + long_bytes, np.uint8)
        return out[: write_spellings(self.table, ids.astype(np.int32), out)].tobytes()

    def words(self, ids: Array) -> list[str]:
        """These features' spellings as people write them. None may be an n-gram."""
        return compose(self.spellings(ids).decode(errors="replace")).split("\0")[:-1]

    def names(self, ids: Array) -> list[str]:
        """How features are shown: `good`, `NOT_good`, `very good`, `[positive]`."""
        kinds = self.table.keys[ids, 1] >> keys.KIND_SHIFT & keys.KIND_BITS
        names = np.empty(len(ids), object)
        for kind in np.unique(kinds).tolist():
            chosen = ids[kinds == kind]
            if kind < keys.NGRAM:
                shown = map(_SHOWN[kind].format, self.words(chosen))
            else:
                shown = map("{} {}".format, *map(self.names, self.parts(chosen).T), strict=True)
            names[kinds == kind] = list(shown)
        return list(names)


_SHOWN = {
    keys.WORD: "{}",
    keys.NEGATED: "NOT_{}",
    keys.CATEGORY: "[{}]",
    **dict.fromkeys((keys.FIRST, keys.LAST, *keys.GUESSING), "{}"),
}
