"""The default model after a history of changes

Each model is saved and opened again between its changes, so it has no text left to tune on. It is
compared with one fit on the same rows. Most of these histories leave it without an estimate.
"""

import pickle
from collections.abc import Callable, Iterator
from functools import reduce
from typing import Any

import numpy as np

from benchmarks.data import Data, Split
from benchmarks.results import Goal, Row
from benchmarks.scores import scores_of
from textbayes import AutoNaiveBayes

History = Callable[[Split], tuple[Any, Split]]  # gives the model, and the rows that it holds

CORPORA = ("airline_tweets", "banking77", "sst2", "trec6")


def run(data: Data) -> Iterator[Row]:
    for name in CORPORA:
        train, test = data.corpus(name)
        for way, history in HISTORIES.items():
            model, rows = history(train)
            ours, fit = scores_of(model, test), scores_of(AutoNaiveBayes().fit(*rows), test)
            case = {"Case": f"{name}, {way}"}
            cells = {"After the history": ours.accuracy, "One fit": fit.accuracy}
            lead = {"Lead": ours.accuracy - fit.accuracy}
            yield Row("Accuracy after a history (%)", case | cells | lead, Goal(-2))
            errors = ours.calibration_error, fit.calibration_error
            cells = dict(zip(cells, errors, strict=True)) | {"Excess": errors[0] - errors[1]}
            yield Row(
                "Calibration error after a history (points)", case | cells, Goal(3, at_most=True)
            )
            if (estimate := model.tuning_.accuracy) is not None:
                cells = {"Estimate": 100 * estimate, "Test": ours.accuracy}
                yield Row("Estimates shown after a history (%)", case | cells)


def _reopened(model: Any) -> Any:
    return pickle.loads(pickle.dumps(model))


def _learnt(train: Split, batches: list[Any]) -> tuple[Any, Split]:
    model = AutoNaiveBayes()
    for rows in batches:
        model = _reopened(model.partial_fit(*train.take(rows)))
    return model, train.take(np.concatenate(batches))


def _one_by_one(train: Split) -> tuple[Any, Split]:
    return _learnt(train, [[row] for row in range(min(len(train.texts), 1500))])


def _a_tenth_first(train: Split) -> tuple[Any, Split]:
    return _learnt(train, np.split(np.arange(len(train.texts)), [len(train.texts) // 10]))


def _class_by_class(train: Split) -> tuple[Any, Split]:
    labels = np.array(train.labels)
    return _learnt(train, [np.flatnonzero(labels == label) for label in np.unique(labels)])


def _mistakes_only(train: Split) -> tuple[Any, Split]:
    model, rows = AutoNaiveBayes().fit(*train.take(range(10))), list(range(10))
    for row in range(10, min(len(train.texts), 1500)):
        if model.predict([train.texts[row]])[0] != train.labels[row]:
            model = _reopened(model.partial_fit(*train.take([row])))
            rows.append(row)
    return model, train.take(rows)


def _merged(shards: int) -> History:
    def history(train: Split) -> tuple[Any, Split]:
        parts = np.array_split(np.arange(len(train.texts)), min(shards, len(train.texts) // 10))
        models = (_learnt(train, [rows])[0] for rows in parts)
        return _reopened(reduce(AutoNaiveBayes.merge, models)), train

    return history


def _mostly_forgotten(train: Split) -> tuple[Any, Split]:
    kept, gone = np.split(np.arange(len(train.texts)), [len(train.texts) // 10])
    model = _reopened(AutoNaiveBayes().fit(*train)).forget(*train.take(gone))
    return _reopened(model), train.take(kept)


HISTORIES: dict[str, History] = {
    "1,500 rows one by one": _one_by_one,
    "a tenth, then the rest": _a_tenth_first,
    "class by class": _class_by_class,
    "only its mistakes among 1,500 rows": _mistakes_only,
    "two halves merged": _merged(2),
    "100 shards merged": _merged(100),
    "90 % forgotten": _mostly_forgotten,
}
