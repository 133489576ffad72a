"""Explain one text, from the same features and weights that score it."""

from collections import defaultdict

import numpy as np

from textbayes.arrays import Array, Floats
from textbayes.errors import DataError, SettingsError
from textbayes.explain.explanation import Contribution, Explanation
from textbayes.explain.segments import pieces_of
from textbayes.explain.wording import Verdict, word_explanation
from textbayes.explain.words import Occurrences, Words
from textbayes.inputs.chunks import one_text
from textbayes.inputs.labels import EVERY_TEXT, NO_LABEL, Classes, Label
from textbayes.scoring.given import Floors
from textbayes.scoring.score_texts import JOINT, Trace
from textbayes.scoring.scorer import Scorer
from textbayes.scoring.weights import log_ratios, tapered
from textbayes.vocabulary.keys import KIND_BITS, KIND_SHIFT, PIECE

REMEMBERED = "[learnt text]"
_MOST_CHARACTERS = 1_000_000  # each token takes some 600 bytes to explain


def explain_text(
    scorer: Scorer, text: str, label: Label | None, against: Label | None
) -> Explanation:
    if isinstance(text, str) and len(text) > _MOST_CHARACTERS:
        raise DataError(
            f"The text has {len(text):,} characters, and the limit for an explanation is "
            f"{_MOST_CHARACTERS:,}. Explain a part of it, or ask for its main reasons."
        )
    # By occurrence in the text:
    own, numbers = scorer.analyzer.listed(text)
    names = np.array(own.names(np.arange(len(own))), object)[numbers]
    extractor, weights, labels = (
        scorer.analyzer.locator(scorer.idf),
        scorer.weights,
        scorer.classes.tolist(),
    )
    verdicts = scorer.score_chunk(extractor, one_text(text), JOINT)
    scratch, trace = extractor.scratch, Trace(*extractor.scratch.trace.tolist())
    found, spans = scratch.found[: trace.found], extractor.spans(trace.found)
    attested = weights.known[found] * (found >= 0)
    known = attested > 0
    joint = verdicts.matrix[0]
    given: list[Label] = []
    if weights.multilabel:
        first, rival = _choose_label(labels, joint, label, against), NO_LABEL
        pair, log_odds = np.array([weights.order[first], EVERY_TEXT]), float(joint[first])
        log_proba = -np.logaddexp(0, -joint)
        log_shares = -np.logaddexp(0, [-log_odds, log_odds])
        floors = Floors(np.full(len(labels), weights.threshold))
        (given,) = floors.reached(verdicts.matrix).lists.named(labels)
    else:
        log_proba = joint - np.logaddexp.reduce(joint)
        first, second = _choose_classes(labels, log_proba, label, against)
        pair, rival = weights.order[[first, second]], labels[second]
        log_shares = log_proba[[first, second]]
        log_odds = float(log_shares[0] - log_shares[1])

    ids = scratch.ids[: trace.counted]
    evidence = scratch.values[: trace.counted] * log_ratios(weights, ids, *pair)
    start = float(np.subtract(*(weights.blank if trace.blank else weights.bias)[pair]))
    if weights.taper and not trace.blank:
        total = evidence.sum()
        start, end = tapered(np.array([start, start + total]), weights.taper).tolist()
        evidence *= (end - start) / (total or 1)
    shares, unknown = np.zeros(len(found)), np.flatnonzero(~known[: trace.tokens])
    shares[known] = _shared(ids[: trace.known], evidence[: trace.known], found[known])
    owners = names[scratch.cells[trace.known : trace.counted]]
    shares[unknown] = _shared(owners, evidence[trace.known :], names[unknown])
    guessed_by = np.full(len(found), "", object)
    guessed_by[~known & (shares != 0)] = "spelling"
    if len(weights.pieces):
        highs = weights.fragments.keys[ids[trace.known :] - weights.first_fragment, 1]
        with_vector = set(owners[highs >> KIND_SHIFT & KIND_BITS == PIECE])
        guessed_by[[at for at in unknown if names[at] in with_vector]] = "meaning and spelling"
    shown = known | (shares != 0)
    parts = list(zip(names[shown], shares[shown].tolist(), spans[shown].tolist(), strict=True))

    absence = float(np.subtract(*(weights.bias - weights.prior)[pair]))
    memory = float(log_odds - start - shares.sum()) if verdicts.learnt[0] else 0.0
    if verdicts.learnt[0]:
        parts.append((REMEMBERED, memory, [0, len(text)]))

    pieces = pieces_of(spans[: trace.tokens], ~known[: trace.tokens], spans, shares)
    occurrences = Occurrences(names, own.kinds[numbers], spans, shares, attested, guessed_by)
    blank, familiarity = float(np.subtract(*weights.blank[pair])), verdicts.familiarity[0]
    verdict = Verdict(
        label=labels[first],
        against=rival,
        probabilities=np.exp(log_shares).tolist(),
        log_odds=log_odds,
        start=blank - absence,
        offset=start - blank,
        absence=absence,
        memory=memory,
        known=bool(verdicts.known[0]),
        familiar=None if np.isnan(familiarity) else bool(familiarity >= 0),
        threshold=weights.threshold,
        given=given,
    )
    return Explanation(
        text=text,
        label=verdict.label,
        against=rival,
        probabilities=dict(zip(labels, np.exp(log_proba).tolist(), strict=True)),
        log_odds=log_odds,
        prior=start - absence,
        absence=absence,
        contributions=_contributions(parts),
        unknown=tuple(dict.fromkeys(names[unknown])),
        known=verdict.known,
        familiar=verdict.familiar,
        segments=pieces.segments(text),
        wording=word_explanation(text, Words(text, pieces, occurrences), verdict),
    )


def _shared(keys: Array, evidence: Floats, occurrences: Array) -> Floats:
    """Divide the evidence that goes with each key evenly among the key's occurrences."""
    distinct, which = np.unique(np.concatenate([occurrences, keys]), return_inverse=True)
    ours, theirs = np.split(which, [len(occurrences)])
    return np.asarray(np.bincount(theirs, evidence, len(distinct))[ours] / np.bincount(ours)[ours])


def _choose_classes(
    labels: list[Label], log_proba: Floats, label: Label | None, against: Label | None
) -> tuple[int, int]:
    """The positions of the two classes. Each is the likeliest left, unless it is given."""
    given = [None if each is None else _position(labels, each) for each in (label, against)]
    if given[0] is not None and given[0] == given[1]:
        raise SettingsError(f"Cannot weigh {label!r} against itself. Name another class.")
    others = (each for each in np.argsort(-log_proba, kind="stable").tolist() if each not in given)
    first, second = (next(others) if position is None else position for position in given)
    return first, second


def _choose_label(
    labels: list[Label], log_odds: Floats, label: Label | None, against: Label | None
) -> int:
    if against is not None:
        raise SettingsError(
            "Where a text can have several labels, each is weighed against its own absence. "
            "Name only the label to explain."
        )
    return int(log_odds.argmax()) if label is None else _position(labels, label)


def _position(labels: list[Label], label: Label) -> int:
    if (position := Classes(labels).find(label)) is None:
        some = ", ".join(map(repr, labels[:10]))
        raise SettingsError(f"The model has no class {label!r}. Its classes include {some}.")
    return position


def _contributions(parts: list[tuple[str, float, list[int]]]) -> tuple[Contribution, ...]:
    """Features with one name, such as a word and the same word near the start, are one line."""
    sums: dict[str, float] = defaultdict(float)
    where: dict[str, set[tuple[int, int]]] = defaultdict(set)
    for name, share, (start, end) in parts:
        sums[name] += float(share)
        where[name].add((start, end))
    found = (Contribution(name, sums[name], tuple(sorted(where[name]))) for name in sums)
    return tuple(sorted(found, key=lambda each: -abs(each.evidence)))
