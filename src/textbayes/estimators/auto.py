"""The default model, which tunes and calibrates itself."""

from dataclasses import replace
from typing import Any, cast

from textbayes.estimators import options
from textbayes.estimators.estimator import Estimator
from textbayes.estimators.merging import check_mergeable
from textbayes.kernels import views
from textbayes.model.counting import Job, Runner, Tally
from textbayes.model.counts import Counts
from textbayes.model.model import Method, Model
from textbayes.text.analyzer import Analyzer
from textbayes.text.settings import ENGLISH_NEGATORS, TextSettings
from textbayes.threads import thread_count
from textbayes.tuning.blend import Blend, Tuning
from textbayes.tuning.cases import LeftOut
from textbayes.tuning.evidence import fragments_fit
from textbayes.tuning.tuner import Tuner, merged, total_weight

# Saved models have these, so they can change only with the model format. Those first saved in
# format 1 keep their own `fold_spelling` and `pictographs`.
_SETTINGS = TextSettings(
    punctuation=True, negators=ENGLISH_NEGATORS, ngrams=2, edges=8, weighting="damped"
)


class AutoNaiveBayes(Estimator):
    """Naive Bayes counts, with weights that are tuned and calibrated by leaving each text out.

    Args:
        lexicon: A path, several paths, or a mapping from word to category or score.
        class_weight: "balanced", or a mapping from label to weight. It multiplies the odds.
        n_jobs: Threads; all cores by default.
    """

    _kind = "auto"

    def __init__(
        self,
        lexicon: options.LexiconSource | None = None,
        class_weight: options.ClassNumbers = None,
        n_jobs: int | None = None,
    ) -> None:
        self.lexicon = lexicon
        self.class_weight = class_weight
        self.n_jobs = n_jobs

    @property
    def tuning_(self) -> Tuning:
        """The estimated accuracy, and what the model relies on."""
        return _blend(self._fitted()).tuning

    def left_out(self) -> LeftOut:
        """Scores learnt texts as if they had not been learnt. The audit is built on this."""
        model = self._fitted()
        return LeftOut(model.analyzer, model.counts, _blend(model), thread_count(self.n_jobs))

    def _settings(self) -> TextSettings:
        return replace(_SETTINGS, fold_spelling=True, lexicon=options.lexicon(self.lexicon))

    def _job(self, analyzer: Analyzer) -> Job:
        return Job(analyzer, sampled=True)

    def _train(self, analyzer: Analyzer, run: Runner, complete: bool) -> Model:
        tally = run(self._job(analyzer))
        labels = tally.counts.labels()
        class_weight = options.by_class("class_weight", self.class_weight, labels)
        if complete:
            options.check_named_classes("class_weight", class_weight, labels)
        model = _TunedModel(analyzer, tally.counts, Blend(class_weight=class_weight))
        model.tuner = Tuner(_blend(model))
        model.tuner.sample = tally.sample
        self._tune(model)
        return model

    def _tune(self, model: "_TunedModel") -> None:
        if model.tuner and model.tuner.is_due(model.counts):
            threads = thread_count(self.n_jobs)
            blend, surveyed = model.tuner.tune(model.analyzer, model.counts, threads)
            model.method = blend
            model.use(blend.weigh_surveyed(model.counts, surveyed, threads))

    def _add(self, model: Model, tally: Tally) -> None:
        tuned = cast(_TunedModel, model)
        tuner = tuned.tuner or Tuner(_blend(model), model.counts)
        model.add(tally.counts)
        if tally.sample:  # texts that only change their label are not sampled
            tuner.sample.add(tally.sample, model.counts.numbers_of(tally.counts))
            tuned.tuner = tuner
            self._tune(tuned)

    def _merge(self, model: Model, counts: Counts, method: Method) -> None:
        ours, theirs = _blend(model), cast(Blend, method)
        check_mergeable("class_weight", ours.class_weight, theirs.class_weight)
        blend = merged(ours, model.counts, theirs, total_weight(counts))
        model.add(counts)
        blend.mix[views.FRAGMENTS] *= fragments_fit(model.counts)
        model.method, cast(_TunedModel, model).tuner = blend, None

    def _restore_model(self, analyzer: Analyzer, counts: Counts, method: dict[str, Any]) -> Model:
        if (
            replace(analyzer.settings, lexicon={}, fold_spelling=False, pictographs=True)
            != _SETTINGS
        ):
            raise ValueError("text settings")
        blend = Blend.from_json(method)
        class_weight = options.as_option(blend.class_weight)
        options.by_class("class_weight", class_weight, counts.labels())
        return _TunedModel(analyzer, counts, blend)

    def _portable_params(self, model: Model) -> dict[str, Any]:
        return {}

    def _restore_params(self, model: Model, portable: dict[str, Any]) -> None:
        self.lexicon = options.Lexicon(model.analyzer.settings.lexicon) or None
        self.class_weight = options.as_option(_blend(model).class_weight)


class _TunedModel(Model):
    tuner: Tuner | None = None

    def subtract(self, counts: Counts) -> None:
        super().subtract(counts)
        self.tuner = None  # its sample may hold the forgotten texts
        self.method = _blend(self).only_for(self.counts.labels())


def _blend(model: Model) -> Blend:
    return cast(Blend, model.method)
