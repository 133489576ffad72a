"""How far the label that a text was taught outweighs the evidence of its words."""

import numpy as np

from textbayes.arrays import Array, Floats
from textbayes.counts.count_texts import ONE
from textbayes.counts.counts import Counts
from textbayes.counts.fingerprints import COPIES, FINGERPRINT, LABEL, WEIGHTS, first_entries
from textbayes.inputs.labels import EVERY_TEXT
from textbayes.scoring.weights import NO_MEMORY, Memory

_USUAL_AGREEMENT, _PRIOR_TEXTS = 0.95, 20  # of two copies, where few texts repeat
_LEAST_ODDS, _MOST_ODDS = 1.5, 100  # above 1, so that a majority of one always wins


def memory_of(counts: Counts) -> Memory:
    """A text learnt n times gets its labels at n² times the odds that two copies agree."""
    table = counts.fingerprints.table
    if len(table) == 0:
        return NO_MEMORY
    firsts, copies, weights = first_entries(table), table[:, COPIES] * 1.0, table[:, WEIGHTS] * 1.0
    entries = np.diff(firsts, append=len(table))

    def of_text(amounts: Array) -> Floats:
        sums = amounts[firsts] if counts.multilabel else np.add.reduceat(amounts, firsts)
        return np.asarray(sums.repeat(entries))

    # Of the labels of a repeated text's copies, the share that another copy has too:
    totals = of_text(copies)
    repeated = (totals > 1) & ((table[:, LABEL] != EVERY_TEXT) | (not counts.multilabel))
    shares = copies[repeated] / totals[repeated]
    agreeing = shares @ ((copies[repeated] - 1) / (totals[repeated] - 1))
    agreement = (agreeing + _USUAL_AGREEMENT * _PRIOR_TEXTS) / (shares.sum() + _PRIOR_TEXTS)
    odds = min(max(agreement / (1 - agreement), _LEAST_ODDS), _MOST_ODDS)

    times = weights / min(weights.sum() / copies.sum(), ONE)  # a light row is less than one copy
    fingerprints, bits = table[:, FINGERPRINT].copy(), len(table).bit_length() - 1
    sizes = np.bincount(fingerprints >> 63 - bits, minlength=1 << bits)
    directory = np.concatenate([[0], sizes.cumsum()])
    labels = table[:, LABEL].astype(np.int32)
    return Memory(directory, 63 - bits, fingerprints, labels, odds * times * of_text(times))
