"""The mistakes that a model was surest of, found in one pass and explained."""

import heapq
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from textbayes.arrays import Ints
from textbayes.estimators.estimator import Estimator
from textbayes.explain.explanation import marked_html
from textbayes.explain.wording import Line, Mark
from textbayes.files.reading.dataset import Dataset
from textbayes.files.reading.input_file import FileBatch
from textbayes.inputs.examples import Examples
from textbayes.inputs.labels import Classes, Label
from textbayes.scoring.score_texts import LOG_PROBA, Verdicts

MOST_MISTAKES = 20
_MOST_BYTES_EXPLAINED = 200_000
_MOST_CHARACTERS_SHOWN = 600
_REASONS_SHOWN = 3


class Mistake(NamedTuple):
    file: str
    row: int
    true: Label
    predicted: Label
    confidence: float
    against: Label
    """What the words are weighed against: the true label, if the model has it."""
    marked: Markup
    is_excerpt: bool
    reasons: list[Line]
    warning: str


class _Suspect(NamedTuple):
    """Ordered by confidence, then by log odds, since many confidences round to 1."""

    confidence: float
    log_odds: float
    earliness: int
    true: Label
    predicted: Label
    text: str


class _Places:
    """A dataset that notes, as it is read, where its rows stand in their files."""

    def __init__(self, dataset: Dataset) -> None:
        self.is_mail, self._dataset = dataset.is_mail, dataset
        self._batches: list[tuple[str, Ints]] = []

    def __iter__(self) -> Iterator[FileBatch]:
        for batch in self._dataset:
            self._batches.append((batch.file, batch.rows))
            yield batch

    def find(self, position: int) -> tuple[str, int]:
        for file, rows in self._batches:
            if position < len(rows):
                return file, int(rows[position])
            position -= len(rows)
        raise IndexError(position)


def surest_mistakes(model: Estimator, dataset: Dataset) -> list[Mistake]:
    kept: list[_Suspect] = []
    places = _Places(dataset)

    def keep(examples: Examples, classes: Classes, verdicts: Verdicts) -> None:
        kept[:] = heapq.nlargest(MOST_MISTAKES, kept + _suspects(examples, classes, verdicts))

    model._judge(places, LOG_PROBA, keep)
    learnt = model.class_documents_
    return [_explained(model, each, each.true in learnt, places) for each in kept]


def _suspects(examples: Examples, classes: Classes, verdicts: Verdicts) -> list[_Suspect]:
    rows = np.flatnonzero(verdicts.best != examples.labels)
    best, true, confidence = verdicts.best[rows], examples.labels[rows], verdicts.confidence[rows]
    rival = np.where(true < verdicts.matrix.shape[1], true, best)  # an unseen label has no score
    log_odds = verdicts.matrix[rows, best] - verdicts.matrix[rows, rival]
    surest = np.lexsort((-log_odds, -confidence))[:MOST_MISTAKES]
    return [
        _Suspect(
            float(confidence[i]),
            float(log_odds[i]),
            -int(examples.texts.first_row + rows[i]),
            classes.labels[true[i]],
            classes.labels[best[i]],
            text[:_MOST_BYTES_EXPLAINED].decode(errors="ignore"),
        )
        for i, text in zip(surest, examples.texts.texts(rows[surest]), strict=True)
    ]


def _explained(model: Estimator, suspect: _Suspect, learnt: bool, places: _Places) -> Mistake:
    why = model.explain(suspect.text, suspect.true if learnt else None, suspect.predicted)
    is_excerpt, wording = len(why.text) > _MOST_CHARACTERS_SHOWN, why.wording
    misleading = [line for line in wording.lines if line.kind != "total" and line.evidence > 0]
    return Mistake(
        *places.find(-suspect.earliness),
        true=suspect.true,
        predicted=why.label,
        confidence=suspect.confidence,
        against=why.against,
        marked=Markup(marked_html(_excerpt(wording.marks) if is_excerpt else wording.marks)),
        is_excerpt=is_excerpt,
        reasons=heapq.nlargest(_REASONS_SHOWN, misleading, key=lambda line: line.evidence),
        warning=wording.warning,
    )


def _excerpt(marks: Sequence[Mark]) -> list[Mark]:
    """The passage that did most to mislead the model."""
    step = _MOST_CHARACTERS_SHOWN // 10
    parts = [
        Mark(mark.text[at : at + step], mark.strength)
        for mark in marks
        for at in range(0, len(mark.text), step)
    ]
    offsets = np.cumsum([0, *(len(each.text) for each in parts)])
    evidence = np.cumsum([0, *(max(each.strength, 0) for each in parts)])
    ends = np.searchsorted(offsets, offsets + _MOST_CHARACTERS_SHOWN, "right") - 1
    start = int(np.argmax(evidence[ends] - evidence))
    end = int(ends[start])
    return [Mark("… ")] * (start > 0) + parts[start:end] + [Mark(" …")] * (end < len(parts))
