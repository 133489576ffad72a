"""Each option

`NaiveBayes` on imdb with one option set, against scikit-learn's nearest setting. scikit-learn stems
with PyStemmer in its analyzer. It has nothing like negation, lexicons or stripping, so those are
timed against its defaults, which do less work.
"""

from collections.abc import Iterator
from functools import cache

import Stemmer
from sklearn.feature_extraction.text import CountVectorizer

from benchmarks.data import Data
from benchmarks.results import Goal, Row, race
from benchmarks.sides import WORDS_AND_MARKS, Ours, ScikitLearn

GOAL = Goal(15, 50)


def run(data: Data) -> Iterator[Row]:
    corpus = data.corpus("imdb")
    peer_speed = cache(lambda side: side.speed(corpus))
    for option, value, nearest in _settings(data):
        ours, peer = Ours("NaiveBayes", **{option: value}).speed(corpus), peer_speed(nearest)
        work = "lexicon (Hu and Liu)" if option == "lexicon" else f"`{option}={value!r}`"
        yield race("Fit with one option", work, ours.fit, peer.fit, GOAL)
        yield race("Predict with one option", work, ours.predict, peer.predict, GOAL)


def _settings(data: Data) -> list[tuple[str, object, ScikitLearn]]:
    plain, even_priors = ScikitLearn(), ScikitLearn(fit_prior=False)
    words, stemmer = CountVectorizer().build_analyzer(), Stemmer.Stemmer("english", 200_000)
    return [
        ("variant", "complement", ScikitLearn(classifier="ComplementNB")),
        ("variant", "bernoulli", ScikitLearn(classifier="BernoulliNB")),
        ("weighting", "binary", ScikitLearn(binary=True)),
        ("weighting", "tfidf", ScikitLearn("TfidfVectorizer")),
        ("negation", True, plain),
        ("stop_words", "english", ScikitLearn(stop_words="english")),
        ("stem", "english", ScikitLearn(analyzer=lambda text: stemmer.stemWords(words(text)))),
        ("lexicon", data.hu_liu(), plain),
        ("class_prior", "uniform", even_priors),
        ("class_weight", "balanced", even_priors),
        ("lowercase", False, ScikitLearn(lowercase=False)),
        ("punctuation", True, ScikitLearn(token_pattern=WORDS_AND_MARKS)),
        ("strip", "urls", plain),
        ("strip", "web", plain),
        ("min_count", 5, ScikitLearn(min_df=5)),
        ("max_features", 10_000, ScikitLearn(max_features=10_000)),
    ]
