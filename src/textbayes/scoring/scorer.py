"""Scores texts with one state of a model."""

import threading
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import numpy as np

from textbayes.arrays import Array, Floats
from textbayes.inputs.chunks import CHUNK_BYTES, Chunk, pack_bytes
from textbayes.inputs.columns import Column
from textbayes.inputs.examples import Batch, Examples, example_chunks
from textbayes.inputs.labels import Classes, Label, label_array
from textbayes.inputs.texts import split_chunk, spread, text_chunks
from textbayes.jit.pinning import pinned_call
from textbayes.scoring.answers import Answers, highest
from textbayes.scoring.given import Floors, Given
from textbayes.scoring.score_texts import (
    JOINT,
    LOG_PROBA,
    NO_MATRIX,
    Task,
    Verdicts,
    blank_verdicts,
    score_texts,
)
from textbayes.scoring.weights import Weights
from textbayes.text.analyzer import Analyzer
from textbayes.text.extractor import Extractor
from textbayes.threads import share_out, thread_count
from textbayes.vocabulary.vocabulary import Vocabulary

_SHARE_BYTES = 1 << 16  # of text to score by single words; less does not pay for a thread
_MOST_CELLS = 1 << 19  # of one part's matrix

_Result = TypeVar("_Result")

Keep = Callable[[Extractor, Chunk, Verdicts], _Result]
BoundKernel = Callable[[int, int], tuple[int, int]]  # takes the first text and the level

# The labels are numbered by `Classes`, which starts with the model's own in sorted order. With
# several labels for a text, EVERY_TEXT comes before those.
Judge = Callable[[Examples, Classes, Verdicts], None]


class Scorer:
    def __init__(
        self,
        analyzer: Analyzer,
        vocabulary: Vocabulary,
        idf: Floats,
        labels: list[Label],
        weights: Weights,
    ) -> None:
        self.analyzer = analyzer
        self.vocabulary = vocabulary
        self.idf = idf
        self.classes = label_array(labels)
        self.weights = weights
        self.floors = (
            Floors(np.full(len(labels), weights.threshold)) if weights.multilabel else None
        )

    def extractor(self) -> Extractor:
        return self.analyzer.extractor(self.idf)

    def blank(self, rows: int, level: int) -> Verdicts:
        return blank_verdicts(rows, len(self.classes) * (level >= JOINT))

    def bind(self, extractor: Extractor, chunk: Chunk, out: Verdicts) -> BoundKernel:
        """The kernel for these texts, until the extractor next supplies a need."""
        reading = chunk.data, chunk.offsets, *extractor.ready(self.vocabulary)
        scores = np.empty(len(self.weights.bias) + 1)
        return pinned_call(score_texts, Task(*reading, self.weights, scores, out))

    def score_chunk(self, extractor: Extractor, chunk: Chunk, level: int) -> Verdicts:
        out = self.blank(chunk.rows, level)
        extractor.run(chunk, lambda first: self.bind(extractor, chunk, out)(first, level))
        return out

    def _parts(self, chunk: Chunk, level: int) -> Iterable[Chunk]:
        """The chunk, cut so that no matrix is large, however many classes there are."""
        most_rows = _MOST_CELLS // len(self.classes)
        if level < JOINT or chunk.rows <= most_rows:
            return [chunk]
        return split_chunk(chunk, CHUNK_BYTES, most_rows)

    def map(
        self, texts: Column, level: int, n_jobs: int | None, keep: Keep[_Result]
    ) -> list[_Result]:
        """Score the texts part by part, and list what `keep` makes of each part, in order."""
        done: dict[int, _Result] = {}

        def work(extractor: Extractor, chunk: Chunk) -> None:
            for part in self._parts(chunk, level):
                verdicts = self.score_chunk(extractor, part, level)
                done[part.first_row] = keep(extractor, part, verdicts)

        threads = thread_count(n_jobs)
        least = _SHARE_BYTES // self.analyzer.settings.ngrams**2
        share_out(spread(text_chunks(texts), threads, least), self.extractor, work, threads)
        if not done:
            return [keep(self.extractor(), pack_bytes([]), self.blank(0, level))]
        return [done[row] for row in sorted(done)]

    def answer(
        self, texts: Column, level: int, n_jobs: int | None, floors: Floors | None = None
    ) -> Answers:
        """With several labels, each is given from its own floor on, by default the threshold."""
        if (floors := floors or self.floors) is None:
            return Answers(self.classes, *_joined(self.map(texts, level, n_jobs, _verdicts)))

        def keep(_: Extractor, __: Chunk, verdicts: Verdicts) -> tuple[Verdicts, Given]:
            given = floors.reached(verdicts.matrix, max(level, JOINT))
            return verdicts if level >= JOINT else verdicts._replace(matrix=NO_MATRIX), given

        parts, given = zip(*self.map(texts, max(level, JOINT), n_jobs, keep), strict=True)
        return Answers(self.classes, *_joined(parts), Given.joined(given))

    def matrix(self, texts: Column, level: int, n_jobs: int | None) -> Floats:
        return _joined(self.map(texts, level, n_jobs, _verdicts)).matrix

    def top(self, texts: Column, k: int, n_jobs: int | None) -> tuple[Array, Floats]:
        """Each text's `k` likeliest labels, best first, and their probabilities."""

        def keep(_: Extractor, __: Chunk, verdicts: Verdicts) -> tuple[Array, Floats]:
            return highest(verdicts.matrix, min(k, len(self.classes)))

        parts = self.map(texts, LOG_PROBA, n_jobs, keep)  # probabilities that round to 0 would tie
        positions, log_proba = map(np.concatenate, zip(*parts, strict=True))
        return self.classes[positions], np.exp(log_proba)

    def judge(self, batches: Iterable[Batch], level: int, n_jobs: int | None, take: Judge) -> None:
        """Score labelled texts, and hand each part's verdicts to `take`, one at a time."""
        classes = Classes.starting(self.weights.multilabel, self.classes.tolist())
        lock = threading.Lock()

        def work(extractor: Extractor, examples: Examples) -> None:
            for part in self._parts(examples.texts, level):
                start = part.first_row - examples.texts.first_row
                verdicts = self.score_chunk(extractor, part, level)
                with lock:
                    take(examples.take(slice(start, start + part.rows)), classes, verdicts)

        share_out(example_chunks(batches, classes), self.extractor, work, thread_count(n_jobs))


def _verdicts(_: Extractor, __: Chunk, verdicts: Verdicts) -> Verdicts:
    return verdicts


def _joined(parts: Sequence[Verdicts]) -> Verdicts:
    if len(parts) == 1:
        return parts[0]
    return Verdicts._make(map(np.concatenate, zip(*parts, strict=True)))
