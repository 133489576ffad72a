"""One state of a model, warm and never changed, and its answers as JSON."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from pydantic_core import to_json

from textbayes.estimators.estimator import Estimator
from textbayes.scoring.answers import Answers
from textbayes.server.limits import MOST_ANSWER_BYTES, MOST_EXPLAINED_CHARACTERS, check_size

_NUMBER_BYTES = 24  # the longest double
_NUMBERS_AT_ONCE = 8192  # a single long call would keep every other thread waiting


class Edition:
    """Making one does all of a model's lazy work, so that no request waits for it."""

    def __init__(self, model: Estimator) -> None:
        self._model = model
        documents = model.class_documents_
        self.classes = list(documents)
        self.documents = sum(documents.values())
        self._keys = [each if isinstance(each, str) else json.dumps(each) for each in self.classes]
        keys = list(map(to_json, self._keys))
        slots = b",".join(key.replace(b"%", b"%%") + b":%b" for key in keys)
        self._template = b'{"predicted":%b,"confidence":%b,"probabilities":{' + slots + b"}}"
        longest = max(map(len, keys), default=0)
        self._result_bytes = len(self._template) + longest + _NUMBER_BYTES * (1 + len(keys))
        for texts in (["Warm up."], ["Warm up.", "Échauffement"]):
            self.predict(texts)
        self.explain(["Warm up."])

    def answer_bytes(self, texts: list[str]) -> int:
        """How large the predictions for these texts can be."""
        return len(texts) * self._result_bytes

    def predict(self, texts: list[str], min_confidence: float | None = None) -> bytes:
        self._check_answer_size(texts)
        answers = self._model.answer(texts, "proba")
        return _results(self._predictions(answers, answers.labels(min_confidence).tolist()))

    def _predictions(self, answers: Answers, labels: list[object]) -> Iterator[bytes]:
        """Filling a template takes half as long as making and encoding a dict for each text."""
        width = 2 + len(self.classes)
        step = 1 + _NUMBERS_AT_ONCE // width
        for start in range(0, len(labels), step):
            rows = slice(start, start + step)
            numbers = np.zeros((len(labels[rows]), width))  # the first column stands for the label
            numbers[:, 1], numbers[:, 2:] = answers.confidence[rows], answers.matrix[rows]
            cells = to_json(numbers.ravel().tolist())[1:-1].split(b",")
            cells[::width] = map(to_json, labels[rows])
            yield b",".join([self._template] * len(numbers)) % tuple(cells)

    def explain(self, texts: list[str]) -> bytes:
        self._check_answer_size(texts)
        characters = sum(map(len, texts))
        check_size("The number of characters to explain", characters, MOST_EXPLAINED_CHARACTERS)
        return _results(to_json(self._explanation(text)) for text in texts)

    def _check_answer_size(self, texts: list[str]) -> None:
        check_size("The size of the answer in bytes", self.answer_bytes(texts), MOST_ANSWER_BYTES)

    def _explanation(self, text: str) -> dict[str, Any]:
        # Half a surrogate pair cannot be sent back. The model reads it as "?" too.
        why = self._model.explain(text.encode(errors="replace").decode())
        return {
            "predicted": why.label,
            "confidence": why.probability,
            "probabilities": dict(zip(self._keys, why.probabilities.values(), strict=True)),
            "against": why.against,
            "log_odds": why.log_odds,
            "prior": why.prior,
            "absence": why.absence,
            "contributions": why.contributions,
            "unknown": why.unknown,
            "known": why.known,
            "segments": [segment._asdict() for segment in why.segments],
        }


def _results(parts: Iterable[bytes]) -> bytes:
    return b'{"results":[%b]}' % b",".join(parts)
