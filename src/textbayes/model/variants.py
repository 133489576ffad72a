"""The classic ways from counts to weights: multinomial, complement and Bernoulli."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from textbayes.arrays import Floats, Ids, enlarged
from textbayes.kernels.count import ONE
from textbayes.kernels.variants import ABSENCE_UNIT, MEMO_ROWS, weigh_rows
from textbayes.kernels.weights import Weights
from textbayes.model.balance import ByClass, class_factors, values_by_class
from textbayes.model.counts import TOTAL, WEIGHT, Counts
from textbayes.text.extractor import NO_TABLE
from textbayes.threads import share_out

VARIANTS = ("multinomial", "complement", "bernoulli")  # in the order of the kernels' numbers
_ROWS_AT_ONCE = 1 << 17


@dataclass(frozen=True)
class Variant:
    name: str
    alpha: float
    class_prior: ByClass
    class_weight: ByClass

    def to_json(self) -> dict[str, Any]:
        return vars(self)

    def weigh(self, counts: Counts, threads: int, old: Weights | None, touched: Ids) -> Weights:
        """Weights for the counts. Where it can, this redoes only the touched rows of `old`."""
        order, rows = counts.sorted_classes(), counts.rows
        scales = class_factors(self.class_weight, counts) / ONE
        # Here a class's size is in every one of its cells.
        if old is None or self.name == "bernoulli" or self.class_weight == "balanced":
            touched = np.arange(counts.features, dtype=np.int32)
            values, shared, families = np.zeros(0), np.zeros(0), np.zeros(0, np.uint8)
        else:
            values, shared, families = old.values, old.shared, old.families
        values = enlarged(values, len(rows.counts))
        shared = enlarged(shared, len(rows.spans) if self.name == "complement" else 0)
        families = enlarged(families, len(rows.spans))

        settings = VARIANTS.index(self.name), self.alpha, scales, counts.sizes[:, WEIGHT].copy()
        absences = share_out(
            np.array_split(touched, len(touched) // _ROWS_AT_ONCE + 1),
            lambda: np.zeros(len(scales), np.int64),
            lambda absence, part: weigh_rows(
                rows, part, *settings, values, shared, families, absence, np.zeros((MEMO_ROWS, 2))
            ),
            threads,
        )

        size = int(np.count_nonzero(families[: counts.features]))
        documents, totals = (counts.sizes[:, [WEIGHT, TOTAL]] * scales[:, None])[order].T
        norms, prior = np.zeros((2, len(scales))), np.zeros(len(scales))
        norms[1, order] = self._norms(documents, totals, size)
        prior[order] = self._log_prior(counts, order, documents)
        bias = prior.copy()
        if self.name == "bernoulli":
            bias += np.sum(absences, axis=0) / ABSENCE_UNIT
            bias[order] -= size * np.log1p(self.alpha / (documents + self.alpha))
        return Weights(
            spans=rows.spans,
            owners=rows.owners,
            values=values,
            families=families,
            shared=shared,
            norms=norms,
            bias=bias,
            prior=prior,
            blank=bias,
            order=order,
            fragments=NO_TABLE,
            first_fragment=0,
        )

    def _norms(self, documents: Floats, totals: Floats, size: int) -> Floats:
        log_alpha = math.log(self.alpha)
        with np.errstate(divide="ignore"):  # a class may have no words
            if self.name == "bernoulli":
                return np.asarray(log_alpha - np.logaddexp(np.log(documents), log_alpha))
            smoothing = log_alpha + math.log(max(size, 1))
            if self.name == "complement":
                return np.asarray(np.logaddexp(np.log(totals.sum() - totals), smoothing))
            return np.asarray(log_alpha - np.logaddexp(np.log(totals), smoothing))

    def _log_prior(self, counts: Counts, order: Ids, documents: Floats) -> Floats:
        if isinstance(self.class_prior, list):
            documents = values_by_class(self.class_prior, counts, 1.0)[order]
        elif self.class_prior == "uniform":
            documents = np.ones(len(order))
        elif self.name == "complement":  # as published, it has no prior unless one is asked for
            return np.zeros(len(order))
        return np.asarray(np.log(documents / documents.sum()))

    def likelihoods(self, weights: Floats) -> Floats | None:
        """P(feature | class) from its weight; for complement, P(feature | other classes)."""
        if self.name == "bernoulli":
            return np.asarray(np.exp(-np.logaddexp(0, -weights)))
        return np.exp(-weights if self.name == "complement" else weights)
