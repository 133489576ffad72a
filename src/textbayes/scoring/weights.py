"""The one form of weights that every model is scored with.

The weight of feature f for class c is `values[the cell of f and c] + norms[c]`, plus
`shared[f]` where there is such a term. A missing cell is 0, so weights are as sparse as counts.

With several labels for a text, a label's log odds are its score less that of class EVERY_TEXT,
which here stands for the label's absence.
"""

from typing import Any, NamedTuple

import numpy as np

from textbayes.arrays import Array, Bytes, Floats, Ids, Ids2D, Ints
from textbayes.counts.rows import NARROWEST, Owners, probe
from textbayes.inputs.labels import EVERY_TEXT
from textbayes.jit.compiling import inline, kernel
from textbayes.jit.intrinsics import add_four, prefetch
from textbayes.scoring.familiarity import NO_NORM, Norm
from textbayes.vocabulary.hash_table import ABSENT, HashTable
from textbayes.vocabulary.pieces import NO_LENGTHS

KNEE = 2.0
TAPER_FROM = -2.0  # log odds
SPARE_SCORES = 8  # take the free cells' zeros, which would queue up for a single place
_LINE = 8  # values in a line of the cache
_CELLS_AHEAD = 2048  # that are asked for before they are added; they fit the first-level cache


class Memory(NamedTuple):
    """The labels of the texts that were learnt, in order of fingerprint."""

    directory: Ints  # by a fingerprint's top bits, where its entries would start
    shift: int  # what leaves those bits
    fingerprints: Ints
    labels: Ids
    trust: Floats  # what is added to the label's probability, before all are scaled to sum to 1


NO_MEMORY = Memory(
    np.zeros(2, np.int64), 63, np.zeros(0, np.int64), np.zeros(0, np.int32), np.zeros(0)
)


class Weights(NamedTuple):
    spans: Ids2D  # as in Rows
    owners: Owners
    values: Floats
    known: Bytes  # 0 for a feature that was forgotten, which is ignored; or 1 + attestation
    shared: Floats  # may be empty
    norms: Floats  # by class
    bias: Floats  # what the weights are added to
    prior: Floats  # the part of that which is the log prior
    blank: Floats  # the scores of a text that adds nothing to `bias`
    order: Ids  # the numbers of the classes that have texts, by sorted label
    fragments: HashTable  # empty, or what unknown words are scored by
    compression: float  # the evidence is divided by (1 + its margin / KNEE) to this power
    first_fragment: int  # the feature that fragment 0 is
    memory: Memory
    norm: Norm = NO_NORM
    pieces: Ints = NO_LENGTHS  # their lengths, if `fragments` also holds pieces that have vectors
    threshold: float = 0.0  # with several labels, the probability from which one is given
    stretch: float = 0.0  # with several labels, the evidence grows as the tokens to this power,
    longest: float = 0.0  # up to so many
    taper: float = 0.0  # with several labels: see `tapered`

    @property
    def multilabel(self) -> bool:
        return self.threshold > 0


@inline
def tapered(log_odds: Any, taper: float) -> Any:
    """Words tell an unlikely label from a likely one better than that from a sure one.

    It takes numbers or arrays.
    """
    return log_odds - taper * np.maximum(log_odds - TAPER_FROM, 0.0)


@inline
def expect_rows(weights: Weights, features: Ids) -> None:
    """Ask early for the memory that `add_scores` will read first."""
    for feature in features:
        prefetch(weights.known, feature)
        if len(weights.bias) == NARROWEST:
            prefetch(weights.values, NARROWEST * feature)
        else:
            prefetch(weights.spans, 2 * feature)


@inline
def _expect_cells(weights: Weights, feature: int) -> int:
    """Ask for the memory of a row, and return how many cells that is."""
    start, classes = weights.spans[feature, 0], len(weights.bias)
    width: int = min(weights.spans[feature, 1], classes, _CELLS_AHEAD)
    prefetch(weights.values, start)
    prefetch(weights.values, start + width - 1)
    prefetch(weights.owners, start if width < classes else 0)
    for cell in range(start + _LINE, start + width, _LINE):
        prefetch(weights.values, cell)
        prefetch(weights.owners, cell if width < classes else 0)
    return width


@inline
def _add_pair(weights: Weights, ids: Ids, values: Floats, count: int, scores: Floats) -> None:
    """With two classes, rows need no spans and the sums stay in registers."""
    first = second = 0.0
    for index in range(count):
        value, cell = values[index] * (weights.known[ids[index]] != 0), NARROWEST * ids[index]
        first += value * (weights.values[cell] + weights.norms[0])
        second += value * (weights.values[cell + 1] + weights.norms[1])
    scores[1] += first
    scores[2] += second


@inline
def _add_dense(row: Floats, value: float, scores: Floats) -> None:
    whole = len(scores) & ~3
    for label in range(0, whole, 4):
        add_four(row, label, value, scores)
    for label in range(whole, len(scores)):
        scores[label] += value * row[label]


@inline
def add_scores(weights: Weights, ids: Ids, values: Floats, count: int, scores: Floats) -> None:
    """Add features' weights to `scores`, in which class c is item c + 1."""
    classes = len(weights.bias)
    by_class = scores[1 : classes + 1]
    if len(weights.shared):
        shared = 0.0
        for index in range(count):
            shared += values[index] * weights.shared[ids[index]]
        for label in range(classes):
            by_class[label] += shared
    if classes == NARROWEST:
        _add_pair(weights, ids, values, count, scores)
        return

    length, asked, ahead = 0.0, 0, 0
    for index in range(count):
        while asked < count and ahead < _CELLS_AHEAD:
            ahead += _expect_cells(weights, ids[asked])
            asked += 1
        feature, value = ids[index], values[index]
        start, width = weights.spans[feature, 0], weights.spans[feature, 1]
        ahead -= min(width, classes, _CELLS_AHEAD)
        if not weights.known[feature]:
            continue
        length += value
        if width >= classes:
            _add_dense(weights.values[start:], value, by_class)
        else:
            for cell in range(start, start + width):
                owner, waste = weights.owners[cell], classes + 1 + (cell & SPARE_SCORES - 1)
                scores[owner + waste * (owner == 0)] += value * weights.values[cell]
    _add_dense(weights.norms, length, by_class)


@inline
def weight_of(weights: Weights, feature: int, label: int) -> float:
    start, width = weights.spans[feature, 0], weights.spans[feature, 1]
    if width >= len(weights.bias):
        cell = start + label
    else:
        cell, _ = probe(weights.owners, start, width, label)
    weight: float = weights.norms[label] * (weights.known[feature] != 0)
    if len(weights.shared):
        weight += weights.shared[feature]
    return weight if cell == ABSENT else weight + float(weights.values[cell])


@kernel
def read_weights(weights: Weights, features: Ids, labels: Ids, out: Floats) -> None:
    for entry in range(len(features)):
        out[entry] = weight_of(weights, features[entry], labels[entry])


@kernel
def contrast(weights: Weights, features: Ids, labels: Ids, norms: float, out: Floats) -> None:
    """Each feature's weight for a class, less its mean weight for the other classes.

    `norms` is the sum of the norms over the classes.
    """
    total, classes = 0.0, len(weights.order)
    for entry in range(len(features)):
        feature = features[entry]
        if entry == 0 or feature != features[entry - 1]:
            start, width = weights.spans[feature, 0], weights.spans[feature, 1]
            total = norms * (weights.known[feature] != 0)
            for cell in range(start, start + width):
                total += weights.values[cell]
            if len(weights.shared):
                total += classes * weights.shared[feature]
        weight = weight_of(weights, feature, labels[entry])
        out[entry] = weight - (total - weight) / (classes - 1)


def weights_of(weights: Weights, features: Array, labels: Array | int) -> Floats:
    out = np.empty(len(features))
    classes = np.broadcast_to(labels, len(features)).astype(np.int32)
    read_weights(weights, features.astype(np.int32), classes, out)
    return out


def log_ratios(
    weights: Weights, features: Array, label: Array | int, against: Array | int
) -> Floats:
    return weights_of(weights, features, label) - weights_of(weights, features, against)


def contrasts(weights: Weights, features: Array, labels: Array) -> Floats:
    """λ: each feature's weight for its class, less its mean weight for the other classes."""
    if weights.multilabel:
        return log_ratios(weights, features, labels, EVERY_TEXT)
    out, norms = np.empty(len(features)), float(weights.norms[weights.order].sum())
    contrast(weights, features.astype(np.int32), labels.astype(np.int32), norms, out)
    return out
