"""A fitted model: counts that can change, and weights that follow them, shared among threads."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, Protocol, cast

import numpy as np

from textbayes.arrays import Array, Floats, Ids
from textbayes.errors import NotFittedError
from textbayes.inputs.columns import Column
from textbayes.kernels.score import BEST
from textbayes.kernels.weights import Weights
from textbayes.model.answers import Answers
from textbayes.model.counts import Counts
from textbayes.model.quick import QuickScorer, lone_short_text
from textbayes.model.scorer import Scorer
from textbayes.model.subtract import subtract
from textbayes.text.analyzer import Analyzer
from textbayes.text.extractor import Extractor
from textbayes.threads import Guard, thread_count

_NONE_TOUCHED: Ids = np.zeros(0, np.int32)


class Method(Protocol):
    """A function from counts to weights."""

    def weigh(self, counts: Counts, threads: int, old: Weights | None, touched: Ids) -> Weights: ...
    def likelihoods(self, weights: Floats) -> Floats | None: ...
    def to_json(self) -> dict[str, Any]: ...


class Model:
    def __init__(self, analyzer: Analyzer, counts: Counts, method: Method) -> None:
        self.analyzer = analyzer
        self.counts = counts
        self.method = method
        self.guard = Guard()
        self._scorer: Scorer | None = None
        self._quick: QuickScorer | None = None
        self._extractor: Extractor | None = None
        self._old_weights: Weights | None = None
        self._touched: list[Ids] = []

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Keep readers out. Weights catch up when they are next needed."""
        with self.guard.changing():
            self._scorer = self._quick = None
            yield

    def add(self, counts: Counts) -> None:
        """Call only while `changing`."""
        self._touch(self.counts.add(counts))

    def subtract(self, counts: Counts) -> None:
        """Call only while `changing`."""
        self._touch(subtract(self.counts, counts, self.analyzer.settings.weighting == "binary"))

    def _touch(self, features: Ids) -> None:
        self._scorer = self._quick = None
        self._touched.append(features)
        if len(self._touched) > 64:
            self._old_weights, self._touched = None, []

    @contextmanager
    def scoring(self, n_jobs: int | None) -> Iterator[Scorer]:
        """A scorer that no change will disturb meanwhile."""
        with ExitStack() as stack:
            with self.guard.gate:
                scorer = self._current_scorer(n_jobs)
                stack.enter_context(self.guard.reading())
            yield scorer

    def answer(self, texts: Column, level: int, n_jobs: int | None) -> Answers:
        if (text := lone_short_text(texts)) is not None:
            with self.guard.gate:
                return (self._quick or self._new_quick(n_jobs)).answer(text, level)
        with self.scoring(n_jobs) as scorer:
            return scorer.answer(texts, level, n_jobs)

    def predict(self, texts: Column, n_jobs: int | None) -> Array:
        if (text := lone_short_text(texts)) is not None:
            with self.guard.gate:
                return (self._quick or self._new_quick(n_jobs)).label(text)
        return self.answer(texts, BEST, n_jobs).labels()

    def _new_quick(self, n_jobs: int | None) -> QuickScorer:
        scorer = self._current_scorer(n_jobs)
        self._extractor = self._extractor or scorer.extractor()
        self._quick = QuickScorer(scorer, self._extractor)
        return self._quick

    def _current_scorer(self, n_jobs: int | None) -> Scorer:
        if self._scorer is None:
            classes = self.counts.sorted_classes()
            if len(classes) < 2:
                raise NotFittedError(
                    f"The model has texts of {'one class only' if len(classes) else 'no class'}, "
                    "so it has nothing to choose between. Teach it at least two classes."
                )
            touched = np.concatenate([_NONE_TOUCHED, *self._touched])
            weights = self.method.weigh(
                self.counts, thread_count(n_jobs), self._old_weights, touched
            )
            self.use(weights)
        return cast(Scorer, self._scorer)

    def use(self, weights: Weights) -> None:
        """Take weights that fit the counts as they are now."""
        self._scorer = Scorer(self.analyzer, self.counts, weights)
        self._old_weights, self._touched = weights, []
