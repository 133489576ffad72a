"""`textbayes shares`."""

from typing import Annotated

from typer import Option

from textbayes.cli.arguments import Jobs, JsonLines, ModelPath, TextPaths, WriteOptions
from textbayes.cli.models import open_model
from textbayes.cli.read_options import ReadOptions
from textbayes.cli.terminal import note


def shares(
    model_path: ModelPath,
    files: TextPaths = None,
    *,
    by: Annotated[
        str | None, Option(metavar="COL", help="Give shares for each value of this column.")
    ] = None,
    writing: WriteOptions,
    json: JsonLines = False,
    reading: ReadOptions,
    jobs: Jobs = None,
) -> None:
    """Estimate each class's share of the texts, with a 95% interval."""
    from textbayes.cli.share_rows import ShareRows

    files = files or ["-"]
    model, table = open_model(model_path, jobs), ShareRows(by)
    with writing.open([model_path, *files], json) as out:
        with reading.open("Counting", files, model, keep_columns=by is not None) as dataset:
            results, drift = model._shares(table.grouped(dataset))
        out(table.rows(results))
    if drift:
        note(drift)
