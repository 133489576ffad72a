"""Pick each text's strongest features."""

from textbayes.arrays import Floats, Ids, Ints
from textbayes.kernels.jit import inline, kernel
from textbayes.kernels.keys import CATEGORY, NGRAM, WORD, kind_of, with_kind
from textbayes.kernels.scratch import Scratch
from textbayes.kernels.table import ABSENT, Table, look_up
from textbayes.kernels.weighting import seen_mask, visit


@inline
def _shown_as(vocabulary: Table, feature: int) -> int:
    """A feature that repeats a word for its position is shown as that word."""
    low, high = vocabulary.keys[feature, 0], vocabulary.keys[feature, 1]
    if not CATEGORY < kind_of(high) < NGRAM:
        return feature
    word = look_up(vocabulary, low, with_kind(high, WORD), vocabulary.spellings, False)
    return feature if word == ABSENT else word


@kernel
def strongest_reasons(
    vocabulary: Table, offsets: Ints, ids: Ids, evidence: Floats, scratch: Scratch, out: Ids
) -> None:
    """For each text, write the features with the most evidence in all, strongest first."""
    features, sums = scratch.ids, scratch.values
    for text in range(len(out)):
        mask, distinct = seen_mask(offsets[text + 1] - offsets[text]), 0
        for index in range(offsets[text], offsets[text + 1]):
            feature, before = _shown_as(vocabulary, ids[index]), distinct
            distinct = visit(scratch, mask, feature + 1, distinct)
            # The low half of a place in `seen` is free to say which sum is this feature's.
            place = scratch.cells[before]
            if distinct > before:
                features[before], sums[before] = feature, 0.0
                scratch.seen[place] += before
            scratch.seen[place] -= 1
            sums[scratch.seen[place] & 0xFFFFFFFF] += evidence[index]
        for index in range(distinct):
            scratch.seen[scratch.cells[index]] = 0
        for rank in range(min(out.shape[1], distinct)):
            best = 0
            for index in range(distinct):
                best = index if sums[index] > sums[best] else best
            if sums[best] > 0:
                out[text, rank], sums[best] = features[best], 0.0
