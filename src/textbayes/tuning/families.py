"""The families of features and the views of their counts. A blend has a number for each pair."""

from typing import NamedTuple

import numpy as np

from textbayes.arrays import Array
from textbayes.vocabulary import keys


class Mix(NamedTuple):
    """A number for each view, in the order in which `compute_views` writes them."""

    multinomial: float = 0.0
    smoothed: float = 0.0
    smoothed_alike: float = 0.0  # for every feature, however evenly the classes have it
    complement: float = 0.0
    share: float = 0.0
    tfidf: float = 0.0


class LabelMix(NamedTuple):
    """Likewise with several labels for a text, as `compute_label_views` writes them."""

    known: float = 0.0  # the same for every label
    precision: float = 0.0
    excess: float = 0.0
    lift: float = 0.0
    complement: float = 0.0
    recall: float = 0.0


class Family(NamedTuple):
    name: str
    kinds: tuple[int, ...]  # of the vocabulary's keys
    prior: Mix  # where tuning starts, and what it falls back on
    stiffness: float = 1.0  # how firmly tuning is held to that


# Saved models rely on this order.
ALL = (
    Family("words", (keys.WORD, keys.NEGATED), Mix(multinomial=0.4, complement=0.6, tfidf=0.1)),
    Family("word pairs", (keys.NGRAM + 2,), Mix(multinomial=0.1, tfidf=0.2)),
    Family(
        "spelling",
        (keys.FRAGMENT,),
        Mix(smoothed=0.5, smoothed_alike=0.1, complement=0.1, tfidf=0.1),
        16,
    ),
    Family("opening words", (keys.FIRST,), Mix(multinomial=0.5, share=0.1)),
    Family("closing words", (keys.LAST,), Mix(multinomial=0.3, share=0.2)),
    Family("lexicon", (keys.CATEGORY,), Mix(smoothed_alike=4.0), 0.02),
)
DEFAULT_MIX = np.array([family.prior for family in ALL])
FAMILIES, VIEWS = DEFAULT_MIX.shape
PARAMETERS = FAMILIES * VIEWS

# A model with word vectors has one more row in its blend, of which only the first number is used.
WITH_VECTORS = (*ALL, Family("word vectors", (), Mix(4.0), 0.01))
VECTORS = FAMILIES
VECTORS_MIX = np.array([family.prior for family in WITH_VECTORS])

# Where tuning starts with several labels, in the order of WITH_VECTORS.
LABELS_MIX = np.array(
    [
        LabelMix(known=-0.3, excess=2.0, lift=0.5, complement=1.0, recall=1.0),
        LabelMix(known=-0.3, lift=0.5, complement=1.0),
        LabelMix(known=-0.1, excess=1.0, complement=0.3, recall=0.3),
        LabelMix(excess=0.5),
        LabelMix(excess=0.5),
        LabelMix(excess=2.0),
        LabelMix(3.0),
    ]
)

FAMILY_OF_KIND = np.zeros(keys.KIND_BITS + 1, np.uint8)
for _number, _family in enumerate(ALL):
    FAMILY_OF_KIND[list(_family.kinds)] = _number
WORDS, PAIRS, FRAGMENTS = FAMILY_OF_KIND[[keys.WORD, keys.NGRAM + 2, keys.FRAGMENT]].tolist()


def without_dense(by_family: Array) -> None:
    """Clear the families that make words' rows dense, along the last axis but one."""
    by_family[..., FRAGMENTS, :] = by_family[..., VECTORS:, :] = 0
