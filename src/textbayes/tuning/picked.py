"""Texts that were labelled because the model doubted them, as those from `suggest` are.

They are no fair sample. So they give no estimate, and a blend fitted to them is too timid.
"""

import math

import numpy as np

from textbayes.arrays import Bools, Ids
from textbayes.counts.counts import Counts
from textbayes.tuning.blend import Blend
from textbayes.tuning.cases import DOUBTED, LATER, Cases

_DOUBTFUL = 0.3, 0.5  # of the usual margin: among few texts, and among many
_MOST_PICKED = 0.25  # of the cases
_FEWEST = 8  # texts; the median margin of fewer is often that small by chance
_MOST_USUAL = 500  # cases to compare with
_BOLDNESS = 0.4


def were_doubted(arrivals: Cases, earlier: Cases, blend: Blend, counts: Counts) -> bool:
    """Whether the model was far less sure of the arrivals than of texts that nobody picked."""

    def median_margin(cases: Cases) -> float:
        found = blend.margins(cases, counts)
        found = found[np.isfinite(found)]  # a case without a rival has none
        return float(np.median(found)) if len(found) else math.nan

    usual = earlier.take(np.flatnonzero(~were_picked(earlier.facts))[:_MOST_USUAL])
    noise = math.sqrt(1 / len(arrivals.facts) + 1 / max(len(usual.facts), 1))
    bound = float(np.clip(math.exp(-3 * noise), *_DOUBTFUL))
    return median_margin(arrivals) < bound * median_margin(usual)


def boldness(share: float, classes: int) -> float:
    """What the blend is scaled by, if this share of its cases were picked. See docs/auto.md."""
    return math.exp(_BOLDNESS * share / math.log(classes))


def allow_estimate(picked: Bools) -> bool:
    """Much picking bears on the other cases too, and leaves easy texts over for later."""
    return bool(picked.mean() <= _MOST_PICKED)


def were_picked(facts: Ids) -> Bools:
    """By case. Texts that came a few at a time count only if most such texts were doubted."""
    doubted = facts[:, DOUBTED] > 0
    if not doubted.any():
        return doubted
    _, batch, sizes = np.unique(facts[:, DOUBTED], return_inverse=True, return_counts=True)
    together = doubted & (sizes[batch] >= _FEWEST)
    others = (doubted | (facts[:, LATER] > 0)) & ~together
    chance = others.sum() / 2 + math.sqrt(others.sum())
    return np.asarray(together | others & ((doubted & others).sum() > chance))
