"""All that is wanted from one side's model of one corpus, so that a run fits it only once."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from benchmarks.data import Data
from benchmarks.measure import isolated, peak_megabytes, timed
from benchmarks.sides import CalibratedSvm, FastText, Ours, ScikitLearn, Side, Svm, VowpalWabbit

OURS, QUICK_FASTTEXT, VOWPAL_WABBIT = "textbayes", "Quick fastText", "Vowpal Wabbit"
_SIDES: dict[str, Callable[[Path], Side]] = {
    OURS: lambda _: Ours("AutoNaiveBayes"),
    VOWPAL_WABBIT: VowpalWabbit,
    QUICK_FASTTEXT: lambda scratch: FastText(scratch, epoch=5, dim=10),
    "fastText": FastText,
    "SVM": lambda _: Svm(),
    "Calibrated SVM": lambda _: CalibratedSvm(),
    "scikit-learn": lambda _: ScikitLearn(),
}
PEERS = tuple(_SIDES)[1:]
SHORT_TEXTS = ("sst2", "banking77")  # where one text per call is timed too
_PREPARING = 0.1  # seconds that are enough to time it


class Trial(NamedTuple):
    predicted: list[str]
    confidence: list[float] | None
    fit: float
    predict: float
    fit_from_raw: float | None  # with preparing the texts, for a side that needs that
    predict_from_raw: float | None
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


def _trial(name: str, corpus: str, data: Data) -> Trial:
    side, train = _SIDES[name](data.scratch), data.split(corpus, "train")
    fit, model = side.timed_fit(train)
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
    from_raw: list[float | None] = [None, None]
    if side.prepares:
        from_raw = [
            seconds + timed(prepare, enough=_PREPARING).seconds
            for seconds, prepare in (
                (fit, lambda: side.training_input(train)),
                (predict, lambda: side.prepare(texts)),
            )
        ]
    return Trial(labels, confidence, fit, predict, *from_raw, per_call, memory, size, estimate)
