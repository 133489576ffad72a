"""Each view's score for a learnt text as if neither it nor any copy of it had been learnt."""

import math
from typing import NamedTuple

from textbayes.arrays import Bools, Floats, Ids, Ints
from textbayes.kernels.intrinsics import prefetch
from textbayes.kernels.jit import helper, inline, kernel
from textbayes.kernels.listing import Listing
from textbayes.kernels.rows import count_of
from textbayes.kernels.scratch import Scratch
from textbayes.kernels.views import (
    BATCH,
    FAMILIES,
    PARAMETERS,
    VIEWS,
    WORDS,
    Ledger,
    Shares,
    Singles,
    compute_views,
    put_cell,
    rounded,
    row_sums,
    with_spread,
)
from textbayes.kernels.weighting import damping, tally

# With more classes, a text is weighed against its strongest rivals and a draw from the others.
RIVALS = 5
DRAWN = 2
MOST_CANDIDATES = 1 + RIVALS + DRAWN

_ROUNDING = 1e-4  # what is left of a count, relative to what was taken, when nothing is left


class Evidence(NamedTuple):
    features: Ledger
    fragments: Ledger
    fragment_offsets: Ints  # by feature, into `fragment_ids`; empty without fragments
    fragment_ids: Ids
    shares: Shares
    order: Ids  # the classes that have texts


class Cases(NamedTuple):
    """A case is a text with one of the labels that it was learnt with."""

    texts: Ints  # in the listing
    labels: Ids
    copies: Ints  # the range in the next two that stands for all copies of its text
    copy_labels: Ids
    copy_weights: Ints


class Findings(NamedTuple):
    """By case."""

    candidates: Ids  # the first is the case's own label
    scores: Singles  # by candidate, family and view
    novel: Bools  # whether it has a feature that no other text of its class has


class Workspace(NamedTuple):
    taken: Floats  # by class: what the copies added to each of their features
    votes: Floats  # by class + 1
    lengths: Floats  # by family
    batch: Singles
    places: Ids
    times: Floats


@helper
def _list_features(ids: Ids, scratch: Scratch) -> int:
    return tally(ids, scratch)


@helper
def _list_fragments(ids: Ids, offsets: Ints, fragments: Ids, scratch: Scratch) -> int:
    count = 0
    for feature in ids[: len(ids) * (len(offsets) > 0)]:
        for place in range(offsets[feature], offsets[feature + 1]):
            scratch.found[count] = fragments[place]
            count += 1
    return _list_features(scratch.found[:count], scratch)


@helper
def _vote(ledger: Ledger, shares: Shares, scratch: Scratch, count: int, work: Workspace) -> bool:
    """Add a cheap score for every class, by which rivals are chosen. Says whether any was added."""
    rows, voted = ledger.rows, False
    for feature in scratch.ids[:count]:
        total, scaled_total, _ = row_sums(ledger, shares, feature)
        others = total - work.lengths[FAMILIES]
        if others > _ROUNDING * total:
            weight = math.log1p(shares.texts / others) * total / others / scaled_total
            inverse, voted = shares.inverse[ledger.families[feature]], True
            for cell in range(
                rows.spans[feature, 0], rows.spans[feature, 0] + rows.spans[feature, 1]
            ):
                owner = rows.owners[cell]
                work.votes[owner] += weight * rows.counts[cell] * inverse[max(owner - 1, 0)]
    return voted


@helper
def _choose_candidates(order: Ids, votes: Floats, label: int, luck: float, out: Ids) -> None:
    """The own label, the strongest rivals, and one from each equal part of the other classes."""
    out[0], votes[label + 1] = label, -1
    rivals = len(out) - 1 if len(order) == len(out) else RIVALS
    for place in range(1, rivals + 1):
        best = order[0]
        for other in order:
            best = other if votes[other + 1] > votes[best + 1] else best
        out[place], votes[best + 1] = best, -1
    place, passed, others = rivals + 1, 0, len(order) - 1 - rivals
    for other in order:
        if votes[other + 1] >= 0 and place < len(out):
            passed += 1
            if passed > (luck + place - rivals - 1) * others / DRAWN:
                out[place] = other
                place += 1
        votes[other + 1] = 0


@inline
def _left_out(
    shares: Shares, work: Workspace, family: int, label: int, count: float, times: float
) -> tuple[float, float]:
    """A count without the copies, and the same divided by its class's share without them."""
    taken, inverse = work.taken[label], shares.inverse[family, label]
    if taken == 0:
        return count, count * inverse
    left, total = count - taken * times, shares.totals[family, label]
    left = left if left > _ROUNDING * taken else 0.0
    return left, left * inverse * total / (total - taken * work.lengths[family])


@helper
def _add_views(work: Workspace, size: int, texts: float, scores: Singles) -> None:
    compute_views(work.batch, size, texts)
    for at in range(size):
        place, times = work.places[at], work.times[at]
        for view in range(VIEWS):
            scores[place + view] += times * work.batch[view * BATCH + at]


@helper
def _score(
    ledger: Ledger,
    shares: Shares,
    scratch: Scratch,
    count: int,
    own_labels: Ids,
    candidates: Ids,
    work: Workspace,
    scores: Singles,
) -> bool:
    """Add the listed features' views to `scores`. Says whether any is the text's alone."""
    rows, size, novel = ledger.rows, 0, False
    for index in range(count):
        feature = scratch.ids[index]
        work.lengths[ledger.families[feature]] += scratch.values[index]
        prefetch(rows.counts, rows.spans[feature, 0])
        prefetch(rows.owners, rows.spans[feature, 0])
    for index in range(count):
        feature, times = scratch.ids[index], scratch.values[index]
        family = ledger.families[feature]
        total, scaled_total, squares = row_sums(ledger, shares, feature)
        whole = total
        for label in own_labels:
            held = count_of(rows, feature, label) * shares.per_count
            before = held * shares.inverse[family, label]
            left, after = _left_out(shares, work, family, label, held, times)
            total += left - held
            scaled_total = scaled_total - rounded(before) + after
            squares = squares - rounded(before * before) + after * after
            novel |= (left == 0) & (label == candidates[0])
        if total <= whole * 1e-9 or scaled_total <= 0:
            continue
        sums = with_spread(shares, total, scaled_total, squares)
        for place in range(len(candidates)):
            held = count_of(rows, feature, candidates[place]) * shares.per_count
            left, scaled = _left_out(shares, work, family, candidates[place], held, times)
            put_cell(work.batch, size, left, scaled, sums)
            work.places[size], work.times[size] = place * PARAMETERS + family * VIEWS, times
            size += left > 0
        if size + MOST_CANDIDATES > BATCH:
            _add_views(work, size, shares.texts, scores)
            size = 0
    _add_views(work, size, shares.texts, scores)
    return novel


@kernel
def leave_out(
    evidence: Evidence,
    listing: Listing,
    cases: Cases,
    scratch: Scratch,
    work: Workspace,
    out: Findings,
) -> None:
    """`out.scores` starts as zeros. `scratch` is the one that made the listing."""
    features, fragments, offsets, fragment_ids, shares, order = evidence
    for case in range(len(cases.texts)):
        text, candidates, scores = cases.texts[case], out.candidates[case], out.scores[case]
        ids = listing.ids[listing.offsets[text] : listing.offsets[text + 1]]
        scale = damping(listing.tokens[text])
        own_labels = cases.copy_labels[cases.copies[case, 0] : cases.copies[case, 1]]
        for family in range(FAMILIES + 1):
            work.lengths[family] = 0
        for copy in range(cases.copies[case, 0], cases.copies[case, 1]):
            taken = cases.copy_weights[copy] * scale * shares.per_count
            work.taken[cases.copy_labels[copy]] = taken
            work.lengths[FAMILIES] += taken

        words = 0
        while words < len(ids) and features.families[ids[words]] == WORDS:
            words += 1
        if len(order) > len(candidates):
            count = _list_features(ids[:words], scratch)
            if not _vote(features, shares, scratch, count, work):
                count = _list_fragments(ids[:words], offsets, fragment_ids, scratch)
                _vote(fragments, shares, scratch, count, work)
        luck = (listing.offsets[text + 1] * 0.6180339887498949) % 1
        _choose_candidates(order, work.votes, cases.labels[case], luck, candidates)

        count = _list_features(ids, scratch)
        own = own_labels, candidates, work, scores
        out.novel[case] = _score(features, shares, scratch, count, *own)
        count = _list_fragments(ids[:words], offsets, fragment_ids, scratch)
        _score(fragments, shares, scratch, count, *own)
        for place in range(len(scores)):
            scores[place] *= scale
        for label in own_labels:
            work.taken[label] = 0
