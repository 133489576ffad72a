"""`textbayes evaluate`."""

from contextlib import AbstractContextManager
from dataclasses import astuple
from itertools import takewhile
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import textbayes
from textbayes.cli.arguments import Jobs, Json, Weight
from textbayes.cli.models import check_output, is_model, open_model
from textbayes.cli.read_options import LabelledReadOptions
from textbayes.cli.terminal import needs_extra, note, show, show_json
from textbayes.cli.train import Training, already_trained, flag
from textbayes.display import text_table
from textbayes.errors import SettingsError

if TYPE_CHECKING:
    from textbayes.estimators.estimator import Estimator
    from textbayes.evaluation.by_threshold import OperatingPoints
    from textbayes.evaluation.result import Evaluation
    from textbayes.files.reading.dataset import Dataset
    from textbayes.inputs.labels import Label

_WIDEST_MATRIX = 10  # labels


def evaluate(
    paths: Annotated[
        list[str],
        Argument(
            metavar="[MODEL...] FILE...", help="Models and test files, or files with --folds."
        ),
    ],
    *,
    folds: Annotated[
        int | None, Option(metavar="K", min=2, help="Cross-validate, with no saved model.")
    ] = None,
    beta: Annotated[
        float, Option(metavar="NUMBER", help="Recall's weight in the F score. By default 1.")
    ] = 1.0,
    classes: Annotated[
        list[str] | None,
        Option("--class", metavar="LABEL", help="Show this class's figures by threshold."),
    ] = None,
    json: Json = False,
    report: Annotated[
        str | None, Option(metavar="OUT.html", help="Also write a page with charts and mistakes.")
    ] = None,
    reading: LabelledReadOptions,
    training: Training,
    weight: Weight = None,
    jobs: Jobs = None,
) -> None:
    """Measure a model on labelled texts, compare several, or cross-validate."""
    _check_usage(paths, folds, training, weight)
    if report:
        check_output(report, [*paths, *training.files])
        with needs_extra("report"):
            from textbayes.report.page import write_report
    model, comparison = None, None
    if folds:
        with reading.open("Cross-validating", paths, weight=weight) as dataset:
            estimator = training.estimator(dataset, jobs)
            evaluation = textbayes.cross_validate(estimator, dataset, folds=folds, beta=beta)
        name = f"{type(estimator).__name__}, in {folds} folds"
    elif is_model(paths[1]):
        if classes or beta != 1:
            raise SettingsError("--class and --beta are for one model. Test each alone.")
        models = _models(paths, jobs)
        with _test_rows("Comparing", paths[len(models) :], reading, models[paths[0]]) as dataset:
            comparison = textbayes.compare(models, dataset)
        name, model = comparison.best, models[comparison.best]
        if report:
            evaluation = textbayes.evaluate(model, dataset)
    else:
        name, model = paths[0], open_model(paths[0], jobs)
        with _test_rows("Evaluating", paths[1:], reading, model) as dataset:
            evaluation = textbayes.evaluate(model, dataset, beta=beta)

    if report:
        tables = _by_threshold(evaluation, classes)
        write_report(report, evaluation, tables, dataset, name, model, comparison)
        note(f"Wrote {report}")
    if comparison is None:
        _show(evaluation, classes, json)
    elif json:
        show_json(comparison.to_dict())
    else:
        show(str(comparison))


def _test_rows(
    work: str, files: list[str], reading: LabelledReadOptions, model: Estimator
) -> AbstractContextManager[Dataset]:
    # Every test row counts once, so the file's weights are not even read.
    unweighted = model.metadata.get("columns", {}) | {"weight": None}
    return reading.open(work, files, model, remembered=unweighted)


def _models(paths: list[str], jobs: int | None) -> dict[str, Estimator]:
    """Those that the paths start with."""
    names = list(takewhile(is_model, paths)) or paths[:1]
    models = {name: open_model(name, jobs) for name in names}
    if len(names) == len(paths):
        raise SettingsError("These are all models. Give a file of labelled texts after them.")
    if len(models) < len(names):
        raise SettingsError("A model is named twice. Name each once.")
    return models


def _by_threshold(evaluation: Evaluation, names: list[str] | None) -> dict[Label, OperatingPoints]:
    """For the named classes, or else the rarer of two."""
    from textbayes.files.reading.spellings import class_named

    labels = [class_named(name, evaluation.labels) for name in names or ()]
    if not labels and len(evaluation.labels) == 2 and not evaluation.multilabel:
        labels = [min(evaluation.labels[::-1], key=lambda each: evaluation.per_class[each].support)]
    return {label: evaluation.by_threshold(label) for label in labels}


def _check_usage(
    paths: list[str], folds: int | None, training: Training, weight: str | None
) -> None:
    if folds and is_model(paths[0]):
        raise SettingsError(
            f"--folds trains models of its own, so it cannot go with the model {paths[0]}. "
            "Leave out one of the two."
        )
    if folds:
        training.check_kind()
    elif len(paths) < 2:
        raise SettingsError(
            "Give a model and a file to test it on, or a file and --folds 5 to cross-validate."
        )
    elif given := [*training.given, *(["weight"] if weight else [])]:
        raise SettingsError(already_trained(", ".join(map(flag, given))))


def _show(evaluation: Evaluation, classes: list[str] | None, json: bool) -> None:
    tables = _by_threshold(evaluation, classes)
    if json:
        listed = [{"label": label, **row} for label in tables for row in tables[label]._records()]
        show_json(evaluation.to_dict() | ({"by_threshold": listed} if classes else {}))
        return
    parts, labels = [str(evaluation)], [str(label) for label in evaluation.labels]
    if len(labels) <= _WIDEST_MATRIX and not evaluation.multilabel:
        counts = evaluation.confusion_matrix.tolist()
        rows = [[name, *(f"{n:,}" for n in row)] for name, row in zip(labels, counts, strict=True)]
        parts.append(text_table(["True \\ predicted", *labels], rows))
    parts += [_points_table(label, points) for label, points in tables.items()]
    show("\n\n".join(parts))


def _points_table(label: Label, points: OperatingPoints) -> str:
    def percent(rate: float | None) -> str:
        return "" if rate is None else f"{rate:.2%}"

    header = ["--threshold", "Rows", "Precision", "At least", "Recall", "False-positive rate"]
    rows = [
        [f"{label}={level}", f"{point.rows:,}", *map(percent, astuple(point)[1:])]
        for level, point in points.items()
    ]
    return text_table(header, rows)
