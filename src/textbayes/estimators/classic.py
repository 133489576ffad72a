"""The classic algorithm, exactly as set."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from textbayes.arrays import Array
from textbayes.counts.count_texts import ONE
from textbayes.counts.counting import Job, Runner, Tally
from textbayes.counts.counts import Counts
from textbayes.counts.sample import Sample
from textbayes.counts.snapshot import pruned
from textbayes.errors import SettingsError
from textbayes.estimators import options
from textbayes.estimators.estimator import Estimator
from textbayes.methods.variants import VARIANTS, ClassicMethod, Variant
from textbayes.text.analyzer import Analyzer
from textbayes.text.settings import ENGLISH_NEGATORS, LONGEST_NGRAM, STRIPS, TextSettings
from textbayes.text.stemming import installed_release, stemmer_mismatch, warn_of_mismatch


@dataclass(eq=False, repr=False)
class NaiveBayes(Estimator):
    """Naive Bayes as in the textbook.

    Args:
        variant: "multinomial", "complement" or "bernoulli".
        alpha: Additive smoothing, above 0. 1 is Laplace's.
        ngrams: The longest run of words that counts. 2 means words and word pairs.
        weighting: "count", "binary" (presence) or "tfidf".
        negation: True marks words after an English negator with NOT_. Or give the negators.
        stop_words: A language, a list of words, or the Path of a file of them.
        stem: A language for Snowball stemming.
        lexicon: A path, several paths, or a mapping from word to category or score.
        class_prior: None to learn the priors, "uniform", or a mapping from label to prior.
        class_weight: "balanced", or a mapping from label to weight.
        lowercase: Whether letter case is folded.
        punctuation: Whether each punctuation mark is a token.
        strip: "urls", or "web" for URLs, @handles and HTML.
        min_count: Drop features that are counted less often.
        max_features: Keep only this many of the commonest features.
        n_jobs: Threads; all cores by default.
        fold_spelling: Whether accents, vowel marks and keyboard variants are ignored.
    """

    variant: str = "multinomial"
    alpha: float = 1.0
    ngrams: int = 1
    weighting: str = "count"
    negation: bool | options.WordList = False
    stop_words: str | options.WordList | None = None
    stem: str | None = None
    lexicon: options.LexiconSource | None = None
    class_prior: options.ClassNumbers = None
    class_weight: options.ClassNumbers = None
    lowercase: bool = True
    punctuation: bool = False
    strip: str | None = None
    min_count: int = 1
    max_features: int | None = None
    n_jobs: int | None = None
    fold_spelling: bool = False

    def _weighting(self) -> str:
        weighting: str = options.one_of("weighting", self.weighting, ("count", "binary", "tfidf"))
        if options.one_of("variant", self.variant, VARIANTS) == "bernoulli":
            if weighting == "tfidf":
                raise SettingsError(
                    "The bernoulli variant counts presence, so it cannot go with tfidf weighting. "
                    "Drop one of the two."
                )
            return "binary"
        return weighting

    def _settings(self) -> TextSettings:
        return TextSettings(
            lowercase=options.flag("lowercase", self.lowercase),
            punctuation=options.flag("punctuation", self.punctuation),
            strip=options.one_of("strip", self.strip, STRIPS),
            negators=options.negators(self.negation),
            stop_words=options.stop_words(self.stop_words),
            keep_negated_stop_words=isinstance(self.stop_words, str),
            stem=options.stemmer(self.stem),
            lexicon=options.lexicon(self.lexicon),
            ngrams=options.whole_number("ngrams", self.ngrams, LONGEST_NGRAM),
            weighting=self._weighting(),
            fold_spelling=options.flag("fold_spelling", self.fold_spelling),
            stemmer_release=None if self.stem is None else installed_release(),
        )

    def _train(self, analyzer: Analyzer, run: Runner) -> ClassicMethod:
        options.positive_number("alpha", self.alpha)  # before the texts are read
        limits = self._limits()
        if analyzer.settings.weighting == "tfidf":
            return self._method(analyzer, _count_tfidf(analyzer, run, *limits))
        return self._method(analyzer, _within_limits(run(Job(analyzer)).counts, *limits))

    def _method(self, analyzer: Analyzer, counts: Counts) -> ClassicMethod:
        variant = Variant(
            name=options.one_of("variant", self.variant, VARIANTS),
            alpha=options.positive_number("alpha", self.alpha),
            class_prior=options.by_class("class_prior", self.class_prior, counts.labels()),
            class_weight=options.by_class("class_weight", self.class_weight, counts.labels()),
        )
        return ClassicMethod(analyzer, counts, variant)

    def _limits(self) -> tuple[int, int | None]:
        least, most = options.whole_number("min_count", self.min_count), self.max_features
        return least, None if most is None else options.whole_number("max_features", most)

    def _passes(self) -> int:
        return 2 if self.weighting == "tfidf" else 1

    def _why_fixed(self) -> str | None:
        if self.weighting == "tfidf":
            return "tf-idf weights depend on the whole corpus"
        if self.min_count != 1 or self.max_features is not None:
            return "min_count or max_features has pruned some of its counts"
        return stemmer_mismatch(self._model.method.analyzer.settings) if self._model else None

    def _saved_params(self, settings: TextSettings) -> dict[str, Any]:
        params = self._fitted_params
        language = params["stop_words"] if isinstance(params["stop_words"], str) else None
        return {
            "weighting": str(params["weighting"]),
            "stop_words": language or settings.stop_words or None,
            "min_count": int(params["min_count"]),
            "max_features": params["max_features"] and int(params["max_features"]),
        }

    def _restore(
        self, analyzer: Analyzer, counts: Counts, saved: dict[str, Any], arrays: dict[str, Array]
    ) -> ClassicMethod:
        text, variant = analyzer.settings, Variant(**saved["method"])
        warn_of_mismatch(text)
        same = "ngrams", "stem", "lowercase", "punctuation", "strip", "fold_spelling"
        self.set_params(
            **saved["params"],
            **{name: getattr(text, name) for name in same},
            variant=variant.name,
            alpha=variant.alpha,
            negation=text.negators == ENGLISH_NEGATORS or text.negators or False,
            lexicon=options.Lexicon(text.lexicon) or None,
            class_prior=options.as_option(variant.class_prior),
            class_weight=options.as_option(variant.class_weight),
        )
        self._limits()
        if self._weighting() != text.weighting:
            raise ValueError("weighting")
        return self._method(analyzer, counts)


def _within_limits(counts: Counts, min_count: int, max_features: int | None) -> Counts:
    if min_count == 1 and max_features is None:
        return counts
    counts = pruned(counts, min_count, max_features)
    if not counts.features:
        raise SettingsError(f"No word is counted {min_count} times. Lower min_count.")
    return counts


def _count_tfidf(
    analyzer: Analyzer, run: Runner, min_count: int, max_features: int | None
) -> Counts:
    """The first pass finds in how many texts each feature is, and the second counts."""
    presence = Analyzer(replace(analyzer.settings, weighting="binary"))
    first = _within_limits(run(Job(presence, unweighted=True)).counts, min_count, max_features)
    texts, frequencies = first.texts, first.summary()[0] // ONE
    first.idf = np.log((1 + texts) / (1 + frequencies)) + 1
    counts = run(Job(analyzer, fixed=Tally(first, Sample()))).counts
    counts.idf = first.idf[first.vocabulary.match(counts.vocabulary, insert=False)]
    return counts
