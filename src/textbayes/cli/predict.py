"""`textbayes predict`."""

import os
import sys
from typing import Annotated

from typer import Argument, Option

from textbayes.cli.arguments import Jobs, ModelPath, OutputFormat, OutputPath, Raw
from textbayes.cli.models import open_model
from textbayes.cli.reading import ReadOptions, working_on
from textbayes.cli.terminal import note
from textbayes.display import counted
from textbayes.errors import DataError, SettingsError


def predict(
    model_path: ModelPath,
    files: Annotated[
        list[str] | None,
        Argument(metavar="FILE...", help="Tables, or one text a line. By default standard input."),
    ] = None,
    *,
    output: OutputPath = None,
    format: OutputFormat = None,
    json: Annotated[bool, Option("--json", help="The same as --format jsonl.")] = False,
    raw: Raw = False,
    min_confidence: Annotated[
        float | None,
        Option(metavar="P", min=0, max=1, help="Give no label if less sure, or no word is known."),
    ] = None,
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
    from textbayes.files.writing.output import open_output

    files = files or ["-"]
    _refuse_texts(files)
    if json and format not in (None, "jsonl"):
        raise SettingsError(f"--json cannot go with --format {format}. Leave out one of the two.")
    format = "jsonl" if json else format
    model = open_model(model_path, jobs=1)  # The threads take a batch each.
    predictions = PredictionWriter(model, min_confidence, top_k, probabilities, scores, explain)
    to_terminal = output in (None, "-") and sys.stdout.isatty()
    with open_output(output, format=format, raw=raw, inputs=[model_path, *files], note=note) as out:
        if files == ["-"] and sys.stdin.isatty():
            note("Type one text a line. Ctrl-D ends.")
        live = out.format == "jsonl"  # Only there may a later row bring a new column.
        dataset = reading.open(files, model, labelled=False, keep_columns=True, live=live)
        with working_on(dataset, "Predicting", bar=not to_terminal):
            unsure = predictions.write_all(dataset, out, jobs)
    if min_confidence is not None:
        note(f"Left {unsure:,} of {counted(dataset.row_count, 'row')} with no label.")
    if output not in (None, "-"):
        note(f"Wrote {counted(dataset.row_count, 'row')} to {output}")


def _refuse_texts(files: list[str]) -> None:
    for name in files:
        if " " in name and not os.path.lexists(name):
            raise DataError(
                f"{name[:200]!r} does not exist. Check the path. To label one text, send it to "
                "standard input, or use `textbayes explain MODEL TEXT`."
            )
