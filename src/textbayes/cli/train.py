"""`textbayes train`, and the options that say what kind of model is trained."""

from contextlib import suppress
from dataclasses import dataclass, fields
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import textbayes
from textbayes.cli.arguments import DataPaths, Jobs, Json, NewModelPath, Weight
from textbayes.cli.models import check_model_output, sole_writer
from textbayes.cli.read_options import LabelledReadOptions
from textbayes.cli.summary import facts, size_of, tuning_summary
from textbayes.cli.terminal import show, show_json
from textbayes.errors import SettingsError

if TYPE_CHECKING:
    from textbayes.estimators.estimator import Estimator
    from textbayes.files.reading.dataset import Dataset

_any = partial(Option, rich_help_panel="Training")
_classic = partial(Option, rich_help_panel="Training with --classic")
_FOR_DEFAULT = ("classic", "lexicon", "class_weight", "vectors")


@dataclass(frozen=True)
class Training:
    """The estimators' parameters. What is not given keeps the estimator's own default."""

    classic: Annotated[
        bool, _any("--classic", help="The textbook algorithm, exactly as set. It does not tune.")
    ] = False
    lexicon: Annotated[
        list[Path] | None, _any(metavar="FILE", help="Words with categories. May be repeated.")
    ] = None
    vectors: Annotated[
        str | None,
        _any(metavar="PATH_OR_NAME", help="Pretrained word vectors, which help with few texts."),
    ] = None
    class_weight: Annotated[
        list[str] | None, _any(metavar="VALUE", help="balanced, or LABEL=NUMBER repeated.")
    ] = None
    variant: Annotated[
        str | None, _classic(metavar="NAME", help="multinomial (default), complement or bernoulli.")
    ] = None
    alpha: Annotated[
        float | None, _classic(metavar="NUMBER", help="Additive smoothing. By default 1.")
    ] = None
    ngrams: Annotated[
        int | None, _classic(metavar="N", help="The longest run of words. By default 1.")
    ] = None
    weighting: Annotated[
        str | None, _classic(metavar="NAME", help="count (default), binary or tfidf.")
    ] = None
    negation: Annotated[
        bool, _classic("--negation", help="Mark words after an English negator with NOT_.")
    ] = False
    negators: Annotated[
        str | None, _classic(metavar="WORDS", help="Negation with your own words: a,b or a file.")
    ] = None
    stop_words: Annotated[
        str | None, _classic(metavar="WORDS", help="Words to drop: a language, a,b or a file.")
    ] = None
    stem: Annotated[str | None, _classic(metavar="LANGUAGE", help="Snowball stemming.")] = None
    class_prior: Annotated[
        list[str] | None, _classic(metavar="VALUE", help="uniform, or LABEL=NUMBER repeated.")
    ] = None
    min_count: Annotated[
        int | None, _classic(metavar="N", help="Drop features that are counted less often.")
    ] = None
    max_features: Annotated[
        int | None, _classic(metavar="N", help="Keep only the commonest features.")
    ] = None
    keep_case: Annotated[bool, _classic("--keep-case", help="Do not fold letter case.")] = False
    fold_spelling: Annotated[
        bool, _classic("--fold-spelling", help="Ignore accents, vowel marks and keyboard variants.")
    ] = False
    punctuation: Annotated[
        bool, _classic("--punctuation", help="Count punctuation marks as words.")
    ] = False
    strip: Annotated[
        str | None, _classic(metavar="NAME", help="Drop urls, or web: URLs, @handles and HTML.")
    ] = None

    @property
    def given(self) -> dict[str, Any]:
        values = vars(self).items()
        return {name: value for name, value in values if value is not None and value is not False}

    @property
    def files(self) -> list[Path]:
        """The files that training reads beside the data."""
        lists = [_words(value) for value in (self.negators, self.stop_words) if value]
        lists += [Path(self.vectors)] if self.vectors else []
        return [*(self.lexicon or []), *(each for each in lists if isinstance(each, Path))]

    def check_kind(self) -> None:
        if self.classic and self.vectors is not None:
            raise SettingsError("The classic model takes no vectors. Leave out --classic.")
        classic_only = [flag(name) for name in self.given if name not in _FOR_DEFAULT]
        if classic_only and not self.classic:
            raise SettingsError(
                f"The default model chooses its own settings, so it does not take "
                f"{', '.join(classic_only)}. Add --classic to set them yourself."
            )

    def estimator(self, dataset: Dataset, jobs: int | None) -> Estimator:
        from textbayes.estimators.options import CLASS_KEYWORDS

        params = self.given
        params.pop("classic", None)
        if params.pop("keep_case", False):
            params["lowercase"] = False
        if "negators" in params:
            params["negation"] = _words(params.pop("negators"))
        if self.stop_words is not None:
            words = _words(self.stop_words)
            params["stop_words"] = self.stop_words if words == [self.stop_words] else words
        for name, keyword in CLASS_KEYWORDS.items():
            if params.get(name) == [keyword]:
                params[name] = keyword
            elif name in params:
                params[name] = dict(_pair(name, keyword, each, dataset) for each in params[name])
        kind = textbayes.NaiveBayes if self.classic else textbayes.AutoNaiveBayes
        return kind(**params, n_jobs=jobs)


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


TRAINING_FLAGS = [flag(field.name) for field in fields(Training)]


def already_trained(flags: str) -> str:
    return (
        f"A saved model keeps the settings that it was trained with, so {flags} cannot apply. "
        "Leave that out, or give it to `textbayes train` or `textbayes evaluate FILE --folds 5`."
    )


def _words(value: str) -> Path | list[str]:
    # A mistyped file name must be an error, and not a list of one odd word.
    if Path(value).is_file() or ("," not in value and ("." in value or "/" in value)):
        return Path(value)
    return [word.strip() for word in value.split(",") if word.strip()]


def _pair(name: str, keyword: str, value: str, dataset: Dataset) -> tuple[str, float]:
    label, _, number = value.rpartition("=")
    with suppress(ValueError):
        if label:
            return dataset.spelling(label), float(number)
    raise SettingsError(
        f"{flag(name)} is {value!r}. Give {keyword} alone, or repeat the flag with LABEL=NUMBER."
    )


def train(
    files: DataPaths,
    *,
    output: NewModelPath,
    reading: LabelledReadOptions,
    training: Training,
    weight: Weight = None,
    json: Json = False,
    jobs: Jobs = None,
) -> None:
    """Learn from labelled texts, and save a model."""
    training.check_kind()
    check_model_output(output, [*files, *training.files])
    with reading.open("Training", files, weight=weight) as dataset:
        model = training.estimator(dataset, jobs).fit(dataset)
    model.metadata["columns"] = dataset.remembered
    with sole_writer(output):
        model.save(output)
    if json:
        show_json(facts(model))
    else:
        show("\n".join([f"Saved {output}: {size_of(model)}", *tuning_summary(model)]))
