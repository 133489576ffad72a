"""Settings that give each class a number: priors and class weights."""

from typing import Any

import numpy as np

from textbayes.arrays import Floats
from textbayes.counts.counts import WEIGHT, Counts
from textbayes.inputs.labels import EVERY_TEXT

# None, a keyword, or [label, number] pairs: a JSON object would turn every label into a string.
ByClass = str | list[list[Any]] | None


def values_by_class(pairs: list[list[Any]], counts: Counts, default: float) -> Floats:
    given = dict(pairs)
    return np.array([given.get(label, default) for label in counts.classes.labels], np.float64)


def class_factors(class_weight: ByClass, counts: Counts) -> Floats:
    """How much each class's texts count. "balanced" makes all classes weigh the same."""
    if isinstance(class_weight, list):
        return values_by_class(class_weight, counts, 1.0)
    if class_weight is None:
        return np.ones(len(counts.classes))
    weights = counts.sizes[:, WEIGHT]
    if counts.multilabel:  # as much as the texts without the label
        return np.where(weights < weights[EVERY_TEXT], weights[EVERY_TEXT] / weights.clip(1) - 1, 1)
    return np.asarray(weights.sum() / max(int(np.count_nonzero(weights)), 1) / weights.clip(1))
