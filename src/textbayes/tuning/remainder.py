"""The counts as they would be without a group of copies.

What the group added is noted beside the model, and each count is read as the difference. So threads
share the model, and never change it.
"""

from typing import NamedTuple

from textbayes.arrays import Floats, Floats2D, Ids, Ints, Ints2D
from textbayes.counts.rows import expect_cells, find_cell
from textbayes.jit.compiling import helper, inline
from textbayes.jit.intrinsics import prefetch
from textbayes.text.listing import Listing
from textbayes.text.weighting import damping
from textbayes.tuning.families import FAMILIES, FRAGMENTS, WORDS
from textbayes.tuning.views import FamilyCounts, Shares
from textbayes.vocabulary.hash_table import ABSENT


class Evidence(NamedTuple):
    features: FamilyCounts
    fragments: FamilyCounts
    fragment_offsets: Ints  # by feature, into `fragment_ids`; empty without fragments
    fragment_ids: Ids
    shares: Shares
    order: Ids  # the classes that have texts


class Groups(NamedTuple):
    """Texts in groups of copies. An entry is a text with one of its labels."""

    first_texts: Ints  # by group, into the listing
    first_entries: Ints  # by text
    fingerprints: Ints  # by entry, as are the rest
    labels: Ints
    copies: Ints
    weights: Ints  # of all those copies
    cases: Ints  # where its scores go, or -1 if they are not wanted


class Taken(NamedTuple):
    """What the group added. The first five are all zero between groups."""

    feature_cells: Ints  # these two parallel the model's cells, and serve a group of several texts
    fragment_cells: Ints
    amounts: Ints  # by class: what a group of one text added to each of its features
    totals: Ints2D  # by class and family
    weights: Ints  # by class
    labels: Ids  # the group's classes
    inverse: Floats2D  # as in `Shares`, without the group. Set only for its classes
    shrinkage: Floats  # by family: the share of its counts that is left


class Remainder(NamedTuple):
    """One table of counts without the group."""

    counted: FamilyCounts
    cells: Ints
    classes: int  # of the group
    summed: int  # how many of those make up a row's total
    slack: int  # what rounding may leave of a count that the group alone made
    texts: float


@helper
def list_fragments(evidence: Evidence, words: Ids, out: Ids) -> int:
    """Write the fragments of the words that `words` starts with, and return how many."""
    offsets, count = evidence.fragment_offsets, 0
    for word in words[: len(words) * (len(offsets) > 0)]:
        if evidence.features.families[word] != WORDS:
            break
        for place in range(offsets[word], offsets[word + 1]):
            out[count] = evidence.fragment_ids[place]
            count += 1
    return count


@helper
def _take_cells(counted: FamilyCounts, ids: Ids, label: int, amount: int, cells: Ints) -> None:
    expect_cells(counted.rows, ids, label)
    for feature in ids:
        cell = find_cell(counted.rows, feature, label)
        if cell != ABSENT:
            cells[cell] += amount


@helper
def take_group(
    evidence: Evidence,
    listing: Listing,
    groups: Groups,
    group: int,
    sign: int,
    found: Ids,
    taken: Taken,
) -> tuple[int, int]:
    """Note what the group added, or with a `sign` of -1 undo that. Returns its classes and rows."""
    classes = rows = 0
    first, last = groups.first_texts[group], groups.first_texts[group + 1]
    offsets, families = evidence.fragment_offsets, evidence.features.families
    for text in range(first, last):
        ids = listing.ids[listing.offsets[text] : listing.offsets[text + 1]]
        for feature in ids[: len(ids) * (sign > 0)]:
            prefetch(evidence.features.rows.spans, 2 * feature)
            prefetch(families, feature)
        for entry in range(groups.first_entries[text], groups.first_entries[text + 1]):
            label, copies = groups.labels[entry], groups.copies[entry]
            weight, totals = groups.weights[entry], taken.totals[label]
            amount = (
                sign * copies * max(int(damping(listing.tokens[text]) * (weight / copies) + 0.5), 1)
            )
            if last - first == 1:
                taken.amounts[label] += amount
            else:
                fragments = found[: list_fragments(evidence, ids, found)]
                _take_cells(evidence.features, ids, label, amount, taken.feature_cells)
                _take_cells(evidence.fragments, fragments, label, amount, taken.fragment_cells)
            for family in range(FAMILIES):
                totals[family] *= sign > 0
            for feature in ids[: len(ids) * (sign > 0)]:
                totals[families[feature]] += amount
                if len(offsets) and families[feature] == WORDS:
                    totals[FRAGMENTS] += amount * (offsets[feature + 1] - offsets[feature])
            taken.labels[classes] = label
            classes += taken.weights[label] == 0
            taken.weights[label] += sign * weight
            rows += copies
    return classes, rows


@helper
def shrink(shares: Shares, classes: int, summed: int, taken: Taken) -> float:
    """Note the classes' and families' shares without the group. Returns the texts that are left."""
    weight = 0
    for family in range(FAMILIES):
        gone = 0
        for label in taken.labels[:summed]:
            gone += taken.totals[label, family]
        for label in taken.labels[:classes]:
            total = shares.totals[family, label]
            left = max(total - taken.totals[label, family] * shares.per_count, 1e-9)
            taken.inverse[family, label] = shares.inverse[family, label] * total / left
        taken.shrinkage[family] = max(1 - gone * shares.per_count / shares.wholes[family], 1e-9)
    for label in taken.labels[:summed]:
        weight += taken.weights[label]
    return max(shares.texts - weight * shares.per_weight, 1.0)


@inline
def count_left(
    rest: Remainder, taken: Taken, feature: int, times: int, label: int
) -> tuple[int, int]:
    """A count with the group's part, and without it. The text has the feature so many `times`."""
    cell = find_cell(rest.counted.rows, feature, label)
    if cell == ABSENT:
        return 0, 0
    held, amount = rest.counted.rows.counts[cell], taken.amounts[label]
    left = held - (times * amount if amount else rest.cells[cell])
    return held, left * ((left > rest.slack) | (left == held))
