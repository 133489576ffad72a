"""What a model has learnt as a whole."""

from typing import Any

import numpy as np

from textbayes.arrays import Array
from textbayes.counts.count_texts import ONE
from textbayes.counts.counts import Counts
from textbayes.errors import SettingsError
from textbayes.inputs.labels import Label
from textbayes.methods.method import Method
from textbayes.scoring.scorer import Scorer
from textbayes.scoring.weights import contrasts, weights_of
from textbayes.tabular import TabularDict
from textbayes.vocabulary import keys

MOST_TABLE_CELLS = 300_000_000
_DECISIVE = 10  # a word with this λ settles most texts, so more adds no merit
_LONGEST_WORD = 40  # bytes


class TopFeatures(TabularDict[Label, list[tuple[str, float]]]):
    """By label, its strongest features with their λ."""

    def _columns(self) -> dict[str, list[Any]]:
        rows = [(label, *each) for label, features in self.items() for each in features]
        return {
            name: [row[at] for row in rows]
            for at, name in enumerate(("label", "feature", "lambda"))
        }


def _shown_features(scorer: Scorer, counts: Counts) -> Array:
    """Features that have counts, apart from those that repeat a word for its position."""
    kinds = counts.vocabulary.kinds[: counts.features]
    plain = (kinds <= keys.CATEGORY) | (kinds >= keys.NGRAM)
    return np.flatnonzero(plain & (scorer.weights.known[: counts.features] > 0))


def top_features(scorer: Scorer, counts: Counts, count: int) -> TopFeatures:
    shown = _shown_features(scorer, counts)
    positions, labels, amounts = counts.entries(shown)
    strengths = merits = contrasts(scorer.weights, shown[positions], labels)
    if scorer.weights.fragments.used[0]:
        # Spelling gives the largest weights to long freaks, such as "baaaaaaad" or base64.
        merits = strengths.clip(max=_DECISIVE) * np.sqrt(amounts)
        high: Any = counts.vocabulary.raw_keys[shown[positions], 1]
        merits[(high & keys.LONG != 0) & (keys.long_length(high) > _LONGEST_WORD)] = 0
    by_class = np.argsort(labels.astype(np.uint16), kind="stable")
    bounds = np.searchsorted(labels[by_class], np.arange(len(scorer.weights.bias) + 1))

    top = TopFeatures()
    for label, number in zip(scorer.classes.tolist(), scorer.weights.order, strict=True):
        entries = by_class[bounds[number] : bounds[number + 1]]
        entries = entries[strengths[entries] > 0]
        if len(entries) > count:  # ties stay, for their names to decide
            entries = entries[merits[entries] >= np.partition(merits[entries], -count)[-count]]
        names = scorer.vocabulary.names(shown[positions[entries]])
        found = zip(names, strengths[entries].tolist(), strict=True)
        top[label] = sorted(found, key=lambda each: (-each[1], each[0]))[:count]
    return top


def feature_table(scorer: Scorer, method: Method) -> Any:
    import pyarrow as pa

    shown, order = _shown_features(scorer, method.counts), scorer.weights.order
    if 4 * len(shown) * len(order) > MOST_TABLE_CELLS:
        raise SettingsError(
            f"A table of {len(shown):,} features by {len(order):,} classes is over the limit of "
            f"{MOST_TABLE_CELLS:,} cells. List the strongest features of each class instead."
        )
    positions, labels, amounts = method.counts.entries(shown)
    counts = np.zeros((len(scorer.weights.bias), len(shown)))
    counts[labels, positions] = amounts / ONE
    named = list(zip(scorer.classes.tolist(), order, strict=True))

    columns: dict[str, Any] = {"feature": pa.array(scorer.vocabulary.names(shown), pa.string())}
    columns |= {f"count({label})": counts[number] for label, number in named if method.has_counts}
    for label, number in named:
        likelihoods = method.likelihoods(weights_of(scorer.weights, shown, number))
        if likelihoods is not None:
            columns[f"P(feature|{label})"] = likelihoods
    compared = named[1:] if len(named) == 2 and not scorer.weights.multilabel else named
    numbers = np.array([number for _, number in compared])
    strengths = contrasts(scorer.weights, shown.repeat(len(numbers)), np.tile(numbers, len(shown)))
    for (label, _), strength in zip(compared, strengths.reshape(-1, len(numbers)).T, strict=True):
        columns |= {f"ratio({label})": np.exp(strength), f"lambda({label})": strength}
    return pa.table(columns).sort_by("feature")
