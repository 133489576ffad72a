"""Promised precision, unfamiliar texts and shares

A promise is tried on random splits of a training file: a model learns some rows, and answers up to
4,000 of the others. It holds if the answered rows reach the precision, or if there are none. The
best threshold in hindsight is chosen on those same rows. Shares are of batches of 500 test
texts, in mixes of classes that are drawn uniformly.
"""

import pickle
import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from benchmarks.data import Data, Split
from benchmarks.results import Goal, Row, figure
from textbayes import AutoNaiveBayes
from textbayes.errors import DriftWarning, PrecisionWarning, SettingsError

PROMISED = ("airline_tweets", "ag_news", "banking77", "sms_spam", "sst2")
SIZES, SPLITS, TARGETS = (200, 500, 2000, 5000), 10, (0.9, 0.95, 0.99)
FOREIGN = (
    ("sst2", "banking77"),
    ("sst2", "ag_news"),
    ("airline_tweets", "sst2"),
    ("airline_tweets", "de_tweets"),
    ("ag_news", "banking77"),
    ("sms_spam", "mr"),
    ("banking77", "trec6"),
    ("imdb", "newsgroups20"),
)
SHARED = ("airline_tweets", "mr", "zh_waimai", "ag_news")
BATCHES, BATCH = 100, 500


def run(data: Data) -> Iterator[Row]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", PrecisionWarning)
        warnings.simplefilter("ignore", DriftWarning)
        for part in (promises, familiar, shares, histories, speed):
            yield from part(data)


def _split(rows: Split, size: int, seed: int) -> tuple[Split, Split]:
    order = np.random.default_rng([size, seed]).permutation(len(rows.texts))
    size = min(size, len(order) * 3 // 4)
    return rows.take(order[:size]), rows.take(order[size : size + 4000])


def _promise(model: Any, test: Split, target: float) -> tuple[bool, float, float]:
    """Whether it held, the share of rows answered, and the most that any threshold could answer."""
    labels, answers = np.array(test.labels, object), model.answer(test.texts)
    try:
        given = model.predict(test.texts, precision=target)
    except SettingsError:  # too few texts in some classes
        given = np.full(len(labels), None)
    answered = np.count_nonzero(np.not_equal(given, None))
    right = (answers.labels() == labels)[np.argsort(-answers.confidence)].cumsum()
    best = np.flatnonzero(right >= target * np.arange(1, len(right) + 1)).max(initial=-1) + 1
    return (given == labels).sum() >= target * answered, answered / len(labels), best / len(labels)


def _promise_cells(trials: list[tuple[bool, float, float]]) -> dict[str, Any]:
    held, answered, best = np.array(trials, float).T
    return {
        "Splits": len(trials),
        "With an answer": int(np.count_nonzero(answered)),
        "Broken": int((1 - held).sum()),
        "Answered (%)": 100 * answered.mean(),
        "In hindsight (%)": 100 * best.mean(),
        "Held (%)": 100 * held.mean(),
    }


def promises(data: Data) -> Iterator[Row]:
    trials = defaultdict(list)
    for name in PROMISED:
        rows = data.split(name, "train")
        for size in SIZES:
            for seed in range(SPLITS):
                train, test = _split(rows, size, seed)
                model = AutoNaiveBayes().fit(*train)
                for target in TARGETS:
                    trial = _promise(model, test, target)
                    for case in (f"{target:.0%}", f"{target:.0%}, {size:,} rows", name):
                        trials[case].append(trial)
    for case, tried in sorted(trials.items()):
        goal = Goal(90) if case.endswith("%") else None
        yield Row("Promised precision", {"Case": case} | _promise_cells(tried), goal)


def familiar(data: Data) -> Iterator[Row]:
    models = {name: AutoNaiveBayes().fit(*data.split(name, "train")) for name in dict(FOREIGN)}
    marked = []
    for name, other in FOREIGN:
        own, foreign = (
            _unfamiliar(models[name], data.split(each, "test")) for each in (name, other)
        )
        marked.append(foreign)
        cells = {"Model and foreign texts": f"{name}, {other}", "Foreign": foreign, "Own": own}
        yield Row("Texts marked unfamiliar (%)", cells, Goal(3, at_most=True))
    yield figure("Foreign texts marked unfamiliar (%)", "Mean", np.mean(marked), Goal(55, 80))


def _unfamiliar(model: Any, test: Split) -> float:
    return float(100 * (1 - model.answer(test.texts).familiar.mean()))


def _batches(model: Any, test: Split, batches: int = BATCHES) -> list[float]:
    """The errors of counting predictions and of `shares`, the intervals' width and coverage."""
    random, labels, figures = np.random.default_rng(0), np.array(test.labels), []
    members = [np.flatnonzero(labels == label) for label in model.classes_]
    predicted = model.answer(test.texts).best
    for _ in range(batches):
        sizes = random.multinomial(BATCH, random.dirichlet(np.ones(len(members))))
        drawn = zip(members, sizes, strict=True)
        rows = np.concatenate([random.choice(each, n, n > len(each)) for each, n in drawn])
        share, low, high = np.array(list(model.shares(test.take(rows).texts).values())).T
        truth, counted = sizes / BATCH, np.bincount(predicted[rows], minlength=len(sizes)) / BATCH
        covered = (low <= truth) & (truth <= high)
        figures.append([abs(counted - truth), abs(share - truth), high - low, covered])
    return (100 * np.mean(figures, axis=(0, 2))).tolist()


def shares(data: Data) -> Iterator[Row]:
    names, figures = ("Error of counting", "Error", "Width of interval", "Covered"), []
    for name in SHARED:
        train, test = data.corpus(name)
        figures.append(_batches(AutoNaiveBayes().fit(*train), test))
        yield Row("Shares (points)", {"Corpus": name, **dict(zip(names, figures[-1], strict=True))})
    _, error, _, covered = np.mean(figures, axis=0).tolist()
    yield figure("Error of shares (points)", "Mean", error, Goal(2, 1, at_most=True))
    yield figure("Intervals that cover the share (%)", "Mean", covered, Goal(90))


def _reopened(model: Any) -> Any:
    return pickle.loads(pickle.dumps(model))


def _fit(rows: Split, start: float, end: float) -> Any:
    return _reopened(AutoNaiveBayes().fit(*_part(rows, start, end)))


def _part(rows: Split, start: float, end: float) -> Split:
    return rows.take(range(int(start * len(rows.texts)), int(end * len(rows.texts))))


HISTORIES: dict[str, Callable[[Split], Any]] = {
    "one fit": lambda rows: _fit(rows, 0, 1),
    "half, then the rest": lambda rows: _fit(rows, 0, 0.5).partial_fit(*_part(rows, 0.5, 1)),
    "two halves merged": lambda rows: _fit(rows, 0, 0.5).merge(_fit(rows, 0.5, 1)),
    "4 % forgotten": lambda rows: _fit(rows, 0, 1).forget(*_part(rows, 0, 0.04)),
    "half forgotten, before a save": lambda rows: (
        AutoNaiveBayes().fit(*rows).forget(*_part(rows, 0, 0.5))
    ),
}


def histories(data: Data) -> Iterator[Row]:
    splits = [_split(data.split(name, "train"), 3000, seed) for name in SHARED for seed in range(5)]
    for way, history in HISTORIES.items():
        trials, figures = [], []
        for train, test in splits:
            model = _reopened(history(train))
            trials.append(_promise(model, test, 0.9))
            figures.append([_unfamiliar(model, test), *_batches(model, test, 10)[1::2]])
        names = "Unfamiliar (%)", "Error of shares", "Covered (%)"
        cells = dict(zip(names, np.mean(figures, axis=0).tolist(), strict=True))
        cells = {"History": way} | cells | _promise_cells(trials)
        yield Row("After a history, with a precision of 90 %", cells, Goal(90))


def speed(data: Data) -> Iterator[Row]:
    for name in ("ag_news", "banking77", "imdb"):
        train, test = data.corpus(name)
        model = AutoNaiveBayes().fit(*train)
        calls: dict[str, Callable[[list[str]], object]] = {
            "predict": model.predict,
            "precision": lambda texts, model=model: model.predict(texts, precision=0.9),
            "familiar": lambda texts, model=model: model.answer(texts).familiar,
            "shares": model.shares,
        }
        texts, seconds = test.texts * -(-50_000 // len(test.texts)), defaultdict(list)
        for _ in range(11):
            for way, call in calls.items():
                start = time.perf_counter()
                call(texts)
                seconds[way].append(time.perf_counter() - start)
        for way in list(calls)[1:]:
            ratio = min(seconds[way]) / min(seconds["predict"])
            cells = {"Case": f"{name}, {way}", "Times as long": ratio}
            yield Row("Time beside predict", cells, Goal(1.2, at_most=True))
