"""How every model learns, forgets, merges and is saved."""

import threading
import warnings
from abc import abstractmethod
from collections.abc import Iterable
from typing import Any, ClassVar, Self

from textbayes.errors import ChangeError, DataError, SettingsError, TinyClassWarning
from textbayes.estimators import options
from textbayes.estimators.merging import common_settings
from textbayes.estimators.params import same_value
from textbayes.estimators.predictor import Predictor
from textbayes.inputs.columns import Column, stored
from textbayes.inputs.examples import Batch, Columns, as_batches, repeatable
from textbayes.inputs.labels import Label
from textbayes.inputs.mail_cells import is_mail
from textbayes.kernels.count import ONE
from textbayes.model import file, snapshot
from textbayes.model.counting import Job, Runner, Tally
from textbayes.model.counts import DOCUMENTS, TOTAL, WEIGHT, Counts
from textbayes.model.model import Method, Model
from textbayes.text.analyzer import Analyzer
from textbayes.text.settings import TextSettings
from textbayes.text.stemming import check_stemmer
from textbayes.threads import thread_count

_TINY, _LARGE = 2, 200  # a class this small, beside one this large, gets a warning
_LIGHTEST = 1e-5  # a mean sample weight below this would be rounded too coarsely


class Estimator(Predictor):
    """Where `labels` is left out, `texts` is a stream of labelled batches, as `read` returns."""

    metadata: dict[str, Any]
    """JSON values that are saved with the model. The commands keep its columns here."""

    _kind: ClassVar[str]  # as the model file names it
    _fitted_params: dict[str, Any]

    @abstractmethod
    def _train(self, analyzer: Analyzer, run: Runner, complete: bool) -> Model:
        """A new model from passes over a corpus, which is not `complete` if more will follow."""

    @abstractmethod
    def _restore_model(
        self, analyzer: Analyzer, counts: Counts, method: dict[str, Any]
    ) -> Model: ...

    @abstractmethod
    def _portable_params(self, model: Model) -> dict[str, Any]:
        """The parameters that the text settings and the method do not imply, as JSON."""

    @abstractmethod
    def _restore_params(self, model: Model, portable: dict[str, Any]) -> None: ...

    @abstractmethod
    def _add(self, model: Model, tally: Tally) -> None:
        """Learn a tally. Any refusal comes before any change."""

    @abstractmethod
    def _merge(self, model: Model, counts: Counts, method: Method) -> None:
        """Add the counts of a model with this method. Any refusal comes before any change."""

    def _job(self, analyzer: Analyzer) -> Job:
        return Job(analyzer)

    def _why_fixed(self) -> str | None:
        """Why a model with these parameters cannot change exactly, if it cannot."""
        return None

    def _passes(self) -> int:
        return 1

    def fit(
        self, texts: Column, labels: Column | None = None, sample_weight: Column | None = None
    ) -> Self:
        """Learn these texts, and nothing else."""
        batches = as_batches(texts, labels, sample_weight)
        self.fit_with(self._runner(repeatable(batches) if self._passes() > 1 else batches))
        self.reads_mail_ = is_mail(texts)
        return self

    def fit_with(self, run: Runner) -> Self:
        """Fit from counting passes that `run` makes anywhere. This is how Spark fits."""
        self._adopt(self._train(Analyzer(self._settings()), _checked(run), complete=True))
        self.metadata, self.reads_mail_ = {}, False
        documents = self.class_documents_
        tiny = [label for label, count in documents.items() if count <= _TINY]
        if tiny and max(documents.values()) >= _LARGE:
            names = ", ".join(map(repr, tiny[:5])) + (" and others" if len(tiny) > 5 else "")
            message = (
                f"Only one or two texts have the label {names}. Check for a slip in the labels."
            )
            warnings.warn(message, TinyClassWarning, stacklevel=3)
        return self

    def fitted_on_part(self, batches: Iterable[Batch], labels: list[Label]) -> Self:
        """A new model like this one, from part of a corpus that has these sorted labels in all."""
        params = self.get_params()
        for name in params.keys() & options.CLASS_KEYWORDS.keys():
            setting = options.by_class(name, params[name], labels)
            options.check_named_classes(name, setting, labels)
            params[name] = options.as_option(setting)
        part = type(self)(**params)
        run = _checked(part._runner(batches))
        part._adopt(part._train(Analyzer(part._settings()), run, complete=False))
        return part

    def partial_fit(
        self, texts: Column, labels: Column | None = None, sample_weight: Column | None = None
    ) -> Self:
        """Learn these texts too. They may bring new words and new classes."""
        run = self._runner(self._batches(as_batches(texts, labels, sample_weight)))
        self._check_changeable()
        # Of threads that all find the model unfitted, one fits it and the others add to it.
        with vars(self).setdefault("_first_fit", threading.Lock()):
            if self._model is None:
                self._adopt(self._train(Analyzer(self._settings()), run, complete=False))
                self.reads_mail_ |= is_mail(texts)
                return self
        model = self._fitted()
        tally = run(self._job(model.analyzer))
        with model.changing():
            self._add(model, tally)
        self.reads_mail_ |= is_mail(texts)
        return self

    def forget(
        self, texts: Column, labels: Column | None = None, sample_weight: Column | None = None
    ) -> Self:
        """Take away what these texts taught, as if they had never been learnt."""
        model = self._changeable()
        tally = self._runner(self._batches(as_batches(texts, labels, sample_weight)))(
            Job(model.analyzer)
        )
        with model.changing():
            model.subtract(tally.counts)
        return self

    def relabel(
        self, texts: Column, was: Column, labels: Column, sample_weight: Column | None = None
    ) -> Self:
        """Move texts from the labels that they were learnt with to new ones, in one step."""
        model = self._changeable()
        texts = stored(self._texts(texts), "texts")
        weights = None if sample_weight is None else stored(sample_weight, "sample weights")
        wrong = self._runner([Columns(texts, was, weights)])(Job(model.analyzer))
        right = self._runner([Columns(texts, labels, weights)])(Job(model.analyzer))
        with model.changing():
            method = model.method
            model.subtract(wrong.counts)
            try:
                self._add(model, right)
            except BaseException:
                model.add(wrong.counts)
                model.method = method
                raise
        return self

    def merge(self, other: Self) -> Self:
        """Add all that `other` has learnt to this model."""
        if type(other) is not type(self):
            kinds = f"{type(other).__name__} into {type(self).__name__}"
            raise ChangeError(f"Cannot merge {kinds}. Merge models of one kind.")
        model, source = self._changeable(), other._changeable()
        settings = common_settings(model, source, chosen="fold_spelling" in self._defaults)
        if settings != model.analyzer.settings:  # a model's reading is fixed, so take a new one
            description, arrays = self._saved()
            model = self._restore(description | {"text": vars(settings)}, arrays)
        # A copy, so that no thread ever holds two models and waits for another that does.
        counts = Counts()
        with source.guard.reading():
            counts.add(source.counts)
            method = source.method
        with model.changing():
            self._merge(model, counts, method)
        self._model = model
        self.reads_mail_ |= other.reads_mail_
        return self

    def save(self, path: file.FilePath) -> None:
        """Write the model to one file, whole or not at all."""
        file.write(path, *self._saved())

    def _saved(self) -> tuple[dict[str, Any], dict[str, Any]]:
        model = self._fitted()
        with model.guard.reading():
            labels, arrays = snapshot.take(model.counts)
            description = {
                "kind": self._kind,
                "labels": labels,
                "text": vars(model.analyzer.settings),
                "method": model.method.to_json(),
                "params": self._portable_params(model),
                "metadata": self.metadata,
                **({"mail": True} if self.reads_mail_ else {}),
            }
        return description, arrays

    def _restore(self, description: dict[str, Any], arrays: dict[str, Any]) -> Model:
        saved = snapshot.Snapshot(description["labels"], arrays)
        counts = snapshot.restore(saved, thread_count(self.n_jobs))
        settings = TextSettings(**description["text"])
        if len(counts.idf) != counts.features * (settings.weighting == "tfidf"):
            raise snapshot.MalformedError("idf")
        check_stemmer(settings)  # it would otherwise be missed until the first text
        return self._restore_model(Analyzer(settings), counts, description["method"])

    @classmethod
    def from_saved(cls, description: dict[str, Any], arrays: dict[str, Any]) -> Self:
        estimator = cls()
        model = estimator._restore(description, arrays)
        estimator._restore_params(model, description["params"])
        estimator._adopt(model)
        estimator.metadata = dict(description["metadata"])
        estimator.reads_mail_ = bool(description.get("mail"))
        return estimator

    def __getstate__(self) -> dict[str, Any]:
        state = {name: value for name, value in vars(self).items() if name != "_first_fit"}
        return state | {"_model": self._model and self._saved()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._model = state["_model"] and self._restore(*state["_model"])

    def _runner(self, batches: Iterable[Batch]) -> Runner:
        threads = thread_count(self.n_jobs)
        return lambda job: job.run(batches, threads)

    def _adopt(self, model: Model) -> None:
        self._model, self._fitted_params = model, self.get_params()
        vars(self).setdefault("metadata", {})

    def _changeable(self) -> Model:
        model = self._fitted()
        self._check_changeable()
        return model

    def _check_changeable(self) -> None:
        for name, value in self._fitted_params.items() if self._model else ():
            if name != "n_jobs" and not same_value(value, getattr(self, name)):
                raise SettingsError(
                    f"{name} has changed since the model was fitted. Set it back, or call `fit`."
                )
        if reason := self._why_fixed():
            raise ChangeError(
                f"This model cannot be changed exactly, because {reason}. "
                "Train it again on all the texts."
            )


def _checked(run: Runner) -> Runner:
    def checked(job: Job) -> Tally:
        tally = run(job)
        _check_corpus(tally.counts)
        return tally

    return checked


def _check_corpus(counts: Counts) -> None:
    classes = counts.sorted_classes()
    if len(classes) == 0:
        raise DataError("There are no texts to learn from. Give labelled texts of weight above 0.")
    if len(classes) == 1:
        raise DataError(
            f"There is only one class: all {counts.sizes[classes[0], DOCUMENTS]:,} texts have the "
            f"label {counts.classes.labels[classes[0]]!r}. Give texts of at least two classes."
        )
    if counts.sizes[:, WEIGHT].sum() < _LIGHTEST * ONE * counts.sizes[:, DOCUMENTS].sum():
        raise DataError(
            f"The sample weights average less than {_LIGHTEST:g}, which is too little to count. "
            "Multiply them by a common factor: a weight of 1 stands for one text."
        )
    if not counts.sizes[:, TOTAL].any():
        raise DataError(
            "Every text is empty, or has no word left once it is prepared. "
            "Check that these are the texts, and any stop words."
        )
