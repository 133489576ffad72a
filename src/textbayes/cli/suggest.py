"""`textbayes suggest`."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from textbayes.cli.arguments import Jobs, ModelPath, TextPaths, WriteOptions
from textbayes.cli.models import open_model
from textbayes.cli.read_options import ReadOptions
from textbayes.cli.terminal import note
from textbayes.display import counted

if TYPE_CHECKING:
    import pyarrow as pa

    from textbayes.estimators.estimator import Estimator


def suggest(
    model_path: ModelPath,
    files: TextPaths = None,
    *,
    count: Annotated[int, Option(metavar="N", min=1, help="How many rows to choose.")] = 20,
    writing: WriteOptions,
    reading: ReadOptions,
    jobs: Jobs = None,
) -> None:
    """Choose the texts to label next, and add an empty column for their labels."""
    from textbayes.cli.chosen_rows import chosen_rows
    from textbayes.cli.predictions import PredictionWriter
    from textbayes.deciding.policy import Policy
    from textbayes.files.writing.output import with_columns

    files = files or ["-"]
    model = open_model(model_path, jobs)
    with writing.open([model_path, *files]) as out:
        with reading.open("Choosing", files, model, keep_columns=True) as dataset:
            dataset.spool()
            positions = model._suggest((batch.texts for batch in dataset), count)
            columns, texts, _ = chosen_rows(dataset, positions)
        writer = PredictionWriter(model, Policy())
        guesses = writer.new_columns(texts, model._decide(texts, writer.policy))
        name = _label_column(model)
        out(_with_empty(with_columns(columns, guesses), name))
    note(f"Chose {len(positions):,} of {counted(dataset.row_count, 'row')}.")
    if len(positions) < count:
        note("The rest are empty, learnt already, or copies.")
    if len(positions):
        note(f"Fill in the column {name!r}, and give the file to `textbayes learn`.")


def _label_column(model: Estimator) -> str:
    """The one that `learn` will look for."""
    name = (model.metadata.get("columns") or {}).get("label")
    return name if isinstance(name, str) and name else "label"


def _with_empty(rows: pa.RecordBatch, name: str) -> pa.RecordBatch:
    """A column that has this name already gives way, under another name if it holds anything."""
    from textbayes.files.arrow import added_names, as_text, is_blank, strings

    for at, old in reversed(list(enumerate(rows.schema.names))):
        if old.lower() != name.lower():
            continue
        if is_blank(as_text(rows[at])).true_count == len(rows):
            rows = rows.remove_column(at)
        else:
            rows = rows.set_column(at, added_names(rows.schema.names, [old])[0], rows[at])
    return rows.append_column(name, strings([None] * len(rows)))
