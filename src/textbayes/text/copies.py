"""The one definition of a copy, for tuning, cross-validation and the audit.

Texts with the same tokens are exact copies. A text is a near-copy of another that has most of its
word pairs, each weighed by its rarity. Copies of copies make one group.
"""

import math

import numpy as np

from textbayes.arrays import Floats, Ids, Ids2D
from textbayes.inputs.chunks import Chunk
from textbayes.jit.compiling import inline, kernel, vectorised
from textbayes.jit.intrinsics import prefetch
from textbayes.text.extractor import Extractor
from textbayes.text.identify import (
    BINS,
    EMPTY_BIN,
    Hashes,
    Identities,
    Sketches,
    blank_identities,
    identify_texts,
)

_LISTS, _STEPS = 5, 5  # a text is compared with _STEPS holders of each of its rarest pairs


@kernel
def link_holders(values: Hashes, slots: Ids2D, holders: Ids, previous: Ids) -> None:
    """For one bin: count the texts that have each text's value, and link them in a ring.

    `slots` is an empty hash table whose size is a power of two, and twice the texts' number.
    """
    mask = len(slots) - 1
    for text in range(len(values)):
        if values[text] == EMPTY_BIN:
            continue
        at = values[text] & mask
        while slots[at, 0] and values[slots[at, 1]] != values[text]:
            at = (at + 1) & mask
        previous[text] = slots[at, 1] if slots[at, 0] else -1
        slots[at, 0], slots[at, 1], holders[text] = slots[at, 0] + 1, text, at
    for text in range(len(values)):
        at = holders[text]
        holders[text] = 0 if values[text] == EMPTY_BIN else slots[at, 0]
        previous[text] = slots[at, 1] if previous[text] < 0 else previous[text]


@inline
def _root(groups: Ids, text: int) -> int:
    while groups[text] != text:
        groups[text] = groups[groups[text]]
        text = groups[text]
    return text


@vectorised
def _lies_within(
    ours: Hashes, theirs: Hashes, rarities: Floats, share: float, least: float
) -> bool:
    """Whether the other text has so much of this one's rare pairs.

    A bin in which the other has a smaller value says nothing, since ours may be hidden behind it.
    """
    shared = compared = 0.0
    for place in range(BINS):
        shared += rarities[place] * (ours[place] == theirs[place])
        compared += rarities[place] * (ours[place] <= theirs[place])
    return shared >= least and shared >= share * compared


@kernel
def join_near_copies(
    sketches: Sketches,
    holders: Ids2D,
    previous: Ids2D,
    rarity: Floats,
    share: float,
    least: float,
    rarities: Floats,
    others: Ids,
    groups: Ids,
) -> None:
    """Give each text the lowest number in its group. `groups` starts as 0, 1, 2 and so on.

    `rarity` is a pair's weight by its number of holders. `previous` is by bin and then text.
    `rarities` and `others` are working space.
    """
    for text in range(len(sketches)):
        held, common, unique = holders[text], 0.0, 0.0
        for place in range(BINS):
            rarities[place] = rarity[held[place]]
            common += rarities[place] * (held[place] > 1)
            unique += rarities[place] * (held[place] == 1)
        count = 0
        for _ in range(_LISTS * (common >= max(least, 2 * unique))):
            rarest = len(sketches) * BINS + BINS
            for place in range(BINS):
                rarest = min(rarest, held[place] * BINS + place if held[place] > 1 else rarest)
            place, other = rarest % BINS, text
            for _ in range(min(held[place] - 1, _STEPS) * (rarest // BINS <= len(sketches))):
                others[count] = other = previous[place, other]
                prefetch(sketches, other * BINS)
                prefetch(sketches, other * BINS + BINS - 1)
                count += 1
            held[place] = 0
        for other in others[:count]:
            if _lies_within(sketches[text], sketches[other], rarities, share, least):
                ours, theirs = _root(groups, text), _root(groups, other)
                groups[max(ours, theirs)] = min(ours, theirs)
    for text in range(len(sketches)):
        groups[text] = groups[groups[text]]


_SHARE = 0.75  # of the weight of a text's pairs
_FEWEST_PAIRS = 2.0  # by weight
_RARE = 200  # a pair weighs 1 if at most one text in so many has it, and less if more do
_UNIQUE = 0.2  # the weight of a pair that no other text has, such as one with an id in it


def identities_of(extractor: Extractor, chunk: Chunk) -> Identities:
    out = blank_identities(chunk.rows)

    def step(first: int) -> tuple[int, int]:
        reading = extractor.recipe, extractor.scratch
        return identify_texts(chunk.data, chunk.offsets, first, *reading, out)

    extractor.run(chunk, step)
    return out


def most_copies(texts: int) -> int:
    """What more than so many of these texts share is boilerplate, and no sign of copying."""
    return max(texts // 10, 4)


def group_copies(sketches: Hashes) -> Ids:
    """For distinct texts in order of fingerprint, the number of the first in each one's group."""
    texts = len(sketches)
    holders, previous = np.zeros((2, BINS, texts), np.int32)
    for values, *links in zip(sketches.T.copy(), holders, previous, strict=True):
        link_holders(values, np.zeros((2 << texts.bit_length(), 2), np.int32), *links)
    rarity = np.zeros(texts + 5)
    most = most_copies(texts)
    rarity[1 : most + 1] = (np.log1p(texts / np.arange(1, most + 1)) / math.log(_RARE)).clip(0, 1)
    rarity[1] *= _UNIQUE
    groups, work = (
        np.arange(texts, dtype=np.int32),
        (np.empty(BINS), np.empty(_LISTS * _STEPS, np.int32)),
    )
    join_near_copies(
        sketches, holders.T.copy(), previous, rarity, _SHARE, _FEWEST_PAIRS, *work, groups
    )
    return groups
