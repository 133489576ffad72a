"""The self-tuned way from counts to weights."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from textbayes.arrays import Floats, Ids, Ints
from textbayes.counts.count_texts import LARGEST_TOTAL, ONE
from textbayes.counts.counts import WEIGHT, Counts
from textbayes.counts.rows import NARROWEST, Owners
from textbayes.inputs.labels import Label
from textbayes.methods.balance import ByClass, class_factors, values_by_class
from textbayes.scoring.weights import Weights
from textbayes.threads import share_out
from textbayes.tuning import views
from textbayes.tuning.blend_rows import blend_rows, fold_fragments, make_dense
from textbayes.tuning.cases import NO_CLASS, Cases, rival_leads
from textbayes.tuning.evidence import Prepared, Scale, prepare
from textbayes.tuning.families import DEFAULT_MIX, FRAGMENTS, VECTORS
from textbayes.tuning.memory import memory_of
from textbayes.tuning.temperature import compressed, margins
from textbayes.tuning.views import FamilyCounts
from textbayes.vectors.centroids import piece_weights
from textbayes.vectors.table import Vectors
from textbayes.vocabulary.fragments import FragmentLister
from textbayes.vocabulary.pieces import NO_LENGTHS, lengths_of

_ROWS_AT_ONCE = 1 << 14
_WORDS_AT_ONCE = 1 << 12
_DENSE_FROM, _NEVER_DENSE = 4, 4  # one in so many of the classes; and cells
_LARGEST_WEIGHT = 1e6  # far beyond what tuning gives


@dataclass(frozen=True, eq=False)
class Blend:
    mix: Floats = field(default_factory=DEFAULT_MIX.copy)
    bias: list[list[Any]] = field(default_factory=list)  # pairs of label and number
    scale: Scale = field(default_factory=lambda: Scale(ONE, ONE))
    compression: float = 0.0

    def to_json(self, labels: list[Label]) -> dict[str, Any]:
        """Without the biases of other classes, whose names must not outlive their texts."""
        kept = set(labels)
        bias = [pair for pair in self.bias if pair[0] in kept]
        return {
            "mix": self.mix.tolist(),
            "bias": bias,
            "scale": list(self.scale),
            "compression": self.compression,
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any], shape: tuple[int, ...]) -> Self:
        mix = np.array(saved["mix"], np.float64).reshape(shape)
        blend = cls(
            mix, saved["bias"], Scale(*map(float, saved["scale"])), float(saved["compression"])
        )
        bounded = all(
            abs(each) < _LARGEST_WEIGHT for each in [*mix.flat, *dict(blend.bias).values()]
        )
        if not (
            bounded
            and 0 <= blend.compression < 1
            and all(1 <= part <= LARGEST_TOTAL for part in blend.scale)
        ):
            raise ValueError("blend")
        return blend

    def prepare(
        self, counts: Counts, vectors: Vectors | None = None, lister: FragmentLister | None = None
    ) -> Prepared:
        return prepare(
            counts, self.scale, bool(self.mix[FRAGMENTS].any()), vectors, lister or FragmentLister()
        )

    def evidence(self, cases: Cases) -> Floats:
        """By case and rival, its lead without the biases."""
        return compressed(cases.scores(self.mix), self.compression)

    def margins(self, cases: Cases, counts: Counts) -> Floats:
        """By case, how far it is from another answer, in log odds."""
        leads = self.evidence(cases) + rival_leads(self.biases(counts, None), cases.candidates)
        return margins(np.where(cases.candidates[:, 1:] == NO_CLASS, -np.inf, leads))[:, 0]

    def biases(self, counts: Counts, class_weight: ByClass) -> Floats:
        tuned = values_by_class(self.bias, counts, 0.0)
        return np.asarray(tuned + np.log(class_factors(class_weight, counts)))

    def _blank(self, counts: Counts, class_weight: ByClass) -> Floats:
        weights = counts.sizes[:, WEIGHT].clip(1) * class_factors(class_weight, counts)
        return np.asarray(np.log(weights / weights.sum()))

    def _adjust(self, counts: Counts, owners: Owners, values: Floats, by_piece: Floats) -> None:
        """Change weights class by class, before any are folded into words'."""

    def weights(
        self, counts: Counts, prepared: Prepared, class_weight: ByClass, threads: int
    ) -> Weights:
        """One table: the model's rows, the fragments', the pieces', and words' rows made dense."""
        evidence, classes = prepared.evidence, len(counts.classes)
        own, borrowed = evidence.features.rows, evidence.fragments.rows
        (features, cells), (fragments, fragment_cells) = own.used.tolist(), borrowed.used.tolist()
        spans = np.concatenate([own.spans[:features], borrowed.spans[:fragments]])
        spans[features:, 0] += cells
        owners = np.concatenate([own.owners[:cells], borrowed.owners[:fragment_cells]])
        folds = [(evidence.fragment_offsets, evidence.fragment_ids)]
        free, (_, words, _, vectors, centroids) = len(owners), prepared
        if vectors and centroids:
            pieces = prepared.fragments.vocabulary.match(vectors.pieces, insert=True)
            starts = free + classes * np.arange(len(pieces), dtype=np.int32)
            spans = np.concatenate([spans, np.stack([starts, np.full_like(starts, classes)], 1)])
            folds.append((centroids.offsets, pieces[centroids.pieces]))
            free += classes * len(pieces)
        widened = _to_widen(spans, words, classes)
        values, alive = np.zeros(free + classes * len(widened)), np.ones(len(spans), np.uint8)
        by_piece = values[len(owners) : free].reshape(-1, classes)
        if centroids:
            piece_weights(centroids, self.mix[VECTORS, 0], by_piece)

        def work(batch: tuple[Any, Ids], part: tuple[FamilyCounts, int, int, int]) -> None:
            counted, first, first_cell, first_row = part
            last = min(first + _ROWS_AT_ONCE, len(counted.families))
            out = values[first_cell:], alive[first_row:]
            blend_rows(counted, evidence.shares, self.mix, first, last, *batch, *out)

        tables = (evidence.features, 0, 0), (evidence.fragments, cells, features)
        parts = [
            (counted, first, cell, row)
            for counted, cell, row in tables
            for first in range(0, len(counted.families), _ROWS_AT_ONCE)
        ]
        share_out(parts, _new_batch, work, threads)
        self._adjust(counts, owners, values, by_piece)

        bias = self.biases(counts, class_weight)
        weights = Weights(
            spans=spans,
            owners=owners,
            values=values,
            known=alive,
            shared=np.zeros(0),
            norms=np.zeros(classes),
            bias=bias,
            prior=bias,
            blank=self._blank(counts, class_weight),
            order=counts.sorted_classes(),
            fragments=prepared.fragments.vocabulary.table,
            first_fragment=features,
            compression=self.compression,
            memory=memory_of(counts),
            pieces=lengths_of(prepared.fragments.vocabulary) if centroids else NO_LENGTHS,
        )

        def widen(_: None, first: int) -> None:
            make_dense(weights, widened[first : first + _WORDS_AT_ONCE], free + classes * first)

        def fold(_: None, first: int) -> None:
            for offsets, ids in folds:
                fold_fragments(weights, words[first : first + _WORDS_AT_ONCE], offsets, ids)

        for step, rows in (widen, widened), (fold, words):
            share_out(range(0, len(rows), _WORDS_AT_ONCE), lambda: None, step, threads)
        return weights


def _to_widen(spans: Ids, words: Ints, classes: int) -> Ints:
    """The sparse rows of words, and those so wide that a dense one is quicker to add."""
    if classes <= NARROWEST:
        return words[:0]
    wanted = spans[:, 1] > max(classes // _DENSE_FROM, _NEVER_DENSE)
    wanted[words] = True
    return np.flatnonzero(wanted & (spans[:, 1] < classes))


def _new_batch() -> tuple[Any, Ids]:
    return np.empty(views.BATCH_ITEMS, np.float32), np.empty((views.BATCH, 2), np.int32)
