"""Scores texts with one state of a model."""

import threading
from collections.abc import Callable, Iterable
from typing import ClassVar

import numpy as np

from textbayes.inputs.chunks import Chunk
from textbayes.inputs.columns import Column
from textbayes.inputs.examples import Batch, Examples, example_chunks
from textbayes.inputs.labels import Classes, label_array
from textbayes.inputs.texts import text_chunks
from textbayes.kernels.jit import entry_point
from textbayes.kernels.score import JOINT, Verdicts, score_texts
from textbayes.kernels.weights import Weights
from textbayes.model.answers import Answers
from textbayes.model.counts import Counts
from textbayes.text.analyzer import Analyzer
from textbayes.text.extractor import Extractor
from textbayes.threads import share_out, thread_count

_NO_MATRIX = np.zeros((0, 0))

# The labels are numbered by `Classes`, which starts with the model's own in sorted order.
Judge = Callable[[Examples, Classes, Verdicts], None]


class Scorer:
    def __init__(self, analyzer: Analyzer, counts: Counts, weights: Weights) -> None:
        self.analyzer = analyzer
        self.counts = counts
        self.weights = weights
        self.classes = label_array(counts.labels())

    def extractor(self) -> Extractor:
        return self.analyzer.extractor(self.counts.idf)

    def blank(self, rows: int, level: int) -> Verdicts:
        matrix = np.empty((rows, len(self.classes))) if level >= JOINT else _NO_MATRIX
        return Verdicts(np.empty(rows, np.int32), np.empty(rows), np.empty(rows, np.bool_), matrix)

    def score_chunk(self, extractor: Extractor, chunk: Chunk, level: int) -> Verdicts:
        out, scores = self.blank(chunk.rows, level), np.empty(len(self.weights.bias) + 1)
        model = self.counts.vocabulary.table, self.weights, scores

        def step(first: int) -> tuple[int, int]:
            text = chunk.data, chunk.offsets, first, extractor.recipe, extractor.scratch
            return score_texts(*text, *model, level, out)

        extractor.run(chunk, step)
        return out

    def answer(self, texts: Column, level: int, n_jobs: int | None) -> Answers:
        done: dict[int, Verdicts] = {-1: self.blank(0, level)}

        def work(extractor: Extractor, chunk: Chunk) -> None:
            done[chunk.first_row] = self.score_chunk(extractor, chunk, level)

        share_out(text_chunks(texts), self.extractor, work, thread_count(n_jobs))
        parts = [done[row] for row in sorted(done)]
        return Answers(self.classes, *map(np.concatenate, zip(*parts, strict=True)))

    def judge(self, batches: Iterable[Batch], level: int, n_jobs: int | None, take: Judge) -> None:
        """Score labelled texts, and hand each chunk's verdicts to `take`, one at a time."""
        classes, lock = Classes(self.classes.tolist()), threading.Lock()

        def work(extractor: Extractor, examples: Examples) -> None:
            verdicts = self.score_chunk(extractor, examples.texts, level)
            with lock:
                take(examples, classes, verdicts)

        share_out(example_chunks(batches, classes), self.extractor, work, thread_count(n_jobs))


class QuickScorer:
    """Scores one short text with the same kernel, but with all set-up done beforehand.

    It is not thread-safe.
    """

    LONGEST = 4096  # characters
    _kernel: ClassVar[Callable[..., tuple[int, int]] | None] = None  # all models' types are alike

    def __init__(self, scorer: Scorer, extractor: Extractor) -> None:
        self._scorer = scorer
        self._extractor = extractor
        self._offsets = np.zeros(2, np.int64)
        scores = np.empty(len(scorer.weights.bias) + 1)
        self._model = scorer.counts.vocabulary.table, scorer.weights, scores
        if QuickScorer._kernel is None:
            text = np.frombuffer(b" ", np.uint8), self._offsets, 0
            arguments = *text, extractor.recipe, extractor.scratch, *self._model, 0
            QuickScorer._kernel = entry_point(score_texts, *arguments, scorer.blank(1, 0))
        self._score: Callable[..., tuple[int, int]] = QuickScorer._kernel

    def answer(self, text: str, level: int) -> Answers:
        extractor, offsets, scorer = self._extractor, self._offsets, self._scorer
        utf8 = text.encode(errors="replace")
        data, offsets[1] = np.frombuffer(utf8, np.uint8), len(utf8)
        out = scorer.blank(1, level)
        reading = extractor.recipe, extractor.scratch
        if self._score(data, offsets, 0, *reading, *self._model, level, out)[1]:
            out = scorer.score_chunk(extractor, Chunk(data, offsets), level)
        return Answers(scorer.classes, *out)
