"""What every fitted model can tell."""

import math
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from textbayes.arrays import Array, Floats, Ints
from textbayes.counts.counts import DOCUMENTS
from textbayes.deciding.policy import (
    Decisions,
    Policy,
    Precision,
    Thresholds,
    drift_note,
    policy_of,
)
from textbayes.deciding.quantify import ClassShares
from textbayes.deciding.suggesting import MOST_SUGGESTIONS, suggest
from textbayes.errors import DataError, DriftWarning, NotFittedError, PrecisionWarning
from textbayes.estimators.options import one_of, whole_number
from textbayes.estimators.params import Parameters, accepts_x_and_y, same_value
from textbayes.explain import overview
from textbayes.explain.explanation import Explanation
from textbayes.explain.one_text import explain_text
from textbayes.explain.reasons import MOST_REASONS, main_reasons
from textbayes.inputs.chunks import Chunk
from textbayes.inputs.columns import Column
from textbayes.inputs.examples import Batch, Examples, as_batches
from textbayes.inputs.label_lists import flattened
from textbayes.inputs.labels import Classes, Label, label_array
from textbayes.inputs.mail_cells import is_mail, mail_batches, mail_text, mail_texts
from textbayes.inputs.texts import text_chunks
from textbayes.model.model import Model
from textbayes.scoring.answers import Answers
from textbayes.scoring.score_texts import BEST, CONFIDENCE, JOINT, LOG_PROBA, PROBA, Verdicts
from textbayes.scoring.scorer import Judge
from textbayes.text.analyzer import Analyzer
from textbayes.text.extractor import Extractor
from textbayes.text.settings import TextSettings
from textbayes.vocabulary.keys import GUESSING

if TYPE_CHECKING:
    import pyarrow

_LEVELS = {None: CONFIDENCE, "proba": PROBA, "log_proba": LOG_PROBA, "joint": JOINT}
_NEVER = -1e6  # a log probability; scikit-learn refuses infinite scores


class Predictor(Parameters, ABC):
    """`texts` is a list, any iterable, or a NumPy, pandas, Polars or Arrow column of strings."""

    n_jobs: int | None
    reads_mail_ = False
    """Whether it has learnt from mail, and so reads a raw message in a string as mail."""

    _model: Model[Any] | None = None
    _columns = 0  # of the 0/1 matrix that it was fitted on, if it was
    _preview: tuple[list[Any], Analyzer] | None = None

    @abstractmethod
    def _settings(self) -> TextSettings:
        """The text settings that the parameters ask for."""

    def _fitted(self) -> Model[Any]:
        if self._model is None:
            raise NotFittedError(f"This {type(self).__name__} is not fitted. Call `fit` first.")
        return self._model

    def _text(self, text: str) -> str:
        return mail_text(text) if self.reads_mail_ else text

    def _texts(self, texts: Column) -> Column:
        return mail_texts(texts) if self.reads_mail_ else texts

    def _batches(self, batches: Iterable[Batch]) -> Iterable[Batch]:
        return mail_batches(batches) if self.reads_mail_ and not is_mail(batches) else batches

    def _labelled(
        self, texts: Column, labels: Column | None, weights: Column | None
    ) -> Iterable[Batch]:
        knows_lists = self._model is not None and self.multilabel_ and not self._columns
        return as_batches(texts, labels, weights, knows_lists)

    def _matrix(self, texts: Column, level: int, missing: float) -> Floats:
        """A 0/1 matrix may have had columns without a 1. They are no classes, and get `missing`."""
        matrix = self._fitted().matrix(self._texts(texts), level, self.n_jobs)
        if not self._columns:
            return matrix
        wide = np.full((len(matrix), len(self.classes_)), missing)
        wide[:, np.array(list(self.class_documents_))] = matrix
        return wide

    def _shaped(self, labels: Any) -> Any:
        """Lists of labels as a 0/1 matrix, if that is what the model was fitted on."""
        if not self._columns:
            return labels
        matrix = np.zeros((len(labels), len(self.classes_)), np.int64)
        columns, rows = flattened(labels)
        matrix[rows, list(columns)] = 1
        return matrix

    def __sklearn_is_fitted__(self) -> bool:
        return self._model is not None

    @property
    def classes_(self) -> Array:
        """The labels, sorted. They name the columns of every matrix."""
        labels = label_array(list(self.class_documents_))
        return np.arange(labels.max(initial=self._columns - 1) + 1) if self._columns else labels

    @property
    def multilabel_(self) -> bool:
        """Whether a text has a list of labels, and not just one."""
        return bool(self._fitted().method.counts.multilabel)

    @property
    def threshold_(self) -> float | None:
        """With several labels for a text, the probability from which it gets one."""
        with self._fitted().scoring(self.n_jobs) as scorer:
            return scorer.weights.threshold or None

    @property
    def class_documents_(self) -> dict[Label, int]:
        """How many texts each class has learnt."""
        model = self._fitted()
        with model.guard.gate:
            order, labels = model.method.counts.sorted_classes(), model.method.counts.classes.labels
            documents = model.method.counts.sizes[order, DOCUMENTS].tolist()
            return dict(zip(map(labels.__getitem__, order), documents, strict=True))

    @property
    def _documents(self) -> int:
        """How many texts it has learnt. With several labels, that is no sum of the classes'."""
        return int(self._fitted().method.counts.texts)

    @property
    def vocabulary_size_(self) -> int:
        """How many features have counts."""
        model = self._fitted()
        with model.guard.gate:
            counts = model.method.counts
            kinds = counts.vocabulary.kinds[: counts.features]
            return int(np.count_nonzero(counts.summary()[0][~np.isin(kinds, GUESSING)]))

    def predict(
        self,
        texts: Column,
        min_confidence: float | None = None,
        *,
        precision: Precision = None,
        thresholds: Thresholds = None,
    ) -> Any:
        """The likeliest labels. With several for a text, a list of them for each, likeliest first.

        Args:
            min_confidence: A text gets None if it is less sure, or has no known word.
            precision: A text gets None unless the labels that are given can be promised to be
                right so often: all of them, or with a mapping those of each class in it.
            thresholds: By label. A text gets it when, and only when, its probability reaches this.
        """
        if precision is None and thresholds is None:  # no policy to work out
            if min_confidence is not None:
                return self._shaped(self.answer(texts).labels(min_confidence))
            # The helpers are called only if needed, since each call shows in one short text's time.
            model = self._model or self._fitted()
            labels = model.predict(self._texts(texts) if self.reads_mail_ else texts, self.n_jobs)
            return self._shaped(labels) if self._columns else labels
        decisions = self._decide(texts, policy_of(min_confidence, precision, thresholds))
        for note in decisions.notes:
            warnings.warn(note, PrecisionWarning, stacklevel=2)
        return self._shaped(decisions.labels())

    def _decide(self, texts: Column, policy: Policy, matrix: str | None = None) -> Decisions:
        return self._fitted().decide(self._texts(texts), policy, _LEVELS[matrix], self.n_jobs)

    def _rehearse(self, policy: Policy, familiar: bool = False) -> Decisions:
        """Refuse before any work what this model cannot do, and find the notes."""
        decisions = self._decide([""], policy)
        if familiar:
            _ = decisions.answers.familiar
        return decisions

    def shares(self, texts: Column) -> ClassShares:
        """Each class's share of these texts, whatever their mix, with its 95 % interval."""
        [(_, shares)], note = self._shares([(texts, None)])
        if note:
            warnings.warn(note, DriftWarning, stacklevel=2)
        return shares

    def _shares(
        self, batches: Iterable[tuple[Column, Array | None]]
    ) -> tuple[list[tuple[int, ClassShares]], str | None]:
        """From texts with the numbers of their groups: each group's size and shares, and a note."""
        with self._fitted().quantifying(self.n_jobs) as (scorer, quantifier):

            def count(groups: Array | None, _: Extractor, chunk: Chunk, verdicts: Verdicts) -> int:
                rows = slice(chunk.first_row, chunk.first_row + chunk.rows)
                quantifier.add(verdicts.matrix, 0 if groups is None else groups[rows])
                return int(np.count_nonzero(verdicts.familiarity < 0))

            unfamiliar = sum(
                sum(scorer.map(self._texts(texts), JOINT, self.n_jobs, partial(count, groups)))
                for texts, groups in batches
            )
        if not (results := list(quantifier.results())):
            raise DataError("There are no texts to find the shares of. Give at least one.")
        return results, drift_note(unfamiliar, sum(rows for rows, _ in results))

    def suggest(self, texts: Column, count: int = 20) -> Ints:
        """The positions of the texts whose labels would teach most, the most useful first.

        There are fewer than `count` if the rest are empty, learnt already, or copies.
        """
        return self._suggest([texts], count)

    def _suggest(self, batches: Iterable[Column], count: int) -> Ints:
        count, model = whole_number("count", count, MOST_SUGGESTIONS), self._fitted()
        with model.scoring(self.n_jobs) as scorer:
            learnt = model.method.counts.fingerprints.table
            return suggest(scorer, learnt, map(self._texts, batches), count, self.n_jobs)

    def predict_proba(self, texts: Column) -> Floats:
        return self._matrix(texts, PROBA, 0.0)

    def predict_log_proba(self, texts: Column) -> Floats:
        return self._matrix(texts, LOG_PROBA, _NEVER)

    def predict_joint_log_proba(self, texts: Column) -> Floats:
        """The scores before they are normalised: ln P(class) + ln P(text | class).

        With several labels for a text, each one's log odds.
        """
        return self._matrix(texts, JOINT, _NEVER)

    def decision_function(self, texts: Column) -> Floats:
        """With two classes, the log odds of the second. With more, asinh of each one's log odds.

        scikit-learn's wrappers compare a column across texts, and fit a sigmoid to it. So it
        must not fall with a text's length, as joint scores do, and the huge odds of a few long
        texts must not set its scale.
        """
        joint = self.predict_joint_log_proba(texts)
        if self.multilabel_:
            return joint
        return joint[:, 1] - joint[:, 0] if joint.shape[1] == 2 else np.arcsinh(_log_odds(joint))

    def predict_top(self, texts: Column, k: int = 3) -> tuple[Array, Floats]:
        """Each text's `k` likeliest labels, best first, and their probabilities."""
        k = whole_number("k", k)
        with self._fitted().scoring(self.n_jobs) as scorer:
            return scorer.top(self._texts(texts), k, self.n_jobs)

    def answer(self, texts: Column, matrix: str | None = None) -> Answers:
        """Labels and confidences at once, and a "proba", "log_proba" or "joint" `matrix`."""
        if matrix not in _LEVELS:
            one_of("matrix", matrix, list(_LEVELS))
        answers = self._fitted().answer(self._texts(texts), _LEVELS[matrix], self.n_jobs)
        return Answers(answers.classes.copy(), *answers[1:])  # the scorer goes on using its own

    @accepts_x_and_y
    def score(
        self, texts: Column, labels: Column | None = None, sample_weight: Column | None = None
    ) -> float:
        """The share of texts that get their label, or just their labels."""
        right: list[float] = []
        total: list[float] = []

        def add(examples: Examples, classes: Classes, verdicts: Verdicts) -> None:
            if classes.multilabel:
                hits = verdicts.given.equals(examples.lists)
            else:
                hits = verdicts.best == examples.labels
            right.append(examples.weights[hits].sum())
            total.append(examples.weights.sum())

        self._judge(self._labelled(texts, labels, sample_weight), BEST, add)
        if not any(total):
            raise DataError("There is nothing to score. Give at least one labelled text.")
        return math.fsum(right) / math.fsum(total)

    def _judge(self, batches: Iterable[Batch], level: int, take: Judge) -> None:
        """Stream verdicts on labelled texts to `take`. Evaluation is built on this.

        With several labels for a text, they have the log odds and the labels given at any `level`.
        """
        with self._fitted().scoring(self.n_jobs) as scorer:
            scorer.judge(
                self._batches(batches), JOINT if scorer.floors else level, self.n_jobs, take
            )

    def tokenize(self, text: str) -> list[str]:
        """A text's tokens, after stop words, stemming and negation. It needs no fitting."""
        return self._current_analyzer().features(self._text(text), tokens_only=True)

    def features(self, text: str) -> list[str]:
        """Everything in a text that can count: its tokens, n-grams and lexicon categories."""
        return self._current_analyzer().features(self._text(text))

    def _current_analyzer(self) -> Analyzer:
        if self._model is not None:
            return cast(Analyzer, self._model.method.analyzer)
        params = list(self.get_params().values())
        if self._preview is None or not all(map(same_value, params, self._preview[0], strict=True)):
            self._preview = params, Analyzer(self._settings())
        return self._preview[1]

    def explain(
        self, text: str, against: Label | None = None, label: Label | None = None
    ) -> Explanation:
        """Why `label` (by default the prediction) rather than `against` (the runner-up).

        With several labels for a text, why it has `label` (by default the likeliest) or not.
        """
        with self._fitted().scoring(self.n_jobs) as scorer:
            return explain_text(scorer, self._text(text), label, against)

    def reasons(self, texts: Column, count: int = 3) -> list[list[str]]:
        """For each text, the known features that most favour its label over the runner-up."""
        count = whole_number("The number of reasons", count, MOST_REASONS)
        with self._fitted().scoring(self.n_jobs) as scorer:

            def keep(extractor: Extractor, chunk: Chunk, verdicts: Verdicts) -> list[list[str]]:
                return main_reasons(scorer, extractor, chunk, verdicts.matrix, count, plain=False)

            return list(chain(*scorer.map(self._texts(texts), JOINT, self.n_jobs, keep)))

    def _reasons_for(self, texts: Column, joint: Floats, count: int) -> Iterator[list[str]]:
        """`reasons` in plain words, from the texts' joint scores, which it overwrites."""
        with self._fitted().scoring(self.n_jobs) as scorer:
            extractor = scorer.extractor()
            for chunk in text_chunks(self._texts(texts)):
                scores = joint[chunk.first_row : chunk.first_row + chunk.rows]
                yield from main_reasons(scorer, extractor, chunk, scores, count, plain=True)

    def top_features(self, count: int = 10) -> overview.TopFeatures:
        """Each class's strongest features, with their λ against the other classes."""
        count = whole_number("The number of features", count)
        model = self._fitted()
        with model.scoring(self.n_jobs) as scorer:
            return overview.top_features(scorer, model.method.counts, count)

    def feature_table(self) -> pyarrow.Table:
        """Every feature's counts, P(feature | class), ratio and λ."""
        model = self._fitted()
        with model.scoring(self.n_jobs) as scorer:
            return overview.feature_table(scorer, model.method)


def _log_odds(joint: Floats) -> Floats:
    """Each class against all the others, exact even where a probability rounds to 1."""
    best = np.arange(joint.shape[1]) == joint.argmax(axis=1, keepdims=True)
    others = np.where(best, -np.inf, joint)
    log_proba = others - np.logaddexp.reduce(joint, axis=1, keepdims=True)
    against_best = np.logaddexp.reduce(others, axis=1, keepdims=True)
    return np.where(best, joint - against_best, log_proba - np.log1p(-np.exp(log_proba)))
