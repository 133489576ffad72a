"""Turn requests to learn or forget into changes of a model."""

import json

from pydantic import ConfigDict, TypeAdapter, ValidationError

from textbayes.errors import DataError
from textbayes.estimators.estimator import Estimator
from textbayes.inputs.labels import Label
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
        return typed
    raise DataError(f"{field}[{row}] does not suit this model. Its labels are {_KINDS[kind]}.")
