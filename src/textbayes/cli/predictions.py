"""The rows that `predict` writes."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pyarrow as pa

from textbayes.deciding.policy import Decisions, Policy
from textbayes.estimators.estimator import Estimator
from textbayes.files.arrow import booleans, label_values, lists, numbers, strings
from textbayes.files.reading.dataset import Dataset
from textbayes.files.writing.output import Output, with_columns
from textbayes.scoring.answers import highest
from textbayes.scoring.score_texts import probabilities_of
from textbayes.threads import thread_count

_MOST_CELLS = 2_000_000  # of one rows-by-classes matrix, so that many classes fit in memory
_MOST_THREADS = 8  # More than one reader can feed would only hold more batches in memory.


@dataclass
class PredictionWriter:
    model: Estimator
    policy: Policy
    familiar: bool = False
    top_k: int | None = None
    probabilities: bool = False
    scores: bool = False
    reasons: int | None = None

    def write_all(self, dataset: Dataset, output: Output, jobs: int | None) -> tuple[int, int]:
        """Write every row, and return how many got no label, and how many are unfamiliar.

        Threads score and encode, while this one reads and writes, where Ctrl-C reaches it.
        """
        unsure, unfamiliar = [], []

        def encoded(piece: tuple[pa.Array, pa.RecordBatch]) -> object:
            (texts, columns), matrix = piece, "joint" if self._needs_matrix else None
            decisions = self.model._decide(texts, self.policy, matrix)
            unfamiliar.append(int(np.count_nonzero(decisions.answers.familiarity < 0)))
            unsure.append(int(np.count_nonzero(~decisions.labelled)))
            return output.encode(with_columns(columns, self.new_columns(texts, decisions)))

        threads = thread_count(jobs) if jobs else min(thread_count(None), _MOST_THREADS)
        with ThreadPoolExecutor(threads) as pool:
            # Whoever feeds a pipe may wait for each answer, so that is not read ahead.
            mapped = map if dataset.progress is None else partial(pool.map, buffersize=threads + 1)
            for rows in mapped(encoded, self._pieces(dataset)):
                output.send(rows)
        return sum(unsure), sum(unfamiliar)

    @cached_property
    def _classes(self) -> pa.Array:
        return label_values(list(self.model.class_documents_))

    @property
    def _needs_matrix(self) -> bool:
        columns = self.top_k or self.probabilities or self.scores or self.reasons
        return bool(columns or self.policy.thresholds)

    def _pieces(self, dataset: Dataset) -> Iterator[tuple[pa.Array, pa.RecordBatch]]:
        for batch in dataset:
            assert batch.columns is not None
            step = _MOST_CELLS // len(self._classes) if self._needs_matrix else len(batch)
            for start in range(0, len(batch), step):
                yield batch.texts.slice(start, step), batch.columns.slice(start, step)

    def new_columns(self, texts: pa.Array, decisions: Decisions) -> dict[str, pa.Array]:
        answers, chosen = decisions.answers, decisions.chosen.copy()
        if (given := answers.given) is None:
            predicted = self._classes.take(numbers(chosen, valid=decisions.labelled))
            confidence = numbers(decisions.confidence)
        else:
            offsets, labels = given.lists
            predicted = lists(self._classes.take(numbers(labels)), np.diff(offsets))
            confidence = lists(numbers(given.probabilities), np.diff(offsets))
            chosen[decisions.labelled] = labels[offsets[:-1][decisions.labelled]]
        added = {"predicted": predicted, "confidence": confidence}
        if self.familiar:
            added["familiar"] = booleans(answers.familiar)
        joint = answers.matrix
        if self.top_k or self.probabilities:
            proba = probabilities_of(joint) if given is None else np.exp(-np.logaddexp(0, -joint))
        if self.top_k:
            ranked = highest(joint.copy(), min(self.top_k, len(self._classes)))[0]
            for rank, best in enumerate(ranked.T, 1):
                added[f"top_{rank}"] = self._classes.take(numbers(best))
                added[f"top_{rank}_probability"] = numbers(proba[np.arange(len(best)), best])
        if self.probabilities:
            for label, column in zip(answers.classes, proba.T, strict=True):
                added[f"probability_{label}"] = numbers(column)
        if self.scores:
            for label, column in zip(answers.classes, joint.T, strict=True):
                added[f"score_{label}"] = numbers(column)
        if self.reasons:
            joint = joint.copy()  # a threshold may have chosen another label than the likeliest
            joint[np.arange(len(joint)), chosen] = np.inf
            reasons = list(self.model._reasons_for(texts, joint, self.reasons))
            for i in range(self.reasons):
                added[f"reason_{i + 1}"] = strings(r[i] if i < len(r) else None for r in reasons)
        return added
