"""The default model's method: counts, and a blend of views that it keeps tuned as they change."""

from dataclasses import asdict, replace
from typing import Any, Self

import numpy as np

from textbayes.arrays import Array, Floats
from textbayes.counts.count_texts import ONE
from textbayes.counts.counting import Tally
from textbayes.counts.counts import Counts
from textbayes.counts.fingerprints import WEIGHTS, first_entries
from textbayes.counts.sample import Sample
from textbayes.deciding.track_record import TrackRecord
from textbayes.methods.balance import ByClass, class_factors
from textbayes.methods.method import Method, check_mergeable
from textbayes.scoring.weights import Weights
from textbayes.text.analyzer import Analyzer
from textbayes.text.copies import group_copies
from textbayes.text.settings import ENGLISH_NEGATORS, TextSettings
from textbayes.threads import both
from textbayes.tuning import cases, casework, regression
from textbayes.tuning.blend import Blend
from textbayes.tuning.cases import AMONG_COPIES, NO_CASES, OUTDATED, Cases
from textbayes.tuning.estimate import Tuning, findings
from textbayes.tuning.evidence import Prepared, Scale, fragments_fit, prepare
from textbayes.tuning.families import FRAGMENTS, VECTORS_MIX
from textbayes.tuning.left_out_answers import norm_of, record_of
from textbayes.vectors.table import Vectors
from textbayes.vocabulary.fragments import FragmentLister

# Saved models have these, so they can change only with the model format. Those first saved in
# format 1 keep their own `fold_spelling` and `pictographs`.
SETTINGS = TextSettings(
    punctuation=True,
    negators=ENGLISH_NEGATORS,
    ngrams=2,
    edges=8,
    weighting="damped",
    fold_spelling=True,
)
_FEWEST_FOR_THREADS = 1000  # texts
_RETUNE = 0.01  # the blend is fitted again when this share of the texts has changed
_UPHEAVAL, _FEWEST_IN_UPHEAVAL = 0.05, 20  # forgetting so many texts at once outdates the cases


class TunedMethod(Method):
    """The blend is a function of the cases. Texts are scored as cases while they are at hand."""

    kind = "auto"
    remembering = True

    def __init__(
        self, analyzer: Analyzer, counts: Counts, class_weight: ByClass, vectors: Vectors | None
    ) -> None:
        super().__init__(analyzer, counts)
        self.class_weight = class_weight
        self.vectors = vectors
        self.blend = self._untuned = self._first_blend()
        self.tuning = Tuning()
        self._inherited: Blend | None = None  # tuned on texts that left no cases
        self._cases = NO_CASES
        self._sample = Sample()
        self._changed = 0  # texts, since the blend was fitted
        self._arrived = 0  # texts, since `settle`
        self._settled = True
        self._prepared: Prepared | None = None
        self._lister = FragmentLister()
        if vectors:
            vectors.check_classes(len(counts.classes))

    def _first_blend(self) -> Blend:
        return Blend(VECTORS_MIX.copy()) if self.vectors else Blend()

    def start(self, sample: Sample) -> Self:
        """Take the sample of the texts that the counts came from."""
        self._sample = sample
        self._arrived = self._note_change(self.counts)
        return self

    def check_addable(self, counts: Counts) -> None:
        if self.vectors:
            self.vectors.check_classes(len({*self.counts.classes.labels, *counts.classes.labels}))
        super().check_addable(counts)

    def add(self, tally: Tally) -> None:
        super().add(tally)
        self._sample.add(tally.sample)
        self._arrived += self._note_change(tally.counts)

    def subtract(self, counts: Counts) -> None:
        texts = self.counts.texts
        super().subtract(counts)
        if self._note_change(counts) >= max(_UPHEAVAL * texts, _FEWEST_IN_UPHEAVAL):
            self._cases.facts[:, OUTDATED] = 1
        agenda = casework.plan(self._cases, self._sample.contents(), self.counts)
        self._cases, self._sample = agenda.cases, agenda.texts.only()

    def check_mergeable(self, other: Self) -> None:
        check_mergeable("class_weight", self.class_weight, other.class_weight)
        check_mergeable("vectors", self.vectors, other.vectors)

    def copy(self) -> Self:
        twin = super().copy()
        twin._cases, twin._sample = self._cases._replace(facts=self._cases.facts.copy()), Sample()
        twin._sample.add(self._sample)
        return twin

    def merge(self, other: Self) -> None:
        inheritors = (each for each in (self, other) if each._inherited)
        larger = max(inheritors, key=lambda each: each.counts.unremembered().sum(), default=self)
        self.add(Tally(other.counts, other._sample))
        theirs = other._cases.renumbered(self.counts.numbers_of(other.counts))
        theirs = theirs.take(~np.isin(theirs.fingerprints, self._cases.fingerprints))
        self._cases, self._inherited = cases.joined([self._cases, theirs]), larger._inherited

    def _note_change(self, counts: Counts) -> int:
        texts = counts.texts
        self._changed += texts
        self._settled, self._prepared = False, None
        return texts

    def settle(self, threads: int) -> None:
        if self._settled:
            return
        counts, blend = self.counts, self.blend
        texts, with_fragments = counts.texts, fragments_fit(counts)
        outgrown = blend.mix[FRAGMENTS].any() and not with_fragments
        due = self._changed >= _RETUNE * texts or outgrown
        agenda = casework.plan(self._cases, self._sample.contents(), counts)
        scale = self._scale(agenda.tokens) if due else blend.scale
        work, tuning = casework.Work(agenda.cases, NO_CASES, np.ones_like(agenda.due)), self.tuning
        prepared, changed = None, self._changed
        if len(counts.counted_classes()) > 1:
            if agenda.due.any():
                prepared, groups = both(
                    lambda: prepare(counts, scale, with_fragments, self.vectors, self._lister),
                    lambda: group_copies(agenda.texts.identities.sketches),
                    threads if len(agenda.due) > _FEWEST_FOR_THREADS else 1,
                )
                few = 2 * self._arrived < texts
                work = casework.carry_out(
                    agenda, self.analyzer, counts, prepared, groups, blend, few, threads
                )
            if due:
                blend, tuning = self._tuned(work, scale, with_fragments, threads)
                changed = 0
        else:
            tuning = Tuning()
        sample = agenda.texts.take(np.flatnonzero(work.needed)).compact()
        prepared = prepared if blend.mix[FRAGMENTS].any() == with_fragments else None
        # Last, and with no call between them, so that an interrupt leaves all to be done again.
        self.blend, self.tuning, self._cases, self._sample = blend, tuning, work.cases, sample
        self._prepared, self._changed, self._arrived, self._settled = prepared, changed, 0, True

    def _tuned(
        self, work: casework.Work, scale: Scale, with_fragments: bool, threads: int
    ) -> tuple[Blend, Tuning]:
        counts, (cases, probes, _) = self.counts, work
        data, fitted = self._regression(cases, with_fragments, threads)
        bias = [list(pair) for pair in zip(counts.labels(), fitted.bias.tolist(), strict=True)]
        blend = Blend(fitted.mix, bias, scale, fitted.compression)
        biases = blend.biases(counts, self.class_weight)
        probes.facts[:, AMONG_COPIES] = probes.verdicts(blend.evidence(probes), biases)
        for each in (cases, data.cases):
            casework.copy_fact(probes, each, AMONG_COPIES)
        return blend, findings(data, fitted, counts, self._log_factors())

    def _regression(
        self, cases: Cases, with_fragments: bool, threads: int = 1
    ) -> tuple[regression.Weighed, regression.Fit]:
        data = regression.weighed(cases, self.counts)
        return data, regression.fit(
            data, self.counts, self._inherited or self._untuned, with_fragments, threads
        )

    def _log_factors(self) -> Floats:
        factors = class_factors(self.class_weight, self.counts)
        return np.log(factors[self.counts.sorted_classes()])

    def track_record(self) -> TrackRecord | None:
        if not len(self._cases.facts):
            return None
        data, fitted = self._regression(self._cases, fragments_fit(self.counts))
        return record_of(data, fitted, self.counts, self._log_factors())

    def _scale(self, tokens: Array) -> Scale:
        table = self.counts.fingerprints.table
        if self._inherited and self.counts.unremembered().sum() > len(table):
            return self._inherited.scale
        if len(table) == 0:
            return Scale(ONE, ONE)
        firsts, weights = first_entries(table), table[:, WEIGHTS]
        weights = weights[firsts] if self.counts.multilabel else np.add.reduceat(weights, firsts)
        weights = weights[: casework.MOST_TEXTS]
        most = np.quantile(weights, 0.99)  # one text may have countless copies
        weight = weights.clip(max=most).mean()
        damping = np.mean(tokens.clip(1) ** -0.5) if len(tokens) else 1e-3
        return Scale(float(weight), max(float(weight * damping), 1.0))

    def weights(self, threads: int) -> Weights:
        """Any change moves the classes' shares, so all rows are weighed again."""
        prepared = self._prepared or self.blend.prepare(self.counts, self.vectors, self._lister)
        self._prepared = None
        weights = self.blend.weights(self.counts, prepared, self.class_weight, threads)
        return weights._replace(norm=norm_of(self._cases, self.counts))

    def saved(self) -> tuple[dict[str, Any], dict[str, Array]]:
        labels = self.counts.labels()
        description = {
            **self.blend.to_json(labels),
            "class_weight": self.class_weight,
            "tuning": asdict(self.tuning),
            "changed": self._changed,
            "inherited": self._inherited and self._inherited.to_json(labels),
        }
        arrays = self._cases.renumbered(self.counts.ranks()).arrays()
        if self.vectors:
            description["vectors"], arrays = self.vectors.name, arrays | self.vectors.arrays()
        return description, arrays

    def restore(self, saved: dict[str, Any], arrays: dict[str, Array]) -> Self:
        settings = replace(self.analyzer.settings, lexicon={}, fold_spelling=True, pictographs=True)
        if settings != SETTINGS:
            raise ValueError("text settings")
        shape = self._untuned.mix.shape
        self.blend, self.tuning = (
            self._untuned.from_json(saved, shape),
            Tuning.from_json(saved["tuning"]),
        )
        if saved["inherited"] is not None:
            self._inherited = Blend.from_json(saved["inherited"], shape)
        self._cases = cases.restored(arrays, len(self.counts.classes), self.blend.mix.size)
        self._changed = int(float(saved["changed"]))
        return self
