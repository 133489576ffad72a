"""The classic model beside scikit-learn

`NaiveBayes` against `CountVectorizer` and `MultinomialNB` with the same n-grams, on each corpus
that has over 1 MB of text. "2-grams" are words and word pairs.
"""

from collections.abc import Iterator

from benchmarks.data import Data
from benchmarks.results import Goal, Row, race
from benchmarks.sides import Ours, ScikitLearn


def run(data: Data) -> Iterator[Row]:
    for name in data.names:
        corpus = data.corpus(name)
        if sum(split.megabytes for split in corpus) <= 1 and not data.most_rows:
            continue
        goal = Goal(40, 100) if name == "imdb" else Goal(15, 50)
        for ngrams in (1, 2):
            ours = Ours(ngrams=ngrams).speed(corpus)
            peer = ScikitLearn(ngram_range=(1, ngrams)).speed(corpus)
            work = f"{name}, {ngrams}-grams"
            yield race("NaiveBayes fit", work, ours.fit, peer.fit, goal)
            yield race("NaiveBayes predict", work, ours.predict, peer.predict, goal)
