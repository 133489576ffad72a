"""A hash table that gives each distinct key the next id. Keys are compared in full."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textbayes.arrays import Bytes, Ids, Ints, Ints2D
from textbayes.jit import needs
from textbayes.jit.compiling import helper, inline, kernel
from textbayes.jit.intrinsics import load8, prefetch, store8
from textbayes.vocabulary.keys import (
    LONG,
    NGRAM,
    PLACE,
    hash_key,
    joined_key,
    kind_of,
    long_length,
    placeless,
    spelled_key,
    with_kind,
)

ABSENT = -1
AHEAD = 16  # how many keys ahead a loop asks for memory
_BLOCK = 256  # keys whose memory fits the first-level cache together


class HashTable(NamedTuple):
    slots: NDArray[np.uint32]  # 0, or id + 1 under the hash bits that the slot's index leaves over
    keys: Ints2D  # by id; at most half as many as slots
    spellings: Bytes  # of the long keys
    used: Ints  # how many keys, and how many bytes of spellings


@helper
def _same_bytes(left: Bytes, left_at: int, right: Bytes, right_at: int, length: int) -> bool:
    differences = load8(left, left_at + length - 8) ^ load8(right, right_at + length - 8)
    for offset in range(0, length - 8, 8):
        differences |= load8(left, left_at + offset) ^ load8(right, right_at + offset)
    return differences == 0


@inline
def _holds(table: HashTable, entry: int, low: int, high: int, source: Bytes) -> bool:
    held: int = table.keys[entry, 1]
    if table.keys[entry, 0] != low:
        return False
    if not high & LONG:
        return held == high
    return placeless(held) == placeless(high) and _same_bytes(
        table.spellings, held & PLACE, source, high & PLACE, long_length(high)
    )


@inline
def look_up(table: HashTable, low: int, high: int, source: Bytes, insert: bool) -> int:
    """A key's id, ABSENT or needs.VOCABULARY. `source` holds the spelling of a long key."""
    code = hash_key(low, high)
    mask = len(table.slots) - 1
    at = code & mask
    while table.slots[at]:
        slot: int = table.slots[at]
        if slot ^ code <= mask and _holds(table, (slot - 1) & mask, low, high, source):
            return (slot - 1) & mask
        at = (at + 1) & mask
    if not insert:
        return ABSENT

    entry: int = table.used[0]
    if entry == len(table.keys):
        return needs.VOCABULARY
    if high & LONG:
        place, length = table.used[1], long_length(high)
        if place + length > len(table.spellings):
            return needs.VOCABULARY
        for offset in range(length):
            table.spellings[place + offset] = source[(high & PLACE) + offset]
        table.used[1] += length
        high = placeless(high) | place
    table.keys[entry, 0] = low
    table.keys[entry, 1] = high
    table.slots[at] = code & ~mask | entry + 1
    table.used[0] = entry + 1
    return entry


@inline
def expect(table: HashTable, low: int, high: int) -> None:
    """Ask for the memory that looking this key up will read."""
    prefetch(table.slots, hash_key(low, high) & (len(table.slots) - 1))


@helper
def look_up_all(table: HashTable, keys: Ints, source: Bytes, insert: bool, out: Ids) -> int:
    """Write the first `len(out)` keys' ids. Returns needs.VOCABULARY or needs.NOTHING.

    Each step asks for the memory that the next will read, so that the waits for it overlap.
    """
    mask = len(table.slots) - 1
    for first in range(0, len(out), _BLOCK):
        last = min(first + _BLOCK, len(out))
        for index in range(first, last):
            code = hash_key(keys[index, 0], keys[index, 1])
            prefetch(table.slots, code & mask)
            out[index] = code
        for index in range(first, last):
            code = out[index] & 0xFFFFFFFF
            at = code & mask
            while (table.slots[at] != 0) & (table.slots[at] ^ code > mask):
                at = (at + 1) & mask
            out[index] = (table.slots[at] & mask) - 1
            prefetch(table.keys, 2 * out[index])
        for index in range(first, last):
            entry, low, high = out[index], keys[index, 0], keys[index, 1]
            held = max(entry, 0)
            differences = table.keys[held, 0] ^ low | table.keys[held, 1] ^ high | high & LONG
            # Without a branch: the slot's key differs or is long, so it needs a full look-up.
            unconfirmed = (differences != 0) & (entry != ABSENT)
            if unconfirmed | (insert & (entry == ABSENT)):
                out[index] = look_up(table, low, high, source, insert)
                if out[index] < ABSENT:
                    return needs.VOCABULARY
    return needs.NOTHING


@kernel
def fill_slots(table: HashTable, first: int) -> None:
    """Index the keys from `first` on, which are distinct and have no slots yet."""
    size, mask = table.used[0], len(table.slots) - 1
    for entry in range(first, size):
        if entry + AHEAD < size:
            expect(table, table.keys[entry + AHEAD, 0], table.keys[entry + AHEAD, 1])
        code = hash_key(table.keys[entry, 0], table.keys[entry, 1])
        at = code & mask
        while table.slots[at]:
            at = (at + 1) & mask
        table.slots[at] = code & ~mask | entry + 1


@kernel
def add_spellings(table: HashTable, data: Bytes, offsets: Ints, kinds: Bytes, ids: Ids) -> None:
    """Give ids to spellings that lie end to end in `data`. The table must have room for all."""
    for index in range(len(ids)):
        low, high = spelled_key(data, offsets[index], offsets[index + 1] - offsets[index])
        ids[index] = look_up(table, low, with_kind(high, kinds[index]), data, True)


@inline
def write_spelling(low: int, high: int, source: Bytes, out: Bytes, at: int) -> int:
    """Write a key's spelling, with up to sixteen spare bytes after it, and return its end."""
    if high & LONG:
        for offset in range(long_length(high)):
            out[at + offset] = source[(high & PLACE) + offset]
        return at + long_length(high)
    store8(out, at, low)
    store8(out, at + 8, with_kind(high, 0))
    while out[at]:
        at += 1
    return at


@kernel
def write_spellings(table: HashTable, ids: Ids, out: Bytes) -> int:
    """Write these keys' spellings, each with a zero byte after it, and return the length."""
    at = 0
    for entry in ids:
        at = write_spelling(table.keys[entry, 0], table.keys[entry, 1], table.spellings, out, at)
        out[at] = 0
        at += 1
    return at


@inline
def _translated(other: HashTable, entry: int, ids: Ids) -> tuple[int, int]:
    """A key of `other`, with an n-gram's parts renumbered. An absent part makes `low` negative."""
    low, high = other.keys[entry, 0], other.keys[entry, 1]
    if kind_of(high) < NGRAM:
        return low, high
    return joined_key(ids[low & 0xFFFFFFFF], ids[low >> 32], kind_of(high))


@kernel
def match_keys(table: HashTable, other: HashTable, insert: bool, ids: Ids) -> None:
    """Find the id in `table` of each key in `other`. To insert, the table must have room."""
    for entry in range(len(ids)):
        if entry + AHEAD < len(ids):
            low, high = _translated(other, entry + AHEAD, ids)
            expect(table, low, high)
        low, high = _translated(other, entry, ids)
        ids[entry] = look_up(table, low, high, other.spellings, insert)
