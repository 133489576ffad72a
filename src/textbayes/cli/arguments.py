"""Arguments and options that several commands take."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from textbayes.cli.terminal import note
from textbayes.errors import SettingsError

if TYPE_CHECKING:
    from textbayes.files.writing.output import Output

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


@dataclass(frozen=True)
class WriteOptions:
    """Where a command's rows go, and in what form."""

    output: Annotated[
        str | None,
        Option("--output", "-o", metavar="OUT", help="Write to this file, not standard output."),
    ] = None
    format: OutputFormat = None
    raw: Raw = False

    def open(self, inputs: list[str], json: bool = False) -> AbstractContextManager[Output]:
        from textbayes.files.writing.output import open_output

        if json and self.format not in (None, "jsonl"):
            raise SettingsError(
                f"--json cannot go with --format {self.format}. Leave out one of the two."
            )
        format = "jsonl" if json else self.format
        return open_output(self.output, format=format, raw=self.raw, inputs=inputs, note=note)
