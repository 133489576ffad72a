"""All that is wanted from one side's model of one corpus, so that a run fits it only once."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from benchmarks.data import Data
from benchmarks.measure import isolated, peak_megabytes
from benchmarks.sides import FastText, Ours, ScikitLearn, Side, Svm

OURS, PEERS = "textbayes", ("scikit-learn", "fastText", "SVM")
SHORT_TEXTS = ("sst2", "banking77")  # where one text per call is timed too


class Trial(NamedTuple):
    predicted: list[str]
    confidence: list[float] | None
    fit: float
    predict: float
    per_call: float | None
    memory: float
    size: float
    estimate: float | None


@cache
def trial(side: str, corpus: str, data: Data) -> Trial:
    """It runs in a process of its own, whose peak memory is then the side's."""
    if side == OURS:
        _compile(data)
    return isolated(_trial, side, corpus, data)


@cache
def _compile(data: Data) -> None:
    """Compiling takes memory, so a process that is not measured does it first."""
    isolated(_trial, OURS, data.names[0], data)


def _side(name: str, scratch: Path) -> Side:
    sides = Ours("AutoNaiveBayes"), ScikitLearn(), FastText(scratch), Svm()
    return sides[(OURS, *PEERS).index(name)]


def _trial(name: str, corpus: str, data: Data) -> Trial:
    side = _side(name, data.scratch)
    fit, model = side.timed_fit(data.split(corpus, "train"))
    memory = peak_megabytes()
    texts = data.split(corpus, "test").texts
    predict, predicted = side.timed_predict(model, texts)
    labels, confidence = side.answers(model, texts, predicted)
    singly = corpus in SHORT_TEXTS and name in (OURS, "fastText")
    per_call = side.per_call(model, texts) if singly else None
    file = data.scratch / "model"
    side.save(model, file)
    size = file.stat().st_size / 1e6
    file.unlink()  # or writing it to disk would slow the next side down
    # Test rows may have copies among the training rows, as those have among themselves.
    tuning = model.tuning_ if name == OURS else None
    share = tuning and (tuning.accuracy_with_copies or tuning.accuracy)
    estimate = share and 100 * share
    return Trial(labels, confidence, fit, predict, per_call, memory, size, estimate)
