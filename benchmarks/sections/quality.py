"""Accuracy in harder conditions

A figure for 100 rows is the mean of five seeded draws. The published figures are from Wang and
Manning (2012). The lexicon is Hu and Liu's.
"""

from collections.abc import Iterator
from statistics import fmean

import numpy as np

import textbayes
from benchmarks.data import Corpus, Data, Split
from benchmarks.measure import timed
from benchmarks.results import Goal, Row, figure
from benchmarks.scores import scores_of
from benchmarks.sides import Ours


def run(data: Data) -> Iterator[Row]:
    imdb = data.corpus("imdb")
    yield from _presence(imdb)
    yield _one_more_text(imdb)
    yield from _lexicon(data)
    for name in ("sst2", "airline_tweets", "banking77"):
        corpus = data.corpus(name)
        yield from _other_ways_to_learn(name, corpus, data)
        auto, classic = _few_rows(Ours("AutoNaiveBayes"), corpus), _few_rows(Ours(), corpus)
        cells = {"Corpus": name, "AutoNaiveBayes": auto, "NaiveBayes": classic}
        yield Row("Accuracy from 100 rows (%)", cells | {"Lead": auto - classic}, Goal(-1))
    yield _audit(data.split("ag_news", "train"))


def _few_rows(side: Ours, corpus: Corpus) -> float:
    train, test = corpus
    draws = (np.random.default_rng(seed).permutation(len(train.texts))[:100] for seed in range(5))
    return fmean(scores_of(side.fit(train.take(rows)), test).accuracy for rows in draws)


def _presence(imdb: Corpus) -> Iterator[Row]:
    for ngrams, published in (1, 83.55), (2, 86.59):
        model = Ours(weighting="binary", ngrams=ngrams).fit(imdb.train)
        ours = scores_of(model, imdb.test).accuracy
        cells = {"Features": f"{ngrams}-grams", "textbayes": ours, "Published": f"{published}"}
        cells["Gap"] = abs(ours - published)
        yield Row("Accuracy of presence weighting on imdb (%)", cells, Goal(1, at_most=True))


def _one_more_text(imdb: Corpus) -> Row:
    fit, model = Ours(ngrams=2).timed_fit(imdb.train)
    rows = zip(*imdb.test, strict=True)

    def learn() -> None:
        text, label = next(rows)
        model.partial_fit([text], [label]).predict([text])

    learn()
    measure = "Learning one text and predicting, in % of a fit (imdb, 2-grams)"
    return figure(
        "Single figures", measure, 100 * timed(learn).seconds / fit, Goal(1, at_most=True)
    )


def _lexicon(data: Data) -> Iterator[Row]:
    sst2 = data.corpus("sst2")
    lifted = _few_rows(Ours(lexicon=data.hu_liu()), sst2) - _few_rows(Ours(), sst2)
    auto = _few_rows(Ours("AutoNaiveBayes", lexicon=data.hu_liu()), sst2)
    given = "100 rows of sst2 and the lexicon"
    yield figure("Single figures", f"Points that NaiveBayes gains, {given}", lifted, Goal(5))
    yield figure("Single figures", f"Accuracy of AutoNaiveBayes, {given} (%)", auto, Goal(68))


def _other_ways_to_learn(name: str, corpus: Corpus, data: Data) -> Iterator[Row]:
    (train, test), fit = corpus, Ours("AutoNaiveBayes").fit
    rows = range(len(train.texts))
    tenth, half, file = len(rows) // 10, len(rows) // 2, data.scratch / "tenth"
    fit(train.take(rows[:tenth])).save(file)
    models = {
        "every row twice": fit(train.repeated(2)),
        "sorted by label": fit(train.take(sorted(rows, key=train.labels.__getitem__))),
        "a tenth, then the rest": textbayes.load(file).partial_fit(*train.take(rows[tenth:])),
        "two halves merged": fit(train.take(rows[:half])).merge(fit(train.take(rows[half:]))),
    }
    plain = scores_of(fit(train), test).accuracy
    for way, model in models.items():
        accuracy, _, error = scores_of(model, test)
        case = {"Case": f"{name}, {way}"}
        cells = {**case, "Accuracy": accuracy, "One plain fit": plain, "Lead": accuracy - plain}
        yield Row("Accuracy of AutoNaiveBayes, taught in other ways (%)", cells, Goal(-1))
        table = "Calibration error of AutoNaiveBayes, taught in other ways (points)"
        yield Row(table, {**case, "Error": error}, Goal(5, at_most=True))


def _audit(train: Split) -> Row:
    random = np.random.default_rng(0)
    classes, numbers = np.unique(train.labels, return_inverse=True)
    changed = random.permutation(len(numbers))[: len(numbers) // 20]
    numbers[changed] += random.integers(1, len(classes), len(changed))
    suspects = textbayes.audit(train.texts, classes[numbers % len(classes)].tolist()).rows
    found = int(np.isin(suspects[:100], changed).sum())
    measure = "Changed rows among the audit's first 100, with 5 % of ag_news's labels changed"
    return figure("Single figures", measure, found, Goal(85))
