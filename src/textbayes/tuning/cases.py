"""Leave-one-out scores for texts that a model has learnt."""

import numpy as np

from textbayes.arrays import Floats, Ids
from textbayes.inputs.chunks import Chunk
from textbayes.inputs.texts import split_chunk
from textbayes.kernels import views
from textbayes.kernels.leave_out import (
    DRAWN,
    MOST_CANDIDATES,
    RIVALS,
    Cases,
    Evidence,
    Findings,
    Workspace,
    leave_out,
)
from textbayes.model.counts import Counts
from textbayes.text.analyzer import Analyzer
from textbayes.text.extractor import Extractor
from textbayes.threads import share_out
from textbayes.tuning.blend import Blend

_PART_BYTES = 1 << 16
_PART_ROWS = 1 << 9


def find_left_out(
    analyzer: Analyzer, counts: Counts, evidence: Evidence, texts: Chunk, cases: Cases, threads: int
) -> Findings:
    """`cases` are in the order of their texts."""
    size, width = len(cases.texts), min(len(evidence.order), MOST_CANDIDATES)
    out = Findings(
        candidates=np.empty((size, width), np.int32),
        scores=np.zeros((size, width * views.PARAMETERS), np.float32),
        novel=np.empty(size, np.bool_),
    )

    def start() -> tuple[Extractor, Workspace]:
        return analyzer.extractor(), Workspace(
            taken=np.zeros(len(counts.classes)),
            votes=np.zeros(len(counts.classes) + 1),
            lengths=np.zeros(views.FAMILIES + 1),
            batch=np.empty(views.BATCH_ITEMS, np.float32),
            places=np.empty(views.BATCH, np.int32),
            times=np.empty(views.BATCH),
        )

    def work(state: tuple[Extractor, Workspace], part: Chunk) -> None:
        extractor, workspace = state
        listing = extractor.listing(part, counts.vocabulary, grow=False, weighted=True)
        rows = slice(*np.searchsorted(cases.texts, [part.first_row, part.first_row + part.rows]))
        chosen = cases._replace(
            texts=cases.texts[rows] - part.first_row,
            labels=cases.labels[rows],
            copies=cases.copies[rows],
        )
        found = Findings(out.candidates[rows], out.scores[rows], out.novel[rows])
        leave_out(evidence, listing, chosen, extractor.scratch, workspace, found)

    share_out(
        split_chunk(texts._replace(first_row=0), _PART_BYTES, _PART_ROWS), start, work, threads
    )
    return out


class LeftOut:
    """A tuned model's probabilities for texts that it has learnt, had it not learnt them."""

    def __init__(self, analyzer: Analyzer, counts: Counts, blend: Blend, threads: int) -> None:
        self.classes = counts.classes
        self._analyzer, self._counts, self._threads = analyzer, counts, threads
        self._mix, self._bias = blend.mix.ravel(), blend.biases(counts)
        self._evidence = blend.survey(counts).evidence

    def log_proba(self, texts: Chunk, cases: Cases) -> tuple[Ids, Floats]:
        """Each case's candidate classes, its own first, and their log probabilities."""
        model = self._analyzer, self._counts, self._evidence
        candidates, by_view, _ = find_left_out(*model, texts, cases, self._threads)
        scores = np.einsum("nkp,p->nk", by_view.reshape(*candidates.shape, -1), self._mix)
        scores += self._bias[candidates]
        stood_for = scores + candidate_offsets(len(self._evidence.order))
        return candidates, scores - np.logaddexp.reduce(stood_for, axis=1, keepdims=True)


def candidate_offsets(classes: int) -> Floats:
    """By candidate, the log of how many classes it stands for."""
    if classes <= MOST_CANDIDATES:
        return np.zeros(classes)
    return np.log([1] * (1 + RIVALS) + [(classes - 1 - RIVALS) / DRAWN] * DRAWN)
