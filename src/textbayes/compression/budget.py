"""Find the best small model whose file fits a budget."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from textbayes.arrays import Array
from textbayes.compression.fixed_method import SCALARS
from textbayes.compression.packing import pack
from textbayes.compression.pruning import Pruner
from textbayes.compression.weight_table import table_of
from textbayes.counts.counts import TOTAL, Counts
from textbayes.errors import SettingsError
from textbayes.scoring.scorer import Scorer

Saved = tuple[dict[str, Any], dict[str, Array]]  # a method's part of the model file

_FULL = 0.97  # of the budget
_MOST_TRIES = 20


def within_budget(
    scorer: Scorer, counts: Counts, budget: float, size_of: Callable[[Saved], int]
) -> Saved:
    weights, order = scorer.weights, counts.counted_classes()
    table = table_of(scorer, order, counts.summary()[0])
    pruner = Pruner(table, weights.norms[order], weights.multilabel)
    scalars = {name: float(getattr(weights, name)) for name in SCALARS}

    def attempt(step: float) -> tuple[Saved, int]:
        pruned, unit, norms = pruner.choose(step)
        terms = norms, weights.bias[order], weights.prior[order], weights.blank[order]
        arrays = {"class_sizes": counts.sizes[order, :TOTAL], "class_terms": np.stack(terms)}
        saved = {"unit": unit, **scalars}, arrays | pack(pruned)
        return saved, size_of(saved)

    best, least = attempt(fitting := pruner.coarsest)
    if least > budget:
        raise SettingsError(
            f"This model's classes and settings alone take {math.ceil(least / 1000) / 1000:g} MB, "
            f"so it cannot fit in {budget / 1e6:g} MB. Allow it more."
        )
    too_fine, step, power, was_over = 0.0, pruner.guess(budget - least), 1.0, None
    for _ in range(_MOST_TRIES):
        saved, size = attempt(step)
        if over := size > budget:
            too_fine = step
        else:
            best, fitting = saved, step
            if size >= _FULL * budget or step == pruner.finest:
                break
        # The size is at most inverse to the step, so a move that fell short is made more boldly.
        power, was_over = (3 * power if over == was_over else 1.0), over
        excess = math.log((max(size - least, 0) + 1) / (0.99 * (budget - least) + 1))
        step = max(step * math.exp(min(power * excess, 100)), pruner.finest)
        if not too_fine < step < fitting:
            step = math.sqrt(max(too_fine, pruner.finest) * fitting)
    return best
