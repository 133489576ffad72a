"""Turn requests to learn or forget into changes of a model."""

import json
from collections.abc import Callable
from contextlib import suppress
from hashlib import blake2b
from itertools import islice
from typing import Any

from pydantic import ConfigDict, TypeAdapter, ValidationError

from textbayes.errors import ChangeError, DataError
from textbayes.estimators.estimator import Estimator
from textbayes.files.reading.label_cells import labels_in
from textbayes.files.reading.spellings import Spellings
from textbayes.inputs.labels import Label
from textbayes.server.live import Change, Outcome
from textbayes.server.schemas import ForgetRequest, LearnRequest
from textbayes.server.taught import copies_of, fingerprints_of

_MOST_RECEIPTS = 1000
_KINDS = {
    str: "strings that are not blank",
    int: "integers",
    bool: "true or false",
    float: "numbers",
}


def applied(change: Callable[[Estimator], None], model: Estimator) -> Outcome:
    before = model.class_documents_
    change(model)
    documents = model.class_documents_
    if len(documents) < 2 - model.multilabel_:
        few = "no label" if model.multilabel_ else "fewer than two classes"
        raise ChangeError(f"This would leave {few}. Teach another class first.")
    added = [label for label in documents if label not in before]
    return Outcome(model._documents, added)


def once(key: str, request: str, change: Change, model: Estimator) -> Outcome:
    """Make a correction count once, however often it is sent.

    Its receipt is saved in the same write as the change, so every server of the file sees it.
    """
    receipts = model.metadata.setdefault("server_receipts", [])
    name, content = _digest(key), _digest(key + request)
    for their_name, their_content, *outcome in receipts:
        if their_name == name:
            if their_content != content:
                raise DataError("Another correction had this Idempotency-Key. Give each its own.")
            return Outcome(*outcome)
    done = change(model)
    receipts[:] = [*receipts, [name, content, *done]][-_MOST_RECEIPTS:]
    return done


def _digest(text: str) -> str:
    return blake2b(text.encode(errors="replace"), digest_size=10).hexdigest()


def learn(request: LearnRequest, model: Estimator) -> None:
    labels = _typed(request.labels, "labels", model)
    if request.was is not None:
        if request.replace:
            raise DataError("`replace` finds the former labels by itself. Leave out `was`.")
        model.relabel(request.texts, _typed(request.was, "was", model), labels)
    elif request.replace:
        _replace(model, request.texts, labels)
    else:
        model.partial_fit(request.texts, labels)


def forget(request: ForgetRequest, model: Estimator) -> None:
    if request.labels is None:
        _replace(model, request.texts, [None] * len(request.texts))
    else:
        model.forget(request.texts, _typed(request.labels, "labels", model))


def _replace(model: Estimator, texts: list[str], labels: list[Any]) -> None:
    """Leave each text with just this label, as often as it was learnt, or with None unlearnt."""
    if len(labels) != len(texts):
        raise DataError(f"`labels` has {len(labels):,} items, not {len(texts):,}. Give one a text.")
    model._changeable().method.remembering = True  # a classic model too, to be able to undo this
    wrong: list[tuple[str, Any, float]] = []
    right: list[tuple[str, Any, float]] = []
    latest = dict(zip(fingerprints_of(model, texts), zip(texts, labels, strict=True), strict=True))
    for fingerprint, (text, label) in latest.items():
        learnt = copies_of(model, fingerprint)
        others = [each for each in learnt if each.label != label]
        copies = [(text, each.label, each.weight) for each in others for _ in range(each.times)]
        wrong += copies
        if label is not None:
            right += [(text, label, w) for _, _, w in copies] if learnt else [(text, label, 1.0)]
    for change, rows in (model.forget, wrong), (model.partial_fit, right):
        if rows:
            change(*map(list, zip(*rows, strict=True)))


def _typed(rows: list[Label | list[Label]], field: str, model: Estimator) -> list[Any]:
    """Labels of the model's own type. Each may also be spelled as its key in `probabilities`.

    Where a text has several, they become a set, which cannot be taken for a row of a 0/1 matrix.
    """
    kind, several = type(next(iter(model.class_documents_), "")), model.multilabel_
    reader = TypeAdapter[Label](kind, config=ConfigDict(strict=True, allow_inf_nan=False))

    def typed(label: Label | list[Label], row: int) -> Label:
        is_key = isinstance(label, str) and kind is not str
        with suppress(ValidationError):
            value = reader.validate_json(str(label) if is_key else json.dumps(label))
            if str(value).strip():
                return value
        kinds = _KINDS[kind] + ", one for each text" * (not several)
        raise DataError(f"{field}[{row}] does not suit this model. Its labels are {kinds}.")

    lists: list[Any] = _listed(rows, model) if several else [[each] for each in rows]
    labels = [typed(label, row) for row, each in enumerate(lists) for label in each]
    labels = _respelled(labels, model) if kind is str else labels
    remaining = iter(labels)
    return [frozenset(islice(remaining, len(each))) for each in lists] if several else labels


def _listed(rows: list[Label | list[Label]], model: Estimator) -> list[Any]:
    """A string in place of a list is cut as a cell of a file is."""
    separator = (model.metadata.get("columns") or {}).get("label_separator")
    known = {str(label).lower() for label in model.class_documents_}

    def listed(row: Label | list[Label]) -> list[Any]:
        if isinstance(row, str) and row.strip():
            return labels_in(row.strip(), separator, known)
        return row if isinstance(row, list) else [row]

    return list(map(listed, rows))


def _respelled(labels: list[Any], model: Estimator) -> list[Label]:
    """Match labels to the model's classes as those in a file are matched."""
    known = model.class_documents_
    spellings = Spellings(list(known), map(str.strip, labels), keep_case=False)
    return [label if label in known else spellings.spell(label) or label for label in labels]
