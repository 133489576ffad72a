"""A feature's exact identity in two 64-bit integers, `low` and `high`.

The top byte of `high` is the feature's kind. The other fifteen bytes hold one of:

- a spelling of up to fifteen bytes, padded with zeros;
- for a longer one, its hash in `low`, and its length and its place in some buffer in `high`;
- for an n-gram, the ids of its first n - 1 words and of its last word, both in `low`.
"""

import numpy as np

from textbayes.arrays import Bytes
from textbayes.jit.compiling import inline
from textbayes.jit.intrinsics import load8

# Kinds. They are saved in model files, so their numbers are fixed.
WORD = 0
NEGATED = 1
CATEGORY = 2  # of a lexicon
FIRST = 3  # the word that opens a text
LAST = 4
NGRAM = 8  # plus its number of words
# Kinds that are never saved.
PREFIX = 5  # a lexicon's wildcard entry
# Kinds that score unknown words. Only compressed models save them.
FRAGMENT = 6  # a few characters of a word
PIECE = 7  # a word, or a part of one, that has a vector
GUESSING = (FRAGMENT, PIECE)

INLINE_BYTES = 15
LONGEST_SPELLING = 0xFFFF
LONG = 1 << 62
PLACE = (1 << 40) - 1
KIND_SHIFT = 56
KIND_BITS = 0x3F

_ODD = (0x2545F4914F6CDD1D, 0x5851F42D4C957F2D, 0x369DEA0F31A53F85)
_KEEP = np.array([(1 << 8 * size) - 1 if size < 8 else -1 for size in range(16)])
_KEEP_REST = np.concatenate([np.zeros(8, np.int64), _KEEP[:8]])


@inline
def mix(state: int, value: int) -> int:
    """Stir `value` into a running hash."""
    state = (state ^ value) * _ODD[0]
    return state ^ (state >> 32 & 0xFFFFFFFF)


@inline
def spelled_key(buffer: Bytes, start: int, length: int) -> tuple[int, int]:
    """The WORD key of some bytes. Sixteen bytes must be readable after them."""
    if length <= INLINE_BYTES:
        size = length & 15
        return load8(buffer, start) & _KEEP[size], load8(buffer, start + 8) & _KEEP_REST[size]
    if length > LONGEST_SPELLING:
        length = LONGEST_SPELLING
        while length > LONGEST_SPELLING - 3 and buffer[start + length] & 0xC0 == 0x80:
            length -= 1  # back to the start of a character
    low = length
    for at in range(start, start + length - 8, 8):
        low = mix(low, load8(buffer, at))
    return mix(low, load8(buffer, start + length - 8)), LONG | length << 40 | start


@inline
def joined_key(head: int, tail: int, kind: int) -> tuple[int, int]:
    return head | tail << 32, kind << KIND_SHIFT


@inline
def kind_of(high: int) -> int:
    return high >> KIND_SHIFT & KIND_BITS


@inline
def with_kind(high: int, kind: int) -> int:
    return high & ~(KIND_BITS << KIND_SHIFT) | kind << KIND_SHIFT


@inline
def long_length(high: int) -> int:
    return high >> 40 & LONGEST_SPELLING


@inline
def placeless(high: int) -> int:
    """`high` without the part that depends on which buffer holds the spelling."""
    return high & ~PLACE if high & LONG else high


@inline
def hash_key(low: int, high: int) -> int:
    """32 well-mixed bits."""
    return mix(placeless(high) * _ODD[1], low) * _ODD[2] >> 32 & 0xFFFFFFFF
