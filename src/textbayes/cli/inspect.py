"""`textbayes inspect`."""

from collections.abc import Mapping, Sized
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from textbayes.cli.models import open_model, size_of, tuning_summary
from textbayes.cli.options import Json, ModelPath, OutputFormat, Raw
from textbayes.cli.terminal import note, show, show_json, show_table
from textbayes.errors import SettingsError

if TYPE_CHECKING:
    from textbayes.estimators.estimator import Estimator

_LONGEST_SETTING = 20  # entries
_EXPORTED_ROWS = 50_000  # at a time


def inspect(
    model_path: ModelPath,
    top: Annotated[
        int, Option(metavar="N", min=1, help="How many features to list for each class.")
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
    if json if export else format or raw:
        raise SettingsError("--export takes --format and --raw. Without it, --json applies.")
    model = open_model(model_path)
    if export:
        from textbayes.files.output import open_output

        with open_output(export, format=format, raw=raw, inputs=[model_path]) as write:
            table = model.feature_table()
            for batch in table.to_batches(_EXPORTED_ROWS):
                write(batch)
        note(f"Wrote {len(table):,} features.")
    elif json:
        show_json(_facts(model, top))
    else:
        _show(model, top)


def _facts(model: "Estimator", top: int) -> dict[str, Any]:
    tuning = getattr(model, "tuning_", None)
    return {
        "kind": type(model).__name__,
        "documents": sum(model.class_documents_.values()),
        "classes": model.class_documents_,
        "features": model.vocabulary_size_,
        "settings": _settings(model),
        "columns": model.metadata.get("columns"),
        "tuning": tuning and vars(tuning),
        "top_features": {
            label: [{"feature": name, "lambda": strength} for name, strength in features]
            for label, features in model.top_features(top).items()
        },
    }


def _settings(model: "Estimator") -> dict[str, Any]:
    """The parameters, with long word lists and lexicons given by their size."""
    return {
        name: f"{len(value):,} entries" if _is_long(value) else value
        for name, value in model.get_params().items()
        if name != "n_jobs"
    }


def _is_long(value: Sized) -> bool:
    return isinstance(value, list | Mapping) and len(value) > _LONGEST_SETTING


def _show(model: "Estimator", top: int) -> None:
    lines = [f"{type(model).__name__}: {size_of(model)}"]
    if settings := [f"{name}={v}" for name, v in _settings(model).items() if v]:
        lines.append(f"Settings: {', '.join(settings)}")
    if columns := model.metadata.get("columns"):
        text = " + ".join(map(repr, columns["text"]))
        lines.append(f"Columns: text from {text}, label from {columns['label']!r}")
    show("\n".join([*lines, *tuning_summary(model), ""]))
    strongest = model.top_features(top)
    rows = [
        [str(label), f"{texts:,}", ", ".join(f"{name} ({s:.1f})" for name, s in strongest[label])]
        for label, texts in model.class_documents_.items()
    ]
    show_table(["Class", "Texts", "Strongest features (λ)"], rows, figures=range(1, 2))
