"""How a model answered learnt texts that were left out. Promises and intervals rest on it."""

from typing import NamedTuple

from textbayes.arrays import Bools, Floats, Ids


class Contests(NamedTuple):
    """By left-out text."""

    candidates: Ids  # its own class, and then the rivals that it was scored for
    scores: Floats  # by candidate; -inf for none
    prior: Floats  # by class: the mix that the scores assume


class TrackRecord(NamedTuple):
    """Classes are numbered in sorted order.

    There is a row for each left-out text, with its best class. With several labels for a text,
    there is one for each label that it was scored for, weighted by how many that stands for.
    """

    chosen: Ids
    confidence: Floats
    right: Bools
    familiar: Bools
    weights: Floats
    groups: Floats  # how many near-copies were left out together
    texts: int
    most_texts: int  # that a record can have
    contests: Contests | None = None  # with one label for a text
