"""The self-tuned way from counts to weights."""

from dataclasses import asdict, dataclass, field, replace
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

FAMILY_NAMES = ("words", "word pairs", "spelling", "opening words", "closing words", "lexicon")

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


@dataclass(frozen=True)
class Tuning:
    """What tuning found."""

    texts: int = 0
    """How many different texts the model was tuned on."""
    accuracy: float | None = None
    """The accuracy to expect on new texts, estimated by leaving each of those out."""
    evidence: dict[str, float] = field(default_factory=dict)
    """Each family of features, with its share of the evidence."""


@dataclass(frozen=True, eq=False)
class Blend:
    mix: Floats = field(default_factory=DEFAULT_MIX.copy)
    bias: list[list[Any]] = field(default_factory=list)  # pairs of label and number
    scale: Scale = field(default_factory=lambda: Scale(ONE, ONE))
    class_weight: ByClass = None
    tuning: Tuning = field(default_factory=Tuning)

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"mix": self.mix.tolist()}

    def only_for(self, labels: list[Label]) -> "Blend":
        """Without the biases of other classes, whose names must not outlive their texts."""
        kept = set(labels)
        return replace(self, bias=[pair for pair in self.bias if pair[0] in kept])

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Blend":
        mix = np.array(saved["mix"], np.float64).reshape(DEFAULT_MIX.shape)
        scale = Scale(*map(float, saved["scale"]))
        blend = replace(cls(**saved), mix=mix, scale=scale, tuning=Tuning(**saved["tuning"]))
        biases, tuning = list(dict(blend.bias).values()), blend.tuning
        figures = [*mix.flat, *biases, tuning.accuracy or 0, *tuning.evidence.values()]
        counted = type(tuning.texts) is int and 0 <= tuning.texts <= LARGEST_TOTAL
        scaled = all(1 <= part <= LARGEST_TOTAL for part in scale)
        if not (counted and scaled and all(abs(figure) < _LARGEST_WEIGHT for figure in figures)):
            raise ValueError("blend")
        return blend

    def likelihoods(self, weights: Floats) -> Floats | None:
        return None  # a blend's weights are not logarithms of probabilities

    def weigh(self, counts: Counts, threads: int, old: Weights | None, touched: Ids) -> Weights:
        """Any change moves the classes' shares, so all rows are weighed again."""
        return self.weigh_surveyed(counts, self.survey(counts), threads)

    def survey(self, counts: Counts) -> Survey:
        return survey(counts, self.scale, with_fragments=bool(self.mix[views.FRAGMENTS].any()))

    def biases(self, counts: Counts) -> Floats:
        tuned = values_by_class(self.bias, counts, 0.0)
        return np.asarray(tuned + np.log(class_factors(self.class_weight, counts)))

    def weigh_surveyed(self, counts: Counts, surveyed: Survey, threads: int) -> Weights:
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

        bias = self.biases(counts)
        weights = Weights(
            spans=spans,
            owners=owners,
            values=values,
            families=alive,
            shared=np.zeros(0),
            norms=np.zeros((2, classes)),
            bias=bias,
            prior=bias,
            blank=_log_priors(counts, self.class_weight),
            order=evidence.order,
            fragments=surveyed.fragments.vocabulary.table,
            first_fragment=features,
        )
        fold_fragments(weights, offsets, evidence.fragment_ids, len(owners))
        return weights


def _log_priors(counts: Counts, class_weight: ByClass) -> Floats:
    weights = counts.sizes[:, WEIGHT].clip(1) * class_factors(class_weight, counts)
    return np.asarray(np.log(weights / weights.sum()))


def _new_batch() -> tuple[Any, Ids]:
    return np.empty(views.BATCH_ITEMS, np.float32), np.empty((views.BATCH, 2), np.int32)
