"""Score texts that a model has learnt, each with its group of copies left out."""

from itertools import pairwise

import numpy as np

from textbayes.arrays import Array, Bools, Ints
from textbayes.counts.counts import WEIGHT, Counts
from textbayes.counts.fingerprints import COPIES, FINGERPRINT, LABEL, WEIGHTS
from textbayes.inputs.chunks import Chunk
from textbayes.inputs.labels import EVERY_TEXT
from textbayes.text.analyzer import Analyzer
from textbayes.text.extractor import Extractor
from textbayes.threads import share_out
from textbayes.tuning import cases, views
from textbayes.tuning.cases import NO_CLASS, Cases
from textbayes.tuning.evidence import Prepared
from textbayes.tuning.families import FAMILIES, PARAMETERS, VIEWS
from textbayes.tuning.leave_out import LeftOutScores, Workspace, leave_out
from textbayes.tuning.leave_vectors_out import leave_vectors_out
from textbayes.tuning.remainder import Evidence, Groups, Taken
from textbayes.tuning.rivals import MOST_LABELS, MOST_RIVALS
from textbayes.vectors.centroids import text_sums

_PART_BYTES, _PART_ROWS = 1 << 16, 1 << 9  # that one thread takes at a time
_LARGEST_LEAD = 6e4  # that half precision holds


def leave_groups_out(
    analyzer: Analyzer,
    counts: Counts,
    prepared: Prepared,
    texts: Chunk,
    learnt: tuple[Ints, Ints],
    groups: Array,
    wanted: Bools,
    threads: int,
) -> tuple[Cases, Bools]:
    """A case for each label of each `wanted` text, and whether it has a feature of its own.

    A group's texts are neighbours. `learnt` is what `entries_for` gives for the texts.
    """
    (entries, first_entries), (evidence, _, _, vectors, centroids) = learnt, prepared
    text_of = np.repeat(np.arange(texts.rows), np.diff(first_entries))
    chosen = wanted[text_of] & ((entries[:, LABEL] == EVERY_TEXT) | (not counts.multilabel))
    most = MOST_LABELS if counts.multilabel else MOST_RIVALS
    size, rivals = int(chosen.sum()), min(len(evidence.order) - 1, most)
    out = LeftOutScores(
        candidates=np.empty((size, 1 + rivals), np.int32),
        leads=np.zeros((size, rivals, PARAMETERS + VIEWS * bool(vectors)), np.float32),
        class_weights=np.empty(size, np.int64),
        novel=np.empty(size, np.bool_),
        coverage=np.empty(size, np.int32),
        values=np.empty(size),
    )
    by_entry = (
        *entries.T[[FINGERPRINT, LABEL, COPIES, WEIGHTS]].copy(),
        chosen.cumsum() * chosen - 1,
    )
    first_texts = np.append(np.flatnonzero(np.diff(groups, prepend=-1)), texts.rows)
    tokens, leads = np.zeros(texts.rows, np.int32), np.empty(out.leads.shape, np.float16)
    first_cases = np.append(0, chosen.cumsum())

    def work(state: tuple[Extractor, tuple[Taken, Workspace]], part: tuple[int, int]) -> None:
        (extractor, workspace), firsts = state, first_texts[part[0] : part[1] + 1]
        start, end = firsts[0], firsts[-1]
        listing = extractor.listing(
            texts.part(start, end), counts.vocabulary, grow=False, weighted=True
        )
        tokens[start:end] = listing.tokens
        members = Groups(firsts - start, first_entries[start : end + 1], *by_entry)
        leave_out(evidence, listing, members, extractor.scratch, *workspace, out)
        if centroids:
            taken = np.zeros((len(counts.classes) + 1, len(centroids.total)))
            whole = taken[EVERY_TEXT if counts.multilabel else -1]
            sums = text_sums(centroids, listing)
            leave_vectors_out(centroids, sums, listing.tokens, members, taken, whole, out)
        done = slice(*first_cases[first_entries[[start, end]]])
        leads[done] = out.leads[done].clip(-_LARGEST_LEAD, _LARGEST_LEAD)

    def start() -> tuple[Extractor, tuple[Taken, Workspace]]:
        return analyzer.extractor(), _workspace(evidence, len(counts.classes), rivals)

    cost = texts.offsets[first_texts] // _PART_BYTES + first_texts // _PART_ROWS
    cuts = np.unique([0, *np.flatnonzero(np.diff(cost)) + 1, len(first_texts) - 1])
    share_out(pairwise(cuts.tolist()), start, work, threads)

    # A text whose class has no other cannot be right without itself, so it shows nothing.
    out.candidates[out.class_weights >= counts.sizes[out.candidates[:, 0], WEIGHT], 1:] = NO_CLASS
    facts, sizes = np.zeros((size, cases.FACTS), np.int32), np.diff(first_texts)
    facts[:, cases.TOKENS] = tokens[text_of[chosen]]
    facts[:, cases.GROUP_SIZE] = sizes.repeat(sizes)[text_of[chosen]]
    facts[:, cases.MODEL_SIZE] = min(counts.distinct(), np.iinfo(np.int32).max)
    facts[:, cases.CLASSES] = len(evidence.order)
    facts[:, cases.COVERAGE] = out.coverage
    return Cases(entries[chosen, FINGERPRINT], out.candidates, leads, facts), out.novel


def _workspace(evidence: Evidence, classes: int, rivals: int) -> tuple[Taken, Workspace]:
    taken = Taken(
        feature_cells=np.zeros(evidence.features.rows.used[1], np.int64),
        fragment_cells=np.zeros(evidence.fragments.rows.used[1], np.int64),
        amounts=np.zeros(classes, np.int64),
        totals=np.zeros((classes, FAMILIES), np.int64),
        weights=np.zeros(classes, np.int64),
        labels=np.empty(classes + 1, np.int32),
        inverse=np.empty((FAMILIES, classes)),
        shrinkage=np.empty(FAMILIES),
    )
    return taken, Workspace(
        votes=np.zeros(classes),
        places=np.zeros(classes + 1, np.int32),
        scores=np.empty((1 + rivals) * PARAMETERS, np.float32),
        unknown=np.empty(len(evidence.features.families) + 1, np.int32),
        faded=np.zeros(len(evidence.fragments.families), np.int32),
        batch=np.ones(views.BATCH_ITEMS, np.float32),
        counts=np.zeros((2 + rivals, views.BATCH), np.float32),
        values=np.empty(views.BATCH, np.float32),
        runs=np.empty((views.BATCH, 2), np.int32),
    )
