"""Scores one short text with the same kernel as many, but with all set-up done beforehand."""

from typing import Any

import numpy as np

from textbayes.arrays import Floats
from textbayes.inputs.chunks import Chunk
from textbayes.scoring.answers import Answers
from textbayes.scoring.given import NO_FLOORS, Floors, Given
from textbayes.scoring.score_texts import BEST, JOINT, NO_MATRIX
from textbayes.scoring.scorer import BoundKernel, Scorer
from textbayes.text.extractor import Extractor

_LONGEST = 4096  # characters


def lone_short_text(texts: object) -> str | None:
    if type(texts) is list and len(texts) == 1:
        text = texts[0]
        if type(text) is str and len(text) <= _LONGEST:
            return text
    return None


class QuickScorer:
    """It is not thread-safe: every call uses the same buffers."""

    def __init__(self, scorer: Scorer, extractor: Extractor) -> None:
        self._scorer = scorer
        self._extractor = extractor
        self._utf8 = memoryview(bytearray(4 * _LONGEST + 8))
        self._chunk = Chunk(np.frombuffer(self._utf8.toreadonly(), np.uint8), np.zeros(2, np.int64))
        self._out = scorer.blank(1, JOINT)._replace(given=Given.blank(1, len(scorer.classes)))
        self._floors = scorer.floors  # those that are in the table
        self._table = scorer.floors.table.copy() if scorer.floors else NO_FLOORS
        # Setting and reading an item is quicker through a view than through NumPy.
        self._offsets, self._best = self._chunk.offsets.data, self._out.best.data
        self._ends, self._given = (each.data for each in self._out.given.lists)
        self._labels = scorer.classes.tolist() if scorer.floors else list(scorer.classes[:, None])
        self._rebound()

    def label(self, text: str) -> Any:
        if self._floors is None:
            self._score(text, BEST)
            return self._labels[self._best[0]].copy()
        self._use(None)
        self._score(text, BEST)
        return [list(map(self._labels.__getitem__, self._given[: self._ends[1]]))]

    def matrix(self, text: str, level: int) -> Floats:
        self._score(text, level)
        return self._out.matrix.copy()

    def answer(self, text: str, level: int, floors: Floors | None = None) -> Answers:
        self._use(floors)
        self._score(text, level)
        best, confidence, known, matrix, learnt, familiarity, given = self._out
        columns = best.copy(), confidence.copy(), known.copy()
        matrix = matrix.copy() if level >= JOINT else NO_MATRIX
        classes, lists = self._scorer.classes, given.filled() if self._floors else None
        return Answers(classes, *columns, matrix, learnt.copy(), familiarity.copy(), lists)

    def _use(self, floors: Floors | None) -> None:
        """These floors, or else the model's own."""
        if (floors := floors or self._scorer.floors) and floors is not self._floors:
            self._floors, self._table[:] = floors, floors.table

    def _score(self, text: str, level: int) -> None:
        try:
            utf8 = text.encode()  # quicker without arguments
        except UnicodeEncodeError:
            utf8 = text.encode(errors="replace")
        self._offsets[1] = size = len(utf8)
        self._utf8[:size] = utf8
        if self._kernel(0, level)[1]:
            self._extractor.run(self._chunk, lambda first: self._rebound()(first, level))

    def _rebound(self) -> BoundKernel:
        self._kernel = self._scorer.bind(self._extractor, self._chunk, self._table, self._out)
        return self._kernel
