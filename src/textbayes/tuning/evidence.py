"""Counts arranged for the views: by family, with word fragments counted too."""

from typing import NamedTuple

import numpy as np

from textbayes.arrays import Bytes, Ids, Ints
from textbayes.counts.counts import WEIGHT, Counts
from textbayes.inputs.labels import EVERY_TEXT
from textbayes.tuning.blend_rows import count_fragments
from textbayes.tuning.families import FAMILIES, FAMILY_OF_KIND, FRAGMENTS, WORDS
from textbayes.tuning.remainder import Evidence
from textbayes.tuning.views import FamilyCounts, Shares, sum_families, sum_wide_rows
from textbayes.vectors.centroids import Centroids, centroids_of
from textbayes.vectors.table import Vectors
from textbayes.vocabulary import keys
from textbayes.vocabulary.fragments import FragmentLister

# Folding fragments in makes each word's row dense, so it is done only up to this many cells.
MOST_DENSE_CELLS = 1 << 24


class Scale(NamedTuple):
    """What an average text adds, with all its copies.

    Counts are measured against this, so repeating every row or scaling the weights changes nothing.
    """

    weight: float
    per_feature: float


class Prepared(NamedTuple):
    evidence: Evidence
    words: Ints  # those that have counts, if there are fragments
    fragments: Counts
    vectors: Vectors | None
    centroids: Centroids | None  # only with vectors and fragments


def families_of(counts: Counts) -> Bytes:
    return FAMILY_OF_KIND.take(counts.vocabulary.kinds[: counts.features])


def fragments_fit(counts: Counts) -> bool:
    if (classes := len(counts.classes)) <= 2 or counts.features * classes <= MOST_DENSE_CELLS:
        return True
    return bool(
        np.count_nonzero(counts.vocabulary.kinds <= keys.NEGATED) * classes <= MOST_DENSE_CELLS
    )


def prepare(
    counts: Counts,
    scale: Scale,
    with_fragments: bool,
    vectors: Vectors | None,
    lister: FragmentLister,
) -> Prepared:
    families = families_of(counts)
    fragments = Counts(counts.classes)
    words = offsets = np.zeros(0, np.int64)
    ids = np.zeros(0, np.int32)
    centroids = None
    if with_fragments:
        words = np.flatnonzero(families == WORDS)
        words = words[counts.totals(words) > 0]
        fragments, offsets, ids = _count_fragments(counts, words, lister)
        centroids = centroids_of(vectors, counts, words) if vectors else None
    tables = [
        FamilyCounts(each.rows, of_each, np.empty((each.features, 3)))
        for each, of_each in (
            (counts, families),
            (fragments, np.full(fragments.features, FRAGMENTS, np.uint8)),
        )
    ]
    order = counts.counted_classes()
    shares = _shares(counts, tables, scale, len(order))
    if len(counts.classes) > 2:
        for counted in tables:
            sum_wide_rows(counted, shares)
    evidence = Evidence(tables[0], tables[1], offsets, ids, shares, order)
    return Prepared(evidence, words, fragments, vectors, centroids)


def _count_fragments(
    counts: Counts, words: Ints, lister: FragmentLister
) -> tuple[Counts, Ints, Ids]:
    """A fragment counts once for each distinct word that has it, so its counts follow theirs."""
    vocabulary, word_offsets, ids = lister(counts.vocabulary, words)
    fragments = Counts(counts.classes, vocabulary)
    offsets = np.repeat(word_offsets, np.diff(np.r_[-1, words, counts.features]))
    shape = len(fragments.vocabulary), len(counts.classes)
    fragments.fill(
        lambda first: count_fragments(
            counts.rows, words, offsets, ids, first, fragments.rows, *shape
        )
    )
    return fragments, offsets, ids


def _shares(counts: Counts, tables: list[FamilyCounts], scale: Scale, classes: int) -> Shares:
    sums = np.zeros((FAMILIES, len(counts.classes)), np.int64)
    for counted in tables:
        sum_families(counted.rows, counted.families, sums)
    texts = max(counts.in_all(counts.sizes[:, WEIGHT]) / scale.weight, 1.0)
    whole = np.array([[counts.in_all(each)] for each in sums]) / scale.per_feature
    padding = whole / texts / 2 + 1e-9  # half an average text for every class
    totals = sums / scale.per_feature + padding
    whole += padding * (1 if counts.multilabel else classes)
    inverse = whole / totals
    inverse[:, EVERY_TEXT] *= not counts.multilabel
    units = 1 / scale.per_feature, 1 / scale.weight
    several = counts.multilabel
    return Shares(*units, float(texts), float(classes), totals, inverse, whole.ravel(), several)
