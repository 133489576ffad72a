"""The default model, which tunes and calibrates itself."""

from dataclasses import dataclass, replace
from os import PathLike
from typing import Any

from textbayes.arrays import Array
from textbayes.counts.counting import Job, Runner
from textbayes.counts.counts import Counts
from textbayes.estimators import options
from textbayes.estimators.estimator import Estimator
from textbayes.model.model import Model
from textbayes.text.analyzer import Analyzer
from textbayes.text.settings import TextSettings
from textbayes.tuning.estimate import Tuning
from textbayes.tuning.label_method import LabelMethod
from textbayes.tuning.tuned_method import SETTINGS, TunedMethod
from textbayes.vectors.table import Vectors


@dataclass(eq=False, repr=False)
class AutoNaiveBayes(Estimator):
    """Naive Bayes counts, with weights that are tuned and calibrated by leaving each text out.

    Args:
        lexicon: A path, several paths, or a mapping from word to category or score.
        class_weight: "balanced", or a mapping from label to weight. It multiplies the odds.
        n_jobs: Threads; all cores by default.
        vectors: Pretrained word vectors: a model2vec folder, its name on the Hugging Face hub, or
            a fastText or GloVe text file. They help most where there are few texts.
    """

    lexicon: options.LexiconSource | None = None
    class_weight: options.ClassNumbers = None
    n_jobs: int | None = None
    vectors: str | PathLike[str] | Vectors | None = None

    @property
    def tuning_(self) -> Tuning:
        """The estimated accuracy, and what the model relies on."""
        model: Model[TunedMethod] = self._fitted()
        with model.settled(self.n_jobs) as method:
            return method.tuning

    def _settings(self) -> TextSettings:
        return replace(SETTINGS, lexicon=options.lexicon(self.lexicon))

    def _train(self, analyzer: Analyzer, run: Runner) -> TunedMethod:
        vectors = options.vectors(self.vectors)
        tally = run(Job(analyzer, remembering=True))
        return self._method(analyzer, tally.counts, vectors).start(tally.sample)

    def _restore(
        self, analyzer: Analyzer, counts: Counts, saved: dict[str, Any], arrays: dict[str, Array]
    ) -> TunedMethod:
        self.lexicon = options.Lexicon(analyzer.settings.lexicon) or None
        self.class_weight = options.as_option(saved["method"]["class_weight"])
        self.vectors = Vectors.restored(saved["method"].get("vectors"), arrays)
        return self._method(analyzer, counts, self.vectors).restore(saved["method"], arrays)

    def _method(self, analyzer: Analyzer, counts: Counts, vectors: Vectors | None) -> TunedMethod:
        class_weight = options.by_class("class_weight", self.class_weight, counts.labels())
        kind = LabelMethod if counts.multilabel else TunedMethod
        return kind(analyzer, counts, class_weight, vectors)
