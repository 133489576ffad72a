"""Arguments and options that several commands take."""

from typing import Annotated

from typer import Argument, Option

from textbayes.errors import SettingsError

ModelPath = Annotated[str, Argument(metavar="MODEL", help="A file made by train.")]
DataPaths = Annotated[
    list[str],
    Argument(metavar="FILE...", help="Labelled texts: files, folders, or - for standard input."),
]
TextPaths = Annotated[
    list[str] | None,
    Argument(metavar="FILE...", help="Tables, or one text a line. By default standard input."),
]
NewModelPath = Annotated[
    str, Option("--output", "-o", metavar="MODEL", help="Where to save the model.")
]
OutputPath = Annotated[
    str | None,
    Option("--output", "-o", metavar="OUT", help="Write to this file, not standard output."),
]
OutputFormat = Annotated[
    str | None,
    Option(
        "--format",
        metavar="NAME",
        help="csv, tsv, jsonl, parquet or xlsx. By default the file's extension, or else csv.",
    ),
]
Raw = Annotated[
    bool, Option("--raw", help="Do not escape CSV cells that a spreadsheet would run as formulas.")
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
JsonLines = Annotated[bool, Option("--json", help="The same as --format jsonl.")]
Weight = Annotated[str | None, Option(metavar="COL", help="A column of sample weights.")]
Jobs = Annotated[int | None, Option(metavar="N", min=1, help="Threads. By default all cores.")]


def chosen_format(format: str | None, json: bool) -> str | None:
    if json and format not in (None, "jsonl"):
        raise SettingsError(f"--json cannot go with --format {format}. Leave out one of the two.")
    return "jsonl" if json else format
