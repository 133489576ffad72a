"""Compare models on the same rows, and say whether a difference is more than chance."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from textbayes.arrays import Array
from textbayes.deciding.bounds import interval
from textbayes.display import one_line, text_table
from textbayes.errors import DataError, SettingsError
from textbayes.estimators.estimator import Estimator
from textbayes.evaluation.marking import Marked, micro_interval, micro_scores, mistakes
from textbayes.inputs.columns import Column
from textbayes.inputs.examples import Batch, Examples, again_for_lists, repeatable
from textbayes.inputs.labels import Classes
from textbayes.scoring.score_texts import BEST, Verdicts
from textbayes.tabular import TabularDict

_CHANCE = 0.05
_SHUFFLES = 9999


@dataclass(frozen=True)
class Standing:
    """How one model did, alone and against the most accurate."""

    accuracy: float
    low: float
    high: float
    wins: int
    """The rows that it gets right and the best model wrong, or on which it makes fewer mistakes."""
    losses: int
    p_value: float | None
    """By a paired test, times the number of pairs of models. None for the best."""
    worse: bool
    """Whether it is behind the best by more than chance."""
    learnt_rows: int
    """The rows that it remembers from training, which flatter it."""
    micro_f1: float | None = None
    """With several labels a text. The order, the interval and the test are then of this."""

    @property
    def score(self) -> float:
        return self.accuracy if self.micro_f1 is None else self.micro_f1

    @property
    def verdict(self) -> str:
        if self.p_value is None:
            return "the best here"
        verdict = "worse, by more than chance" if self.worse else "the difference may be chance"
        p_value = f"p = {self.p_value:.2g}" if self.p_value >= 1e-6 else "p < 1e-06"
        if self.micro_f1 is not None:  # The test is not of the rows won and lost.
            return f"{verdict} ({p_value})"
        return f"{verdict} ({self.wins:,} won, {self.losses:,} lost, {p_value})"


class Comparison(TabularDict[Any, Standing]):
    """By a model's name or position, the most accurate first."""

    rows: int

    @property
    def best(self) -> Any:
        return next(iter(self))

    @property
    def measure(self) -> str:
        """What the models' `score` is."""
        return "Accuracy" if self[self.best].micro_f1 is None else "Micro-F1"

    def _columns(self) -> dict[str, list[Any]]:
        fields = list(Standing.__annotations__)
        return self._by_field("model", fields[:-1] if self.measure == "Accuracy" else fields)

    def to_dict(self) -> dict[str, Any]:
        return {"rows": self.rows, "best": self.best, "models": self._records()}

    def __repr__(self) -> str:
        rows = [
            [str(name), f"{each.score:.2%}", f"{each.low:.2%} to {each.high:.2%}", each.verdict]
            for name, each in self.items()
        ]
        header = [f"Model, on {self.rows:,} rows", self.measure, "95% interval", "Against the best"]
        flattered = [
            f"\n{one_line(name)} has learnt {each.learnt_rows:,} of these rows, which flatters it"
            for name, each in self.items()
            if each.learnt_rows
        ]
        return text_table(header, rows, ragged=True) + "".join(flattered)

    __str__ = __repr__


@again_for_lists
def compare(
    models: Sequence[Estimator] | Mapping[Any, Estimator],
    texts: Column,
    labels: Column | None = None,
) -> Comparison:
    """Measure fitted models on the same rows. Without `labels`, `texts` is what `read` returns."""
    listed = enumerate(models) if isinstance(models, Iterable) else ()
    named = dict(models.items() if isinstance(models, Mapping) else listed)
    if len(named) < 2 or not all(isinstance(model, Estimator) for model in named.values()):
        raise SettingsError("Give at least two fitted models, in a list or by name in a dict.")
    first, *others = named.values()
    several = first.multilabel_
    if any(model.multilabel_ != several for model in others):
        raise SettingsError(
            "Some of these models give a text several labels and some give it one, so no figure "
            "fits them all. Compare models of one kind."
        )
    batches = repeatable(first._labelled(texts, labels, None))
    # With one label a text, micro-F1 is accuracy.
    marks = {name: _mark(model, batches) for name, model in named.items()}
    ranked = sorted(marks, key=lambda name: -micro_scores(marks[name][0]).f_score)
    best, result = marks[ranked[0]][0], Comparison()
    result.rows = rows = len(best)
    for name in ranked:
        counts, learnt = marks[name]
        wrong, least = mistakes(counts), mistakes(best)
        hits, wins, losses = (int(n.sum()) for n in (wrong == 0, wrong < least, wrong > least))
        chance = _shuffle_test(counts, best) if several else _sign_test(wins, losses)
        # The best was picked after the fact, so any pair might have been the one that is tested.
        p_value = min(chance * math.comb(len(named), 2), 1.0)
        against = (p_value if result else None), p_value < _CHANCE
        bounds = micro_interval(counts) if several else interval(hits, rows)
        f1 = micro_scores(counts).f_score if several else None
        result[name] = Standing(hits / rows, *bounds, wins, losses, *against, learnt, f1)
    return result


def _mark(model: Estimator, batches: Iterable[Batch]) -> tuple[Array, int]:
    """By row, its right, given and true labels, counted. And how many rows the model has learnt."""
    parts: dict[int, Array] = {}
    learnt = []

    def keep(examples: Examples, classes: Classes, verdicts: Verdicts) -> None:
        if not len(examples.labels):
            return
        if classes.multilabel:
            counts = Marked(examples, verdicts).counts
        else:
            counts = np.ones((len(examples.labels), 3), np.int8)
            counts[:, 0] = verdicts.best == examples.labels
        parts[examples.texts.first_row] = counts
        learnt.append(int(verdicts.learnt.sum()))

    model._judge(batches, BEST, keep)
    if not parts:
        raise DataError("There are no rows to compare on. Give at least one labelled text.")
    return np.concatenate([parts[row] for row in sorted(parts)]), sum(learnt)


def _shuffle_test(ours: Array, theirs: Array) -> float:
    """The chance of as wide a gap in micro-F1, if a coin said whose answer is whose in each row."""
    moves, rows = np.unique(theirs - ours, axis=0, return_counts=True)
    moved, coin = np.zeros((1 + _SHUFFLES, 3)), np.random.default_rng(0)
    for move, count in zip(moves, rows, strict=True):
        moved[1:] += np.outer(coin.binomial(count, 0.5, _SHUFFLES), move)
    one, other = (
        2 * sums[:, 0] / sums[:, 1:].sum(axis=1).clip(1)
        for sums in (ours.sum(axis=0) + moved, theirs.sum(axis=0) - moved)
    )
    gaps = abs(one - other)
    return float(np.mean(gaps >= gaps[0] - 1e-12))


def _sign_test(wins: int, losses: int) -> float:
    """The chance of a split as uneven, either way, by a fair coin."""
    heads = np.arange(1, min(wins, losses) + 1)
    log_ways = np.log((wins + losses + 1 - heads) / heads).cumsum()
    log_tail = np.logaddexp.reduce(log_ways, initial=0) - (wins + losses) * math.log(2)
    return min(2 * math.exp(log_tail), 1.0)
