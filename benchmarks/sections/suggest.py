"""Choosing what to label

A model starts from five random texts a class. In each of ten rounds it learns more of the training
texts: random ones, those with the smallest lead of the best class over the second, or those that
`suggest` gives. A round has 100 texts on banking77, and 40 elsewhere. Figures are means of
five starts.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from benchmarks.data import Corpus, Data
from benchmarks.measure import timed
from benchmarks.results import Goal, Row, figure
from benchmarks.scores import scores_of
from textbayes import AutoNaiveBayes

Pick = Callable[[Any, list[str], int], Any]

_ROUND = {"banking77": 100, "trec6": 40, "airline_tweets": 40, "sst2": 40}
_STARTS, _ROUNDS = 5, 10


def _smallest_leads(model: Any, texts: list[str], count: int) -> Any:
    _, chances = model.predict_top(texts, 2)
    return np.argsort(chances[:, 0] - chances[:, 1], kind="stable")[:count]


_PICKS: dict[str, Pick] = {
    "Random": lambda _, texts, count: np.arange(len(texts))[:count],  # the pool is shuffled
    "Smallest lead": _smallest_leads,
    "suggest": AutoNaiveBayes.suggest,
}


def run(data: Data) -> Iterator[Row]:
    for name, count in _ROUND.items():
        corpus, accuracy, error = data.corpus(name), {}, {}
        for way, pick in _PICKS.items():
            models = [_taught(corpus, pick, count, seed) for seed in range(_STARTS)]
            scores = [scores_of(model, corpus.test) for model in models]
            accuracy[way], _, error[way] = np.mean(scores, axis=0).tolist()
        lead = {"Lead over random": accuracy["suggest"] - accuracy["Random"]}
        goal = Goal(4, 7) if name == "banking77" else None
        yield Row("Accuracy after ten rounds (%)", {"Corpus": name, **accuracy, **lead}, goal)
        yield Row("Calibration error after ten rounds (points)", {"Corpus": name, **error})

    train = data.split("ag_news", "train")
    model = AutoNaiveBayes().fit(*train.take(train.drawn(10, 0)))
    pool = [f"{text} {copy}" for copy in range(10) for text in train.texts]
    for work, call in (
        ("suggest 100", lambda: model.suggest(pool, 100)),
        ("predict", lambda: model.predict(pool)),
    ):
        yield figure(f"A pool of {len(pool):,} texts", f"Time to {work} (s)", timed(call).seconds)


def _taught(corpus: Corpus, pick: Pick, count: int, seed: int) -> Any:
    train, first = corpus.train, corpus.train.drawn(5, seed)
    model = AutoNaiveBayes().fit(*train.take(first))
    left = np.random.default_rng(seed).permutation(np.setdiff1d(range(len(train.texts)), first))
    for _ in range(_ROUNDS):
        picked = pick(model, train.take(left).texts, count)
        model.partial_fit(*train.take(left[picked]))
        left = np.delete(left, picked)
    return model
