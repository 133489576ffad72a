"""Opening a model, and teaching it one text

The imdb 2-gram `NaiveBayes`, against unpickling scikit-learn's. Both files are in the page cache.
The default model is set against the same pickle, and its learning of a text against its own fit.
"""

import pickle
from collections.abc import Callable, Iterator
from typing import Any

import textbayes
from benchmarks.data import Data
from benchmarks.measure import timed
from benchmarks.results import Goal, Row, race
from benchmarks.sides import Ours, ScikitLearn


def run(data: Data) -> Iterator[Row]:
    train = data.split("imdb", "train")
    our_file, peer_file = data.scratch / "ours.model", data.scratch / "peer.pickle"
    for side, path in (Ours(ngrams=2), our_file), (ScikitLearn(ngram_range=(1, 2)), peer_file):
        side.save(side.fit(train), path)

    ours = _times(lambda: textbayes.load(our_file), train.texts[0])
    peer = _times(lambda: pickle.loads(peer_file.read_bytes()), train.texts[0])
    yield race("Time to load", "load", ours[0], peer[0], Goal(10, 100))
    yield race("Time to load", "load and a first prediction", ours[1], peer[1])
    sizes = {"textbayes": our_file.stat().st_size / 1e6, "Peer": peer_file.stat().st_size / 1e6}
    yield Row("File size (MB)", {"Model": "imdb, 2-grams", **sizes})

    default = Ours("AutoNaiveBayes")
    fit, model = default.timed_fit(train)
    model.save(our_file)
    ours = _times(lambda: textbayes.load(our_file), train.texts[0])
    yield race("Time to load", "AutoNaiveBayes: load", ours[0], peer[0])
    yield race("Time to load", "AutoNaiveBayes: load and a first prediction", ours[1], peer[1])
    new = iter(zip(*data.split("imdb", "test"), strict=True))

    def learn(text: str, label: str) -> None:
        model.partial_fit([text], [label]).predict([text])

    seconds = timed(learn, lambda: next(new)).seconds
    cells = {"Model": "AutoNaiveBayes", "Fit (s)": fit, "Learn and predict (s)": seconds}
    yield Row(
        "One more text", cells | {"Share (%)": 100 * seconds / fit}, Goal(10, 1, at_most=True)
    )


def _times(load: Callable[[], Any], text: str) -> tuple[float, float]:
    def load_and_predict() -> object:
        model = load()
        model.predict([text])
        return model  # so that freeing it is not timed

    load_and_predict()
    return timed(load).seconds, timed(load_and_predict).seconds
