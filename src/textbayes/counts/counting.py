"""One pass over labelled texts, on several threads."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from textbayes.arrays import Floats, Ints
from textbayes.counts import snapshot
from textbayes.counts.count_texts import ONE, Lesson, count_texts
from textbayes.counts.counts import DOCUMENTS, TOTAL, WEIGHT, Counts, check_total
from textbayes.counts.fingerprints import entries_of
from textbayes.counts.sample import Sample
from textbayes.inputs.examples import Batch, Examples, example_chunks
from textbayes.inputs.labels import Classes
from textbayes.jit import needs
from textbayes.text.analyzer import Analyzer
from textbayes.text.extractor import NO_IDF
from textbayes.text.identify import blank_identities
from textbayes.threads import share_out

_CHUNKS_ALONE = 4  # of single words; with fewer, adding the threads' tallies costs what they save


class Tally:
    """What a pass yields. The tallies of a corpus's parts add up to that of the whole."""

    def __init__(self, counts: Counts, sample: Sample) -> None:
        self.counts = counts
        self.sample = sample

    def __reduce__(self) -> tuple[object, ...]:
        return _unpickle_tally, (snapshot.take(self.counts), self.sample.contents().only())

    def add(self, other: Tally, threads: int = 1) -> None:
        self.counts.add(other.counts, threads)
        self.counts.fingerprints.trim()
        self.sample.add(other.sample)


def _unpickle_tally(counts: snapshot.Snapshot, sample: Sample) -> Tally:
    return Tally(snapshot.restore(counts), sample)


@dataclass(frozen=True)
class Job:
    """What a pass counts. It pickles, so a pass can run anywhere."""

    analyzer: Analyzer
    remembering: bool = False  # take the texts' fingerprints, and keep a sample of them
    unweighted: bool = False  # take every sample weight above 0 as 1
    fixed: Tally | None = None  # count only these features, with their idf
    multilabel: bool = False  # take even a plain label for a list

    def run(self, batches: Iterable[Batch], threads: int) -> Tally:
        classes = Classes.starting(self.multilabel)
        counters = share_out(
            example_chunks(batches, classes),
            lambda: _Counter(self, classes),
            _Counter.count,
            threads,
            _CHUNKS_ALONE if self.analyzer.settings.ngrams == 1 else 1,
        )
        tally, *others = sorted((each.tally for each in counters), key=lambda t: -t.counts.features)
        for other in others:
            tally.add(other, threads)
        tally.counts.fingerprints.trim()
        return tally


# Runs a job over the whole corpus, on one machine or on many.
Runner = Callable[[Job], Tally]


def fixed_point(weights: Floats) -> Ints:
    """Sample weights in units of ONE. None above 0 rounds to 0."""
    return np.maximum(np.rint(weights * ONE), weights > 0).astype(np.int64)


class _Counter:
    """One thread's share of a job."""

    def __init__(self, job: Job, classes: Classes) -> None:
        self._job = job
        fixed = job.fixed.counts if job.fixed else None
        self._extractor = job.analyzer.extractor(fixed.idf if fixed else NO_IDF)
        self.tally = Tally(Counts(classes, fixed.vocabulary if fixed else None), Sample())
        self._heaviest = 0.0

    def count(self, examples: Examples) -> None:
        job, extractor, counts = self._job, self._extractor, self.tally.counts
        chunk, labels, weights, lists = examples
        if job.unweighted:
            weights = np.sign(weights)
        check_total(weights.sum() * ONE)
        lesson = Lesson(
            labels=labels,
            lists=lists,
            weights=fixed_point(weights),
            totals=np.zeros(chunk.rows, np.int64),
            tokens=np.zeros(chunk.rows, np.int64),
            identities=blank_identities(chunk.rows if job.remembering else 0),
        )

        def step(first: int) -> tuple[int, int]:
            reading = chunk.data, chunk.offsets, first, *extractor.ready(counts.vocabulary)
            grow = job.fixed is None
            return count_texts(*reading, grow, counts.rows, len(counts.classes), lesson)

        extractor.run(chunk, step, self._supply)
        texts, labels = examples.pairs()
        amounts, totals, sizes = lesson.weights[texts], lesson.totals[texts], counts.sizes
        self._heaviest += np.maximum(totals, amounts).sum(dtype=np.float64)
        check_total(self._heaviest)
        np.add.at(sizes[:, DOCUMENTS], labels, np.sign(amounts))
        np.add.at(sizes[:, WEIGHT], labels, amounts)
        np.add.at(sizes[:, TOTAL], labels, totals)
        if job.remembering:
            counts.fingerprints.note(entries_of(lesson.identities, labels, amounts, texts))
            self.tally.sample.offer(chunk, lesson)

    def _supply(self, need: int) -> None:
        if need == needs.VOCABULARY:
            self.tally.counts.vocabulary.grow()
        elif need == needs.CELLS:
            self.tally.counts.grow()
        else:
            check_total(np.inf)
