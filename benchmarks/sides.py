"""textbayes and its peers behind one interface. Only `fit` and `predict` are timed."""

import pickle
import re
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.data import Corpus, Split
from benchmarks.measure import Timed, timed

WORDS_AND_MARKS = r"\w+|[^\w\s]"
_TOKENS = rf"[\u3400-\u9fff]|{WORDS_AND_MARKS}"
_APART = re.compile(r"[^\w\s]|[\u3400-\u9fff]")  # punctuation and Han characters
_FOLDS = 3

Answers = tuple[list[str], list[float] | None]  # labels, and confidences if there are any


class Side:
    """A way to make, use and save a model. The defaults suit a scikit-learn estimator."""

    prepares = False  # whether it needs its texts prepared, which is timed apart

    def estimator(self) -> Any:
        raise NotImplementedError

    def training_input(self, train: Split) -> Any:
        return train

    def prepare(self, texts: list[str]) -> Any:
        return texts

    def fit(self, train: Any) -> Any:
        return self.estimator().fit(*train)

    def predict(self, model: Any, texts: Any) -> Any:
        return model.predict(texts)

    def answers(self, model: Any, texts: Any, predicted: Any) -> Answers:
        return predicted.tolist(), model.predict_proba(texts).max(axis=1).tolist()

    def save(self, model: Any, path: Path) -> None:
        path.write_bytes(pickle.dumps(model, pickle.HIGHEST_PROTOCOL))

    def warm_up(self, train: Split) -> None:
        """Load what a first fit loads, so that it is not timed."""
        self.estimator()

    def timed_fit(self, train: Split) -> Timed:
        self.warm_up(train)
        given, first = self.training_input(train), self.prepare(train.texts[:1])

        def fit(examples: Any) -> Any:
            model = self.fit(examples)
            self.predict(model, first)
            return model

        return timed(fit, lambda: (_unused(given),))

    def timed_predict(self, model: Any, texts: list[str]) -> Timed:
        given = self.prepare(texts)
        return timed(self.predict, lambda: (model, _unused(given)))

    def per_call(self, model: Any, texts: list[str]) -> float:
        return _per_call(model.predict, [[text] for text in self.prepare(texts)])

    def speed(self, corpus: Corpus) -> Speed:
        fit = self.timed_fit(corpus.train)
        return Speed(fit.seconds, self.timed_predict(fit.result, corpus.test.texts).seconds)


class Speed(NamedTuple):
    fit: float
    predict: float


class Ours(Side):
    def __init__(self, kind: str = "NaiveBayes", **options: Any) -> None:
        self.kind, self.options = kind, options

    def estimator(self) -> Any:
        import textbayes

        return getattr(textbayes, self.kind)(**self.options)

    def save(self, model: Any, path: Path) -> None:
        model.save(path)

    def warm_up(self, train: Split) -> None:
        # A whole fit, since some kernels are loaded only for a large input.
        self.fit(self.training_input(train)).predict(self.prepare(train.texts[:2000]))


class ScikitLearn(Side):
    """`CountVectorizer()` and `MultinomialNB()`, unless others are named."""

    def __init__(
        self,
        vectorizer: str = "CountVectorizer",
        classifier: str = "MultinomialNB",
        fit_prior: bool = True,
        **options: Any,
    ) -> None:
        self.vectorizer, self.classifier = vectorizer, classifier
        self.fit_prior, self.options = fit_prior, options

    def estimator(self) -> Any:
        from sklearn import naive_bayes
        from sklearn.feature_extraction import text
        from sklearn.pipeline import make_pipeline

        return make_pipeline(
            getattr(text, self.vectorizer)(**self.options),
            getattr(naive_bayes, self.classifier)(fit_prior=self.fit_prior),
        )


class Svm(Side):
    def estimator(self) -> Any:
        from sklearn.feature_extraction.text import TfidfVectorizer
        from sklearn.pipeline import make_pipeline, make_union
        from sklearn.svm import LinearSVC

        features = make_union(
            TfidfVectorizer(sublinear_tf=True, ngram_range=(1, 2), token_pattern=WORDS_AND_MARKS),
            TfidfVectorizer(sublinear_tf=True, ngram_range=(2, 5), analyzer="char_wb"),
        )
        return make_pipeline(features, LinearSVC(C=0.5, random_state=0))

    def answers(self, model: Any, texts: Any, predicted: Any) -> Answers:
        return predicted.tolist(), None


class CalibratedSvm(Side):
    def estimator(self) -> Any:
        from sklearn.calibration import CalibratedClassifierCV
        from sklearn.feature_extraction.text import TfidfVectorizer
        from sklearn.pipeline import make_pipeline
        from sklearn.svm import LinearSVC

        svm = LinearSVC(random_state=0)
        return make_pipeline(
            TfidfVectorizer(sublinear_tf=True, ngram_range=(1, 2), token_pattern=_TOKENS),
            CalibratedClassifierCV(svm, method="temperature", ensemble=False, cv=_FOLDS),
        )

    def fit(self, train: Split) -> Any:
        # It refuses a class with fewer texts than folds, so those are repeated.
        sizes = Counter(train[1])
        rare = [row for row, label in enumerate(train[1]) if sizes[label] < _FOLDS]
        return super().fit(Split(*train).take([*range(len(train[1])), *rare * (_FOLDS - 1)]))


class Logistic(Side):
    def __init__(self, c: float) -> None:
        self.c = c

    def estimator(self) -> Any:
        from sklearn.feature_extraction.text import TfidfVectorizer
        from sklearn.linear_model import LogisticRegression
        from sklearn.pipeline import make_pipeline

        return make_pipeline(
            TfidfVectorizer(sublinear_tf=True, ngram_range=(1, 2), token_pattern=_TOKENS),
            LogisticRegression(alpha=1 / self.c, max_iter=300),
        )


class FastText(Side):
    """Its text is prepared and its training file is written outside the timed calls."""

    prepares = True
    _PREFIX = "__label__"

    def __init__(self, scratch: Path, epoch: int = 25, dim: int = 50) -> None:
        self._file, self._options = scratch / "fasttext.txt", {"epoch": epoch, "dim": dim}
        self._labels: list[str] = []

    def estimator(self) -> Any:
        import fasttext

        return fasttext.train_supervised

    def prepare(self, texts: list[str]) -> list[str]:
        return list(map(_spaced, texts))

    def training_input(self, train: Split) -> str:
        labels, numbers = np.unique(train.labels, return_inverse=True)  # a label may hold a space
        self._labels = labels.tolist()
        rows = zip(numbers, self.prepare(train.texts), strict=True)
        with self._file.open("w", encoding="utf-8") as file:
            file.writelines(f"{self._PREFIX}{number} {text}\n" for number, text in rows)
        return str(self._file)

    def fit(self, train: str, **options: int) -> Any:
        options = self._options | options
        return self.estimator()(train, lr=1.0, wordNgrams=2, thread=2, verbose=0, **options)

    def answers(self, model: Any, texts: Any, predicted: Any) -> Answers:
        names, confidence = predicted
        labels = [self._labels[int(name.removeprefix(self._PREFIX))] for (name,) in names]
        return labels, np.concatenate(confidence).clip(max=1).tolist()

    def save(self, model: Any, path: Path) -> None:
        model.save_model(str(path))

    def per_call(self, model: Any, texts: list[str]) -> float:
        return min(super().per_call(model, texts), _per_call(model.predict, self.prepare(texts)))


class VowpalWabbit(Side):
    """One pass over a file. Writing the files, and saving and loading the model, are not timed."""

    prepares = True
    _SYNTAX = str.maketrans(":|", "：｜")

    def __init__(self, scratch: Path) -> None:
        self._train, self._test, self._model, self._out = (
            scratch / f"vw.{name}" for name in ("train", "test", "model", "out")
        )
        self._labels: list[str] = []

    def estimator(self) -> Any:
        from vowpalwabbit import Workspace

        return Workspace

    def _write(self, path: Path, labels: Iterable[object], texts: list[str]) -> str:
        with path.open("w", encoding="utf-8") as file:
            for label, text in zip(labels, texts, strict=True):
                file.write(f"{label} | {_spaced(text).translate(self._SYNTAX)}\n")
        return str(path)

    def prepare(self, texts: list[str]) -> str:
        return self._write(self._test, [""] * len(texts), texts)

    def training_input(self, train: Split) -> str:
        labels, numbers = np.unique(train.labels, return_inverse=True)
        self._labels = labels.tolist()
        return self._write(self._train, numbers + 1, train.texts)

    def fit(self, train: str) -> Any:
        options = f"--oaa {len(self._labels)} --ngram 2 -b 22 --predict_only_model --quiet"
        return self.estimator()(arg_list=[*options.split(), "-d", train])

    def predict(self, model: Any, texts: Any) -> Any:
        return model.predict("| a first text")

    def timed_predict(self, model: Any, texts: list[str]) -> Timed:
        from vowpalwabbit.pyvw import pylibvw

        self.save(model, self._model)
        files = "-i", str(self._model), "-d", self.prepare(texts), "-p", str(self._out)
        # Unlike a Workspace, this class opens the model without going on to read the texts.
        seconds, _ = timed(pylibvw.vw.run_parser, lambda: (pylibvw.vw([*files, "-t", "--quiet"]),))
        return Timed(seconds, self._out.read_text().split())

    def answers(self, model: Any, texts: Any, predicted: Any) -> Answers:
        return [self._labels[int(number) - 1] for number in predicted], None

    def save(self, model: Any, path: Path) -> None:
        model.save(str(path))


def _spaced(text: str) -> str:
    return " ".join(_APART.sub(r" \g<0> ", text.lower()).split())


def _per_call(predict: Callable[[Any], Any], inputs: list[Any]) -> float:
    def calls(inputs: list[Any]) -> None:
        for one in inputs:
            predict(one)

    predict(inputs[0])
    return timed(calls, lambda: (_unused(inputs),)).seconds / len(inputs)


def _unused(given: Any) -> Any:
    """Copy non-ASCII strings: Python keeps their UTF-8 form, which would speed up a repeat."""
    if isinstance(given, str):
        return given if given.isascii() else given.encode().decode()
    return list(map(_unused, given)) if isinstance(given, list | tuple) else given
