"""Scores texts with one state of a model."""

import threading
from collections.abc import Callable, Iterable

import numpy as np

from textbayes.inputs.chunks import Chunk
from textbayes.inputs.columns import Column
from textbayes.inputs.examples import Batch, Examples, example_chunks
from textbayes.inputs.labels import Classes, label_array
from textbayes.inputs.texts import spread, text_chunks
from textbayes.kernels.pinning import pinned_call
from textbayes.kernels.score import JOINT, Task, Verdicts, score_texts
from textbayes.kernels.weights import Weights
from textbayes.model.answers import Answers
from textbayes.model.counts import Counts
from textbayes.text.analyzer import Analyzer
from textbayes.text.extractor import Extractor
from textbayes.threads import share_out, thread_count

NO_MATRIX = np.zeros((0, 0))
_SHARE_BYTES = 1 << 16  # of text to score by single words; less does not pay for a thread

BoundKernel = Callable[[int, int], tuple[int, int]]  # takes the first text and the level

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
        matrix = np.empty((rows, len(self.classes))) if level >= JOINT else NO_MATRIX
        return Verdicts(np.empty(rows, np.int32), np.empty(rows), np.empty(rows, np.bool_), matrix)

    def bind(self, extractor: Extractor, chunk: Chunk, out: Verdicts) -> BoundKernel:
        """The kernel for these texts, until the extractor next supplies a need."""
        reading = chunk.data, chunk.offsets, *extractor.ready(self.counts.vocabulary)
        scores = np.empty(len(self.weights.bias) + 1)
        return pinned_call(score_texts, Task(*reading, self.weights, scores, out))

    def score_chunk(self, extractor: Extractor, chunk: Chunk, level: int) -> Verdicts:
        out = self.blank(chunk.rows, level)
        extractor.run(chunk, lambda first: self.bind(extractor, chunk, out)(first, level))
        return out

    def answer(self, texts: Column, level: int, n_jobs: int | None) -> Answers:
        done: dict[int, Verdicts] = {}

        def work(extractor: Extractor, chunk: Chunk) -> None:
            done[chunk.first_row] = self.score_chunk(extractor, chunk, level)

        threads = thread_count(n_jobs)
        least = _SHARE_BYTES // self.analyzer.settings.ngrams**2
        share_out(spread(text_chunks(texts), threads, least), self.extractor, work, threads)
        parts = [done[row] for row in sorted(done)] or [self.blank(0, level)]
        whole = parts[0] if len(parts) == 1 else map(np.concatenate, zip(*parts, strict=True))
        return Answers(self.classes, *whole)

    def judge(self, batches: Iterable[Batch], level: int, n_jobs: int | None, take: Judge) -> None:
        """Score labelled texts, and hand each chunk's verdicts to `take`, one at a time."""
        classes, lock = Classes(self.classes.tolist()), threading.Lock()

        def work(extractor: Extractor, examples: Examples) -> None:
            verdicts = self.score_chunk(extractor, examples.texts, level)
            with lock:
                take(examples, classes, verdicts)

        share_out(example_chunks(batches, classes), self.extractor, work, thread_count(n_jobs))
