"""`textbayes explain`."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from textbayes.cli.arguments import Json, ModelPath
from textbayes.cli.models import open_model
from textbayes.cli.terminal import show_json, show_rich

if TYPE_CHECKING:
    from textbayes.estimators.estimator import Estimator
    from textbayes.inputs.labels import Label


def explain(
    model_path: ModelPath,
    text: Annotated[str, Argument(metavar="TEXT", help="One text, or - for standard input.")],
    label: Annotated[
        str | None, Option(metavar="NAME", help="The class to explain. By default the prediction.")
    ] = None,
    against: Annotated[
        str | None, Option(metavar="NAME", help="The class to compare. By default the runner-up.")
    ] = None,
    json: Json = False,
) -> None:
    """Show what each word of a text adds to its label."""
    model = open_model(model_path)
    explanation = model.explain(
        _standard_input(model.reads_mail_) if text == "-" else text,
        label=_as_class(model, label),
        against=_as_class(model, against),
    )
    if json:
        show_json(explanation.to_dict())
    else:
        show_rich(explanation)


def _standard_input(as_mail: bool) -> str:
    from textbayes.files.formats.source import Source
    from textbayes.inputs.message import is_message, read_message

    source = Source("-", None)
    source.spool()
    if as_mail and is_message(source.start):
        return read_message(next(source.chunks())).text
    return b"".join(block.data for block in source.blocks()).decode().rstrip("\r\n")


def _as_class(model: Estimator, typed: str | None) -> Label | None:
    """A name that means no class is left for the model to refuse."""
    if typed is None:
        return None
    from textbayes.files.reading.spellings import find_class

    found = find_class(typed, list(model.class_documents_))
    return typed if found is None else found
