"""The one definition of a copy, for tuning, cross-validation and the audit.

Texts with the same tokens are exact copies. A text is a near-copy of another that has most of its
word pairs, each weighed by its rarity. Copies of copies make one group.
"""

import math

import numpy as np

from textbayes.arrays import Ids
from textbayes.inputs.chunks import Chunk
from textbayes.kernels.identify import BINS, Hashes, Identities, blank_identities, identify_texts
from textbayes.kernels.near_copies import join_near_copies, link_holders
from textbayes.text.extractor import Extractor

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
    holders, previous = np.zeros((2, texts, BINS), np.int32)
    link_holders(sketches, np.empty((2 << texts.bit_length(), 2), np.int32), holders, previous)
    rarity = np.zeros(texts + 5)
    most = most_copies(texts)
    rarity[1 : most + 1] = (np.log1p(texts / np.arange(1, most + 1)) / math.log(_RARE)).clip(0, 1)
    rarity[1] *= _UNIQUE
    groups, work = np.arange(texts, dtype=np.int32), np.empty(BINS)
    join_near_copies(sketches, holders, previous, rarity, _SHARE, _FEWEST_PAIRS, work, groups)
    return groups
