"""A small, fixed model that answers for a whole one."""

from collections.abc import Iterable
from typing import Any, NamedTuple, NoReturn, Self

import numpy as np

from textbayes.arrays import Array
from textbayes.compression.budget import Saved, within_budget
from textbayes.compression.fixed_method import CANNOT_CHANGE, FixedMethod, as_counts
from textbayes.counts.counts import Counts
from textbayes.errors import ChangeError, NotFittedError
from textbayes.estimators import options
from textbayes.estimators.estimator import Estimator
from textbayes.inputs.columns import Column
from textbayes.inputs.texts import text_chunks
from textbayes.model import file
from textbayes.scoring.answers import Answers
from textbayes.scoring.score_texts import BEST
from textbayes.text.analyzer import Analyzer
from textbayes.text.stemming import warn_of_mismatch


class Agreement(NamedTuple):
    """Of so many texts, the share that got the same answer from a small and a whole model."""

    share: float
    texts: int


_LONGEST_AGREEMENT = Agreement(1e-10 / 3, 1 << 62)  # as JSON


class CompressedModel(Estimator):
    """What `compressed` returns. It predicts and explains, and cannot be changed."""

    def __init__(self, n_jobs: int | None = None) -> None:
        self.n_jobs = n_jobs

    @property
    def agreement_(self) -> Agreement | None:
        """With the whole model, on the new texts that `compressed` was given, if there were any."""
        saved = self._fitted().method.description["agreement"]
        return saved and Agreement(float(saved[0]), int(saved[1]))

    def _check_changeable(self, *_: Any, **__: Any) -> NoReturn:
        raise ChangeError(CANNOT_CHANGE)

    _settings = _train = _check_changeable

    @classmethod
    def _from_saved(
        cls, description: dict[str, Any], arrays: dict[str, Array], n_jobs: int | None = None
    ) -> Self:
        model = super()._from_saved(description, as_counts(arrays), n_jobs)
        _ = model.agreement_  # a damaged one is refused now
        return model

    def _restore(
        self, analyzer: Analyzer, counts: Counts, saved: dict[str, Any], arrays: dict[str, Array]
    ) -> FixedMethod:
        warn_of_mismatch(analyzer.settings)
        return FixedMethod(analyzer, counts, saved["method"], arrays)


def compress(whole: Estimator, max_mb: float, batches: Iterable[Column]) -> CompressedModel:
    """The agreement is measured on the batches' texts."""
    if isinstance(whole, CompressedModel):
        raise ChangeError("This model is compressed already. Compress the original instead.")
    budget, model = 1e6 * options.positive_number("max_mb", max_mb), whole._fitted()
    with model.scoring(whole.n_jobs) as scorer:
        if not scorer.weights.known.any():
            raise NotFittedError("The model knows no word, so there is nothing to compress.")
        common = whole._description(model.method) | {"kind": FixedMethod.kind, "params": {}}

        def described(saved: Saved, agreement: Agreement | None = _LONGEST_AGREEMENT) -> Saved:
            return common | {"method": saved[0] | {"agreement": agreement}}, saved[1]

        def size_of(saved: Saved) -> int:
            return len(file.encode("the compressed model", *described(saved)))

        saved = within_budget(scorer, model.method.counts, budget, size_of)
    small = CompressedModel._from_saved(*described(saved, None), whole.n_jobs)
    small.set_params(n_jobs=whole.n_jobs)
    small._fitted().method.description["agreement"] = _agreement(whole, small, batches)
    return small


def _agreement(whole: Estimator, small: Estimator, batches: Iterable[Column]) -> Agreement | None:
    """A text that the whole model remembers says nothing about new ones, so it does not count."""
    same = new = 0
    for texts in batches:
        for chunk in text_chunks(whole._texts(texts)):
            theirs, ours = (m._fitted().answer(chunk, BEST, m.n_jobs) for m in (whole, small))
            alike = np.equal(_comparable(theirs), _comparable(ours))
            same += int(np.count_nonzero(alike & ~theirs.learnt))
            new += int(np.count_nonzero(~theirs.learnt))
    return Agreement(same / new, new) if new else None


def _comparable(answers: Answers) -> Array:
    """By text, its class, or the set of its labels."""
    if answers.given is None:
        return answers.best
    return np.array([set(labels) for labels in answers.labels()], object)
