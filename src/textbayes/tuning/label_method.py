"""The default model's method, with several labels for a text. Only the blend's fitting differs."""

import math

import numpy as np

from textbayes.arrays import Bools, Floats
from textbayes.deciding.bounds import TWO_SIDED
from textbayes.deciding.track_record import TrackRecord
from textbayes.scoring.familiarity import FEWEST_LEFT_OUT
from textbayes.scoring.weights import tapered
from textbayes.threads import plain_blas
from textbayes.tuning import casework, label_regression
from textbayes.tuning.blend import Blend
from textbayes.tuning.cases import GROUP_SIZE, Cases
from textbayes.tuning.estimate import (
    LEARNING_RATE,
    MOST_DOUBT,
    MOST_GROWTH,
    Tuning,
    describes,
    family_shares,
)
from textbayes.tuning.evidence import Scale, fragments_fit
from textbayes.tuning.families import FAMILIES, LABELS_MIX, without_dense
from textbayes.tuning.label_blend import LabelBlend
from textbayes.tuning.label_pairs import Paired, pairs_of
from textbayes.tuning.label_regression import LabelFit, sigmoid
from textbayes.tuning.left_out_answers import MOST_LAG, are_familiar, norm_of
from textbayes.tuning.picked import allow_estimate, were_picked
from textbayes.tuning.tuned_method import TunedMethod


class LabelMethod(TunedMethod):
    def _first_blend(self) -> Blend:
        return LabelBlend(LABELS_MIX[: FAMILIES + bool(self.vectors)].copy())

    def _fit(self, cases: Cases, scale: Scale, with_fragments: bool) -> tuple[Paired, LabelFit]:
        mix = self._untuned.mix.copy()
        if not with_fragments:
            without_dense(mix)
        data = pairs_of(cases, self.counts, scale.weight, mix)
        labels = len(self.counts.sorted_classes())
        return data, label_regression.fit(data.pairs, data.cases, labels, mix)

    @plain_blas()
    def _tuned(
        self, work: casework.Work, scale: Scale, with_fragments: bool, threads: int
    ) -> tuple[Blend, Tuning]:
        data, fitted = self._fit(work.cases, scale, with_fragments)
        bias, slopes = (
            [list(pair) for pair in zip(self.counts.labels(), each.tolist(), strict=True)]
            for each in (fitted.bias, fitted.slopes)
        )
        blend = LabelBlend(fitted.mix, bias, scale, fitted.compression, slopes, fitted.common)
        if not len(data.pairs.cases):
            return blend, Tuning()
        having = data.pairs.weights * data.pairs.truth
        leads = (having.astype(np.float32) @ data.pairs.views).reshape(fitted.mix.shape)
        f1, margin = self._micro_f1(data, fitted)
        shares = family_shares(leads * fitted.mix)
        return blend, Tuning(len(data.growth), None, shares, margin, micro_f1=f1)

    def _chances(self, data: Paired, fitted: LabelFit) -> Floats:
        log_odds = fitted.held_out + self._log_factors()[data.pairs.labels]
        return sigmoid(tapered(log_odds, fitted.common.taper)) * data.pairs.findable

    def _usable(self, data: Paired, most_lag: float) -> Bools | None:
        """The pairs that show how the model does now, if they are enough."""
        usable = describes(data.cases.facts, data.growth, most_lag)
        usable &= ~were_picked(data.cases.facts)
        # A label that came late was never tried on most texts that lack it.
        untried = data.pairs.truth @ (data.pairs.shifts > 1) > 0.02 * data.pairs.truth.sum()
        enough = usable.sum() >= max(FEWEST_LEFT_OUT, min(self.counts.distinct() / 2, 400))
        return usable[data.pairs.cases] if enough and not untried else None

    def _micro_f1(self, data: Paired, fitted: LabelFit) -> tuple[float | None, float | None]:
        """The estimate and its margin, unless it may be untrue."""
        usable = self._usable(data, MOST_GROWTH)
        if usable is None or not allow_estimate(were_picked(data.cases.facts)):
            return None, None
        pairs, given = data.pairs, self._chances(data, fitted) >= fitted.common.threshold
        weights, cases = pairs.weights * usable, len(data.growth)
        hits = np.bincount(pairs.cases, 2 * weights * given * pairs.truth, cases)
        sizes = np.bincount(pairs.cases, weights * (given + pairs.truth), cases)
        if not hits.any():
            return None, None
        f1 = hits.sum() / sizes.sum()
        variance = (hits - f1 * sizes) ** 2 @ data.cases.facts[:, GROUP_SIZE] + sizes.mean() ** 2
        error = math.sqrt(variance) / sizes.sum()
        drift = np.average(abs(data.growth), weights=sizes)
        bias = LEARNING_RATE * drift * min(1 - f1, 2 * f1)
        if error + bias > MOST_DOUBT:
            return None, None
        return float(f1), float(TWO_SIDED * error + bias)

    @plain_blas()
    def track_record(self) -> TrackRecord | None:
        data, fitted = self._fit(self._cases, self.blend.scale, fragments_fit(self.counts))
        if (usable := self._usable(data, MOST_LAG)) is None:
            return None
        pairs, facts = data.pairs, data.cases.facts
        # A pair stands twice where copies disagree: once as right, and once as wrong.
        shares = np.stack([1 - pairs.truth, pairs.truth]) * usable
        right, rows = shares.nonzero()
        cases = pairs.cases[rows]
        return TrackRecord(
            chosen=pairs.labels[rows],
            confidence=self._chances(data, fitted)[rows],
            right=right > 0,
            familiar=are_familiar(norm_of(self._cases, self.counts), facts)[cases],
            weights=pairs.weights[rows] * shares[right, rows],
            groups=facts[cases, GROUP_SIZE].astype(np.float64),
            texts=len(np.unique(cases)),
            most_texts=casework.most_texts(self.counts),
        )
