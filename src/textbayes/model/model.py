"""A fitted model: a method that can change, and a scorer that follows it, shared among threads."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from textbayes.arrays import Floats
from textbayes.deciding.label_shares import LabelQuantifier
from textbayes.deciding.policy import Decider, Decisions, Policy
from textbayes.deciding.quantify import Quantifier
from textbayes.deciding.track_record import TrackRecord
from textbayes.errors import NotFittedError
from textbayes.inputs.columns import Column
from textbayes.methods.method import Method
from textbayes.scoring.answers import Answers
from textbayes.scoring.given import Floors
from textbayes.scoring.quick import QuickScorer, lone_short_text
from textbayes.scoring.score_texts import BEST, JOINT, PROBA, probabilities_of
from textbayes.scoring.scorer import Scorer
from textbayes.text.extractor import Extractor
from textbayes.threads import Guard, thread_count

_MOST_DECIDERS = 32


class Model[MethodType: Method]:
    def __init__(self, method: MethodType, revision: int) -> None:
        self.method = method
        self.revision = revision
        self.guard = Guard()
        self._scorer: Scorer | None = None
        self._quick: QuickScorer | None = None
        self._record: list[TrackRecord | None] = []  # empty until it is asked for
        self._deciders: dict[Policy, Decider] = {}
        self._extractor: Extractor | None = None  # outlives changes, and so does its cache of stems

    def change(self, apply: Callable[[MethodType], object]) -> None:
        """Whole or not at all. Tuning and weights catch up when they are next needed."""

        def whole() -> None:
            self._scorer = self._quick = None
            self._record, self._deciders = [], {}
            apply(self.method)
            self.revision += 1

        self.guard.change(whole)

    @contextmanager
    def settled(self, n_jobs: int | None) -> Iterator[MethodType]:
        """The method, caught up with every change, which no other will disturb meanwhile."""
        with self.guard.reading():
            with self.guard.gate:
                if self._scorer is None:
                    self.method.settle(thread_count(n_jobs))
            yield self.method

    @contextmanager
    def scoring(self, n_jobs: int | None) -> Iterator[Scorer]:
        """A scorer that no change will disturb meanwhile."""
        with self.guard.reading():
            with self.guard.gate:
                scorer = self._current_scorer(n_jobs)
            yield scorer

    def answer(
        self, texts: Column, level: int, n_jobs: int | None, floors: Floors | None = None
    ) -> Answers:
        if (text := lone_short_text(texts)) is not None:
            with self.guard.gate:
                return (self._quick or self._new_quick(n_jobs)).answer(text, level, floors)
        with self.scoring(n_jobs) as scorer:
            return scorer.answer(texts, level, n_jobs, floors)

    def predict(self, texts: Column, n_jobs: int | None) -> Any:
        if (text := lone_short_text(texts)) is not None:
            with self.guard.gate:
                return (self._quick or self._new_quick(n_jobs)).label(text)
        return self.answer(texts, BEST, n_jobs).labels()

    def matrix(self, texts: Column, level: int, n_jobs: int | None) -> Floats:
        if (text := lone_short_text(texts)) is not None:
            with self.guard.gate:
                return (self._quick or self._new_quick(n_jobs)).matrix(text, level)
        with self.scoring(n_jobs) as scorer:
            return scorer.matrix(texts, level, n_jobs)

    def decide(self, texts: Column, policy: Policy, level: int, n_jobs: int | None) -> Decisions:
        """The thresholds and the scores come from one state of the model."""
        with self.guard.gate if lone_short_text(texts) is not None else self.guard.reading():
            with self.guard.gate:
                decider = self._deciders.get(policy) or self._new_decider(policy, n_jobs)
            level = PROBA if decider.needs_proba and level < JOINT else level
            answers = self.answer(texts, level, n_jobs, decider.floors)
        if not decider.needs_proba:
            return decider.decide(answers)
        return decider.decide(
            answers, answers.matrix if level == PROBA else probabilities_of(answers.matrix)
        )

    @contextmanager
    def quantifying(
        self, n_jobs: int | None
    ) -> Iterator[tuple[Scorer, Quantifier | LabelQuantifier]]:
        with self.scoring(n_jobs) as scorer:
            with self.guard.gate:
                kind = LabelQuantifier if scorer.weights.multilabel else Quantifier
                quantifier = kind(scorer.classes, self._track_record())
            yield scorer, quantifier

    def _new_decider(self, policy: Policy, n_jobs: int | None) -> Decider:
        scorer = self._current_scorer(n_jobs)
        record = self._track_record() if policy.precision else None
        decider = Decider(policy, scorer.classes, record, scorer.weights.threshold)
        if len(self._deciders) >= _MOST_DECIDERS:
            self._deciders.clear()
        self._deciders[policy] = decider
        return decider

    def _track_record(self) -> TrackRecord | None:
        self._record = self._record or [self.method.track_record()]
        return self._record[0]

    def _new_quick(self, n_jobs: int | None) -> QuickScorer:
        scorer = self._current_scorer(n_jobs)
        if self._extractor is None or self._extractor.settings is not scorer.analyzer.settings:
            self._extractor = scorer.extractor()
        self._quick = QuickScorer(scorer, self._extractor)
        return self._quick

    def _current_scorer(self, n_jobs: int | None) -> Scorer:
        if self._scorer is None:
            method, threads = self.method, thread_count(n_jobs)
            counts, labels = method.counts, method.counts.labels()
            if counts.multilabel and not labels:
                raise NotFittedError("The model has no label left. Teach it a text with a label.")
            if len(labels) < 2 - counts.multilabel:
                raise NotFittedError(
                    f"The model has texts of {'one class only' if labels else 'no class'}, "
                    "so it has nothing to choose between. Teach it at least two classes."
                )
            method.settle(threads)
            weights = method.weights(threads)
            self._scorer = Scorer(method.analyzer, counts.vocabulary, counts.idf, labels, weights)
        return self._scorer
