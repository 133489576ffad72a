"""Scores one short text with the same kernel as many, but with all set-up done beforehand."""

from typing import Any

import numpy as np

from textbayes.arrays import Floats
from textbayes.inputs.chunks import Chunk
from textbayes.scoring.answers import Answers
from textbayes.scoring.given import Floors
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
        self._out = scorer.blank(1, JOINT)
        # Setting and reading an item is quicker through a view than through NumPy.
        self._offsets, self._best = self._chunk.offsets.data, self._out.best.data
        self._kernel = scorer.bind(extractor, self._chunk, self._out)

    def label(self, text: str) -> Any:
        if self._scorer.floors:
            return self.answer(text, BEST).labels()
        self._score(text, BEST)
        best = self._best[0]
        return self._scorer.classes[best : best + 1].copy()

    def matrix(self, text: str, level: int) -> Floats:
        self._score(text, level)
        return self._out.matrix.copy()

    def answer(self, text: str, level: int, floors: Floors | None = None) -> Answers:
        floors = floors or self._scorer.floors
        self._score(text, max(level, JOINT) if floors else level)
        best, confidence, known, matrix, learnt, familiarity = self._out
        columns = best.copy(), confidence.copy(), known.copy()
        given = floors.reached(matrix, max(level, JOINT)) if floors else None
        matrix = matrix.copy() if level >= JOINT else NO_MATRIX
        classes = self._scorer.classes
        return Answers(classes, *columns, matrix, learnt.copy(), familiarity.copy(), given)

    def _score(self, text: str, level: int) -> None:
        utf8 = text.encode("utf-8", "replace")
        self._offsets[1] = size = len(utf8)
        self._utf8[:size] = utf8
        if self._kernel(0, level)[1]:
            self._extractor.run(self._chunk, lambda first: self._rebound()(first, level))

    def _rebound(self) -> BoundKernel:
        self._kernel = self._scorer.bind(self._extractor, self._chunk, self._out)
        return self._kernel
