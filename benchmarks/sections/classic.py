"""`NaiveBayes` against scikit-learn with the same n-grams, on each corpus over 1 MB."""

from collections.abc import Iterator

from benchmarks.data import Data
from benchmarks.results import Goal, Row, race
from benchmarks.sides import Ours, ScikitLearn


def run(data: Data) -> Iterator[Row]:
    for name in data.names:
        corpus = data.corpus(name)
        if corpus.train.megabytes <= 1:
            continue
        goal = Goal(30, 100) if name == "imdb" else Goal(10, 50)
        for ngrams in (1, 2):
            ours = Ours(ngrams=ngrams).speed(corpus)
            peer = ScikitLearn(ngram_range=(1, ngrams)).speed(corpus)
            work = f"{name}, {ngrams}-grams"
            yield race("NaiveBayes fit", work, ours.fit, peer.fit, goal)
            yield race("NaiveBayes predict", work, ours.predict, peer.predict, goal)
