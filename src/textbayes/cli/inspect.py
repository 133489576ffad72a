"""`textbayes inspect`."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from textbayes.cli.arguments import Json, ModelPath, OutputFormat, Raw, WriteOptions
from textbayes.cli.models import open_model
from textbayes.cli.summary import agreement_summary, facts, settings, size_of, tuning_summary
from textbayes.cli.terminal import note, show, show_json
from textbayes.display import text_table
from textbayes.errors import SettingsError

if TYPE_CHECKING:
    from textbayes.estimators.estimator import Estimator

_EXPORTED_ROWS = 50_000  # at a time


def inspect(
    model_path: ModelPath,
    top: Annotated[
        int, Option(metavar="N", min=1, help="Features to list for each class. By default 10.")
    ] = 10,
    json: Json = False,
    export: Annotated[
        str | None,
        Option(
            "--export",
            "-o",
            metavar="OUT",
            help="Write every feature's counts, probabilities and λ to a file, or to -.",
        ),
    ] = None,
    format: OutputFormat = None,
    raw: Raw = False,
) -> None:
    """Show a model's classes, settings and strongest features."""
    if export and json:
        raise SettingsError("--json cannot go with --export. Use --format jsonl.")
    if not export and (format or raw):
        raise SettingsError("--format and --raw apply to --export. Add it, or leave them out.")
    model = open_model(model_path)
    if export:
        with WriteOptions(export, format, raw).open([model_path]) as write:
            table = model.feature_table()
            for batch in table.to_batches(_EXPORTED_ROWS):
                write(batch)
        note(f"Wrote {len(table):,} features.")
    elif json:
        strongest = {
            label: [{"feature": name, "lambda": strength} for name, strength in features]
            for label, features in model.top_features(top).items()
        }
        show_json(facts(model) | {"top_features": strongest})
    else:
        _show(model, top)


def _show(model: Estimator, top: int) -> None:
    from textbayes.explain.names import plain_name

    lines = [f"{type(model).__name__}: {size_of(model)}"]
    in_use = [f"{name}={v}" for name, v in settings(model).items() if v or name == "lowercase"]
    if in_use:
        lines.append(f"Settings: {', '.join(in_use)}")
    if columns := model.metadata.get("columns"):
        text = " + ".join(map(repr, columns["text"]))
        lines.append(f"Columns: text from {text}, label from {columns['label']!r}")
    show("\n".join([*lines, *tuning_summary(model), *agreement_summary(model), ""]))
    strongest = {
        label: ", ".join(f"{plain_name(name)} ({strength:.1f})" for name, strength in features)
        for label, features in model.top_features(top).items()
    }
    rows = [[str(each), f"{n:,}", strongest[each]] for each, n in model.class_documents_.items()]
    header = ["Label" if model.multilabel_ else "Class", "Texts", "Strongest features (λ)"]
    show(text_table(header, rows, ragged=True))
