"""An explanation in plain words. The terminal, notebooks, the page and the report all show this."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from textbayes.display import counted, percent, some
from textbayes.explain.words import NO_WORDS, PUNCTUATION, Words
from textbayes.inputs.labels import Label

_WORDS_SHOWN = 10
_LEAST = 0.005  # less would be shown as 0.00
_FAINTEST = 0.05  # of the strongest word's evidence; weaker words are left plain


@dataclass(frozen=True, slots=True)
class Line:
    name: str
    evidence: float
    detail: str = ""
    kind: str = "other"
    """"word" for a word of the text, "total" for the sum of all lines, or "other"."""


@dataclass(frozen=True, slots=True)
class Mark:
    text: str
    strength: float = 0.0
    """From -1 to 1, beside the strongest word's evidence."""
    ignored: bool = False


@dataclass(frozen=True)
class Wording:
    headline: str
    sides: tuple[str, str]
    """How evidence above 0 speaks, and evidence below 0: "for billing", "for account"."""
    warning: str
    """Why the answer deserves little trust, or ""."""
    marks: tuple[Mark, ...]
    """The whole text in pieces, for colouring."""
    lines: tuple[Line, ...]
    notes: tuple[str, ...]


class Verdict(NamedTuple):
    """All that an explanation says, apart from the text's words."""

    label: Label
    against: Label | None  # None for the label's absence
    probabilities: list[float]  # of those two
    log_odds: float
    start: float  # the log odds before any word is read
    offset: float  # what tuning adds for every text that has evidence
    absence: float
    memory: float  # what having learnt this very text adds
    known: bool
    familiar: bool | None
    threshold: float  # with several labels a text, the probability from which it gets one
    given: list[Label]  # and those that this text gets


def word_explanation(text: str, words: Words, verdict: Verdict) -> Wording:
    label, against, shares = verdict.label, verdict.against, verdict.probabilities
    ours, theirs = (percent(min(max(each, 1e-9), 1 - 1e-9)) for each in shares)
    if against is None:
        sides, headline = (f"for {label}", f"against {label}"), f"{label} ({ours})"
    else:
        sides = f"for {label}", f"for {against}"
        headline = f"{label} ({ours}) against {against} ({theirs})"
    others = [
        Line("This very text", verdict.memory, "the model has learnt it"),
        Line("Missing words", verdict.absence, "those that the text does not have"),
        Line("Head start", verdict.start, f"before any word, {_odds(verdict.start, verdict)}"),
        Line("Adjustment", verdict.offset, "the same for every text, set in training"),
    ]
    lines = [line for line in _word_lines(words) + others if abs(line.evidence) >= _LEAST]
    total = Line("In all", verdict.log_odds, _odds(verdict.log_odds, verdict), "total")
    minus = "against it" if against is None else sides[1]
    meaning = f"Plus speaks {sides[0]}, minus {minus}. Each 0.7 doubles the odds."
    return Wording(
        headline=headline,
        sides=sides,
        warning=_warning(words, verdict),
        marks=_marks(text, words),
        lines=(*lines, total),
        notes=(meaning, *_given(verdict), *_ignored(words)),
    )


def _word_lines(words: Words) -> list[Line]:
    totals = {key: total for key, total in words.totals().items() if total}
    ranked = sorted(totals.keys() - {*NO_WORDS}, key=lambda key: (-abs(totals[key]), key))
    shown = len(ranked) if len(ranked) == _WORDS_SHOWN + 1 else _WORDS_SHOWN
    lines = [Line(words.name(key), totals[key], words.roles(key), "word") for key in ranked[:shown]]
    if rest := ranked[shown:]:
        lines.append(Line(counted(len(rest), "other word"), sum(totals[key] for key in rest)))
    return lines + [Line(key, totals[key], words.roles(key)) for key in NO_WORDS if key in totals]


def _odds(log_odds: float, verdict: Verdict) -> str:
    odds = math.exp(min(abs(log_odds), 20))
    if odds < 1.05:
        return "the odds are about even"
    times = f"{odds:.1f}" if odds < 10 else f"{float(f'{odds:.2g}'):,.0f}"
    times = "over a million" if odds > 1e6 else times
    if verdict.against is None:
        return f"the odds are {times} to 1 {'in favour' if log_odds > 0 else 'against'}"
    ahead, behind = (verdict.label, verdict.against)[:: 1 if log_odds > 0 else -1]
    return f"{ahead} is {times} times as likely as {behind}"


def _given(verdict: Verdict) -> list[str]:
    if verdict.against is not None:
        return []
    given = some(list(map(str, verdict.given)), 12) or "none"
    return [
        f"A text gets each label that reaches {percent(verdict.threshold)}. This one gets {given}."
    ]


def _warning(words: Words, verdict: Verdict) -> str:
    if verdict.known:
        unfamiliar = (
            "This text is unlike those that the model has learnt, so trust the answer less."
        )
        return unfamiliar if verdict.familiar is False else ""
    if ways := words.guessed_by():
        return f"The model has learnt none of these words, and goes by their {ways[0]}."
    return "The model knows none of these words, so this is a guess."


def _ignored(words: Words) -> list[str]:
    ignored = words.ignored.tolist()
    keys = [key for key, places in words.places.items() if all(ignored[at] for at in places)]
    keys = [key for key in keys if key != PUNCTUATION]
    return [f"Ignored as unknown: {some(list(map(words.name, keys)), 12)}"] if keys else []


def _marks(text: str, words: Words) -> tuple[Mark, ...]:
    strengths = words.evidence / (abs(words.evidence).max(initial=0) or 1)
    strengths[abs(strengths) < _FAINTEST] = 0
    strengths[words.places.get(PUNCTUATION, [])] = 0
    marks: list[Mark] = []
    done = 0
    columns = words.spans.tolist(), strengths.round(2).tolist(), words.ignored.tolist()
    for (start, end), strength, ignored in zip(*columns, strict=True):
        if strength or ignored:
            marks += Mark(text[done:start]), Mark(text[start:end], strength, ignored)
            done = end
    return tuple(mark for mark in (*marks, Mark(text[done:])) if mark.text)
