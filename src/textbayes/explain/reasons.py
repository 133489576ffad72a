"""The main reasons for many answers at once."""

import numpy as np

from textbayes.arrays import Bools, Floats, Ids, Ids2D, Ints
from textbayes.explain.names import is_punctuation, plain_name
from textbayes.inputs.chunks import Chunk
from textbayes.inputs.labels import EVERY_TEXT
from textbayes.jit.compiling import inline, kernel
from textbayes.scoring.answers import highest
from textbayes.scoring.scorer import Scorer
from textbayes.scoring.weights import log_ratios
from textbayes.text.extractor import Extractor
from textbayes.text.scratch import Scratch
from textbayes.text.weighting import seen_mask, visit
from textbayes.vocabulary.hash_table import ABSENT, HashTable, look_up
from textbayes.vocabulary.keys import CATEGORY, NGRAM, WORD, kind_of, with_kind

MOST_REASONS = 100


@inline
def _shown_as(vocabulary: HashTable, feature: int) -> int:
    """A feature that repeats a word for its position is shown as that word."""
    low, high = vocabulary.keys[feature, 0], vocabulary.keys[feature, 1]
    if not CATEGORY < kind_of(high) < NGRAM:
        return feature
    word = look_up(vocabulary, low, with_kind(high, WORD), vocabulary.spellings, False)
    return feature if word == ABSENT else word


@kernel
def strongest_reasons(
    vocabulary: HashTable,
    offsets: Ints,
    ids: Ids,
    evidence: Floats,
    passed_over: Bools,
    scratch: Scratch,
    out: Ids2D,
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
            sums[scratch.seen[place] & 0xFFFFFFFF] += evidence[index] * (not passed_over[feature])
        for index in range(distinct):
            scratch.seen[scratch.cells[index]] = 0
        for rank in range(min(out.shape[1], distinct)):
            best = 0
            for index in range(distinct):
                best = index if sums[index] > sums[best] else best
            if sums[best] > 0:
                out[text, rank], sums[best] = features[best], 0.0


def main_reasons(
    scorer: Scorer, extractor: Extractor, chunk: Chunk, joint: Floats, count: int, plain: bool
) -> list[list[str]]:
    """For each text, the features that most favour its label. It overwrites the `joint` scores.

    `plain` reasons are for people: named as they would write them, and never bare punctuation.
    """
    vocabulary, weights = scorer.vocabulary, scorer.weights
    listing = extractor.listing(chunk, vocabulary, grow=False, weighted=True)
    pairs = weights.order[highest(joint, 2 - weights.multilabel)[0]]
    if weights.multilabel:
        pairs = np.pad(pairs, [(0, 0), (0, 1)], constant_values=EVERY_TEXT)
    label, against = pairs.repeat(np.diff(listing.offsets), axis=0).T
    evidence = listing.values * log_ratios(weights, listing.ids, label, against)
    passed_over = np.zeros(len(vocabulary), np.bool_)
    found = vocabulary.table, listing.offsets, listing.ids, evidence, passed_over
    names: dict[int, str] = {}
    while True:
        reasons = np.full((chunk.rows, count), -1, np.int32)
        strongest_reasons(*found, extractor.scratch, reasons)
        new = np.setdiff1d(reasons, [-1, *names])
        named = dict(zip(new.tolist(), vocabulary.names(new), strict=True))
        names |= {feature: plain_name(named[feature]) for feature in named} if plain else named
        if not (marks := [each for each in named if plain and is_punctuation(named[each])]):
            return [[names[feature] for feature in row if feature >= 0] for row in reasons.tolist()]
        passed_over[marks] = True
