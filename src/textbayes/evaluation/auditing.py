"""Find the rows whose label the rest of the data contradicts."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from textbayes.arrays import Array, Bools, Floats, Ids, Ints
from textbayes.estimators.auto import AutoNaiveBayes
from textbayes.inputs.columns import Column
from textbayes.inputs.examples import Batch, as_batches, example_chunks, repeatable
from textbayes.inputs.labels import Classes, label_array
from textbayes.kernels.leave_out import Cases
from textbayes.model.counting import fixed_point


@dataclass(frozen=True)
class Audit:
    """The suspect rows, most suspect first."""

    rows: Ints
    """Their positions among the rows given, from 0."""
    labels: Array
    suggested: Array
    """The likeliest label, by a model that has learnt neither the text nor any copy of it."""
    confidence: Floats
    """The probability of the suggested label."""
    conflicting: Bools
    """Whether an identical text has another label. Such rows are listed even if they fit."""

    def __len__(self) -> int:
        return len(self.rows)


def audit(texts: Column, labels: Column | None = None, *, n_jobs: int | None = None) -> Audit:
    """Judge each row by all the others. Without `labels`, `texts` is what `read` returns."""
    batches = repeatable(as_batches(texts, labels, None))
    model = AutoNaiveBayes(n_jobs=n_jobs).fit(batches).left_out()
    given, copies, copy_labels, copy_weights = _find_copies(batches, model.classes)

    suggested, confidence, doubt = given.copy(), np.zeros(len(given)), np.zeros(len(given))
    for chunk, _, weights in example_chunks(batches, model.classes):
        learnt = np.flatnonzero(weights)
        rows = chunk.first_row + learnt
        if len(rows):
            cases = Cases(learnt, given[rows], copies[rows], copy_labels, copy_weights)
            candidates, log_proba = model.log_proba(chunk, cases)
            best = np.arange(len(rows)), log_proba.argmax(axis=1)
            suggested[rows], confidence[rows] = candidates[best], np.exp(log_proba[best])
            # A label that every class beats is more suspect than one with a close relative.
            leads = log_proba[:, 1:] - log_proba[:, :1]
            doubt[rows] = leads.max(axis=1) + leads.mean(axis=1)

    conflicting = copies[:, 1] - copies[:, 0] > 1
    suspects = np.flatnonzero((suggested != given) | conflicting)
    suspects = suspects[np.argsort(-doubt[suspects], kind="stable")]
    names = label_array(model.classes.labels)
    return Audit(
        rows=suspects,
        labels=names[given[suspects]],
        suggested=names[suggested[suspects]],
        confidence=confidence[suspects],
        conflicting=conflicting[suspects],
    )


def _find_copies(batches: Iterable[Batch], classes: Classes) -> tuple[Ids, Ints, Ids, Ints]:
    """By row, its label and a range in the last two: the labels and weights of its copies."""
    columns = [
        (chunk.digests(), labels, fixed_point(weights))
        for chunk, labels, weights in example_chunks(batches, classes)
    ]
    digests, labels, weights = map(np.concatenate, zip(*columns, strict=True))
    texts = np.unique(digests, return_inverse=True)[1]
    pairs, pair_of = np.unique((texts << 16 | labels)[weights > 0], return_inverse=True)
    sums = np.zeros(len(pairs), np.int64)
    np.add.at(sums, pair_of, weights[weights > 0])
    copies = np.searchsorted(pairs >> 16, np.stack([texts, texts + (weights > 0)], axis=1))
    return labels, copies, (pairs & 0xFFFF).astype(np.int32), sums
