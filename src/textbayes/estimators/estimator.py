"""How every model learns, forgets, merges and is saved."""

import threading
from abc import abstractmethod
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Self

from textbayes.arrays import Array
from textbayes.counts import snapshot
from textbayes.counts.counting import Runner
from textbayes.counts.counts import Counts
from textbayes.errors import ChangeError, SettingsError
from textbayes.estimators import options
from textbayes.estimators.corpus_checks import checked, warn_of_tiny_classes
from textbayes.estimators.params import accepts_x_and_y, same_value
from textbayes.estimators.predictor import Predictor
from textbayes.files.atomic import FilePath
from textbayes.inputs.columns import Column, stored
from textbayes.inputs.examples import Batch, again_for_lists, as_batches, repeatable
from textbayes.inputs.label_lists import matrix_columns
from textbayes.inputs.labels import MOST_CLASSES, Label
from textbayes.inputs.mail_cells import is_mail
from textbayes.methods.merging import common_settings
from textbayes.methods.method import Method
from textbayes.model import file
from textbayes.model.migrations import from_format_1
from textbayes.model.model import Model
from textbayes.text.analyzer import Analyzer
from textbayes.text.settings import TextSettings
from textbayes.text.stemming import check_stemmer
from textbayes.threads import thread_count

if TYPE_CHECKING:
    from textbayes.estimators.compressed import CompressedModel


class Estimator(Predictor):
    """Where `labels` is left out, `texts` is a stream of labelled batches, as `read` returns."""

    metadata: dict[str, Any]
    """JSON values that are saved with the model. The commands keep its columns here."""

    _fitted_params: dict[str, Any]

    @abstractmethod
    def _train(self, analyzer: Analyzer, run: Runner) -> Method:
        """Count a corpus, in one pass or more."""

    @abstractmethod
    def _restore(
        self, analyzer: Analyzer, counts: Counts, saved: dict[str, Any], arrays: dict[str, Array]
    ) -> Method:
        """Take the parameters of a saved model, and return its method."""

    def _saved_params(self, settings: TextSettings) -> dict[str, Any]:
        """The parameters that the text settings and the method do not imply, as JSON."""
        return {}

    def _why_fixed(self) -> str | None:
        """Why a model with these parameters cannot change exactly, if it cannot."""
        return None

    def _passes(self) -> int:
        return 1

    @accepts_x_and_y
    @again_for_lists
    def fit(
        self, texts: Column, labels: Column | None = None, sample_weight: Column | None = None
    ) -> Self:
        """Learn these texts, and nothing else."""
        batches = as_batches(texts, labels, sample_weight)
        run = self._runner(repeatable(batches) if self._passes() > 1 else batches)
        return self._fit(run, is_mail(texts), matrix_columns(labels))

    def _fit(self, run: Runner, mail: bool = False, columns: int = 0) -> Self:
        """Fit from counting passes that `run` makes anywhere. This is how Spark fits."""
        method = self._train(Analyzer(self._settings()), checked(run))
        self._class_params(method.counts.labels())
        method.settle(thread_count(self.n_jobs))
        self._adopt(method, metadata={}, reads_mail_=mail, _columns=columns)
        if not self.multilabel_:  # Tags have a long tail.
            warn_of_tiny_classes(self.class_documents_)
        return self

    def _class_params(self, labels: list[Label]) -> dict[str, Any]:
        """The parameters that name classes, checked against all of a corpus's sorted labels."""
        params = {}
        for name in sorted(self._defaults().keys() & options.CLASS_KEYWORDS.keys()):
            setting = options.by_class(name, getattr(self, name), labels)
            options.check_named_classes(name, setting, labels)
            params[name] = options.as_option(setting)
        return params

    def _fitted_on_part(self, batches: Iterable[Batch], labels: list[Label]) -> Self:
        """A new model like this one, from part of a corpus that has these sorted labels in all."""
        part = type(self)(**self.get_params() | self._class_params(labels))
        part._adopt(part._train(Analyzer(part._settings()), checked(part._runner(batches))))
        return part

    @accepts_x_and_y
    @again_for_lists
    def partial_fit(
        self,
        texts: Column,
        labels: Column | None = None,
        sample_weight: Column | None = None,
        *,
        classes: object = None,
    ) -> Self:
        """Learn these texts too. They may bring new words and new classes.

        Args:
            classes: Not needed, and ignored. scikit-learn's wrappers pass it.
        """
        run = self._runner(self._batches(self._labelled(texts, labels, sample_weight)))
        self._check_changeable()
        # Of threads that all find the model unfitted, one fits it and the others add to it.
        with vars(self).setdefault("_first_fit", threading.RLock()):
            if self._model is None:
                first = self._train(Analyzer(self._settings()), run)
                if self.__sklearn_is_fitted__():
                    raise ChangeError(
                        "The model was fitted while it read its first texts. Learn one batch "
                        "after the other."
                    )
                mail = self.reads_mail_ or is_mail(texts)
                self._adopt(first, reads_mail_=mail, _columns=matrix_columns(labels))
                return self
        model = self._fitted()
        tally = run(model.method.job())

        def add(method: Method) -> None:
            method.add(tally)
            self.reads_mail_ |= is_mail(texts)

        model.change(add)
        return self

    @again_for_lists
    def forget(
        self, texts: Column, labels: Column | None = None, sample_weight: Column | None = None
    ) -> Self:
        """Take away what these texts taught, as if they had never been learnt."""
        model = self._changeable()
        run = self._runner(self._batches(self._labelled(texts, labels, sample_weight)))
        tally = run(model.method.job())
        model.change(lambda method: method.subtract(tally.counts))
        return self

    def relabel(
        self, texts: Column, was: Column, labels: Column, sample_weight: Column | None = None
    ) -> Self:
        """Move texts from the labels that they were learnt with to new ones, in one step."""
        model = self._changeable()
        texts = stored(self._texts(texts), "texts")
        weights = None if sample_weight is None else stored(sample_weight, "sample weights")
        wrong = self._runner(self._labelled(texts, was, weights))(model.method.job())
        right = self._runner(self._labelled(texts, labels, weights))(model.method.job())

        def move(method: Method) -> None:
            method.check_addable(right.counts)
            method.subtract(wrong.counts)
            method.add(right)

        model.change(move)
        return self

    def merge(self, other: Self) -> Self:
        """Add all that `other` has learnt to this model."""
        model = self._changeable()
        if isinstance(other, Estimator):  # Why it cannot change says more than its kind does.
            source = other._changeable()
        if type(other) is not type(self):
            kinds = f"{type(other).__name__} into {type(self).__name__}"
            raise ChangeError(f"Cannot merge {kinds}. Merge models of one kind.")
        # A copy, so that no thread ever holds two models and waits for another that does.
        with source.guard.gate:
            theirs = source.method.copy()

        def add(method: Method) -> None:
            settings = common_settings(method, theirs, chosen=hasattr(self, "fold_spelling"))
            method.check_mergeable(theirs)
            method.merge(theirs)
            if settings != method.analyzer.settings:
                method.analyzer = Analyzer(settings)
            self.reads_mail_ |= other.reads_mail_

        model.change(add)
        return self

    @property
    def revision_(self) -> int:
        """It rises with each fit and change that takes effect, so it tells after an interrupt."""
        if self._model is None:
            return 0
        with self._model.guard.gate:
            return self._model.revision

    def compressed(self, max_mb: float = 1, texts: Column | None = None) -> CompressedModel:
        """A new, fixed model whose file takes at most `max_mb` million bytes.

        Args:
            texts: New texts, on which to measure how often the two models agree.
        """
        from textbayes.estimators.compressed import compress

        return compress(self, max_mb, [] if texts is None else [texts])

    def save(self, path: FilePath) -> None:
        """Write the model to one file, whole or not at all."""
        file.write(path, *self._saved())

    def _saved(self) -> tuple[dict[str, Any], dict[str, Array]]:
        with self._fitted().settled(self.n_jobs) as method:
            own, own_arrays = method.saved()
            description = self._description(method) | {"method": own}
            return description, method.table() | own_arrays

    def _description(self, method: Method) -> dict[str, Any]:
        return {
            "kind": method.kind,
            "labels": snapshot.labels_of(method.counts),
            "text": vars(method.analyzer.settings),
            "params": self._saved_params(method.analyzer.settings),
            "metadata": self.metadata,
            **({"mail": True} if self.reads_mail_ else {}),
            **({"columns": self._columns} if self._columns else {}),
        }

    @classmethod
    def _from_saved(
        cls, description: dict[str, Any], arrays: dict[str, Array], n_jobs: int | None = None
    ) -> Self:
        saved = snapshot.Snapshot(description["labels"], arrays)
        counts = snapshot.restore(saved, thread_count(n_jobs))
        settings = TextSettings(**description["text"])
        if len(counts.idf) != counts.features * (settings.weighting == "tfidf"):
            raise snapshot.MalformedError("idf")
        check_stemmer(settings)  # it would otherwise be missed until the first text
        estimator = cls()
        estimator._adopt(estimator._restore(Analyzer(settings), counts, description, arrays))
        estimator.metadata = dict(description["metadata"])
        estimator.reads_mail_ = bool(description.get("mail"))
        estimator._columns = min(max(int(description.get("columns", 0)), 0), MOST_CLASSES)
        return estimator

    def __getstate__(self) -> dict[str, Any]:
        state = {name: value for name, value in vars(self).items() if name != "_first_fit"}
        return state | {"_model": self._model and self._saved(), "_format": file.FORMAT}

    def __setstate__(self, state: dict[str, Any]) -> None:
        version = state.pop("_format", 1)
        vars(self).update(state)
        if saved := state["_model"]:
            saved = from_format_1(*saved) if version == 1 else saved
            self._model = self._from_saved(saved[0], saved[1], self.n_jobs)._model

    def _runner(self, batches: Iterable[Batch]) -> Runner:
        threads = thread_count(self.n_jobs)
        return lambda job: job.run(batches, threads)

    def _adopt(self, method: Method, **state: Any) -> None:
        """In one step, which no interrupt can come between."""
        model, metadata = Model(method, self.revision_ + 1), vars(self).get("metadata", {})
        fitted = {"_model": model, "_fitted_params": self.get_params(), "metadata": metadata}
        vars(self).update(fitted | state)

    def _changeable(self) -> Model[Any]:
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
