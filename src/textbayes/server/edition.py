"""One state of a model, warm and never changed, and its answers as JSON."""

import json
from collections.abc import Iterable
from typing import Any

from pydantic_core import to_json

from textbayes.estimators.estimator import Estimator
from textbayes.server.limits import MOST_ANSWER_BYTES, MOST_EXPLAINED_CHARACTERS, check_size

_NUMBER_BYTES = 26  # the longest double, with its punctuation
_FIELD_NAME_BYTES = 48


class Edition:
    """Making one does all of a model's lazy work, so that no request waits for it."""

    def __init__(self, model: Estimator) -> None:
        self._model = model
        documents = model.class_documents_
        self.classes = list(documents)
        self.documents = sum(documents.values())
        self._keys = [each if isinstance(each, str) else json.dumps(each) for each in self.classes]
        sizes = [len(to_json(key)) + _NUMBER_BYTES for key in self._keys]
        self._result_bytes = _FIELD_NAME_BYTES + max(sizes, default=0) + sum(sizes)
        for texts in (["Warm up."], ["Warm up.", "Échauffement"]):
            self.predict(texts)
        self.explain(["Warm up."])

    def answer_bytes(self, texts: list[str]) -> int:
        """How large the predictions for these texts can be."""
        return len(texts) * self._result_bytes

    def predict(self, texts: list[str], min_confidence: float | None = None) -> bytes:
        self._check_answer_size(texts)
        answers = self._model.answer(texts, "proba")
        labels, confidences = answers.labels(min_confidence).tolist(), answers.confidence.tolist()
        return _results(
            self._prediction(label, confidences[row], answers.matrix[row].tolist())
            for row, label in enumerate(labels)
        )

    def explain(self, texts: list[str]) -> bytes:
        self._check_answer_size(texts)
        characters = sum(map(len, texts))
        check_size("The number of characters to explain", characters, MOST_EXPLAINED_CHARACTERS)
        return _results(map(self._explanation, texts))

    def _check_answer_size(self, texts: list[str]) -> None:
        check_size("The size of the answer in bytes", self.answer_bytes(texts), MOST_ANSWER_BYTES)

    def _prediction(self, label: object, confidence: float, row: Iterable[float]) -> dict[str, Any]:
        probabilities = dict(zip(self._keys, row, strict=True))
        return {"predicted": label, "confidence": confidence, "probabilities": probabilities}

    def _explanation(self, text: str) -> dict[str, Any]:
        # Half a surrogate pair cannot be sent back. The model reads it as "?" too.
        why = self._model.explain(text.encode(errors="replace").decode())
        return self._prediction(why.label, why.probability, why.probabilities.values()) | {
            "against": why.against,
            "log_odds": why.log_odds,
            "prior": why.prior,
            "absence": why.absence,
            "contributions": why.contributions,
            "unknown": why.unknown,
            "known": why.known,
            "segments": [segment._asdict() for segment in why.segments],
        }


def _results(results: Iterable[dict[str, Any]]) -> bytes:
    # One result at a time, since a single long call would keep every other thread waiting.
    return b'{"results":[%b]}' % b",".join(map(to_json, results))
