"""The classic ways from counts to weights: multinomial, complement and Bernoulli."""

import dataclasses
import math
from typing import Any, NamedTuple, Self

import numpy as np

from textbayes.arrays import Array, Bytes, Floats, Ids, enlarged
from textbayes.counts.count_texts import ONE
from textbayes.counts.counting import Job
from textbayes.counts.counts import TOTAL, WEIGHT, Counts
from textbayes.errors import SettingsError
from textbayes.inputs.labels import EVERY_TEXT
from textbayes.methods.balance import ByClass, class_factors, values_by_class
from textbayes.methods.method import Method, check_mergeable
from textbayes.methods.variant_rows import (
    ABSENCE_UNIT,
    AGAINST_THE_REST,
    COMPLEMENT,
    MEMO_ROWS,
    weigh_rows,
)
from textbayes.scoring.weights import NO_MEMORY, Weights
from textbayes.text.analyzer import Analyzer
from textbayes.text.extractor import NO_TABLE
from textbayes.threads import share_out

VARIANTS = ("multinomial", "complement", "bernoulli")  # in the order of the kernels' numbers
_ROWS_AT_ONCE = 1 << 17
_MORE_LIKELY_THAN_NOT = math.nextafter(0.5, 1)
_CERTAIN = 1e6  # the prior log odds of a label that every text has
_MOST_CHANGES = 64  # that are followed row by row, between two sets of weights


class Variant(NamedTuple):
    name: str
    alpha: float
    class_prior: ByClass
    class_weight: ByClass


class ClassicMethod(Method):
    kind = "classic"

    def __init__(self, analyzer: Analyzer, counts: Counts, variant: Variant) -> None:
        super().__init__(analyzer, counts)
        self.variant = variant
        self._old: Weights | None = None
        self._touched: list[Ids] = []
        self._check_priors(counts)
        if counts.multilabel and variant.name == "bernoulli":
            raise SettingsError(
                "The bernoulli variant takes one label for each text. To count presence with "
                "several, use the multinomial variant with binary weighting."
            )

    def job(self) -> Job:
        """Once it has any fingerprints, it must keep them in step with its counts."""
        remembering = self.remembering or len(self.counts.fingerprints.table) > 0
        return dataclasses.replace(super().job(), remembering=remembering)

    def check_addable(self, counts: Counts) -> None:
        self._check_priors(counts)
        super().check_addable(counts)

    def _check_priors(self, counts: Counts) -> None:
        if isinstance(priors := self.variant.class_prior, list):
            for label in sorted(set(counts.labels()) - dict(priors).keys()):
                raise SettingsError(
                    f"class_prior has no prior for {label!r}. Give one for every class."
                )
            if counts.multilabel and any(prior >= 1 for _, prior in priors):
                raise SettingsError(
                    "With several labels for a text, class_prior is the share of texts that have "
                    "each. Give numbers below 1."
                )

    def check_mergeable(self, other: Self) -> None:
        names = "variant", *Variant._fields[1:]
        for name, ours, theirs in zip(names, self.variant, other.variant, strict=True):
            check_mergeable(name, ours, theirs)

    def saved(self) -> tuple[dict[str, Any], dict[str, Array]]:
        return self.variant._asdict(), {}

    def _touch(self, features: Ids) -> None:
        self._touched.append(features)
        if len(self._touched) > _MOST_CHANGES:
            self._old, self._touched = None, []

    def weights(self, threads: int) -> Weights:
        counts, (name, alpha, _, class_weight) = self.counts, self.variant
        order, rows = counts.sorted_classes(), counts.rows
        scales = class_factors(class_weight, counts) / ONE
        values, shared, known, absence = self._weighed_rows(scales, threads)
        size = int(np.count_nonzero(known[: counts.features]))
        documents, totals = (counts.sizes[:, [WEIGHT, TOTAL]] * scales[:, None])[order].T
        norms, prior = np.zeros((2, len(scales)))
        if counts.multilabel:
            sizes = counts.sizes[:, [WEIGHT, TOTAL]]
            other_documents, other_totals = (sizes[EVERY_TEXT] - sizes[order]).T / ONE
            smoothing = alpha * max(size, 1)
            norms[order] = np.log(alpha * (other_totals + smoothing) / (totals + smoothing))
            prior[order] = self._prior_log_odds(order, documents, other_documents)
        else:
            norms[order] = self._norms(documents, totals, size)
            prior[order] = self._log_prior(counts, order, documents)
        bias = prior.copy()
        if name == "bernoulli":
            bias += absence
            bias[order] -= size * np.log1p(alpha / (documents + alpha))
        weights = Weights(
            spans=rows.spans,
            owners=rows.owners,
            values=values,
            known=known,
            shared=shared,
            norms=norms,
            bias=bias,
            prior=prior,
            blank=bias,
            order=order,
            fragments=NO_TABLE,
            first_fragment=0,
            compression=0.0,
            memory=NO_MEMORY,
            threshold=_MORE_LIKELY_THAN_NOT * counts.multilabel,
        )
        self._old, self._touched = weights, []
        return weights

    def _weighed_rows(self, scales: Floats, threads: int) -> tuple[Floats, Floats, Bytes, Floats]:
        """`values`, `shared` and `known` of `Weights`, and each class's score for absent words.

        Where it can, this redoes only the rows that have changed.
        """
        counts, old, (name, alpha, _, class_weight) = self.counts, self._old, self.variant
        rows, formula = counts.rows, AGAINST_THE_REST if counts.multilabel else VARIANTS.index(name)
        # With these two, a class's size is in every one of its cells.
        if old is None or name == "bernoulli" or class_weight == "balanced":
            touched = np.arange(counts.features, dtype=np.int32)
            values, shared, known = np.zeros(0), np.zeros(0), np.zeros(0, np.uint8)
        else:
            touched = np.concatenate([np.zeros(0, np.int32), *self._touched])
            values, shared, known = old.values, old.shared, old.known
        values = enlarged(values, len(rows.counts))
        shared = enlarged(shared, len(rows.spans) if formula == COMPLEMENT else 0)
        known = enlarged(known, len(rows.spans))

        settings = formula, alpha, scales, counts.sizes[:, WEIGHT].copy()
        absences = share_out(
            np.array_split(touched, len(touched) // _ROWS_AT_ONCE + 1),
            lambda: np.zeros(len(scales), np.int64),
            lambda absence, part: weigh_rows(
                rows, part, *settings, values, shared, known, absence, np.zeros((MEMO_ROWS, 2))
            ),
            threads,
        )
        return values, shared, known, np.asarray(sum(absences) / ABSENCE_UNIT)

    def _norms(self, documents: Floats, totals: Floats, size: int) -> Floats:
        log_alpha = math.log(self.variant.alpha)
        with np.errstate(divide="ignore"):  # a class may have no words
            if self.variant.name == "bernoulli":
                return np.asarray(log_alpha - np.logaddexp(np.log(documents), log_alpha))
            smoothing = log_alpha + math.log(max(size, 1))
            if self.variant.name == "complement":
                return np.asarray(np.logaddexp(np.log(totals.sum() - totals), smoothing))
            return np.asarray(log_alpha - np.logaddexp(np.log(totals), smoothing))

    def _log_prior(self, counts: Counts, order: Ids, documents: Floats) -> Floats:
        if isinstance(self.variant.class_prior, list):
            documents = values_by_class(self.variant.class_prior, counts, 1.0)[order]
        elif self.variant.class_prior == "uniform":
            documents = np.ones(len(order))
        elif self.variant.name == "complement":  # As published, it has no prior.
            return np.zeros(len(order))
        return np.asarray(np.log(documents / documents.sum()))

    def _prior_log_odds(self, order: Ids, having: Floats, lacking: Floats) -> Floats:
        name, _, priors, _ = self.variant
        if isinstance(priors, list):
            having = values_by_class(priors, self.counts, 0.5)[order]
            lacking = 1 - having
        elif priors == "uniform" or name == "complement":
            having = lacking
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(lacking > 0, np.log(having / lacking), _CERTAIN)

    def likelihoods(self, weights: Floats) -> Floats | None:
        """P(feature | class) from its weight; for complement, P(feature | other classes)."""
        if self.counts.multilabel:
            return None
        if self.variant.name == "bernoulli":
            return np.asarray(np.exp(-np.logaddexp(0, -weights)))
        return np.exp(-weights if self.variant.name == "complement" else weights)
