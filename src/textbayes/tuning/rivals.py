"""Which classes a left-out text is scored for."""

import math

from textbayes.arrays import Floats, Ids
from textbayes.counts.rows import class_in, expect_cell
from textbayes.jit.compiling import helper, inline
from textbayes.tuning.families import FRAGMENTS, WORDS
from textbayes.tuning.remainder import Remainder, Taken, count_left
from textbayes.tuning.views import Shares, expect_sums, row_sums

# A text is scored for its own class and for at most seven rivals. Where there are more classes,
# those are the STRONGEST by a cheap vote, and a few that are DRAWN to stand for all the others.
STRONGEST = 5
DRAWN = 2
MOST_RIVALS = STRONGEST + DRAWN
# With several labels, its own class is EVERY_TEXT, and its labels come first among the strongest.
MOST_LABELS = 14 + DRAWN
_FRAGMENT_VOTE = 0.3  # of a word's
_AHEAD, _CELLS_IN_LINE, _MOST_EXPECTED = 4, 8, 64  # rows and cells whose memory is asked for early


@inline
def _vote_by(shares: Shares, count: float, inverse: float, total: float) -> float:
    """With one label, the count against the class's share. With several, precision and recall."""
    if not shares.several:
        return count * inverse
    count *= shares.per_count
    precision = count * (1 / (total + 1))
    return precision * (precision + math.sqrt(count * inverse * (1 / shares.texts)))


@helper
def vote(
    rest: Remainder, taken: Taken, shares: Shares, ids: Ids, votes: Floats, unknown: Ids
) -> int:
    """Add a cheap score for every class. Only words and fragments vote.

    Lists the words that are `unknown` without the group, and returns how many they are.
    """
    counted, rows, count = rest.counted, rest.counted.rows, 0
    for index in range(len(ids)):
        coming = ids[min(index + _AHEAD, len(ids) - 1)]
        expect_sums(counted, coming)
        for label in range(0, min(rows.spans[coming, 1], _MOST_EXPECTED), _CELLS_IN_LINE):
            expect_cell(rows, coming, label)
        feature = ids[index]
        family = counted.families[feature]
        if family not in (WORDS, FRAGMENTS):
            break
        total, scaled_total, _ = row_sums(counted, shares, feature)
        others = total
        for label in taken.labels[: rest.summed]:
            held, left = count_left(rest, taken, feature, 1, label)
            others += (left - held) * shares.per_count
        if others <= 1e-9 * total:
            unknown[count] = feature
            count += family == WORDS
            continue
        weight = 1 if family == WORDS else _FRAGMENT_VOTE
        if not shares.several:
            weight *= math.log1p(shares.texts / others) * total / others / scaled_total
        start, width, inverse = (
            rows.spans[feature, 0],
            rows.spans[feature, 1],
            shares.inverse[family],
        )
        if width >= len(votes):  # a dense row, whose loop can be vectorised
            counts = rows.counts[start:]
            for label in range(len(votes)):
                votes[label] += weight * _vote_by(
                    shares, float(counts[label]), inverse[label], others
                )
            continue
        for cell in range(start, start + width):
            label = class_in(rows.owners, cell)
            votes[label] += weight * _vote_by(
                shares, float(rows.counts[cell]), inverse[label], others
            )
    return count


@helper
def choose_candidates(order: Ids, votes: Floats, label: int, draw: float, out: Ids) -> None:
    """The own class, the strongest rivals, and one from each equal part of the other classes."""
    out[0], votes[label] = label, -1
    rivals = len(out) - 1 - DRAWN * (len(order) > len(out))
    for place in range(1, rivals + 1):
        best = order[0]
        for other in order:
            best = other if votes[other] > votes[best] else best
        out[place], votes[best] = best, -1
    place, passed, others = rivals + 1, 0, len(order) - 1 - rivals
    for other in order:
        if votes[other] >= 0 and place < len(out):
            passed += 1
            if passed > (draw + place - rivals - 1) * others / DRAWN:
                out[place] = other
                place += 1
        votes[other] = 0
