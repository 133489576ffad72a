"""Scores texts with one state of a model."""

import threading
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from textbayes.arrays import Array, Floats, Floats2D
from textbayes.inputs.chunks import CHUNK_BYTES, Chunk, pack_bytes
from textbayes.inputs.columns import Column
from textbayes.inputs.examples import Batch, Examples, example_chunks
from textbayes.inputs.labels import Classes, Label, label_array
from textbayes.inputs.texts import split_chunk, spread, text_chunks
from textbayes.jit.pinning import pinned_call
from textbayes.scoring.answers import Answers, highest
from textbayes.scoring.given import NO_FLOORS, NOT_GIVEN, Floors, Given
from textbayes.scoring.score_texts import (
    JOINT,
    LOG_PROBA,
    Task,
    Verdicts,
    blank_verdicts,
    score_texts,
)
from textbayes.scoring.weights import SPARE_SCORES, Weights
from textbayes.text.analyzer import Analyzer
from textbayes.text.extractor import Extractor
from textbayes.threads import share_out, thread_count
from textbayes.vocabulary.vocabulary import Vocabulary

_SHARE_BYTES = 1 << 16  # of text to score by single words; less does not pay for a thread
_USUAL_LABELS = 4  # of a text; room for more is made on demand
_MOST_CELLS = 1 << 19  # of one part's matrix


type Keep[Result] = Callable[[Extractor, Chunk, Verdicts], Result]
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
        self._idle: list[Extractor] = []  # a new one costs as much as scoring fifty texts

    def extractor(self) -> Extractor:
        return self.analyzer.extractor(self.idf)

    def _spare_extractor(self) -> Extractor:
        try:
            return self._idle.pop()
        except IndexError:
            return self.extractor()

    def blank(self, rows: int, level: int) -> Verdicts:
        return blank_verdicts(rows, len(self.classes) * (level >= JOINT))

    def bind(
        self, extractor: Extractor, chunk: Chunk, floors: Floats2D, out: Verdicts
    ) -> BoundKernel:
        """The kernel for these texts, until the extractor next supplies a need."""
        reading = chunk.data, chunk.offsets, *extractor.ready(self.vocabulary)
        scores = np.zeros(len(self.weights.bias) + 1 + SPARE_SCORES), np.empty(len(self.classes))
        return pinned_call(score_texts, Task(*reading, self.weights, *scores, floors, out))

    def score_chunk(
        self, extractor: Extractor, chunk: Chunk, level: int, floors: Floors | None = None
    ) -> Verdicts:
        """With `floors`, the verdicts have the labels that are given."""
        out, table = self.blank(chunk.rows, level), floors.table if floors else NO_FLOORS
        if floors:
            out = out._replace(given=Given.blank(chunk.rows, _USUAL_LABELS * chunk.rows))

        def enlarge(_: int) -> None:
            nonlocal out
            out = out._replace(given=out.given.enlarged())

        extractor.run(
            chunk, lambda first: self.bind(extractor, chunk, table, out)(first, level), enlarge
        )
        return out._replace(given=out.given.filled()) if floors else out

    def _parts(self, chunk: Chunk, level: int) -> Iterable[Chunk]:
        """The chunk, cut so that no matrix is large, however many classes there are."""
        most_rows = _MOST_CELLS // len(self.classes)
        if level < JOINT or chunk.rows <= most_rows:
            return [chunk]
        return split_chunk(chunk, CHUNK_BYTES, most_rows)

    def map[Result](
        self,
        texts: Column,
        level: int,
        n_jobs: int | None,
        keep: Keep[Result],
        floors: Floors | None = None,
    ) -> list[Result]:
        """Score the texts part by part, and list what `keep` makes of each part, in order."""
        done: dict[int, Result] = {}

        def work(extractor: Extractor, chunk: Chunk) -> None:
            for part in self._parts(chunk, level):
                verdicts = self.score_chunk(extractor, part, level, floors)
                done[part.first_row] = keep(extractor, part, verdicts)

        threads = thread_count(n_jobs)
        least = _SHARE_BYTES // self.analyzer.settings.ngrams**2
        chunks = spread(text_chunks(texts), threads, least)
        extractors = share_out(chunks, self._spare_extractor, work, threads)
        if not done:
            work(extractors[0], pack_bytes([]))
        self._idle += [each for each in extractors if each.is_light]
        return [done[row] for row in sorted(done)]

    def answer(
        self, texts: Column, level: int, n_jobs: int | None, floors: Floors | None = None
    ) -> Answers:
        """With several labels, each is given from its own floor on, by default the threshold."""
        floors = floors or self.floors
        *columns, given = _joined(self.map(texts, level, n_jobs, _verdicts, floors))
        return Answers._make([self.classes, *columns, given if floors else None])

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
                verdicts = self.score_chunk(extractor, part, level, self.floors)
                with lock:
                    take(examples.take(slice(start, start + part.rows)), classes, verdicts)

        share_out(example_chunks(batches, classes), self.extractor, work, thread_count(n_jobs))


def _verdicts(_: Extractor, __: Chunk, verdicts: Verdicts) -> Verdicts:
    return verdicts


def _joined(parts: Sequence[Verdicts]) -> Verdicts:
    if len(parts) == 1:
        return parts[0]
    *columns, given = zip(*parts, strict=True)
    joined = NOT_GIVEN if given[0] is NOT_GIVEN else Given.joined(given)
    return Verdicts._make([*map(np.concatenate, columns), joined])
