"""The self-tuned way from counts to weights, with several labels for a text."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np

from textbayes.arrays import Floats, Ids
from textbayes.counts.counts import WEIGHT, Counts
from textbayes.counts.rows import Owners
from textbayes.deciding.suggesting import margins_from
from textbayes.inputs.labels import EVERY_TEXT, Label
from textbayes.methods.balance import ByClass, class_factors, values_by_class
from textbayes.scoring.weights import KNEE, Weights, tapered
from textbayes.tuning.blend import Blend
from textbayes.tuning.cases import NO_CLASS, TOKENS, Cases
from textbayes.tuning.evidence import Prepared
from textbayes.tuning.families import FAMILIES

_LARGEST = 1e9  # far beyond what tuning gives


class Common(NamedTuple):
    """What holds for every label. The last four are as in `Weights`."""

    intercept: float = 0.0
    prior_weight: float = 1.0
    threshold: float = 0.5
    stretch: float = 0.0
    longest: float = 1.0
    taper: float = 0.0


@dataclass(frozen=True, eq=False)
class LabelBlend(Blend):
    slopes: list[list[Any]] = field(default_factory=list)  # pairs of label and factor
    common: Common = field(default_factory=Common)

    def to_json(self, labels: list[Label]) -> dict[str, Any]:
        kept = set(labels)
        slopes = [pair for pair in self.slopes if pair[0] in kept]
        return super().to_json(labels) | {"slopes": slopes, **self.common._asdict()}

    @classmethod
    def from_json(cls, saved: dict[str, Any], shape: tuple[int, ...]) -> Self:
        common = Common._make(float(saved[name]) for name in Common._fields)
        numbers = [*common, *dict(saved["slopes"]).values()]
        shaped = 0 < common.threshold < 1 and abs(common.stretch) <= 1 and common.longest >= 1
        if not (shaped and 0 <= common.taper < 1 and all(abs(each) < _LARGEST for each in numbers)):
            raise ValueError("blend")
        return replace(super().from_json(saved, shape), slopes=saved["slopes"], common=common)

    def biases(self, counts: Counts, class_weight: ByClass) -> Floats:
        prior = self.common.prior_weight * prior_log_odds(counts, self.scale.weight)
        return _against_absence(
            super().biases(counts, class_weight) + self.common.intercept + prior
        )

    def margins(self, cases: Cases, counts: Counts) -> Floats:
        labels, common = cases.candidates[:, 1:], self.common
        shared = np.zeros_like(self.mix)
        shared[:FAMILIES, 0] = self.mix[:FAMILIES, 0]  # of words being known at all
        slopes = values_by_class(self.slopes, counts, 1.0)[labels]
        evidence = cases.scores(self.mix - shared) * slopes + cases.scores(shared)
        evidence *= cases.facts[:, [TOKENS]].clip(1, common.longest) ** common.stretch
        evidence *= (1 + evidence.max(axis=1, keepdims=True).clip(0) / KNEE) ** -self.compression
        log_odds = tapered(evidence + self.biases(counts, None)[labels], common.taper)
        return margins_from(common.threshold, np.where(labels == NO_CLASS, -np.inf, log_odds))

    def _blank(self, counts: Counts, class_weight: ByClass) -> Floats:
        log_factors = np.log(class_factors(class_weight, counts))
        return _against_absence(prior_log_odds(counts, self.scale.weight) + log_factors)

    def _adjust(self, counts: Counts, owners: Owners, values: Floats, by_piece: Floats) -> None:
        slopes = values_by_class(self.slopes, counts, 1.0)
        values[: len(owners)] *= np.append(0, slopes).take(owners)
        by_piece *= slopes

    def weights(
        self, counts: Counts, prepared: Prepared, class_weight: ByClass, threads: int
    ) -> Weights:
        weights = super().weights(counts, prepared, class_weight, threads)
        return weights._replace(**{name: getattr(self.common, name) for name in Common._fields[2:]})


def prior_log_odds(
    counts: Counts,
    text_weight: float,
    classes: Ids | slice = slice(None),
    left_out: Floats | int = 0,
) -> Floats:
    """By class, with half an average text more on either side."""
    texts = counts.sizes[:, WEIGHT] / text_weight
    having = np.maximum(texts[classes] - left_out, 0)
    return np.asarray(np.log((having + 0.5) / (texts[EVERY_TEXT] - texts[classes] + 0.5)))


def _against_absence(log_odds: Floats) -> Floats:
    log_odds[EVERY_TEXT] = 0
    return log_odds
