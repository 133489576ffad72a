"""Hashes of a text's tokens, by which its copies are recognised. Saved models hold two of them."""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from textbayes.arrays import Bytes, Ints
from textbayes.jit import needs
from textbayes.jit.compiling import helper, inline, kernel
from textbayes.text.extract import Recipe, tokenize
from textbayes.text.scratch import Scratch
from textbayes.vocabulary.keys import mix, placeless

BINS = 32
EMPTY_BIN = 0xFFFFFFFF
_RUN = 5  # tokens
_RUN_SHIFT = 13  # bits; a token has left a 64-bit rolling hash after _RUN such shifts

Hashes = NDArray[np.uint32]
Sketches = Annotated[Hashes, 2]


class Identities(NamedTuple):
    """By text."""

    fingerprints: Ints  # of all its tokens, so exact copies share it
    anchors: Hashes  # a MinHash of its runs of five tokens, which most near-copies share
    sketches: Sketches  # a one-permutation MinHash of its word pairs, in BINS bins


def blank_identities(rows: int) -> Identities:
    sketches = np.full((rows, BINS), EMPTY_BIN, np.uint32)
    return Identities(np.zeros(rows, np.int64), np.zeros(rows, np.uint32), sketches)


@inline
def _token_hash(keys: Ints, token: int) -> int:
    return mix(mix(1, placeless(keys[token, 1])), keys[token, 0])


@helper
def fingerprint(keys: Ints, tokens: int) -> int:
    """Never negative."""
    state = tokens
    for token in range(tokens):
        state = mix(state, _token_hash(keys, token))
    return mix(state, 1) & 0x7FFFFFFFFFFFFFFF


@inline
def _add_pair(sketch: Hashes, first: int, second: int) -> None:
    pair = mix(first * 3, second)
    sketch[pair & BINS - 1] = min(int(sketch[pair & BINS - 1]), pair >> 32 & EMPTY_BIN)


@helper
def identify(keys: Ints, tokens: int, out: Identities, text: int) -> None:
    sketch, previous, run, least = out.sketches[text], 0, 0, EMPTY_BIN
    for token in range(tokens):
        current = _token_hash(keys, token)
        _add_pair(sketch, previous, current)
        previous, run = current, run << _RUN_SHIFT ^ current
        code = mix(run, 1) & EMPTY_BIN
        least = code if token < _RUN else min(least, code)
    _add_pair(sketch, previous, 0)  # the start and the end count as words
    out.fingerprints[text] = fingerprint(keys, tokens)
    out.anchors[text] = mix(least, 2) & EMPTY_BIN  # mixed again, or long texts would have less


@kernel
def identify_texts(
    data: Bytes, offsets: Ints, first: int, recipe: Recipe, scratch: Scratch, out: Identities
) -> tuple[int, int]:
    """Identify the texts from `first` on. Returns the text that it stopped at, and the need."""
    for text in range(first, len(offsets) - 1):
        tokens, _ = tokenize(recipe, scratch, data, offsets[text], offsets[text + 1])
        if tokens < 0:
            return text, tokens
        identify(scratch.keys, tokens, out, text)
    return len(offsets) - 1, needs.NOTHING
