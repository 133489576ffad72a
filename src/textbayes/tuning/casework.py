"""Keep a model's cases in step with its texts: choose them, score the new ones, drop the rest."""

from typing import NamedTuple

import numpy as np

from textbayes.arrays import Array, Bools, Floats, Ids, Ints
from textbayes.counts.counts import Counts
from textbayes.counts.fingerprints import (
    ANCHOR,
    FINGERPRINT,
    entries_for,
    find_entries,
    first_entries,
)
from textbayes.counts.sample import Contents
from textbayes.text.analyzer import Analyzer
from textbayes.text.copies import most_copies
from textbayes.tuning import picked
from textbayes.tuning.blend import Blend
from textbayes.tuning.cases import (
    DOUBTED,
    GROUP_SIZE,
    LATER,
    MODEL_SIZE,
    NO_CASES,
    OUTDATED,
    TOKENS,
    Cases,
    joined,
)
from textbayes.tuning.evidence import Prepared
from textbayes.tuning.score_cases import leave_groups_out

MOST_TEXTS = 8000
MOST_TOKENS = 1_500_000
_FEWEST_TEXTS = 500  # however long they are
_GROWTH = 0.1  # a text at hand is scored again when the log of the model's size has moved so far
_MOST_PROBES = 400
_MOST_ARRIVALS = 100  # by which a batch is judged
_MOST_FAMILIAR = 0.25  # if more new texts than this have no feature of their own, they are not new


class Agenda(NamedTuple):
    """What there is to do."""

    cases: Cases  # those that stay, unless they are scored again
    texts: Contents  # at hand, and learnt
    chosen: Bools  # by text: whether it is to have a case
    due: Bools  # by text: whether it is to be scored now
    tokens: Array  # of all texts that are to have a case


def most_texts(counts: Counts) -> int:
    """With several labels a case holds twice as many scores."""
    return MOST_TEXTS // 2 if counts.multilabel else MOST_TEXTS


def plan(cases: Cases, texts: Contents, counts: Counts) -> Agenda:
    """The cases are those of the learnt texts with the smallest fingerprints."""
    table = counts.fingerprints.table
    if (gone := find_entries(table, cases.fingerprints, cases.labels) < 0).any():
        cases = cases.take(~gone)
    labels = np.diff(entries_for(table, texts.identities.fingerprints)[1])
    if not labels.all():
        texts, labels = texts.take(np.flatnonzero(labels)), labels[labels > 0]
    at_hand = texts.identities.fingerprints
    labels = labels.clip(max=1) if counts.multilabel else labels

    known, firsts = np.unique(np.append(cases.fingerprints, at_hand), return_index=True)
    tokens = np.append(cases.facts[:, TOKENS], texts.tokens)[firsts][: most_texts(counts)]
    tokens = tokens[tokens.clip(max=MOST_TOKENS // _FEWEST_TEXTS).cumsum() <= MOST_TOKENS]
    highest = known[len(tokens) - 1] if len(tokens) else -1
    if (dropped := cases.fingerprints > highest).any():
        cases = cases.take(~dropped)

    fresh = (abs(growth(cases, counts)) <= _GROWTH) & (cases.facts[:, OUTDATED] == 0)
    scored = np.sort(cases.fingerprints[fresh])
    missing = scored.searchsorted(at_hand, "right") - scored.searchsorted(at_hand) < labels
    return Agenda(cases, texts, at_hand <= highest, missing & (at_hand <= highest), tokens)


def growth(cases: Cases, counts: Counts) -> Floats:
    """By case, the log of the factor by which the model has grown since it was scored."""
    return np.asarray(np.log(counts.distinct() / cases.facts[:, MODEL_SIZE]))


class Work(NamedTuple):
    cases: Cases
    probes: Cases  # some of the new cases once more, scored with their near-copies in
    needed: Bools  # by text at hand: whether it is chosen, or a copy of one that is


def carry_out(
    agenda: Agenda,
    analyzer: Analyzer,
    counts: Counts,
    prepared: Prepared,
    groups: Ids,
    blend: Blend,
    few: bool,
    threads: int,
) -> Work:
    """`groups` are those of the texts' copies, and `blend` is the one so far.

    `few` says that the new texts are few beside the earlier ones.
    """
    old, texts, chosen, due, _ = agenda
    table, (fingerprints, anchors, _) = counts.fingerprints.table, texts.identities
    needed = np.isin(groups, groups[chosen]) | np.isin(anchors, anchors[chosen])
    due = due & ~_has_copy_out_of_reach(table, texts)

    def score(rows: Ints, groups: Array, wanted: Bools = due) -> tuple[Cases, Bools]:
        learnt = entries_for(table, fingerprints[rows])
        model = analyzer, counts, prepared
        return leave_groups_out(
            *model, texts.take(rows).texts(), learnt, groups, wanted[rows], threads
        )

    members = np.flatnonzero(np.isin(groups, groups[due]))
    members = members[np.argsort(groups[members], kind="stable")]
    new, novel = score(members, groups[members])
    # Only the counts can show that a text was learnt before, if that left no fingerprint.
    if few and counts.unremembered().any() and (~novel).sum() > _MOST_FAMILIAR * len(novel):
        new = new.take(novel)
    if few:
        new.facts[:, LATER] = new.verdicts(blend.evidence(new), blend.biases(counts, None))
    arrived = ~np.isin(new.fingerprints, old.fingerprints)
    if len(old.facts) and arrived.any():
        # Left out all together, they score as they did before they were learnt.
        rows = fingerprints.searchsorted(np.unique(new.fingerprints[arrived]))
        wanted = np.isin(np.arange(len(due)), rows[:_MOST_ARRIVALS])
        before = score(rows, 0 * rows, wanted)[0] if len(rows) > 1 else new.take(arrived)
        if picked.were_doubted(before, old, blend, counts):
            new.facts[arrived, DOUBTED] = new.facts[arrived, MODEL_SIZE]
    for fact in (LATER, DOUBTED):
        copy_fact(old, new, fact)

    grouped = np.unique(new.fingerprints[new.facts[:, GROUP_SIZE] > 1])[:_MOST_PROBES]
    rows = fingerprints.searchsorted(grouped[: 0 if counts.multilabel else None])
    probes = score(rows, rows)[0] if len(rows) else NO_CASES
    return Work(
        joined([old.take(~np.isin(old.fingerprints, new.fingerprints)), new]), probes, needed
    )


def copy_fact(source: Cases, target: Cases, fact: int) -> None:
    """Give the texts that both have this fact as the source has it."""
    if len(order := np.argsort(source.fingerprints, kind="stable")):
        rows = order[source.fingerprints[order].searchsorted(target.fingerprints) % len(order)]
        same = source.fingerprints[rows] == target.fingerprints
        target.facts[same, fact] = source.facts[rows[same], fact]


def _has_copy_out_of_reach(table: Ints, texts: Contents) -> Bools:
    """Such a near-copy cannot be left out, and would give the text's label away."""
    learnt = table[first_entries(table)]
    if len(learnt) == len(texts.tokens):
        return np.zeros(len(learnt), np.bool_)
    away = np.ones(len(learnt), np.bool_)
    away[learnt[:, FINGERPRINT].searchsorted(texts.identities.fingerprints)] = False
    anchors, holders = np.unique(learnt[away, ANCHOR], return_counts=True)
    return np.isin(texts.identities.anchors, anchors[holders <= most_copies(len(learnt))])
