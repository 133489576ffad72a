"""One short text per call against fastText: the mean over a corpus's test texts.

Each side gets its quickest call: a list of one text for textbayes, and for fastText the quicker of
a list and a bare string.
"""

from collections.abc import Callable, Iterator

from benchmarks.data import Data
from benchmarks.measure import timed
from benchmarks.results import Goal, Row, race
from benchmarks.sides import FastText, Ours


def run(data: Data) -> Iterator[Row]:
    for name in ("sst2", "banking77"):
        train, test = data.corpus(name)
        fasttext = FastText(data.scratch)
        predict = fasttext.timed_fit(train).result.predict
        prepared = fasttext.prepare(test.texts)
        peer = min(_per_call(predict, prepared), _per_call(predict, [[text] for text in prepared]))
        for kind in ("NaiveBayes", "AutoNaiveBayes"):
            model = Ours(kind).fit(train)
            ours = _per_call(model.predict, [[text] for text in test.texts])
            yield race("One text per call", f"{kind}, {name}", ours, peer, Goal(1, 2), "µs")


def _per_call(predict: Callable, inputs: list) -> float:
    def calls() -> None:
        for one in inputs:
            predict(one)

    predict(inputs[0])
    return timed(calls).seconds / len(inputs) * 1e6
