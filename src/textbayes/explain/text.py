"""Explain one text, from the same features and weights that score it."""

import math
from collections import defaultdict

import numpy as np

from textbayes.arrays import Array, Floats, Ids
from textbayes.errors import SettingsError
from textbayes.explain.explanation import Contribution, Explanation
from textbayes.explain.segments import segments
from textbayes.explain.weights import log_ratios
from textbayes.inputs.chunks import pack_strings
from textbayes.inputs.labels import Label
from textbayes.kernels.score import JOINT
from textbayes.kernels.weights import Weights
from textbayes.model.scorer import Scorer
from textbayes.text.analyzer import Reading
from textbayes.text.fragments import list_word_fragments
from textbayes.text.settings import TextSettings


def explain_text(
    scorer: Scorer, text: str, label: Label | None, against: Label | None
) -> Explanation:
    reading = scorer.analyzer.read(text)
    extractor, chunk = scorer.extractor(), pack_strings([text])
    verdicts, labels = scorer.score_chunk(extractor, chunk, JOINT), scorer.classes.tolist()
    log_proba = verdicts.matrix[0] - np.logaddexp.reduce(verdicts.matrix[0])
    first, second = _choose_classes(scorer, log_proba, label, against)
    pair = scorer.weights.order[[first, second]]

    # By feature of the text's own vocabulary:
    ids = scorer.counts.vocabulary.match(reading.vocabulary, insert=False)
    known = (ids >= 0) & (scorer.weights.families[ids] > 0)
    counted = extractor.listing(chunk, scorer.counts.vocabulary, grow=False, weighted=True)
    distinct, positions = np.unique(counted.ids, return_inverse=True)
    values = np.bincount(positions, counted.values)[np.searchsorted(distinct, ids[known])]
    evidence = np.zeros(len(ids))
    evidence[known] = values * log_ratios(scorer.weights, ids[known], *pair)
    tokens = reading.listing.ids[: len(reading.token_spans)]
    unknown = np.array(list(dict.fromkeys(tokens[~known[tokens]].tolist())), np.int32)
    evidence[unknown] = _evidence_of_fragments(scorer, reading, unknown, pair)

    prior, absence = _constant_terms(scorer.weights, verdicts.matrix[0], pair)

    # By occurrence in the text:
    features, places = reading.listing.ids, _places(reading, scorer.analyzer.settings)
    shares = evidence[features] / np.bincount(features)[features]
    shown = (known | (evidence != 0))[features]
    names = np.array(reading.vocabulary.names(np.arange(len(ids))), object)
    return Explanation(
        text=text,
        label=labels[first],
        against=labels[second],
        probabilities=dict(zip(labels, np.exp(log_proba).tolist(), strict=True)),
        log_odds=float(log_proba[first] - log_proba[second]),
        prior=prior,
        absence=absence,
        contributions=_contributions(names[features[shown]], shares[shown], places[shown]),
        unknown=tuple(names[unknown]),
        known=bool(verdicts.known[0]),
        segments=segments(text, reading.token_spans, ~known[tokens], places, shares),
    )


def _choose_classes(
    scorer: Scorer, log_proba: Floats, label: Label | None, against: Label | None
) -> tuple[int, int]:
    """The positions of the two classes. Each is the likeliest left, unless it is given."""
    given = [None if each is None else _position(scorer, each) for each in (label, against)]
    if given[0] is not None and given[0] == given[1]:
        raise SettingsError(f"Cannot weigh {label!r} against itself. Name another class.")
    others = (each for each in np.argsort(-log_proba, kind="stable").tolist() if each not in given)
    first, second = (next(others) if position is None else position for position in given)
    return first, second


def _position(scorer: Scorer, label: Label) -> int:
    number, order = scorer.counts.classes.find(label), scorer.weights.order.tolist()
    if number not in order:
        some = ", ".join(map(repr, scorer.classes[:10].tolist()))
        raise SettingsError(f"The model has no class {label!r}. Its classes include {some}.")
    return int(order.index(number))


def _constant_terms(weights: Weights, joint: Floats, pair: Ids) -> tuple[float, float]:
    """What the prior, and the absence of all words, add to the log odds."""
    start = weights.blank if (joint == weights.blank[weights.order]).all() else weights.bias
    absence = float(np.subtract(*(weights.bias - weights.prior)[pair]))
    return float(np.subtract(*start[pair])) - absence, absence


def _evidence_of_fragments(scorer: Scorer, reading: Reading, words: Ids, pair: Ids) -> Floats:
    weights = scorer.weights
    if not weights.fragments.used[0]:
        return np.zeros(len(words))
    offsets, fragments = list_word_fragments(reading.vocabulary, words, weights.fragments)
    ratios = log_ratios(weights, fragments + weights.first_fragment, *pair)
    owners = np.repeat(np.arange(len(words)), np.diff(offsets))
    return np.bincount(owners, ratios, len(words)) / math.sqrt(max(len(reading.token_spans), 1))


def _places(reading: Reading, settings: TextSettings) -> Ids:
    """The start and end of each feature's occurrence, in listing order."""
    spans, (firsts, lasts) = reading.token_spans, reading.covered_tokens(settings)
    return np.concatenate([np.stack([spans[firsts, 0], spans[lasts, 1]], 1), reading.match_spans])


def _contributions(names: Array, shares: Floats, places: Ids) -> tuple[Contribution, ...]:
    """Features with one name, such as a word and the same word near the start, are one line."""
    sums: dict[str, float] = defaultdict(float)
    where: dict[str, set[tuple[int, int]]] = defaultdict(set)
    for name, share, (start, end) in zip(names, shares.tolist(), places.tolist(), strict=True):
        sums[name] += share
        where[name].add((start, end))
    found = (Contribution(name, sums[name], tuple(sorted(where[name]))) for name in sums)
    return tuple(sorted(found, key=lambda each: -abs(each.evidence)))
