"""The mistakes that a model was surest of, found in one pass and explained."""

import heapq
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from textbayes.estimators.estimator import Estimator
from textbayes.explain.explanation import Explanation, Segment
from textbayes.inputs.examples import Batch, Examples
from textbayes.inputs.labels import Classes, Label
from textbayes.scoring.score_texts import LOG_PROBA, Verdicts

MOST_MISTAKES = 20
_MOST_BYTES_EXPLAINED = 200_000
_MOST_CHARACTERS_SHOWN = 600


class Mistake(NamedTuple):
    true: Label
    predicted: Label
    confidence: float
    against: Label
    """What the words are weighed against: the true label, if the model has it."""
    marked: Markup
    is_excerpt: bool


class _Suspect(NamedTuple):
    """Ordered by confidence, then by log odds, since many confidences round to 1."""

    confidence: float
    log_odds: float
    earliness: int
    true: Label
    predicted: Label
    text: str


def surest_mistakes(model: Estimator, batches: Iterable[Batch]) -> list[Mistake]:
    kept: list[_Suspect] = []

    def keep(examples: Examples, classes: Classes, verdicts: Verdicts) -> None:
        kept[:] = heapq.nlargest(MOST_MISTAKES, kept + _suspects(examples, classes, verdicts))

    model._judge(batches, LOG_PROBA, keep)
    learnt = model.class_documents_
    return [_explained(model, suspect, suspect.true in learnt) for suspect in kept]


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


def _explained(model: Estimator, suspect: _Suspect, learnt: bool) -> Mistake:
    why = model.explain(suspect.text, suspect.true if learnt else None, suspect.predicted)
    is_excerpt = len(why.text) > _MOST_CHARACTERS_SHOWN
    marked = Markup((_excerpt(why) if is_excerpt else why).marked_html())
    return Mistake(suspect.true, why.label, suspect.confidence, why.against, marked, is_excerpt)


def _excerpt(why: Explanation) -> Explanation:
    """The passage that did most to mislead the model."""
    segments = [each._replace(text=each.text[:_MOST_CHARACTERS_SHOWN]) for each in why.segments]
    offsets = np.cumsum([0, *(len(each.text) for each in segments)])
    evidence = np.cumsum([0, *(max(each.evidence, 0) for each in segments)])
    ends = np.searchsorted(offsets, offsets + _MOST_CHARACTERS_SHOWN, "right") - 1
    start = int(np.argmax(evidence[ends] - evidence))
    end = ends[start]
    before = [Segment("… ", 0, False)] * (start > 0)
    after = [Segment(" …", 0, False)] * bool(end < len(segments))
    return replace(why, segments=(*before, *segments[start:end], *after))
