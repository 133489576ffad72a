"""Turn requests to learn or forget into changes of a model, saved in order of arrival."""

import asyncio
import json
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from pydantic import ConfigDict, TypeAdapter, ValidationError

from textbayes.errors import DataError
from textbayes.estimators.estimator import Estimator
from textbayes.files.reading.spellings import Spellings
from textbayes.inputs.labels import Label
from textbayes.server.live import Change, LiveModel, Outcome
from textbayes.server.schemas import ForgetRequest, LearnRequest

_KINDS = {
    str: "strings that are not blank",
    int: "integers",
    bool: "true or false",
    float: "numbers",
}


def learn(request: LearnRequest, model: Estimator) -> None:
    labels = _typed(request.labels, "labels", model)
    if request.was is None:
        model.partial_fit(request.texts, labels)
    else:
        model.relabel(request.texts, _typed(request.was, "was", model), labels)


def forget(request: ForgetRequest, model: Estimator) -> None:
    model.forget(request.texts, _typed(request.labels, "labels", model))


def _typed(labels: list[Label], field: str, model: Estimator) -> list[Label]:
    """Labels of the model's own type. Each may also be spelled as its key in `probabilities`."""
    kind = type(next(iter(model.class_documents_), ""))
    reader = TypeAdapter[Label](kind, config=ConfigDict(strict=True, allow_inf_nan=False))
    typed = []
    for row, label in enumerate(labels):
        is_key = isinstance(label, str) and kind is not str
        try:
            typed.append(reader.validate_json(str(label) if is_key else json.dumps(label)))
        except ValidationError:
            break
        if not str(typed[row]).strip():
            break
    else:
        return _respelled(typed, model) if kind is str else typed
    raise DataError(f"{field}[{row}] does not suit this model. Its labels are {_KINDS[kind]}.")


def _respelled(labels: list[Any], model: Estimator) -> list[Label]:
    """Match labels to the model's classes as those in a file are matched."""
    known = model.class_documents_
    spellings = Spellings(list(known), map(str.strip, labels), keep_case=False)
    return [label if label in known else spellings.spell(label) or label for label in labels]


class Writer:
    """Saving costs far more than learning, so corrections that arrive meanwhile share the next."""

    def __init__(self, live: LiveModel) -> None:
        self._live = live
        self._waiting: deque[tuple[Change, Future[Outcome]]] = deque()
        self._thread = ThreadPoolExecutor(1)  # its own, so that predictions never queue behind it

    async def correct(self, change: Change) -> Outcome:
        """Return once the change is on disk and served."""
        outcome: Future[Outcome] = Future()
        outcome.set_running_or_notify_cancel()  # once queued, it cannot be taken back
        self._waiting.append((change, outcome))
        self._thread.submit(self._save_waiting)
        return await asyncio.wrap_future(outcome)

    def _save_waiting(self) -> None:
        group = dict(self._waiting.popleft() for _ in range(len(self._waiting)))
        try:
            results = self._live.correct(list(group)) if group else {}
        except Exception as error:
            results = dict.fromkeys(group, error)
        for change, result in results.items():
            if isinstance(result, Exception):
                group[change].set_exception(result)
            else:
                group[change].set_result(result)
