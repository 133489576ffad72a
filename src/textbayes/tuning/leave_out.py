"""Each view's score for a learnt text, as if neither it nor any copy of it had been learnt.

What a group of copies added to the counts is written to cells that parallel the model's, and each
count is read as the difference. So threads share the model, and never change it.
"""

import math
from typing import Annotated, NamedTuple

from textbayes.arrays import Bools, Floats, Floats2D, Ids, Ids2D, Ints, Ints2D
from textbayes.counts.rows import cells_of, class_in, find_cell
from textbayes.jit.compiling import helper, inline, kernel
from textbayes.jit.intrinsics import prefetch
from textbayes.scoring.familiarity import attestation, coverage
from textbayes.text.listing import Listing
from textbayes.text.scratch import Scratch
from textbayes.text.weighting import damping, fading, tally
from textbayes.tuning.families import FAMILIES, FRAGMENTS, PAIRS, PARAMETERS, VIEWS, WORDS
from textbayes.tuning.views import (
    BATCH,
    FamilyCounts,
    Shares,
    Singles,
    compute_views,
    put_cell,
    rounded,
    row_sums,
    with_spread,
)
from textbayes.vocabulary.hash_table import ABSENT

# A text is scored for its own class and for at most seven rivals. Where there are more classes,
# those are the STRONGEST by a cheap vote, and a few that are DRAWN to stand for all the others.
STRONGEST = 5
DRAWN = 2
MOST_RIVALS = STRONGEST + DRAWN
# With several labels, its own class is EVERY_TEXT, and its labels come first among the strongest.
MOST_LABELS = 14 + DRAWN
_FRAGMENT_VOTE = 0.3  # of a word's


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


class LeftOutScores(NamedTuple):
    """By case."""

    candidates: Ids2D  # its own class, and then the rivals
    leads: Annotated[
        Singles, 3
    ]  # by rival, family and view: the rival's score less the own class's
    class_weights: Ints  # of the group's texts in the own class
    novel: Bools  # whether it has a feature that no other text of its class has
    coverage: Ids
    values: Floats  # what each of its features counts for


class Workspace(NamedTuple):
    """The first four describe the group that is left out, and are all zero between groups."""

    feature_cells: Ints
    fragment_cells: Ints
    totals: Ints2D  # by class and family
    weights: Ints  # by class
    labels: Ids  # the group's classes
    inverse: Floats2D  # as in `Shares`, without the group. Set only for its classes
    shrinkage: Floats  # by family: the share of its counts that is left
    votes: Floats  # by class
    scores: Singles  # by candidate, family and view
    unknown: Ids  # the words that only the group has
    batch: Singles
    places: Ids
    values: Floats


class _Remainder(NamedTuple):
    """One table of counts without the group."""

    counted: FamilyCounts
    taken: Ints
    shares: Shares
    labels: Ids  # those of the group's classes that make up a row's total
    slack: int  # what rounding may leave of a count that the group alone made
    texts: float


@helper
def _take_features(
    counted: FamilyCounts, ids: Ids, label: int, amount: int, taken: Ints, totals: Ints
) -> None:
    for feature in ids[: len(ids) * (amount > 0)]:
        prefetch(counted.rows.spans, 2 * feature)
        prefetch(counted.families, feature)
    for feature in ids[: len(ids) * (amount > 0)]:
        start = counted.rows.spans[feature, 0]
        prefetch(counted.rows.owners, start)
        prefetch(counted.rows.counts, start)
        prefetch(taken, start)
    for feature in ids:
        cell = find_cell(counted.rows, feature, label)
        if cell != ABSENT:
            taken[cell] += amount
            totals[counted.families[feature]] += amount


@helper
def _list_fragments(evidence: Evidence, words: Ids, out: Ids) -> int:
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
def _tally(ids: Ids, scratch: Scratch) -> int:
    return tally(ids, scratch)


@helper
def _take_group(
    evidence: Evidence,
    listing: Listing,
    groups: Groups,
    group: int,
    sign: int,
    found: Ids,
    work: Workspace,
) -> tuple[int, int]:
    """Note what the group added, or with a `sign` of -1 undo that. Returns its classes and rows."""
    classes = rows = 0
    for text in range(groups.first_texts[group], groups.first_texts[group + 1]):
        ids = listing.ids[listing.offsets[text] : listing.offsets[text + 1]]
        fragments = found[: _list_fragments(evidence, ids, found)]
        for entry in range(groups.first_entries[text], groups.first_entries[text + 1]):
            label, copies, weight = (
                groups.labels[entry],
                groups.copies[entry],
                groups.weights[entry],
            )
            each = max(int(damping(listing.tokens[text]) * (weight / copies) + 0.5), 1)
            amount, totals = sign * copies * each, work.totals[label]
            _take_features(evidence.features, ids, label, amount, work.feature_cells, totals)
            _take_features(
                evidence.fragments, fragments, label, amount, work.fragment_cells, totals
            )
            work.labels[classes] = label
            classes += work.weights[label] == 0
            work.weights[label] += sign * weight
            rows += copies
    return classes, rows


@inline
def _count_left(rest: _Remainder, feature: int, label: int, work: Workspace) -> tuple[float, float]:
    """A count with the group's part, and without it."""
    cell = find_cell(rest.counted.rows, feature, label)
    held = left = 0 if cell == ABSENT else rest.counted.rows.counts[cell]
    if held and work.weights[label]:
        left -= rest.taken[cell]
        left *= (left > rest.slack) | (left == held)
    return held * rest.shares.per_count, left * rest.shares.per_count


@inline
def _vote_for_labels(
    counted: FamilyCounts, shares: Shares, feature: int, weight: float, total: float, votes: Floats
) -> None:
    inverse = shares.inverse[counted.families[feature]]
    for cell in range(*cells_of(counted.rows.spans, feature)):
        label = class_in(counted.rows.owners, cell)
        count = counted.rows.counts[cell] * shares.per_count
        precision, recall = count / (total + 1), count * inverse[label] / shares.texts
        votes[label] += weight * precision * (precision + math.sqrt(recall))


@helper
def _vote(rest: _Remainder, ids: Ids, work: Workspace) -> int:
    """Add a cheap score for every class, by which rivals are chosen.

    Only words and fragments vote. Returns how many of them are unknown without the group.
    """
    counted, shares, unknown = rest.counted, rest.shares, 0
    rows = counted.rows
    for feature in ids:
        family = counted.families[feature]
        if family not in (WORDS, FRAGMENTS):
            break
        total, scaled_total, _ = row_sums(counted, shares, feature)
        others = total
        for label in rest.labels:
            held, left = _count_left(rest, feature, label, work)
            others += left - held
        if others <= 1e-9 * total:
            work.unknown[unknown] = feature
            unknown += family == WORDS
            continue
        weight = 1 if family == WORDS else _FRAGMENT_VOTE
        if shares.several:
            _vote_for_labels(counted, shares, feature, weight, others, work.votes)
            continue
        weight *= math.log1p(shares.texts / others) * total / others / scaled_total
        for cell in range(*cells_of(rows.spans, feature)):
            label = class_in(rows.owners, cell)
            work.votes[label] += weight * rows.counts[cell] * shares.inverse[family, label]
    return unknown


@helper
def _choose_candidates(order: Ids, votes: Floats, label: int, draw: float, out: Ids) -> None:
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


@helper
def _add_views(work: Workspace, size: int, rest: _Remainder) -> None:
    compute_views(work.batch, size, rest.texts, rest.shares.several)
    for at in range(size):
        place, value = work.places[at], work.values[at]
        for view in range(VIEWS):
            work.scores[place + view] += value * work.batch[view * BATCH + at]


@helper
def _score(
    rest: _Remainder, ids: Ids, factor: float, candidates: Ids, scratch: Scratch, work: Workspace
) -> tuple[int, bool, int]:
    """Add these features' views to `work.scores`, `factor` times.

    Returns how many words are unknown without the group, whether the text is novel, and its
    coverage.
    """
    counted, shares = rest.counted, rest.shares
    count, size, unknown, novel = _tally(ids, scratch), 0, 0, False
    words = attested = 0
    for index in range(count):
        feature = scratch.ids[index]
        family = counted.families[feature]
        total, scaled_total, squares = row_sums(counted, shares, feature)
        whole, shrinkage = total, work.shrinkage[family]
        for label in rest.labels:
            held, left = _count_left(rest, feature, label, work)
            before = held * shares.inverse[family, label]
            after = left * work.inverse[family, label]
            total += left - held
            scaled_total = scaled_total - rounded(before) + after
            squares = squares - rounded(before * before) + after * after
            novel |= (left == 0) & (label == candidates[0])
        words += family == WORDS
        if total <= whole * 1e-9 or scaled_total <= 0:
            work.unknown[unknown] = feature
            unknown += family == WORDS
            continue
        attested += attestation(total) * (family in (WORDS, PAIRS))
        sums = with_spread(shares, total, scaled_total * shrinkage, squares * shrinkage**2)
        for place in range(len(candidates)):
            label = candidates[place]
            _, left = _count_left(rest, feature, label, work)
            inverse = (work.inverse if work.weights[label] else shares.inverse)[family, label]
            put_cell(work.batch, size, left, left * inverse * shrinkage, sums)
            work.places[size] = place * PARAMETERS + family * VIEWS
            work.values[size] = factor * scratch.values[index]
            size += left > 0
        if size + len(candidates) > BATCH:
            _add_views(work, size, rest)
            size = 0
    _add_views(work, size, rest)
    return unknown, novel, coverage(attested, words)


@helper
def _shrink(shares: Shares, labels: Ids, summed: Ids, work: Workspace) -> float:
    """Note the classes' and families' shares without the group. Returns the texts that are left."""
    weight = 0
    for family in range(FAMILIES):
        taken = 0
        for label in summed:
            taken += work.totals[label, family]
        for label in labels:
            total = shares.totals[family, label]
            left = max(total - work.totals[label, family] * shares.per_count, 1e-9)
            work.inverse[family, label] = shares.inverse[family, label] * total / left
        work.shrinkage[family] = max(1 - taken * shares.per_count / shares.wholes[family], 1e-9)
    for label in summed:
        weight += work.weights[label]
    return max(shares.texts - weight * shares.per_weight, 1.0)


@kernel
def leave_out(
    evidence: Evidence,
    listing: Listing,
    groups: Groups,
    scratch: Scratch,
    work: Workspace,
    out: LeftOutScores,
) -> None:
    """`scratch` is the one that made the listing."""
    found, order = scratch.found, evidence.order
    for group in range(len(groups.first_texts) - 1):
        classes, rows = _take_group(evidence, listing, groups, group, 1, found, work)
        labels = work.labels[:classes]
        summed = labels[:1] if evidence.shares.several else labels
        rest = evidence.shares, summed, rows - 1, _shrink(evidence.shares, labels, summed, work)
        features = _Remainder(evidence.features, work.feature_cells, *rest)
        fragments = _Remainder(evidence.fragments, work.fragment_cells, *rest)
        for text in range(groups.first_texts[group], groups.first_texts[group + 1]):
            for entry in range(groups.first_entries[text], groups.first_entries[text + 1]):
                case, label = groups.cases[entry], groups.labels[entry]
                if case < 0:
                    continue
                candidates = out.candidates[case]
                ids = listing.ids[listing.offsets[text] : listing.offsets[text + 1]]
                if len(order) > len(candidates):
                    unknown = _vote(features, ids, work)
                    words = ids if evidence.shares.several else work.unknown[:unknown]
                    _vote(fragments, found[: _list_fragments(evidence, words, found)], work)
                for other in range(entry + 1, groups.first_entries[text + 1]):
                    work.votes[groups.labels[other]] += 1e9 * evidence.shares.several
                draw = (groups.fingerprints[entry] & 0xFFFF) / 0x10000
                _choose_candidates(order, work.votes, label, draw, candidates)

                for place in range(len(work.scores)):
                    work.scores[place] = 0
                spelling = found[: _list_fragments(evidence, ids, found)]
                _score(fragments, spelling, 1.0, candidates, scratch, work)
                unknown, out.novel[case], out.coverage[case] = _score(
                    features, ids, 1.0, candidates, scratch, work
                )
                spelling = found[: _list_fragments(evidence, work.unknown[:unknown], found)]
                fade = fading(unknown + len(spelling), listing.tokens[text] - unknown)
                if fade < 1:
                    _score(fragments, spelling, fade - 1, candidates, scratch, work)
                value = damping(listing.tokens[text] - unknown * (1 - fade))
                for rival in range(len(candidates) - 1):
                    for place in range(PARAMETERS):
                        lead = work.scores[(rival + 1) * PARAMETERS + place] - work.scores[place]
                        out.leads[case, rival, place] = value * lead
                out.class_weights[case], out.values[case] = work.weights[label], value
        _take_group(evidence, listing, groups, group, -1, found, work)
