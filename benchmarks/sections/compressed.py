"""Compressed models

The default model, whole and compressed, on each corpus's test texts. Loading includes a first
prediction. fastText is quantised to about 1 MB, in a process of its own, with `qnorm` and five
epochs of retraining. That is slow, so it is done on four corpora. It has its usual settings, but
with up to ten classes `dim=10`, which leaves room for more features.
"""

from collections.abc import Iterator
from statistics import fmean

import textbayes
from benchmarks.data import Corpus, Data
from benchmarks.measure import isolated, timed
from benchmarks.results import Goal, Row, figure
from benchmarks.scores import score, scores_of
from benchmarks.sides import FastText

_LOST = "Points lost"
_WITH_PEER = "imdb", "ag_news", "r52", "sst2"
_BYTES_BESIDE_CODES = 14  # of a row of fastText's: its norm, and its word or its bucket


def run(data: Data) -> Iterator[Row]:
    tables: dict[float, list[dict[str, float]]] = {1: [], 0.2: []}
    for name in data.names:
        corpus = data.corpus(name)
        whole = textbayes.AutoNaiveBayes().fit(*corpus.train)
        for size, table in tables.items():
            with_peer = size == 1 and name in _WITH_PEER
            peer = isolated(_quantised_fasttext, corpus, data) if with_peer else {}
            table.append(_compressed(whole, size, corpus, data))
            goal = Goal(1.5, at_most=True) if size == 1 else None
            yield Row(f"At most {size:g} MB", {"Corpus": name, **peer, **table[-1]}, goal)
    for size, table in tables.items():
        means = {column: fmean(row[column] for row in table) for column in table[0]}
        yield Row(f"At most {size:g} MB", {"Corpus": "Mean", **means})
        if size == 1:
            measure = "Mean accuracy lost at 1 MB (points)"
            yield figure("Compressed models", measure, means[_LOST], Goal(0.5, at_most=True))


def _compressed(
    whole: textbayes.AutoNaiveBayes, size: float, corpus: Corpus, data: Data
) -> dict[str, float]:
    path, texts = data.scratch / "small.tb", corpus.test.texts
    whole.compressed(size).save(path)
    small = textbayes.load(path)
    before, after = scores_of(whole, corpus.test), scores_of(small, corpus.test)
    load = timed(lambda: textbayes.load(path).predict(texts[:1]), enough=0.2)
    return {
        "Size (MB)": path.stat().st_size / 1e6,
        "Load (ms)": 1000 * load.seconds,
        "Calibration error, whole": before.calibration_error,
        "Calibration error": after.calibration_error,
        "Agreement (%)": 100 * fmean(small.predict(texts) == whole.predict(texts)),
        "Accuracy (%)": after.accuracy,
        _LOST: before.accuracy - after.accuracy,
    }


def _quantised_fasttext(corpus: Corpus, data: Data) -> dict[str, float]:
    side, path = FastText(data.scratch), data.scratch / "small.ftz"
    train = side.training_input(corpus.train)
    dim = 10 if len(set(corpus.train.labels)) <= 10 else 50
    model = side.fit(train, dim=dim)
    rows = 1_000_000 // (dim // 2 + _BYTES_BESIDE_CODES)
    model.quantize(train, cutoff=rows, qnorm=True, retrain=True, epoch=5, lr=0.1, verbose=0)
    side.save(model, path)
    texts = side.prepare(corpus.test.texts)
    answers = side.answers(model, texts, side.predict(model, texts))
    return {
        "fastText (MB)": path.stat().st_size / 1e6,
        "fastText (%)": score(corpus.test.labels, *answers).accuracy,
    }
