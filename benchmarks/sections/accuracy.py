"""`AutoNaiveBayes()` beside the three peers, each trained on each corpus in a process of its own.

Peak memory is that process's at the end of the fit, with the libraries and the training texts in
it. Calibration error uses 15 bins of equal width. The SVM gives no probabilities.
"""

from collections.abc import Iterator
from statistics import fmean, geometric_mean
from typing import NamedTuple

from benchmarks.data import Data
from benchmarks.measure import isolated, peak_megabytes
from benchmarks.results import Goal, Row, figure
from benchmarks.scores import score
from benchmarks.sides import FastText, Ours, ScikitLearn, Side, Svm

OURS, PEERS = "textbayes", ("scikit-learn", "fastText", "SVM")
ACCURACY, FIT = "Accuracy (%)", "Fit (s)"
MEAN, GEOMETRIC_MEAN = "Mean", "Geometric mean"

# Their test rows are a random fifth of one corpus, so an estimate from the rest should hold.
SPLIT_80_20 = {"mr", "sms_spam", "spamassassin", "airline_tweets", "zh_waimai", "udhr_langid"}


class Trial(NamedTuple):
    accuracy: float
    macro_f1: float
    calibration_error: float | None
    fit: float
    predict: float
    memory: float
    size: float
    estimate: float | None


Trials = dict[str, Trial]  # by side


def run(data: Data) -> Iterator[Row]:
    ours = Ours("AutoNaiveBayes")
    peers = ScikitLearn(), FastText(data.scratch), Svm()
    sides = {OURS: ours, **dict(zip(PEERS, peers, strict=True))}
    # Compiling takes memory, so a process that is not measured does it first.
    isolated(_trial, ours, data, "sst2")
    corpora: dict[str, Trials] = {}
    for name in data.names:
        corpora[name] = {label: isolated(_trial, side, data, name) for label, side in sides.items()}
        yield from _corpus_rows(name, corpora[name])
    yield from _overall_rows(corpora)


def _trial(side: Side, data: Data, name: str) -> Trial:
    fit, model = side.timed_fit(data.split(name, "train"))
    memory = peak_megabytes()
    test = data.split(name, "test")
    predict, predicted = side.timed_predict(model, test.texts)
    scores = score(test.labels, *side.answers(model, test.texts, predicted))
    file = data.scratch / "model"
    side.save(model, file)
    estimate = model.tuning_.accuracy if isinstance(side, Ours) else None
    return Trial(*scores, fit, predict, memory, file.stat().st_size / 1e6, estimate)


def _corpus_rows(name: str, trials: Trials) -> Iterator[Row]:
    def row(table: str, field: str, last: dict | None = None, goal: Goal | None = None) -> Row:
        cells = {side: getattr(trial, field) for side, trial in trials.items()}
        return Row(table, {"Corpus": name, **cells, **(last or {})}, goal)

    ours, fasttext, imdb = trials[OURS], trials["fastText"], name == "imdb"
    lead = ours.accuracy - max(trials[peer].accuracy for peer in PEERS)
    yield row(ACCURACY, "accuracy", {"Lead over the best peer": lead}, Goal(-3, 0))
    yield row("Macro-F1 (%)", "macro_f1")
    yield row("Calibration error (points)", "calibration_error")
    faster = "Times as fast as fastText"
    yield row(FIT, "fit", {faster: fasttext.fit / ours.fit}, Goal(20, 100) if imdb else None)
    goal = Goal(5, 15) if imdb else Goal(2, 10)
    yield row("Predict (s)", "predict", {faster: fasttext.predict / ours.predict}, goal)
    yield row("Peak memory (MB)", "memory")
    share = {"Share of fastText's": ours.size / fasttext.size}
    yield row("Model file (MB)", "size", share, Goal(1, at_most=True))
    if name in SPLIT_80_20:
        cells = {"Corpus": name, "Estimate": 100 * ours.estimate, "Test": ours.accuracy}
        yield Row("Accuracy as estimated in training (%)", cells)


def _overall_rows(corpora: dict[str, Trials]) -> Iterator[Row]:
    def means(field: str, mean=fmean, sides=(OURS, *PEERS)) -> dict[str, float]:
        return {s: mean(getattr(trials[s], field) for trials in corpora.values()) for s in sides}

    accuracy, fit = means("accuracy"), means("fit", geometric_mean)
    error = means("calibration_error", sides=(OURS, "scikit-learn", "fastText"))
    yield Row(ACCURACY, {"Corpus": MEAN, **accuracy})
    yield Row("Macro-F1 (%)", {"Corpus": MEAN, **means("macro_f1")})
    yield Row("Calibration error (points)", {"Corpus": MEAN, **error})
    yield Row(FIT, {"Corpus": GEOMETRIC_MEAN, **fit})
    yield Row("Predict (s)", {"Corpus": GEOMETRIC_MEAN, **means("predict", geometric_mean)})

    table = f"Over {len(corpora)} corpora"
    yield figure(table, "Mean accuracy (%)", accuracy[OURS], Goal(85.7, 86.7))
    yield figure(table, "Lead over the SVM's mean (points)", accuracy[OURS] - accuracy["SVM"])
    yield figure(table, "Mean calibration error (points)", error[OURS], Goal(3, 1.5, at_most=True))
    yield figure(table, "Fit, times as fast as fastText", fit["fastText"] / fit[OURS], Goal(4, 20))
    yield figure(table, "Fit, times as fast as the SVM", fit["SVM"] / fit[OURS], Goal(10, 50))
    if split := [trials[OURS] for name, trials in corpora.items() if name in SPLIT_80_20]:
        gap = fmean(abs(100 * trial.estimate - trial.accuracy) for trial in split)
        measure = "Mean error of the estimate on the 80/20 corpora (points)"
        yield figure(table, measure, gap, Goal(2, at_most=True))
