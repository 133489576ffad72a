"""The self-tuned way from counts to weights."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from textbayes.arrays import Floats, Ids
from textbayes.inputs.labels import Label
from textbayes.kernels import views
from textbayes.kernels.blend import blend_rows, fold_fragments
from textbayes.kernels.count import LARGEST_TOTAL, ONE
from textbayes.kernels.views import Ledger
from textbayes.kernels.weights import Weights
from textbayes.model.balance import ByClass, class_factors, values_by_class
from textbayes.model.counts import WEIGHT, Counts
from textbayes.threads import share_out
from textbayes.tuning.evidence import Scale, Survey, survey
from textbayes.tuning.memory import memory_of

# Where tuning starts, and what it falls back on: one row for each family, one column for each view.
DEFAULT_MIX = np.array(
    [
        [0.4, 0.0, 0.0, 0.6, 0.0, 0.1],
        [0.1, 0.0, 0.0, 0.0, 0.0, 0.2],
        [0.0, 0.5, 0.1, 0.1, 0.0, 0.1],
        [0.5, 0.0, 0.0, 0.0, 0.1, 0.0],
        [0.3, 0.0, 0.0, 0.0, 0.2, 0.0],
        [0.0, 0.0, 4.0, 0.0, 0.0, 0.0],
    ]
)
_ROWS_AT_ONCE = 1 << 15
_LARGEST_WEIGHT = 1e6  # far beyond what tuning gives


@dataclass(frozen=True, eq=False)
class Blend:
    mix: Floats = field(default_factory=DEFAULT_MIX.copy)
    bias: list[list[Any]] = field(default_factory=list)  # pairs of label and number
    scale: Scale = field(default_factory=lambda: Scale(ONE, ONE))

    def to_json(self, labels: list[Label]) -> dict[str, Any]:
        """Without the biases of other classes, whose names must not outlive their texts."""
        kept = set(labels)
        bias = [pair for pair in self.bias if pair[0] in kept]
        return {"mix": self.mix.tolist(), "bias": bias, "scale": list(self.scale)}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Blend":
        mix = np.array(saved["mix"], np.float64).reshape(DEFAULT_MIX.shape)
        blend = cls(mix, saved["bias"], Scale(*map(float, saved["scale"])))
        bounded = all(
            abs(each) < _LARGEST_WEIGHT for each in [*mix.flat, *dict(blend.bias).values()]
        )
        if not (bounded and all(1 <= part <= LARGEST_TOTAL for part in blend.scale)):
            raise ValueError("blend")
        return blend

    def survey(self, counts: Counts) -> Survey:
        return survey(counts, self.scale, with_fragments=bool(self.mix[views.FRAGMENTS].any()))

    def biases(self, counts: Counts, class_weight: ByClass) -> Floats:
        tuned = values_by_class(self.bias, counts, 0.0)
        return np.asarray(tuned + np.log(class_factors(class_weight, counts)))

    def weights(
        self, counts: Counts, surveyed: Survey, class_weight: ByClass, threads: int
    ) -> Weights:
        """One table: the model's rows, then the fragments', then words' rows made dense."""
        evidence, classes = surveyed.evidence, len(counts.classes)
        own, borrowed = evidence.features.rows, evidence.fragments.rows
        (features, cells), (fragments, fragment_cells) = own.used.tolist(), borrowed.used.tolist()
        spans = np.concatenate([own.spans[:features], borrowed.spans[:fragments]])
        spans[features:, 0] += cells
        owners = np.concatenate([own.owners[:cells], borrowed.owners[:fragment_cells]])
        offsets = evidence.fragment_offsets
        narrow = spans[: max(len(offsets) - 1, 0), 1] < classes
        dense_cells = classes * np.count_nonzero(narrow & (offsets[1:] > offsets[:-1]))
        values, alive = np.zeros(len(owners) + dense_cells), np.empty(len(spans), np.uint8)

        def work(batch: tuple[Any, Ids], part: tuple[Ledger, int, int, int]) -> None:
            ledger, first, first_cell, first_row = part
            last = min(first + _ROWS_AT_ONCE, len(ledger.families))
            out = values[first_cell:], alive[first_row:]
            blend_rows(ledger, evidence.shares, self.mix, first, last, *batch, *out)

        tables = (evidence.features, 0, 0), (evidence.fragments, cells, features)
        parts = [
            (ledger, first, cell, row)
            for ledger, cell, row in tables
            for first in range(0, len(ledger.families), _ROWS_AT_ONCE)
        ]
        share_out(parts, _new_batch, work, threads)

        bias = self.biases(counts, class_weight)
        weights = Weights(
            spans=spans,
            owners=owners,
            values=values,
            families=alive,
            shared=np.zeros(0),
            norms=np.zeros((2, classes)),
            bias=bias,
            prior=bias,
            blank=_log_priors(counts, class_weight),
            order=evidence.order,
            fragments=surveyed.fragments.vocabulary.table,
            first_fragment=features,
            memory=memory_of(counts),
        )
        fold_fragments(weights, offsets, evidence.fragment_ids, len(owners))
        return weights


def _log_priors(counts: Counts, class_weight: ByClass) -> Floats:
    weights = counts.sizes[:, WEIGHT].clip(1) * class_factors(class_weight, counts)
    return np.asarray(np.log(weights / weights.sum()))


def _new_batch() -> tuple[Any, Ids]:
    return np.empty(views.BATCH_ITEMS, np.float32), np.empty((views.BATCH, 2), np.int32)
