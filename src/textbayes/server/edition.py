"""One state of a model, warm and never changed, and its answers as JSON."""

import json
import secrets
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from pydantic_core import to_json

from textbayes.deciding.policy import Decisions, Policy, drift_note, policy_of
from textbayes.errors import DataError, SettingsError, TextBayesError
from textbayes.estimators.estimator import Estimator
from textbayes.files.reading.spellings import class_named
from textbayes.inputs.labels import Classes, Label
from textbayes.server.limits import (
    MOST_ANSWER_BYTES,
    MOST_EXPLAINED_CHARACTERS,
    MOST_GROUPS,
    check_size,
)
from textbayes.server.schemas import PredictRequest, SharesRequest
from textbayes.server.taught import copies_of, fingerprints_of

_NUMBER_BYTES = 24  # the longest double
_SHARE_BYTES = 128  # without its group and its label
_NUMBERS_AT_ONCE = 8192  # a single long call would keep every other thread waiting


class Edition:
    """Making one does all of a model's lazy work, so that no request waits for it."""

    def __init__(self, model: Estimator) -> None:
        self._model = model
        self.classes, self.multilabel = list(model.class_documents_), model.multilabel_
        self.documents = model._documents
        self.name, self.fixed = secrets.token_hex(8), None
        try:
            model._check_changeable()
        except TextBayesError as error:
            self.fixed = str(error)
        self._keys = [each if isinstance(each, str) else json.dumps(each) for each in self.classes]
        keys = list(map(to_json, self._keys))
        slots = b",".join(key.replace(b"%", b"%%") + b":%b" for key in keys)
        self._template = b'{"predicted":%b,"confidence":%b,"probabilities":{' + slots + b"}}"
        longest = max(map(len, keys), default=0)
        self._result_bytes = len(self._template) + longest + _NUMBER_BYTES * (2 + len(keys))
        self._result_bytes *= 1 + self.multilabel  # it may get every label
        for texts in (["Warm up."], ["Warm up.", "Échauffement"]):
            self.predict(PredictRequest(texts=texts))
        with suppress(SettingsError):  # it has no left-out scores
            self.predict(PredictRequest(texts=[], precision=0.5))
            self.shares(SharesRequest(texts=["Warm up."], by=None))
        self.explain(["Warm up."])

    def answer_bytes(self, texts: list[str]) -> int:
        """How large the predictions for these texts can be."""
        return len(texts) * self._result_bytes

    def predict(self, request: PredictRequest) -> bytes:
        _check_answer_size(self.answer_bytes(request.texts))
        precision = request.precision
        policy = policy_of(
            request.min_confidence,
            self._by_class(precision) if isinstance(precision, dict) else precision,
            request.thresholds and self._by_class(request.thresholds),
        )
        decisions = self._model._decide(request.texts, policy, "proba")
        notes = list(decisions.notes)
        if request.familiar or policy.precision:
            unfamiliar = int(np.count_nonzero(decisions.answers.familiarity < 0))
            notes += filter(None, [drift_note(unfamiliar, len(request.texts))])
        return _results(self._predictions(decisions, request.familiar), notes)

    def _by_class(self, numbers: dict[str, float]) -> dict[Label, float]:
        return {class_named(name, self.classes): number for name, number in numbers.items()}

    def shares(self, request: SharesRequest) -> bytes:
        texts, by = request.texts, request.by
        if by is not None and len(by) != len(texts):
            raise DataError(f"`by` has {len(by):,} items, not {len(texts):,}. Give one a text.")
        check_size("The number of groups", len(set(by or ())), MOST_GROUPS)
        groups = Classes()
        numbers = groups.encode(by, 0) if by else None
        names: Sequence[Label | None] = groups.labels or [None]
        row_bytes = sum(len(json.dumps(name)) + _SHARE_BYTES for name in names)
        _check_answer_size(len(names) * self._result_bytes + row_bytes * len(self.classes))
        results, note = self._model._shares([(texts, numbers)])
        rows = (
            json.dumps({"group": name, **share, "rows": count}).encode()
            for name, (count, shares) in zip(names, results, strict=True)
            for share in shares._records()
        )
        return _results(rows, [note] if note else [])

    def _predictions(self, decisions: Decisions, familiar: bool) -> Iterator[bytes]:
        """Filling a template takes half as long as making and encoding a dict for each text."""
        answers = decisions.answers
        labels, confidences = _predicted(decisions)
        template = self._template[:-1] + b',"familiar":%b}' if familiar else self._template
        end = 2 + len(self.classes)
        width = end + familiar
        step = 1 + _NUMBERS_AT_ONCE // width
        for start in range(0, len(labels), step):
            rows = slice(start, start + step)
            numbers = np.zeros((len(labels[rows]), width))  # the first column stands for the label
            numbers[:, 1], numbers[:, 2:end] = decisions.confidence[rows], answers.matrix[rows]
            cells = to_json(numbers.ravel().tolist())[1:-1].split(b",")
            cells[::width] = map(to_json, labels[rows])
            if self.multilabel:
                cells[1::width] = map(to_json, confidences[rows])
            if familiar:
                cells[end::width] = map(to_json, answers.familiar[rows].tolist())
            yield b",".join([template] * len(numbers)) % tuple(cells)

    def explain(self, texts: list[str], label: Label | None = None) -> bytes:
        _check_answer_size(self.answer_bytes(texts))
        characters = sum(map(len, texts))
        check_size("The number of characters to explain", characters, MOST_EXPLAINED_CHARACTERS)
        label = None if label is None else class_named(str(label), self.classes)
        predicted = _predicted(self._model._decide(texts, Policy()))
        columns = texts, *predicted, fingerprints_of(self._model, texts)
        return _results(
            to_json(
                {"predicted": labels, "confidence": confidence}
                | self._explanation(text, label)
                | {"taught": self._taught(fingerprint)}
            )
            for text, labels, confidence, fingerprint in zip(*columns, strict=True)
        )

    def _taught(self, fingerprint: int) -> dict[str, Any] | None:
        learnt = copies_of(self._model, fingerprint)
        times = sum(each.times for each in learnt)
        labels = [each.label for each in learnt]
        labels = sorted(set().union(*labels)) if self.multilabel else labels
        return {"labels": labels, "times": times} if times else None

    def _explanation(self, text: str, label: Label | None) -> dict[str, Any]:
        # Half a surrogate pair cannot be sent back. The model reads it as "?" too.
        why = self._model.explain(text.encode(errors="replace").decode(), label=label)
        return {name: value for name, value in vars(why).items() if name != "text"} | {
            "probabilities": dict(zip(self._keys, why.probabilities.values(), strict=True)),
            "segments": [segment._asdict() for segment in why.segments],
        }


def _check_answer_size(size: int) -> None:
    check_size("The size of the answer in bytes", size, MOST_ANSWER_BYTES)


def _predicted(decisions: Decisions) -> tuple[list[Any], list[Any]]:
    """By text, its label and that label's probability, or a list of each."""
    if (given := decisions.answers.given) is None:
        return decisions.labels().tolist(), decisions.confidence.tolist()
    return decisions.labels(), given.lists.split(given.probabilities.tolist())


def _results(parts: Iterable[bytes], notes: Sequence[str] = ()) -> bytes:
    noted = b',"notes":' + to_json(notes) if notes else b""
    return b'{"results":[%b]%b}' % (b",".join(parts), noted)
