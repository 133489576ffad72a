"""Each view's score for a learnt text, as if neither it nor any copy of it had been learnt."""

from typing import Annotated, NamedTuple

import numpy as np

from textbayes.arrays import Bools, Floats, Ids, Ids2D, Ints
from textbayes.counts.rows import Rows, expect_cell, probe
from textbayes.jit.compiling import helper, inline, kernel, vectorised
from textbayes.jit.intrinsics import prefetch
from textbayes.scoring.familiarity import attestation, coverage
from textbayes.text.listing import Listing
from textbayes.text.scratch import Scratch
from textbayes.text.weighting import damping, fading, tally
from textbayes.tuning.families import PAIRS, PARAMETERS, VIEWS, WORDS
from textbayes.tuning.remainder import (
    Evidence,
    Groups,
    Remainder,
    Taken,
    count_left,
    list_fragments,
    shrink,
    take_group,
)
from textbayes.tuning.rivals import choose_candidates, vote
from textbayes.tuning.views import (
    BATCH,
    FamilyCounts,
    Shares,
    Singles,
    compute_views,
    expect_sums,
    put_count,
    put_sums,
    rounded,
    row_sums,
    with_spread,
)
from textbayes.vocabulary.hash_table import ABSENT, AHEAD

_SCANNED = 2  # cells for each candidate; a wider row is searched
_LANES = 16  # a batch is rounded up to so many features, which spares its loops their slow tails


class LeftOutScores(NamedTuple):
    """By case."""

    candidates: Ids2D  # its own class, and then the rivals
    leads: Annotated[Singles, 3]  # by rival and parameter: its score less the own class's
    class_weights: Ints  # of the group's texts in the own class
    novel: Bools  # whether it has a feature that no other text of its class has
    coverage: Ids
    values: Floats  # what each of its features counts for


class Workspace(NamedTuple):
    votes: Floats  # by class
    places: Ids  # by class + 1: its place among the candidates + 1, or 0
    scores: Singles  # by candidate, family and view
    unknown: Ids  # the words that only the group has
    faded: Ids  # by fragment: how often those words have it; zero between uses
    batch: Singles
    counts: Annotated[Singles, 2]  # by place + 1 and feature of the batch; zero between uses
    values: Singles  # by feature of the batch
    runs: Ids2D  # the family and the end of each run of features in the batch


@inline
def _expect_row(counted: FamilyCounts, feature: int, candidates: Ids) -> None:
    expect_sums(counted, feature)
    for label in candidates:
        expect_cell(counted.rows, feature, label)


@inline
def _read_row(
    rows: Rows, feature: int, unit: float, candidates: Ids, work: Workspace, at: int
) -> None:
    start, width = rows.spans[feature, 0], rows.spans[feature, 1]
    if width <= _SCANNED * len(candidates):
        for cell in range(start, start + width):
            work.counts[work.places[rows.owners[cell]], at] = rows.counts[cell] * unit
        return
    for place in range(len(candidates)):
        cell, _ = probe(rows.owners, start, width, candidates[place])
        work.counts[place + 1, at] = 0 if cell == ABSENT else rows.counts[cell] * unit


@vectorised
def _add_run(batch: Singles, values: Singles, start: int, end: int, scores: Singles) -> None:
    first = second = third = fourth = fifth = sixth = np.float32(0)
    for at in range(start, end):
        first += values[at] * batch[at]
        second += values[at] * batch[BATCH + at]
        third += values[at] * batch[2 * BATCH + at]
        fourth += values[at] * batch[3 * BATCH + at]
        fifth += values[at] * batch[4 * BATCH + at]
        sixth += values[at] * batch[5 * BATCH + at]
    for view, total in enumerate((first, second, third, fourth, fifth, sixth)):
        scores[view] += total


@inline
def _add_batch(
    shares: Shares, taken: Taken, texts: float, runs: int, candidates: Ids, work: Workspace
) -> None:
    padded = work.runs[runs - 1, 1] + _LANES - 1 & -_LANES
    for place in range(len(candidates)):
        label, counts, start = candidates[place], work.counts[place + 1], 0
        inverse = taken.inverse if taken.weights[label] else shares.inverse
        for run in range(runs):
            family, end = work.runs[run, 0], work.runs[run, 1]
            scale = np.float32(inverse[family, label] * taken.shrinkage[family])
            for at in range(start, end):
                put_count(work.batch, at, counts[at], counts[at] * scale)
                counts[at] = 0
            start = end
        compute_views(work.batch, padded, texts, shares.several)
        start = 0
        for run in range(runs):
            scores = work.scores[place * PARAMETERS + work.runs[run, 0] * VIEWS :]
            _add_run(work.batch, work.values, start, work.runs[run, 1], scores)
            start = work.runs[run, 1]


@helper
def _score(
    rest: Remainder,
    taken: Taken,
    shares: Shares,
    ids: Ids,
    repeating: bool,
    fade: float,
    candidates: Ids,
    scratch: Scratch,
    work: Workspace,
) -> tuple[int, bool, int]:
    """Add these features' views to `work.scores`. Those in `work.faded` count `fade` times.

    Returns how many words are unknown without the group, whether the text is novel, and its
    coverage.
    """
    counted, unit = rest.counted, shares.per_count
    unknown, words, attested, novel = 0, 0, 0, False
    if repeating:
        ids = scratch.ids[: tally(ids, scratch)]
    for feature in ids[: len(ids) * repeating]:
        prefetch(counted.rows.spans, 2 * feature)
    for feature in ids[:AHEAD]:
        _expect_row(counted, feature, candidates)
    for first in range(0, len(ids), BATCH):
        runs, last_family = 0, -1
        for at in range(min(BATCH, len(ids) - first)):
            feature, repeats = ids[first + at], scratch.values[first + at] if repeating else 1.0
            _expect_row(counted, ids[min(first + at + AHEAD, len(ids) - 1)], candidates)
            family = counted.families[feature]
            runs += family != last_family
            work.runs[runs - 1, 0], work.runs[runs - 1, 1], last_family = family, at + 1, family
            _read_row(counted.rows, feature, unit, candidates, work, at)
            total, scaled_total, squares = row_sums(counted, shares, feature)
            whole, shrinkage = total, taken.shrinkage[family]
            for index in range(rest.classes):
                label = taken.labels[index]
                held, left = count_left(rest, taken, feature, int(repeats), label)
                work.counts[work.places[label + 1], at] = left * unit
                novel |= (left == 0) & (label == candidates[0])
                if index < rest.summed:
                    before = held * unit * shares.inverse[family, label]
                    after = left * unit * taken.inverse[family, label]
                    total += left * unit - held * unit
                    scaled_total = scaled_total - rounded(before) + after
                    squares = squares - rounded(before * before) + after * after
            known = (total > whole * 1e-9) & (scaled_total > 0)
            words += family == WORDS
            work.unknown[unknown] = feature
            unknown += (family == WORDS) & ~known
            attested += attestation(total) * (known & (family in (WORDS, PAIRS)))
            sums = with_spread(shares, total, scaled_total * shrinkage, squares * shrinkage**2)
            put_sums(work.batch, at, sums if known else (1.0, 1.0, 0.0))
            if fade < 1:
                repeats -= (1 - fade) * work.faded[feature]
                work.faded[feature] = 0
            work.values[at] = repeats * known
        _add_batch(shares, taken, rest.texts, runs, candidates, work)
    return unknown, novel, coverage(attested, words)


@kernel
def leave_out(
    evidence: Evidence,
    listing: Listing,
    groups: Groups,
    scratch: Scratch,
    taken: Taken,
    work: Workspace,
    out: LeftOutScores,
) -> None:
    """`scratch` is the one that made the listing."""
    found, order, shares = scratch.found, evidence.order, evidence.shares
    for group in range(len(groups.first_texts) - 1):
        classes, rows = take_group(evidence, listing, groups, group, 1, found, taken)
        summed = 1 if shares.several else classes
        rest = classes, summed, rows - 1, shrink(shares, classes, summed, taken)
        features = Remainder(evidence.features, taken.feature_cells, *rest), taken, shares
        fragments = Remainder(evidence.fragments, taken.fragment_cells, *rest), taken, shares
        for text in range(groups.first_texts[group], groups.first_texts[group + 1]):
            for entry in range(groups.first_entries[text], groups.first_entries[text + 1]):
                case, label = groups.cases[entry], groups.labels[entry]
                if case < 0:
                    continue
                candidates = out.candidates[case]
                ids = listing.ids[listing.offsets[text] : listing.offsets[text + 1]]
                if len(order) > len(candidates):
                    unknown = vote(*features, ids, work.votes, work.unknown)
                    words = ids if shares.several else work.unknown[:unknown]
                    spelling = found[: list_fragments(evidence, words, found)]
                    vote(*fragments, spelling, work.votes, work.unknown)
                for other in range(entry + 1, groups.first_entries[text + 1]):
                    work.votes[groups.labels[other]] += 1e9 * shares.several
                draw = (groups.fingerprints[entry] & 0xFFFF) / 0x10000
                choose_candidates(order, work.votes, label, draw, candidates)
                for place in range(len(candidates)):
                    work.places[candidates[place] + 1] = place + 1
                for place in range(len(work.scores)):
                    work.scores[place] = 0

                unknown, out.novel[case], out.coverage[case] = _score(
                    *features, ids, listing.matches[text] > 0, 1.0, candidates, scratch, work
                )
                strange = found[: list_fragments(evidence, work.unknown[:unknown], found)]
                fade = fading(unknown + len(strange), listing.tokens[text] - unknown)
                for fragment in strange[: len(strange) * (fade < 1)]:
                    work.faded[fragment] += 1
                spelling = found[: list_fragments(evidence, ids, found)]
                _score(*fragments, spelling, True, fade, candidates, scratch, work)

                value = damping(listing.tokens[text] - unknown * (1 - fade))
                for rival in range(len(candidates) - 1):
                    for place in range(PARAMETERS):
                        lead = work.scores[(rival + 1) * PARAMETERS + place] - work.scores[place]
                        out.leads[case, rival, place] = value * lead
                out.class_weights[case], out.values[case] = taken.weights[label], value
                for candidate in candidates:
                    work.places[candidate + 1] = 0
        take_group(evidence, listing, groups, group, -1, found, taken)
