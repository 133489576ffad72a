"""Several labels for one text

`AutoNaiveBayes()` against peers that set each label against the rest, each side with its default
threshold. fastText has `loss="ova"`, `lr=0.5` and `bucket=200000`. Macro-F1 is over the labels of
the training and test files. Precision at 1 is over all test texts, even those with no label.
"""

from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean, geometric_mean
from typing import Any

import numpy as np
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer

from benchmarks.data import Corpus, Data, Split
from benchmarks.results import Goal, Row
from benchmarks.sides import FastText, Ours, Svm
from benchmarks.trials import OURS

CORPORA = ("cooking", "goemotions", "reuters90", "nlupp_banking")
_SCORES = {
    "Micro-F1 (%)": Goal(70, 73),
    "Macro-F1 (%)": Goal(52),
    "Precision at 1 (%)": Goal(78.5),
}
_TIMES = {
    "Time to fit several labels (s)": Goal(5, 20),
    "Time to predict several labels (s)": Goal(3, 10),
}

Ranked = tuple[list[list[str]], list[str]]  # each text's labels, and its likeliest


def run(data: Data) -> Iterator[Row]:
    sides = {"fastText": _FastText(data.scratch), "SVM": _Svm(), OURS: _Ours("AutoNaiveBayes")}
    tables: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for name in CORPORA:
        corpus = data.corpus(name, "multilabel")
        figures = {side: _figures(each, corpus) for side, each in sides.items()}
        for table, *values in zip([*_SCORES, *_TIMES], *figures.values(), strict=True):
            cells = dict(zip(sides, values, strict=True))
            for side, value in cells.items():
                tables[table][side].append(value)
            yield Row(table, {"Corpus": name, **cells})
    for table, goal in _SCORES.items():
        means = {side: fmean(values) for side, values in tables[table].items()}
        yield Row(table, {"Corpus": "Mean", **means}, goal)
    for table, goal in _TIMES.items():
        means = {side: geometric_mean(values) for side, values in tables[table].items()}
        speed = {"Times as fast as fastText": means["fastText"] / means[OURS]}
        yield Row(table, {"Corpus": "Geometric mean", **means, **speed}, goal)


def _figures(side: Any, corpus: Corpus) -> list[float]:
    train, test = corpus
    fit, model = side.timed_fit(train)
    predict, predicted = side.timed_predict(model, test.texts)
    given, likeliest = side.ranked(model, test.texts, predicted)
    binarizer = MultiLabelBinarizer(sparse_output=True).fit(train.labels + test.labels)
    truth, given = binarizer.transform(test.labels), binarizer.transform(given)
    scores = [f1_score(truth, given, average=mean, zero_division=0) for mean in ("micro", "macro")]
    at_1 = fmean(best in true for best, true in zip(likeliest, test.labels, strict=True))
    return [*(100 * float(score) for score in (*scores, at_1)), fit, predict]


class _Ours(Ours):
    def ranked(self, model: Any, texts: list[str], predicted: Any) -> Ranked:
        return predicted, model.predict_top(texts, 1)[0][:, 0].tolist()


class _Svm(Svm):
    def estimator(self) -> Any:
        pipeline = super().estimator()
        pipeline.steps[-1] = "labels", OneVsRestClassifier(pipeline[-1], n_jobs=-1)
        return pipeline

    def training_input(self, train: Split) -> Any:
        self._labels = MultiLabelBinarizer().fit(train.labels)
        return train.texts, self._labels.transform(train.labels)

    def ranked(self, model: Any, texts: list[str], predicted: Any) -> Ranked:
        best = model.decision_function(texts).argmax(axis=1)
        return self._labels.inverse_transform(predicted), self._labels.classes_[best].tolist()


class _FastText(FastText):
    def training_input(self, train: Split) -> str:
        self._labels = sorted({label for labels in train.labels for label in labels})
        marks = {label: f"{self._PREFIX}{number} " for number, label in enumerate(self._labels)}
        with self._file.open("w", encoding="utf-8") as file:
            for labels, text in zip(train.labels, self.prepare(train.texts), strict=True):
                file.write(f"{''.join(map(marks.__getitem__, labels))}{text}\n")
        return str(self._file)

    def fit(self, train: str) -> Any:
        options = {"lr": 0.5, "epoch": 25, "wordNgrams": 2, "dim": 50, "bucket": 200_000}
        return self.estimator()(train, loss="ova", thread=2, verbose=0, **options)

    def predict(self, model: Any, texts: Any) -> Any:
        return model.predict(texts, k=-1, threshold=0.5)[0]

    def ranked(self, model: Any, texts: list[str], predicted: Any) -> Ranked:
        def named(marks: Any) -> list[str]:
            return [self._labels[int(mark.removeprefix(self._PREFIX))] for mark in marks]

        best = np.concatenate(model.predict(self.prepare(texts))[0])
        return list(map(named, predicted)), named(best)
