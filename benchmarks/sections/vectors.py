"""Few labels, and word vectors

The vectors are the 256-dimensional English ones of the package `wordllama`. Static vectors is a
logistic regression (`C=10`) on the unit-length mean of a text's, and MiniLM is the same on
`all-MiniLM-L6-v2` with 8-bit weights. The curve is the mean over ag_news, sst2, trec6,
airline_tweets and banking77, with five draws at 5 and 10 texts a class and two at 50 and 200. So
that MiniLM ends soon, it is of at most 10,003 random training texts and 2,000 test texts of each.
Its times are geometric means. Reading the vectors is timed apart, as a process does it once.
"""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean, geometric_mean
from typing import Any, NamedTuple

import numpy as np

from benchmarks.data import Data, Split
from benchmarks.embeddings import Embedded, MiniLm, StaticVectors, wordllama_folder
from benchmarks.measure import timed
from benchmarks.results import Goal, Row, figure
from benchmarks.sides import Ours, Side, Svm
from benchmarks.trials import OURS
from textbayes import AutoNaiveBayes
from textbayes.vectors.reading import read_vectors

CORPORA = ("ag_news", "sst2", "trec6", "airline_tweets", "banking77")
CURVE, SIZE = "Accuracy by the number of labels (%)", "Texts a class"
WITH, STATIC, MINILM = "textbayes with vectors", "Static vectors", "MiniLM"
_FOREIGN = ("zh_waimai", "de_tweets")
_DRAWS = {"5": 5, "10": 5, "50": 2, "200": 2, "all": 1}
_MOST_TRAINING, _MOST_TESTS = 10_003, 2000  # the first is all of banking77
_FOREIGN_DRAWS = 20  # one draw of few texts is several points off


class _Outcome(NamedTuple):
    accuracy: float
    fit: float
    predict: float


def run(data: Data) -> Iterator[Row]:
    folder = wordllama_folder(data.scratch)
    seconds = timed(read_vectors, lambda: (folder,), enough=1e-3).seconds
    yield figure("The vectors", "Time to read them (s)", seconds)
    yield from _curve(data, folder)
    yield from _whole_corpora(data, folder)
    yield from _foreign(data, folder)


def _curve(data: Data, folder: Path) -> Iterator[Row]:
    ours = Ours("AutoNaiveBayes", vectors=folder)
    sides = {WITH: ours, OURS: Ours("AutoNaiveBayes"), "SVM": Svm()}
    sides |= {STATIC: StaticVectors(folder), MINILM: MiniLm()}
    outcomes: dict[tuple[str, str], list[_Outcome]] = defaultdict(list)  # by size and side
    for name in CORPORA:
        train, test = map(_sample, data.corpus(name), (_MOST_TRAINING, _MOST_TESTS), strict=True)
        for title, side in sides.items():
            side.warm_up(train)
            tried: dict[tuple[int, ...], _Outcome] = {}  # a large draw may be all that there is
            for size, draws in reversed(_DRAWS.items()):
                per_class = len(train.texts) if size == "all" else int(size)
                drawn = [tuple(train.drawn(per_class, seed)) for seed in range(draws)]
                for rows in set(drawn) - tried.keys():
                    tried[rows] = _outcome(side, train.take(rows), test)
                outcomes[size, title].append(_Outcome(*np.mean([tried[r] for r in drawn], axis=0)))
        cells = {title: outcomes["10", title][-1].accuracy for title in sides}
        yield Row("Accuracy with ten texts a class (%)", {"Corpus": name, **cells})

    def summary(size: str, measure: str, mean: Any) -> dict[str, float]:
        return {each: mean([getattr(o, measure) for o in outcomes[size, each]]) for each in sides}

    for table, measure, mean in (
        (CURVE, "accuracy", fmean),
        ("Time to train (s)", "fit", geometric_mean),
        ("Time to predict the test texts (s)", "predict", geometric_mean),
    ):
        yield from (Row(table, {SIZE: size, **summary(size, measure, mean)}) for size in _DRAWS)
    ten, table = summary("10", "accuracy", fmean), "With ten texts a class"
    yield figure(table, "Lead over no vectors (points)", ten[WITH] - ten[OURS], Goal(4))
    yield figure(table, "Lead over static vectors (points)", ten[WITH] - ten[STATIC], Goal(0))
    yield figure(table, "Lead over MiniLM (points)", ten[WITH] - ten[MINILM])


def _sample(split: Split, most: int) -> Split:
    return split.take(np.random.default_rng(0).permutation(len(split.texts))[:most])


def _outcome(side: Side, train: Split, test: Split) -> _Outcome:
    given, texts = side.training_input(train), side.prepare(test.texts)

    def fit() -> Any:
        model = side.fit(given)
        side.predict(model, texts[:1])
        return model

    fitting, model = timed(fit, enough=0.02)
    predicting, predicted = timed(lambda: side.predict(model, texts), enough=0.02)
    if isinstance(side, Embedded):
        fitting += side.seconds(train.texts)
        predicting += side.seconds(test.texts)
    return _Outcome(100 * np.mean(predicted == np.array(test.labels)), fitting, predicting)


def _whole_corpora(data: Data, folder: Path) -> Iterator[Row]:
    for name in data.names:
        train, test = data.corpus(name)
        found = []
        for vectors in (folder, None):
            side = Ours("AutoNaiveBayes", vectors=vectors)
            fit, model = side.timed_fit(train)
            predict = side.timed_predict(model, test.texts).seconds
            found.append(_Outcome(100 * model.score(*test), fit, predict))
        accuracy, fits, predictions = (
            {"Corpus": name, "With vectors": ours, "Without": plain}
            for ours, plain in zip(*found, strict=True)
        )
        gain = {"Gain": found[0].accuracy - found[1].accuracy}
        yield Row("Accuracy with all texts (%)", accuracy | gain, Goal(-0.5, 1))
        for work, cells, must, aim in (("fit", fits, 3, 1.2), ("predict", predictions, 1.5, 1)):
            ratio = {"Ratio": cells["With vectors"] / cells["Without"]}
            yield Row(f"Time to {work} with all texts (s)", cells | ratio, Goal(must, aim, True))


def _foreign(data: Data, folder: Path) -> Iterator[Row]:
    for name in _FOREIGN:
        train, test = data.corpus(name)
        for size in list(_DRAWS)[:-1]:
            draws = [train.take(train.drawn(int(size), seed)) for seed in range(_FOREIGN_DRAWS)]
            ours, plain = (
                100 * fmean(AutoNaiveBayes(vectors=v).fit(*each).score(*test) for each in draws)
                for v in (folder, None)
            )
            cells = {"With vectors": ours, "Without": plain, "Gain": ours - plain}
            table = f"English vectors on another language, mean of {_FOREIGN_DRAWS} draws (%)"
            yield Row(table, {"Case": f"{name}, {size} a class", **cells}, Goal(-1))
