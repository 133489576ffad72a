"""From every occurrence of a text's features to the features that count, and their values."""

import math

from textbayes.arrays import Floats, Ids
from textbayes.jit.compiling import inline
from textbayes.text.scratch import Scratch
from textbayes.vocabulary.hash_table import ABSENT

COUNT = 0
BINARY = 1
TFIDF = 2
DAMPED = 3  # presence, divided by the square root of the text's number of tokens

_ALLOWANCE, _PER_KNOWN = 64, 0.1  # of unknown words and fragments: for any text, and by known token


@inline
def seen_mask(items: int) -> int:
    """How much of `scratch.seen` to use for this many items."""
    mask = 63
    while mask < 2 * items:
        mask += mask + 1
    return 2 * mask + 1


@inline
def visit(scratch: Scratch, mask: int, tag: int, distinct: int) -> int:
    """Tally a positive 31-bit tag, note its place if it is new, and return the distinct tags."""
    seen = scratch.seen
    at = tag * 0x9E3779B1 >> 24 & mask
    while (seen[at] != 0) & (seen[at] >> 32 != tag):
        at = (at + 1) & mask
    held: int = seen[at]
    scratch.cells[distinct], seen[at] = at, (held | tag << 32) + 1
    return distinct + int(held == 0)


@inline
def tally(found: Ids, scratch: Scratch) -> int:
    """List each known feature once, with its number of occurrences, in order of appearance."""
    seen, places = scratch.seen, scratch.cells
    mask, distinct = seen_mask(len(found)), 0
    for index in range(len(found)):
        distinct = visit(scratch, mask, found[index] + 2, distinct)
    count = 0
    for index in range(distinct):
        held = seen[places[index]]
        seen[places[index]] = 0
        feature = (held >> 32) - 2
        scratch.ids[count], scratch.values[count] = feature, held & 0xFFFFFFFF
        count += feature != ABSENT
    return count


@inline
def _keep_once(scratch: Scratch, total: int) -> int:
    """List each known feature once. Without the numbers, this is three times as fast as `tally`."""
    present, is_new = scratch.present, scratch.cells
    present[0] = 1  # ABSENT is never new
    for index in range(total):
        bit = scratch.found[index] + 1
        before = present[bit >> 6]
        present[bit >> 6], is_new[index] = before | 1 << (bit & 63), ~before >> (bit & 63) & 1
    count = 0
    for index in range(total):
        feature = scratch.found[index]
        present[feature + 1 >> 6], scratch.ids[count] = 0, feature
        count += is_new[index]
    return count


@inline
def _keep_known(scratch: Scratch, first: int, last: int, count: int) -> int:
    for index in range(first, last):
        feature = scratch.found[index]
        scratch.ids[count] = feature
        count += feature != ABSENT
    return count


@inline
def _weigh_tfidf(idf: Floats, scratch: Scratch, total: int) -> int:
    count, values, squares = tally(scratch.found[:total], scratch), scratch.values, 0.0
    for index in range(count):
        values[index] *= idf[scratch.ids[index]]
        squares += values[index] * values[index]
    scale = 1.0 / math.sqrt(squares) if squares else 0.0
    for index in range(count):
        values[index] *= scale
    return count


@inline
def damping(tokens: float) -> float:
    return 1.0 / math.sqrt(max(tokens, 1))


@inline
def fading(strangeness: int, known: int) -> float:
    """How much a text's unknown words count, from 0 to 1, beside its `known` tokens.

    `strangeness` is their number plus that of their fragments. Past an allowance, more of them
    count for less in all, so that no amount of junk outvotes the known words.
    """
    return min((_ALLOWANCE + _PER_KNOWN * known) / max(strangeness, 1), 1.0) ** 2


@inline
def assign_values(
    weighting: int, idf: Floats, scratch: Scratch, total: int, tokens: int, matches: int
) -> int:
    """Fill `scratch.ids` and `scratch.values` from what `extract` found. Return how many."""
    if weighting == TFIDF:
        return _weigh_tfidf(idf, scratch, total)
    once = count = 0
    if weighting != COUNT:
        # For DAMPED, every lexicon match counts: it is their balance that tells.
        once = total - matches if weighting == DAMPED else total
        count = _keep_once(scratch, once)
    count = _keep_known(scratch, once, total, count)
    value = damping(tokens) if weighting == DAMPED else 1.0
    for index in range(count):
        scratch.values[index] = value
    return count
