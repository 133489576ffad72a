"""Explain one text, from the same features and weights that score it."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from textbayes.arrays import Array, Floats, Ids
from textbayes.errors import DataError, SettingsError
from textbayes.explain.explanation import Contribution, Explanation
from textbayes.explain.segments import pieces_of
from textbayes.explain.wording import Verdict, word_explanation
from textbayes.explain.words import Occurrences, Words
from textbayes.inputs.chunks import one_text
from textbayes.inputs.labels import EVERY_TEXT, NO_LABEL, Classes, Label
from textbayes.scoring.score_texts import JOINT, Trace
from textbayes.scoring.scorer import Scorer
from textbayes.scoring.weights import Weights, log_ratios, tapered
from textbayes.text.extractor import Extractor
from textbayes.text.scratch import Scratch
from textbayes.vocabulary.keys import KIND_BITS, KIND_SHIFT, PIECE
from textbayes.vocabulary.vocabulary import Vocabulary

REMEMBERED = "[learnt text]"
_MOST_CHARACTERS = 1_000_000  # each token takes some 600 bytes to explain


class _Sides(NamedTuple):
    """What is weighed against what."""

    label: Label
    against: Label  # NO_LABEL for the label's absence
    pair: Array  # their class numbers
    log_shares: Floats  # their log probabilities
    log_odds: float
    log_proba: Floats  # of every class

    def gap(self, by_class: Floats) -> float:
        return float(np.subtract(*by_class[self.pair]))


def explain_text(
    scorer: Scorer, text: str, label: Label | None, against: Label | None
) -> Explanation:
    if isinstance(text, str) and len(text) > _MOST_CHARACTERS:
        raise DataError(
            f"The text has {len(text):,} characters, and the limit for an explanation is "
            f"{_MOST_CHARACTERS:,}. Explain a part of it, or ask for its main reasons."
        )
    weights, labels, floors = scorer.weights, scorer.classes.tolist(), scorer.floors
    listed = scorer.analyzer.listed(text)
    extractor = scorer.analyzer.locator(scorer.idf)
    verdicts = scorer.score_chunk(extractor, one_text(text), JOINT)
    choose = _label_and_absence if weights.multilabel else _two_classes
    sides = choose(labels, weights.order, verdicts.matrix[0], label, against)
    trace = Trace(*extractor.scratch.trace.tolist())
    start, evidence = _evidence(weights, extractor.scratch, trace, sides)
    found = _occurrences(weights, extractor, trace, evidence, *listed)

    learnt, familiarity = verdicts.learnt[0], verdicts.familiarity[0]
    absence, blank = sides.gap(weights.bias - weights.prior), sides.gap(weights.blank)
    verdict = Verdict(
        label=sides.label,
        against=sides.against,
        probabilities=np.exp(sides.log_shares).tolist(),
        log_odds=sides.log_odds,
        start=blank - absence,
        offset=start - blank,
        absence=absence,
        memory=float(sides.log_odds - start - found.shares.sum()) if learnt else 0.0,
        known=bool(verdicts.known[0]),
        familiar=None if np.isnan(familiarity) else bool(familiarity >= 0),
        threshold=weights.threshold,
        given=floors.reached(verdicts.matrix).lists.named(labels)[0] if floors else [],
    )
    remembered = [(REMEMBERED, verdict.memory, [0, len(text)])] if learnt else []
    unknown = found.known[: trace.tokens] == 0
    pieces = pieces_of(found.spans[: trace.tokens], unknown, found.spans, found.shares)
    return Explanation(
        text=text,
        label=sides.label,
        against=sides.against,
        probabilities=dict(zip(labels, np.exp(sides.log_proba).tolist(), strict=True)),
        log_odds=sides.log_odds,
        prior=start - absence,
        absence=absence,
        contributions=_contributions(found, remembered),
        unknown=tuple(dict.fromkeys(found.names[: trace.tokens][unknown])),
        known=verdict.known,
        familiar=verdict.familiar,
        segments=pieces.segments(text),
        wording=word_explanation(text, Words(text, pieces, found), verdict),
    )


def _evidence(
    weights: Weights, scratch: Scratch, trace: Trace, sides: _Sides
) -> tuple[float, Floats]:
    """The log odds before any feature, and what each one that the kernel counted adds."""
    ids, values = scratch.ids[: trace.counted], scratch.values[: trace.counted]
    evidence = values * log_ratios(weights, ids, *sides.pair)
    start = sides.gap(weights.blank if trace.blank else weights.bias)
    if weights.taper and not trace.blank:
        total = evidence.sum()
        start, end = tapered(np.array([start, start + total]), weights.taper).tolist()
        evidence *= (end - start) / (total or 1)
    return start, evidence


def _occurrences(
    weights: Weights,
    extractor: Extractor,
    trace: Trace,
    evidence: Floats,
    own: Vocabulary,
    numbers: Ids,
) -> Occurrences:
    """Share the evidence among the places in the text, whose features have `numbers` in `own`.

    The kernel counts the known features first, and then the parts of unknown words.
    """
    scratch, names = extractor.scratch, np.array(own.names(np.arange(len(own))), object)[numbers]
    found, ids = scratch.found[: trace.found], scratch.ids[: trace.counted]
    attested = weights.known[found] * (found >= 0)
    known = attested > 0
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
    spans = extractor.spans(trace.found)
    return Occurrences(names, own.kinds[numbers], spans, shares, attested, guessed_by)


def _shared(keys: Array, evidence: Floats, occurrences: Array) -> Floats:
    """Divide the evidence that goes with each key evenly among the key's occurrences."""
    distinct, which = np.unique(np.concatenate([occurrences, keys]), return_inverse=True)
    ours, theirs = np.split(which, [len(occurrences)])
    return np.asarray(np.bincount(theirs, evidence, len(distinct))[ours] / np.bincount(ours)[ours])


def _two_classes(
    labels: list[Label], order: Ids, joint: Floats, label: Label | None, against: Label | None
) -> _Sides:
    """Each is the likeliest left, unless it is given."""
    log_proba = joint - np.logaddexp.reduce(joint)
    given = [None if each is None else _position(labels, each) for each in (label, against)]
    if given[0] is not None and given[0] == given[1]:
        raise SettingsError(f"Cannot weigh {label!r} against itself. Name another class.")
    others = (each for each in np.argsort(-log_proba, kind="stable").tolist() if each not in given)
    first, second = (next(others) if position is None else position for position in given)
    pair, log_shares = order[[first, second]], log_proba[[first, second]]
    log_odds = float(log_shares[0] - log_shares[1])
    return _Sides(labels[first], labels[second], pair, log_shares, log_odds, log_proba)


def _label_and_absence(
    labels: list[Label], order: Ids, joint: Floats, label: Label | None, against: Label | None
) -> _Sides:
    if against is not None:
        raise SettingsError(
            "Where a text can have several labels, each is weighed against its own absence. "
            "Name only the label to explain."
        )
    first = int(joint.argmax()) if label is None else _position(labels, label)
    pair, log_odds = np.array([order[first], EVERY_TEXT]), float(joint[first])
    log_shares = -np.logaddexp(0, [-log_odds, log_odds])
    return _Sides(labels[first], NO_LABEL, pair, log_shares, log_odds, -np.logaddexp(0, -joint))


def _position(labels: list[Label], label: Label) -> int:
    if (position := Classes(labels).find(label)) is None:
        some = ", ".join(map(repr, labels[:10]))
        raise SettingsError(f"The model has no class {label!r}. Its classes include {some}.")
    return position


def _contributions(
    found: Occurrences, others: list[tuple[str, float, list[int]]]
) -> tuple[Contribution, ...]:
    """Features with one name, such as a word and the same word near the start, are one line."""
    shown = (found.known > 0) | (found.shares != 0)
    columns = found.names[shown], found.shares[shown].tolist(), found.spans[shown].tolist()
    sums: dict[str, float] = defaultdict(float)
    where: dict[str, set[tuple[int, int]]] = defaultdict(set)
    for name, share, (start, end) in [*zip(*columns, strict=True), *others]:
        sums[name] += share
        where[name].add((start, end))
    lines = (Contribution(name, sums[name], tuple(sorted(where[name]))) for name in sums)
    return tuple(sorted(lines, key=lambda each: -abs(each.evidence)))
