"""Find the rows whose label the rest of the data contradicts."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from textbayes.arrays import Array, Bools, Floats, Ints
from textbayes.counts.fingerprints import LABEL, entries_for, find_entries, first_entries
from textbayes.estimators.auto import AutoNaiveBayes
from textbayes.evaluation.corpus import Corpus
from textbayes.evaluation.suspect_lists import suspect_lists
from textbayes.inputs.chunks import Chunk, pack_bytes
from textbayes.inputs.columns import Column
from textbayes.inputs.examples import Batch, again_for_lists, as_batches, example_chunks, repeatable
from textbayes.inputs.labels import Classes, label_array
from textbayes.tabular import Tabular
from textbayes.threads import thread_count
from textbayes.tuning.cases import NO_CLASS, rival_leads
from textbayes.tuning.score_cases import leave_groups_out
from textbayes.tuning.tuned_method import TunedMethod

_LEAST_EVIDENCE = 1.0  # in log odds, that a text's own words must give another class
_TEXTS_AT_ONCE = 1 << 13


@dataclass(frozen=True)
class Audit(Tabular):
    """The suspect rows, most suspect first."""

    rows: Ints
    """Their positions among the rows given, from 0."""
    labels: Array
    suggested: Array
    """The likeliest label, by a model that has learnt neither the text nor any copy of it.

    With several labels a text: the row's list, with the missing added and the wrong dropped.
    """
    confidence: Floats
    """The probability of the suggested label, or of the surest change to a list (NaN for none)."""
    conflicting: Bools
    """Whether an identical text has another label. Such rows are listed even if they fit."""

    def __len__(self) -> int:
        return len(self.rows)

    def _columns(self) -> dict[str, list[Any]]:
        names = {"rows": "row", "labels": "label"}
        return {names.get(name, name): column.tolist() for name, column in vars(self).items()}


@again_for_lists
def audit(texts: Column, labels: Column | None = None, *, n_jobs: int | None = None) -> Audit:
    """Judge each row by all the others. Without `labels`, `texts` is what `read` returns."""
    batches = repeatable(as_batches(texts, labels, None))
    if _holds_lists(batches):
        return Audit(*suspect_lists(Corpus(batches, Classes()), n_jobs))
    method: TunedMethod = AutoNaiveBayes(n_jobs=n_jobs).fit(batches)._fitted().method
    if method.counts.multilabel:  # The first list came late.
        return audit(batches, n_jobs=n_jobs)
    corpus = Corpus(batches, method.counts.classes)
    # By entry, which is a distinct text with one of its labels:
    table, given = corpus.table, corpus.table[:, LABEL]
    suggested, confidence, doubt, against = _judge_entries(method, corpus, thread_count(n_jobs))
    against &= corpus.common_classes()[given]
    sizes = np.diff(first_entries(table), append=len(table))
    conflicting = sizes.repeat(sizes) > 1

    entry_of = find_entries(table, corpus.fingerprints[corpus.texts], corpus.labels)
    rows = np.flatnonzero((against | conflicting)[entry_of] & corpus.learnt)
    rows = rows[np.argsort(-doubt[entry_of[rows]], kind="stable")]
    names, at = label_array(corpus.classes.labels), entry_of[rows]
    return Audit(rows, names[given[at]], names[suggested[at]], confidence[at], conflicting[at])


def _judge_entries(
    method: TunedMethod, corpus: Corpus, threads: int
) -> tuple[Ints, Floats, Floats, Bools]:
    """Leave each entry out with its copies.

    Returns its likeliest class, the probability of that, how suspect its own label is, and whether
    its words speak against that label.
    """
    counts, blend, table = method.counts, method.blend, corpus.table
    prepared, biases = blend.prepare(counts), blend.biases(counts, None)
    suggested, against = table[:, LABEL].copy(), np.zeros(len(table), np.bool_)
    confidence, doubt = np.ones(len(table)), np.zeros(len(table))
    for chunk, numbers in _whole_groups(corpus):
        learnt = entries_for(table, corpus.fingerprints[numbers])
        chosen = chunk, learnt, corpus.text_groups[numbers], np.ones(chunk.rows, np.bool_)
        cases, _ = leave_groups_out(method.analyzer, counts, prepared, *chosen, threads)
        cases = cases.take(cases.candidates[:, 1] != NO_CLASS)
        entries = find_entries(table, cases.fingerprints, cases.labels)
        words = blend.evidence(cases)
        leads = words + rival_leads(biases, cases.candidates)
        best = np.arange(len(leads)), leads.argmax(axis=1)
        lead = leads[best].clip(0)
        suggested[entries] = np.where(lead > 0, cases.candidates[:, 1:][best], cases.labels)
        confidence[entries] = np.exp(
            lead - np.logaddexp.reduce(leads + cases.offsets(), axis=1, initial=0)
        )
        against[entries] = (lead > 0) & (words[best] >= _LEAST_EVIDENCE)
        # A label that every class beats is more suspect than one with a close relative.
        doubt[entries] = leads[best] + leads.mean(axis=1)
    return suggested, confidence, doubt, against


def _holds_lists(batches: Iterable[Batch]) -> bool:
    next(example_chunks(batches, classes := Classes()), None)
    return classes.multilabel


def _whole_groups(corpus: Corpus) -> Iterator[tuple[Chunk, Ints]]:
    """Each distinct text once, with its number. Only those with near-copies are held in memory."""
    first = np.zeros(len(corpus.texts), np.bool_)
    learnt = np.flatnonzero(corpus.learnt)
    first[learnt[np.unique(corpus.texts[learnt], return_index=True)[1]]] = True
    alone = np.bincount(corpus.text_groups)[corpus.groups] == 1
    held: dict[int, bytes] = {}
    for chunk, *_ in example_chunks(corpus.batches, Classes()):
        here = slice(chunk.first_row, chunk.first_row + chunk.rows)
        lone, grouped = (np.flatnonzero(first[here] & kind) for kind in (alone[here], ~alone[here]))
        texts = corpus.texts[here]
        held.update(zip(texts[grouped].tolist(), chunk.texts(grouped), strict=True))
        yield chunk.take(lone), texts[lone]
    numbers = np.array(sorted(held), np.int64)
    numbers = numbers[np.argsort(corpus.text_groups[numbers], kind="stable")]
    groups = corpus.text_groups[numbers]
    for part in np.split(numbers, np.unique(groups.searchsorted(groups[::_TEXTS_AT_ONCE]))):
        yield pack_bytes([held[number] for number in part.tolist()]), part
