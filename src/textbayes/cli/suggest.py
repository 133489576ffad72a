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
        rows, name = _to_fill_in(with_columns(columns, guesses), texts, model)
        out(rows)
    note(f"Chose {len(positions):,} of {counted(dataset.row_count, 'row')}.")
    if len(positions) < min(count, dataset.row_count):
        note("The rest are empty, learnt already, or copies.")
    if len(positions):
        note(f"Fill in the column {name!r}, and give the file to `textbayes learn`.")
        if model.multilabel_:
            note("Put commas between labels, and [] for none. An empty cell is passed over.")


def _to_fill_in(
    rows: pa.RecordBatch, texts: pa.Array, model: Estimator
) -> tuple[pa.RecordBatch, str]:
    """Add the columns that `learn` will look for, and name the one for the labels."""
    from textbayes.files.arrow import strings
    from textbayes.files.formats.file_table import SCORED_TEXT

    remembered = model.metadata.get("columns") or {}
    if not _shows(rows, texts, remembered.get("text", [])):
        rows = _without(rows, [SCORED_TEXT]).append_column(SCORED_TEXT, texts)
    old = remembered.get("label")
    name = old if isinstance(old, str) and old else "label"
    rows = _without(rows, [name, *(old if isinstance(old, list) else [])])
    return rows.append_column(name, strings([None] * len(rows))), name


def _shows(rows: pa.RecordBatch, texts: pa.Array, remembered: list[str | int]) -> bool:
    """Whether the columns that `learn` would read hold these very texts."""
    from textbayes.files.arrow import as_text, joined
    from textbayes.files.formats.file_table import SCORED_TEXT, plain

    names = list(map(plain, rows.schema.names))
    for keys in [SCORED_TEXT], remembered, ["text"]:
        wanted = [plain(str(key)) for key in keys]
        if wanted and {*wanted} <= {*names}:
            parts = [as_text(rows[names.index(name)]) for name in wanted]
            is_clear = all(names.count(name) == 1 for name in wanted)
            return is_clear and joined(parts, "\n").to_pylist() == texts.to_pylist()
    return False


def _without(rows: pa.RecordBatch, names: list[str | int]) -> pa.RecordBatch:
    """A column that has one of these names gives way, under another name if it holds anything."""
    from textbayes.files.arrow import added_names, as_text, is_blank
    from textbayes.files.formats.file_table import plain

    taken = {plain(str(name)) for name in names}
    for at, old in reversed(list(enumerate(rows.schema.names))):
        if plain(old) not in taken:
            continue
        if is_blank(as_text(rows[at])).true_count == len(rows):
            rows = rows.remove_column(at)
        else:
            rows = rows.set_column(at, added_names(rows.schema.names, [old])[0], rows[at])
    return rows
