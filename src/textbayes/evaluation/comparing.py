"""Compare models on the same rows, and say whether a difference is more than chance."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from textbayes.arrays import Bools
from textbayes.deciding.bounds import interval
from textbayes.display import one_line, text_table
from textbayes.errors import DataError, SettingsError
from textbayes.estimators.estimator import Estimator
from textbayes.inputs.columns import Column
from textbayes.inputs.examples import Batch, Examples, as_batches, repeatable
from textbayes.inputs.labels import Classes
from textbayes.scoring.score_texts import BEST, Verdicts
from textbayes.tabular import TabularDict

_CHANCE = 0.05


@dataclass(frozen=True)
class Standing:
    """How one model did, alone and against the most accurate."""

    accuracy: float
    low: float
    high: float
    wins: int
    """The rows that it gets right, and the best model wrong."""
    losses: int
    p_value: float | None
    """By McNemar's exact test, times the number of pairs of models. None for the best."""
    worse: bool
    """Whether it is behind the best by more than chance."""
    learnt_rows: int
    """The rows that it remembers from training, which flatter it."""

    @property
    def verdict(self) -> str:
        if self.p_value is None:
            return "the best here"
        verdict = "worse, by more than chance" if self.worse else "the difference may be chance"
        p_value = f"p = {self.p_value:.2g}" if self.p_value >= 1e-6 else "p < 1e-06"
        return f"{verdict} ({self.wins:,} won, {self.losses:,} lost, {p_value})"


class Comparison(TabularDict[Any, Standing]):
    """By a model's name or position, the most accurate first."""

    rows: int

    @property
    def best(self) -> Any:
        return next(iter(self))

    def _columns(self) -> dict[str, list[Any]]:
        return self._by_field("model", Standing.__annotations__)

    def to_dict(self) -> dict[str, Any]:
        return {"rows": self.rows, "best": self.best, "models": self._records()}

    def __repr__(self) -> str:
        rows = [
            [
                str(name),
                f"{each.accuracy:.2%}",
                f"{each.low:.2%} to {each.high:.2%}",
                each.verdict,
            ]
            for name, each in self.items()
        ]
        header = [f"Model, on {self.rows:,} rows", "Accuracy", "95% interval", "Against the best"]
        flattered = [
            f"\n{one_line(name)} has learnt {each.learnt_rows:,} of these rows, which flatters it"
            for name, each in self.items()
            if each.learnt_rows
        ]
        return text_table(header, rows, ragged=True) + "".join(flattered)

    __str__ = __repr__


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
    batches = repeatable(as_batches(texts, labels, None))
    marks = {name: _mark(model, batches) for name, model in named.items()}
    ranked = sorted(marks, key=lambda name: -marks[name][0].sum())
    best, result = marks[ranked[0]][0], Comparison()
    result.rows = rows = len(best)
    for name in ranked:
        right, learnt = marks[name]
        hits, wins, losses = (int(each.sum()) for each in (right, right > best, right < best))
        # The best was picked after the fact, so any pair might have been the one that is tested.
        p_value = min(_sign_test(wins, losses) * math.comb(len(named), 2), 1.0)
        against = (p_value if result else None), p_value < _CHANCE
        result[name] = Standing(hits / rows, *interval(hits, rows), wins, losses, *against, learnt)
    return result


def _mark(model: Estimator, batches: Iterable[Batch]) -> tuple[Bools, int]:
    """Whether each row is right, and how many the model has learnt."""
    parts: dict[int, Bools] = {}
    learnt = []

    def keep(examples: Examples, _: Classes, verdicts: Verdicts) -> None:
        if len(examples.labels):
            parts[examples.texts.first_row] = verdicts.best == examples.labels
            learnt.append(int(verdicts.learnt.sum()))

    model._judge(batches, BEST, keep)
    if not parts:
        raise DataError("There are no rows to compare on. Give at least one labelled text.")
    return np.concatenate([parts[row] for row in sorted(parts)]), sum(learnt)


def _sign_test(wins: int, losses: int) -> float:
    """The chance of a split as uneven, either way, by a fair coin."""
    heads = np.arange(1, min(wins, losses) + 1)
    log_ways = np.log((wins + losses + 1 - heads) / heads).cumsum()
    log_tail = np.logaddexp.reduce(log_ways, initial=0) - (wins + losses) * math.log(2)
    return min(2 * math.exp(log_tail), 1.0)
