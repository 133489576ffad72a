"""Keeps a blend tuned as a model learns."""

import math
from dataclasses import replace

import numpy as np

from textbayes.arrays import Floats, Ids, Ints
from textbayes.kernels import views
from textbayes.kernels.leave_out import Cases, Findings
from textbayes.kernels.softmax import Problem
from textbayes.model.balance import values_by_class
from textbayes.model.counts import WEIGHT, Counts
from textbayes.model.sample import Contents, Sample
from textbayes.text.analyzer import Analyzer
from textbayes.tuning import newton
from textbayes.tuning.blend import DEFAULT_MIX, FAMILY_NAMES, Blend, Tuning
from textbayes.tuning.cases import candidate_offsets, find_left_out
from textbayes.tuning.evidence import Scale, Survey, fragments_fit, survey
from textbayes.tuning.newton import Belief

_RIDGE = 500.0  # divided by the square root of the number of texts
_STIFFNESS = np.repeat([1, 1, 16, 1, 1, 0.02], views.VIEWS)  # by family: its multiple of the ridge
_TEMPERATURE_RIDGE = 10.0  # on scaling the whole default mix, which few texts can settle
_FEWEST_FOR_ESTIMATE = 20

_GROWTH = 1.1  # a model is tuned again when it has grown by this factor
_FIRST_GROWTH = 1.01  # sooner at first, since a save may come next, and the texts are then gone
_MOST_FAMILIAR = 0.25  # more texts than this with nothing new in them were taught twice
_HARDER = 0.15  # texts that are wrong this much more often are corrections, and no fair sample


class Tuner:
    """Holds a sample of the texts learnt since the `base` blend. It lives only in memory."""

    def __init__(self, base: Blend, counts: Counts | None = None) -> None:
        self.sample = Sample()
        self._base = base
        self._base_weight = self._tuned_weight = total_weight(counts) if counts else 0.0

    def is_due(self, counts: Counts) -> bool:
        several = len(counts.sorted_classes()) > 1
        growth = _FIRST_GROWTH if self._tuned_weight == self._base_weight else _GROWTH
        return several and total_weight(counts) > growth * self._tuned_weight

    def tune(self, analyzer: Analyzer, counts: Counts, threads: int) -> tuple[Blend, Survey]:
        self._tuned_weight = total_weight(counts)
        old_share = self._base_weight / self._tuned_weight
        contents = self.sample.contents()
        scale = Scale(*_between(_scale_of(contents), self._base.scale, old_share).tolist())
        with_fragments = fragments_fit(counts)
        surveyed = survey(counts, scale, with_fragments)
        cases, weights = _cases_of(contents)
        found = find_left_out(analyzer, counts, surveyed.evidence, contents.texts, cases, threads)
        if old_share and 1 - found.novel.mean() > _MOST_FAMILIAR:
            weights = weights * found.novel
        blend = self._fit(counts, found, weights, old_share)
        mix = blend.mix.copy()
        mix[views.FRAGMENTS] *= with_fragments
        return replace(blend, mix=mix, scale=scale), surveyed

    def _fit(self, counts: Counts, found: Findings, weights: Floats, old_share: float) -> Blend:
        base, order, texts = self._base, counts.sorted_classes(), int(np.count_nonzero(weights))
        if texts == 0:
            return base
        weights = weights * texts / weights.sum()
        # Classes are ranked by label, so that the order of their arrival cannot matter.
        rank = np.zeros(len(counts.classes), np.int32)
        rank[order] = np.arange(len(order))
        candidates, shift = rank[found.candidates], np.zeros(len(order))
        if old_share:
            shift = _label_shift(counts.sizes[order, WEIGHT], candidates[:, 0], weights)
        offsets = shift[candidates] + candidate_offsets(len(order))
        problem = Problem(candidates, found.scores, offsets, weights)

        # What was learnt from fewer counts is worth less now.
        old_texts = base.tuning.texts * old_share
        prior = _default_belief(texts + old_texts, len(order))
        if old_texts:
            old_bias = values_by_class(base.bias, counts, 0.0)[order]
            prior = _with_memory(prior, problem, base.mix.ravel(), old_bias, old_texts / texts)
        fitted = newton.fit(problem, prior)
        # Each class counts in the estimate by its share of the model, not of the new texts.
        fair = weights * np.exp(-shift[candidates[:, 0]])
        right = newton.right_when_held_out(problem, fitted, np.zeros(len(order)))
        accuracy = float(fair @ right / fair.sum())

        if base.tuning.accuracy is not None and old_texts:
            achieved = weights @ newton.right_when_held_out(problem, fitted, shift) / texts
            if old_share > 0.5 and achieved < base.tuning.accuracy - _HARDER:
                return base
            old_part = old_texts / (old_texts + fair.sum())
            accuracy = float(_between(accuracy, base.tuning.accuracy, old_part))
        texts += round(old_texts)
        estimate = accuracy if texts >= _FEWEST_FOR_ESTIMATE else None
        return replace(
            base,
            mix=fitted.mix.reshape(DEFAULT_MIX.shape),
            bias=[list(pair) for pair in zip(counts.labels(), fitted.bias.tolist(), strict=True)],
            tuning=Tuning(texts, estimate, _evidence_shares(found, fitted.mix)),
        )


def total_weight(counts: Counts) -> float:
    return float(counts.sizes[:, WEIGHT].sum())


def _between(new: object, old: object, old_share: float) -> Floats:
    return np.asarray(new, np.float64) * (1 - old_share) + np.asarray(old, np.float64) * old_share


def _scale_of(contents: Contents) -> Scale:
    weights = np.add.reduceat(contents.weights, contents.offsets[:-1]).astype(np.float64)
    weights = weights.clip(max=np.quantile(weights, 0.99))  # one text may have countless copies
    return Scale(weights.mean(), (weights / np.sqrt(contents.tokens.clip(1))).mean())


def _cases_of(contents: Contents) -> tuple[Cases, Floats]:
    """One case for each text and label. Together, a text's cases weigh as one average copy."""
    offsets = contents.offsets
    texts = np.repeat(np.arange(contents.texts.rows), np.diff(offsets))
    copies = np.stack([offsets[texts], offsets[texts + 1]], axis=1)
    weights = contents.weights / np.add.reduceat(contents.rows, offsets[:-1])[texts]
    return Cases(texts, contents.labels, copies, contents.labels, contents.weights), weights


def _label_shift(learnt: Ints, labels: Ids, weights: Floats) -> Floats:
    """Allows for texts whose mix of classes is not the model's, which would drag the biases."""
    expected = learnt / learnt.sum() * weights.sum()
    return np.asarray(np.log(np.bincount(labels, weights, len(learnt)) / expected + 1e-6))


def _default_belief(texts: float, classes: int) -> Belief:
    ridge, mix = _RIDGE / math.sqrt(texts), DEFAULT_MIX.ravel()
    covariance = np.diag(1 / (ridge * _STIFFNESS)) + np.outer(mix, mix) / _TEMPERATURE_RIDGE
    return Belief(mix, np.linalg.inv(covariance), np.zeros(classes), np.full(classes, ridge))


def _with_memory(
    default: Belief, problem: Problem, mix: Floats, bias: Floats, ratio: float
) -> Belief:
    """An old blend's texts are gone, so `ratio` times the new ones' curvature stands in."""
    _, slopes = newton.loss_and_slopes(problem, mix, bias)
    memory = Belief(mix, slopes.curvature, bias, slopes.bias_curvature).weakened(ratio)
    held = default._replace(mix=mix, bias=bias).weakened(ratio / (1 + ratio))
    return default.weakened(1 / (1 + ratio)).joined(held).joined(memory)


def _evidence_shares(found: Findings, mix: Floats) -> dict[str, float]:
    """How much of the lead of the right class over the first rival each family gives."""
    own, rival = found.scores[:, : len(mix)], found.scores[:, len(mix) : 2 * len(mix)]
    leads = (own - rival).sum(axis=0) * mix
    by_family = leads.reshape(DEFAULT_MIX.shape).sum(axis=1).clip(0)
    ranked = sorted(zip(FAMILY_NAMES, by_family.tolist(), strict=True), key=lambda each: -each[1])
    return {name: lead / float(by_family.sum()) for name, lead in ranked if lead > 0}


def merged(ours: Blend, our_counts: Counts, theirs: Blend, their_weight: float) -> Blend:
    """The mean of two blends, by how much each model has learnt. Call before the counts merge."""
    share = their_weight / max(total_weight(our_counts) + their_weight, 1)
    our_bias, their_bias = dict(ours.bias), dict(theirs.bias)
    bias = [
        [label, float(_between(our_bias.get(label, own), their_bias.get(label, own), share))]
        for label, own in (our_bias | their_bias).items()
    ]
    larger = theirs if share > 0.5 else ours
    return replace(
        larger,
        mix=_between(ours.mix, theirs.mix, share),
        bias=bias,
        scale=Scale(*_between(ours.scale, theirs.scale, share).tolist()),
    )
