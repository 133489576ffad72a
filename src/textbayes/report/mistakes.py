"""The mistakes that a model was surest of, found in one pass and explained."""

import heapq
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from textbayes.arrays import Floats, Ints
from textbayes.estimators.estimator import Estimator
from textbayes.evaluation.marking import Errors, Marked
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


class _Suspect(NamedTuple):
    """Ordered by how sure the model was, then by log odds, since many probabilities round to 1."""

    sureness: float
    log_odds: float
    earliness: int
    label: Label
    missed: bool  # Whether the text should have got that label, or should not.
    truth: list[Label]
    text: str


class Mistake(NamedTuple):
    file: str
    row: int
    label: Label
    missed: bool
    probability: float
    truth: list[Label]
    against: Label | None
    """What the words are weighed against: the true label, if the model has it."""
    marked: Markup
    is_excerpt: bool
    reasons: list[Line]
    warning: str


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
    """With several labels a text, half are wrong labels, and half missed ones."""
    places, most = _Places(dataset), MOST_MISTAKES // 2 if model.multilabel_ else MOST_MISTAKES
    kept: dict[bool, list[_Suspect]] = {False: [], True: []}

    def keep(examples: Examples, classes: Classes, verdicts: Verdicts) -> None:
        for errors, sureness in _errors(examples, classes, verdicts):
            suspects = kept[errors.missed] + _suspects(examples, classes, errors, sureness, most)
            kept[errors.missed] = heapq.nlargest(most, suspects)

    model._judge(places, LOG_PROBA, keep)
    return [_explained(model, each, places) for each in kept[False] + kept[True]]


def _errors(
    examples: Examples, classes: Classes, verdicts: Verdicts
) -> list[tuple[Errors, Floats]]:
    """With how sure the model was of each."""
    if classes.multilabel:
        return [(each, each.log_odds) for each in Marked(examples, verdicts).errors()]
    rows = np.flatnonzero(verdicts.best != examples.labels)
    best, true = verdicts.best[rows], examples.labels[rows]
    rival = np.where(true < verdicts.matrix.shape[1], true, best)  # an unseen label has no score
    log_odds = verdicts.matrix[rows, best] - verdicts.matrix[rows, rival]
    return [(Errors(False, rows, best, log_odds), verdicts.confidence[rows])]


def _suspects(
    examples: Examples, classes: Classes, errors: Errors, sureness: Floats, most: int
) -> list[_Suspect]:
    """The surest, and only one for a text."""
    order = np.lexsort((-errors.log_odds, -sureness))
    surest = order[np.sort(np.unique(errors.rows[order], return_index=True)[1])[:most]]
    rows, names = errors.rows[surest], classes.labels
    if classes.multilabel:
        truths = examples.lists.take(rows).named(names)
    else:
        truths = [[names[number]] for number in examples.labels[rows]]
    return [
        _Suspect(
            float(sureness[i]),
            float(errors.log_odds[i]),
            -int(examples.texts.first_row + errors.rows[i]),
            names[errors.labels[i] + classes.multilabel],
            errors.missed,
            truth,
            text[:_MOST_BYTES_EXPLAINED].decode(errors="ignore"),
        )
        for i, truth, text in zip(surest, truths, examples.texts.texts(rows), strict=True)
    ]


def _explained(model: Estimator, suspect: _Suspect, places: _Places) -> Mistake:
    is_rival = not model.multilabel_ and suspect.truth[0] in model.class_documents_
    why = model.explain(suspect.text, suspect.truth[0] if is_rival else None, suspect.label)
    marks, astray = why.wording.marks, -1 if suspect.missed else 1
    is_excerpt = len(why.text) > _MOST_CHARACTERS_SHOWN
    misleading = [
        line for line in why.wording.lines if line.kind == "word" and line.evidence * astray > 0
    ]
    odds = suspect.log_odds * astray
    return Mistake(
        *places.find(-suspect.earliness),
        label=suspect.label,
        missed=suspect.missed,
        # Only the start of a very long text is explained, so this is not the explanation's.
        probability=np.exp(-np.logaddexp(0, -odds)) if model.multilabel_ else suspect.sureness,
        truth=suspect.truth,
        against=why.against,
        marked=Markup(marked_html(_excerpt(marks, astray) if is_excerpt else marks)),
        is_excerpt=is_excerpt,
        reasons=heapq.nlargest(_REASONS_SHOWN, misleading, key=lambda line: abs(line.evidence)),
        warning=why.wording.warning,
    )


def _excerpt(marks: Sequence[Mark], astray: int) -> list[Mark]:
    """The passage that did most to mislead the model."""
    step = _MOST_CHARACTERS_SHOWN // 10
    parts = [
        Mark(mark.text[at : at + step], mark.strength)
        for mark in marks
        for at in range(0, len(mark.text), step)
    ]
    offsets = np.cumsum([0, *(len(each.text) for each in parts)])
    evidence = np.cumsum([0, *(max(each.strength * astray, 0) for each in parts)])
    ends = np.searchsorted(offsets, offsets + _MOST_CHARACTERS_SHOWN, "right") - 1
    start = int(np.argmax(evidence[ends] - evidence))
    end = int(ends[start])
    return [Mark("… ")] * (start > 0) + parts[start:end] + [Mark(" …")] * (end < len(parts))
