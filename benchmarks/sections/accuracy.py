"""The default model beside its peers

`AutoNaiveBayes()` and each peer are trained on each corpus in a process of their own. Peak memory
is that process's at the end of the fit, with the libraries and the training texts in it.
Calibration error uses 15 bins of equal width; the SVM gives no probabilities. The files are as each
side saves them by default: pickled for scikit-learn and the SVM, not quantised for fastText.
"""

from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean, geometric_mean
from typing import Any

from benchmarks.data import Data
from benchmarks.results import Goal, Row, figure
from benchmarks.scores import score
from benchmarks.trials import OURS, PEERS, trial

ACCURACY, FIT = "Accuracy (%)", "Time to fit (s)"
MEAN, GEOMETRIC_MEAN = "Mean", "Geometric mean"
_TABLES = {
    "accuracy": ACCURACY,
    "macro_f1": "Macro-F1 (%)",
    "calibration_error": "Calibration error (points)",
    "fit": FIT,
    "predict": "Time to predict the test texts (s)",
    "memory": "Peak memory (MB)",
    "size": "Model file (MB)",
}

# Their test rows are a random fifth of one corpus, so an estimate from the rest should hold.
_SPLIT_80_20 = {"mr", "sms_spam", "spamassassin", "airline_tweets", "zh_waimai", "udhr_langid"}

_Figures = dict[str, dict[str, Any]]  # by measure, then by side


def run(data: Data) -> Iterator[Row]:
    corpora = {}
    for name in data.names:
        corpora[name] = _figures(name, data)
        yield from _corpus_rows(name, corpora[name])
    yield from _overall_rows(corpora)


def _figures(name: str, data: Data) -> _Figures:
    labels = data.split(name, "test").labels
    figures: _Figures = defaultdict(dict)
    for side in (OURS, *PEERS):
        result = trial(side, name, data)
        scores = score(labels, result.predicted, result.confidence)
        for measure, value in (result._asdict() | scores._asdict()).items():
            if value is not None:
                figures[measure][side] = value
    return figures


def _corpus_rows(name: str, figures: _Figures) -> Iterator[Row]:
    def row(measure: str, last: dict[str, float], goal: Goal | None = None) -> Row:
        return Row(_TABLES[measure], {"Corpus": name, **figures[measure], **last}, goal)

    def speed(measure: str) -> dict[str, float]:
        return {"Times as fast as fastText": figures[measure]["fastText"] / figures[measure][OURS]}

    accuracy, size, imdb = figures["accuracy"], figures["size"], name == "imdb"
    lead = accuracy[OURS] - max(accuracy[peer] for peer in PEERS)
    yield row("accuracy", {"Lead over the best peer": lead}, Goal(-2, 0))
    yield row("macro_f1", {})
    yield row("calibration_error", {})
    yield row("fit", speed("fit"), Goal(20, 100) if imdb else None)
    yield row("predict", speed("predict"), Goal(5, 15) if imdb else Goal(2, 10))
    yield row("memory", {})
    yield row("size", {"Share of fastText's": size[OURS] / size["fastText"]}, Goal(1, at_most=True))
    if name in _SPLIT_80_20 and figures["estimate"]:
        cells = {"Corpus": name, "Estimate": figures["estimate"][OURS], "Test": accuracy[OURS]}
        yield Row("Accuracy as estimated in training (%)", cells)


def _overall_rows(corpora: dict[str, _Figures]) -> Iterator[Row]:
    means = {}
    for measure, table in _TABLES.items():
        is_score = measure in ("accuracy", "macro_f1", "calibration_error")
        label, mean = (MEAN, fmean) if is_score else (GEOMETRIC_MEAN, geometric_mean)
        rows = [figures[measure] for figures in corpora.values()]
        means[measure] = {side: mean([row[side] for row in rows]) for side in rows[0]}
        yield Row(table, {"Corpus": label, **means[measure]})

    accuracy, error, fit = means["accuracy"], means["calibration_error"], means["fit"]
    table = f"Over {len(corpora)} corpora"
    yield figure(table, "Mean accuracy (%)", accuracy[OURS], Goal(85.9, 87))
    yield figure(table, "Lead over the SVM's mean (points)", accuracy[OURS] - accuracy["SVM"])
    yield figure(
        table, "Mean calibration error (points)", error[OURS], Goal(2.5, 1.5, at_most=True)
    )
    yield figure(table, "Fit, times as fast as fastText", fit["fastText"] / fit[OURS], Goal(4, 20))
    yield figure(table, "Fit, times as fast as the SVM", fit["SVM"] / fit[OURS], Goal(10, 50))
    if split := [
        figures for name, figures in corpora.items() if name in _SPLIT_80_20 and figures["estimate"]
    ]:
        gap = fmean(abs(each["estimate"][OURS] - each["accuracy"][OURS]) for each in split)
        measure = "Mean error of the estimate on the 80/20 corpora (points)"
        yield figure(table, measure, gap, Goal(2, at_most=True))
