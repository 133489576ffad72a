"""The default model beside its peers

`AutoNaiveBayes()` and each peer are trained on each corpus in a process of their own. Peak memory
is that process's at the end of the fit, with the libraries and the training texts in it.
Calibration error uses 15 bins of equal width, for the sides that give probabilities. The files are
as each side saves them by default: pickled for scikit-learn's, and not quantised for fastText.
Times "from raw text" add what a peer needs to prepare its texts, which is done here in Python.
"""

from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean, geometric_mean
from typing import Any

from benchmarks.data import Data
from benchmarks.results import Goal, Row, figure, race
from benchmarks.scores import score
from benchmarks.trials import OURS, PEERS, QUICK_FASTTEXT, VOWPAL_WABBIT, trial

ACCURACY, FIT = "Accuracy (%)", "Time to fit (s)"
MEAN, GEOMETRIC_MEAN = "Mean", "Geometric mean"
_TABLES = {
    "accuracy": ACCURACY,
    "macro_f1": "Macro-F1 (%)",
    "calibration_error": "Calibration error (points)",
    "fit": FIT,
    "fit_from_raw": "Time to fit from raw text (s)",
    "predict": "Time to predict the test texts (s)",
    "predict_from_raw": "Time to predict from raw text (s)",
    "memory": "Peak memory (MB)",
    "size": "Model file (MB)",
}

# Their test rows are a random fifth of one corpus, so an estimate from the rest should hold.
_SPLIT_80_20 = {"mr", "sms_spam", "spamassassin", "airline_tweets", "zh_waimai", "udhr_langid"}
# On the others, Vowpal Wabbit's start-up decides.
_LARGE = {"imdb", "newsgroups20", "ag_news", "spamassassin", "r52"}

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

    accuracy, size = figures["accuracy"], figures["size"]
    lead = accuracy[OURS] - max(accuracy[peer] for peer in PEERS)
    yield row("accuracy", {"Lead over the best peer": lead}, Goal(-2, 0))
    yield row("macro_f1", {})
    yield row("calibration_error", {})
    for measure in ("fit", "fit_from_raw", "predict", "predict_from_raw", "memory"):
        yield row(measure, {})
    for measure, peer, goal in (
        ("fit", VOWPAL_WABBIT, Goal(1, 2) if name in _LARGE else None),
        ("predict", VOWPAL_WABBIT, Goal(2, 4)),
        ("fit", "fastText", Goal(20, 100) if name == "imdb" else None),
        ("predict", "fastText", Goal(5, 15) if name == "imdb" else Goal(2, 10)),
    ):
        if goal:
            times = figures[measure][OURS], figures[measure][peer]
            yield race(f"`{measure}` against {peer}", name, *times, goal)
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

    accuracy, error = means["accuracy"], means["calibration_error"]
    table = f"Over {len(corpora)} corpora"
    yield figure(table, "Mean accuracy (%)", accuracy[OURS], Goal(85.9, 87))
    yield figure(table, "Lead over the SVM's mean (points)", accuracy[OURS] - accuracy["SVM"])
    yield figure(
        table, "Mean calibration error (points)", error[OURS], Goal(2.5, 1.5, at_most=True)
    )
    for measure, peer, goal in (
        ("fit", QUICK_FASTTEXT, Goal(5, 10)),
        ("fit", "fastText", Goal(4, 20)),
        ("fit", "SVM", Goal(10, 50)),
        ("predict", VOWPAL_WABBIT, Goal(4, 8)),
    ):
        speed = means[measure][peer] / means[measure][OURS]
        yield figure(table, f"`{measure}`, times as fast as {peer}", speed, goal)
    if large := [figures["fit"] for name, figures in corpora.items() if name in _LARGE]:
        speed = geometric_mean(each[VOWPAL_WABBIT] / each[OURS] for each in large)
        measure = f"`fit` on the {len(large)} largest, times as fast as {VOWPAL_WABBIT}"
        yield figure(table, measure, speed, Goal(1.3, 2))
    if split := [
        figures for name, figures in corpora.items() if name in _SPLIT_80_20 and figures["estimate"]
    ]:
        gap = fmean(abs(each["estimate"][OURS] - each["accuracy"][OURS]) for each in split)
        measure = "Mean error of the estimate on the 80/20 corpora (points)"
        yield figure(table, measure, gap, Goal(2, at_most=True))
