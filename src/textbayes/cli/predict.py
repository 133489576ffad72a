"""`textbayes predict`."""

import os
import sys
from typing import TYPE_CHECKING, Annotated

from typer import Option

from textbayes.cli.arguments import Jobs, JsonLines, ModelPath, TextPaths, WriteOptions
from textbayes.cli.models import open_model
from textbayes.cli.read_options import ReadOptions
from textbayes.cli.terminal import note
from textbayes.display import counted
from textbayes.errors import DataError, SettingsError

if TYPE_CHECKING:
    from textbayes.inputs.labels import Label


def predict(
    model_path: ModelPath,
    files: TextPaths = None,
    *,
    writing: WriteOptions,
    json: JsonLines = False,
    min_confidence: Annotated[
        float | None,
        Option(metavar="P", min=0, max=1, help="Give no label if less sure, or no word is known."),
    ] = None,
    precision: Annotated[
        list[str] | None,
        Option(metavar="[LABEL=]P", help="Label only what can be promised to be right so often."),
    ] = None,
    threshold: Annotated[
        list[str] | None,
        Option(metavar="LABEL=P", help="Give this label exactly when its probability reaches P."),
    ] = None,
    familiar: Annotated[
        bool, Option("--familiar", help="Add whether each text is like the training texts.")
    ] = False,
    top_k: Annotated[
        int | None, Option(metavar="K", min=1, help="Add the K likeliest labels.")
    ] = None,
    probabilities: Annotated[
        bool, Option("--probabilities", help="Add every class's probability.")
    ] = False,
    scores: Annotated[bool, Option("--scores", help="Add every class's log score.")] = False,
    explain: Annotated[
        int | None, Option(metavar="N", min=1, max=100, help="Add each row's N main reasons.")
    ] = None,
    reading: ReadOptions,
    jobs: Jobs = None,
) -> None:
    """Label texts, adding the columns predicted and confidence."""
    from textbayes.cli.predictions import PredictionWriter
    from textbayes.deciding.policy import drift_note, policy_of

    files = files or ["-"]
    _refuse_texts(files)
    model = open_model(model_path, jobs=1)  # The threads take a batch each.
    classes = list(model.class_documents_)
    policy = policy_of(
        min_confidence,
        _numbers_by_class("--precision", precision, classes, bare=True),
        _numbers_by_class("--threshold", threshold, classes),
    )
    trial = model._rehearse(policy, familiar)
    for message in trial.notes:
        note(message)
    predictions = PredictionWriter(model, policy, familiar, top_k, probabilities, scores, explain)
    to_file = writing.output not in (None, "-")
    with writing.open([model_path, *files], json) as out:
        if files == ["-"] and sys.stdin.isatty():
            note("Type one text a line. Ctrl-D ends.")
        live = out.format == "jsonl"  # Only there may a later row bring a new column.
        bar = to_file or not sys.stdout.isatty()
        with reading.open("Predicting", files, model, bar, keep_columns=True, live=live) as dataset:
            unsure, unfamiliar = predictions.write_all(dataset, out, jobs)
    if trial.abstaining:
        note(f"Left {unsure:,} of {counted(dataset.row_count, 'row')} with no label.")
    if to_file:
        note(f"Wrote {counted(dataset.row_count, 'row')} to {writing.output}")
    if drift := drift_note(unfamiliar, dataset.row_count):
        note(drift)


def _refuse_texts(files: list[str]) -> None:
    for name in files:
        if " " in name and not os.path.lexists(name):
            raise DataError(
                f"{name[:200]!r} does not exist. Check the path. To label one text, send it to "
                "standard input, or use `textbayes explain MODEL TEXT`."
            )


def _numbers_by_class(
    flag: str, values: list[str] | None, classes: list[Label], *, bare: bool = False
) -> dict[Label | None, float]:
    """From LABEL=NUMBER. Where a `bare` number is allowed, None is its key."""
    from textbayes.files.reading.spellings import class_named

    numbers: dict[Label | None, float] = {}
    for value in values or ():
        name, equals, number = value.rpartition("=")
        try:
            amount = float(number)
        except ValueError:
            amount = None
        if amount is None or not (equals or bare):
            form = "a number such as 0.95, or LABEL=0.95" if bare else "LABEL=P, as in spam=0.2"
            raise SettingsError(f"{flag} is {value!r}. Give {form}.")
        label = class_named(name, classes) if equals else None
        if numbers.setdefault(label, amount) is not amount:
            raise SettingsError(f"{flag} is given twice for {name or 'all classes'}. Give it once.")
    return numbers
