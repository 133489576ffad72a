"""How a model answered learnt texts that were left out. Promises and intervals rest on it."""

from typing import NamedTuple

from textbayes.arrays import Bools, Floats, Ids


class TrackRecord(NamedTuple):
    """One row for each left-out text. Classes are numbered in sorted order."""

    candidates: Ids  # its own class, and then the rivals that it was scored for
    scores: Floats  # by candidate; -inf for none
    confidence: Floats  # in the best of them
    familiar: Bools
    weights: Floats
    groups: Floats  # how many near-copies were left out together
    prior: Floats  # by class: the mix that the scores assume
    most_rows: int  # that a record can have
