"""How like the training texts a text is: by how common its words and word pairs were in them."""

from typing import Any, NamedTuple

import numpy as np

from textbayes.errors import SettingsError
from textbayes.jit.compiling import inline

USUAL_UNFAMILIAR = 0.02  # the share of texts like the training texts that fall outside
FEWEST_LEFT_OUT = 20
MOST_ATTESTED = 254  # with 1 added, it fits `Weights.known`


class Norm(NamedTuple):
    """What is usual among a model's left-out texts."""

    least: float  # the typicality of a familiar text; NaN if the model cannot tell
    log_tokens: float
    length_penalty: float


NO_NORM = Norm(float("nan"), 0.0, 0.0)


def no_left_out_scores(need: str) -> SettingsError:
    return SettingsError(
        f"{need} needs left-out scores of the model's texts, which this model lacks. Train "
        "the default model (AutoNaiveBayes, or `train` without --classic) on all the texts at "
        f"once: at least {FEWEST_LEFT_OUT} different ones, and several of each class. Or if this "
        "one is compressed, use the original. Classic models and those from 0.1.0 have no such "
        "scores, and a saved model loses them by forgetting much or merging many. Texts from "
        "`suggest` give none."
    )


@inline
def attestation(texts: float) -> int:
    """Of a word or pair that so many texts have. It levels off, or "the" would decide."""
    return int(MOST_ATTESTED * texts / (texts + 1) + 0.5)


@inline
def coverage(attested: int, distinct_words: int) -> int:
    """The attestation of a text's distinct words and pairs, for each 100 distinct words."""
    return 100 * attested // max(distinct_words, 1)


@inline
def typicality(norm: Norm, covered: Any, tokens: Any) -> Any:
    """Coverage, less a penalty for an unusual length. It takes numbers or arrays."""
    return covered - norm.length_penalty * (np.log1p(tokens) - norm.log_tokens) ** 2
