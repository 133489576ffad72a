"""`textbayes evaluate`."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import textbayes
from textbayes.cli.arguments import Jobs, Json, Weight
from textbayes.cli.models import check_output, is_model, open_model
from textbayes.cli.reading import LabelledReadOptions, working_on
from textbayes.cli.terminal import needs_extra, note, show, show_json
from textbayes.cli.train import Training, already_trained, flag
from textbayes.display import text_table
from textbayes.errors import SettingsError

if TYPE_CHECKING:
    from textbayes.evaluation.result import Evaluation

_WIDEST_MATRIX = 10  # labels


def evaluate(
    paths: Annotated[
        list[str],
        Argument(metavar="[MODEL] FILE...", help="A model and test files, or files with --folds."),
    ],
    *,
    folds: Annotated[
        int | None, Option(metavar="K", min=2, help="Cross-validate, with no saved model.")
    ] = None,
    beta: Annotated[
        float, Option(metavar="NUMBER", help="Recall's weight in the F score. By default 1.")
    ] = 1.0,
    json: Json = False,
    report: Annotated[
        str | None, Option(metavar="OUT.html", help="Also write a page with charts and mistakes.")
    ] = None,
    reading: LabelledReadOptions,
    training: Training,
    weight: Weight = None,
    jobs: Jobs = None,
) -> None:
    """Measure a model on labelled texts, or cross-validate."""
    _check_usage(paths, folds, training, weight)
    if report:
        check_output(report, [*paths, *training.files])
        with needs_extra("report"):
            from textbayes.report.page import write_report

    if folds:
        model, dataset = None, reading.open(paths, weight=weight)
        estimator = training.estimator(dataset, jobs)
        with working_on(dataset, "Cross-validating"):
            evaluation = textbayes.cross_validate(estimator, dataset, folds=folds, beta=beta)
    else:
        model = open_model(paths[0], jobs)
        # Every test row counts once, so the file's weights are not even read.
        unweighted = model.metadata.get("columns", {}) | {"weight": None}
        dataset = reading.open(paths[1:], model, remembered=unweighted)
        with working_on(dataset, "Evaluating"):
            evaluation = textbayes.evaluate(model, dataset, beta=beta)

    if report:
        write_report(report, model, None if folds else dataset, evaluation)
        note(f"Wrote {report}")
    if json:
        show_json(evaluation.to_dict())
    else:
        _show(evaluation)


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


def _show(evaluation: "Evaluation") -> None:
    show(str(evaluation))
    labels = [str(label) for label in evaluation.labels]
    if len(labels) <= _WIDEST_MATRIX:
        counts = evaluation.confusion_matrix.tolist()
        rows = [[name, *(f"{n:,}" for n in row)] for name, row in zip(labels, counts, strict=True)]
        show("")
        show(text_table(["True \\ predicted", *labels], rows))
