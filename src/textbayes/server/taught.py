"""What a model was taught about a text, going by the fingerprints that it keeps."""

from bisect import bisect_left, bisect_right
from itertools import pairwise
from typing import Any, NamedTuple

from textbayes.counts.count_texts import ONE
from textbayes.counts.fingerprints import COPIES, FINGERPRINT, LABEL, WEIGHTS
from textbayes.estimators.estimator import Estimator
from textbayes.inputs.chunks import pack_strings
from textbayes.text.copies import identities_of


class Copies(NamedTuple):
    """The exact copies of a text that were learnt with one label, or one set of them."""

    label: Any  # a frozenset, where a text has several
    times: int
    weight: float  # of each


def fingerprints_of(model: Estimator, texts: list[str]) -> list[int]:
    chunk = pack_strings(list(map(model._text, texts)))
    return list(identities_of(model._current_analyzer().extractor(), chunk).fingerprints.tolist())


def copies_of(model: Estimator, fingerprint: int) -> list[Copies]:
    counts = model._fitted().method.counts
    table = counts.fingerprints.table
    column = table[:, FINGERPRINT]  # NumPy would copy all of it to search it
    entries = table[bisect_left(column, fingerprint) : bisect_right(column, fingerprint)]
    learnt = [
        Copies(counts.classes.labels[number], copies, weights / copies / ONE)
        for number, copies, weights in entries[:, [LABEL, COPIES, WEIGHTS]].tolist()
    ]
    if not (counts.multilabel and learnt):
        return learnt
    # Which copy had which labels is not kept, but any way of dealing them out has the same counts.
    whole, *parts = learnt
    return [
        Copies(frozenset(p.label for p in parts if p.times >= last), last - first, whole.weight)
        for first, last in pairwise(sorted({0, *(each.times for each in learnt)}))
    ]
