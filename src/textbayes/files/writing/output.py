"""Write rows as CSV, TSV, JSON Lines, Parquet or xlsx."""

import io
import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import pyarrow as pa

from textbayes.display import counted, harmless
from textbayes.errors import SettingsError
from textbayes.files.arrow import added_names
from textbayes.files.atomic import STANDARD_OUTPUT, FilePath, atomic_write, explained_write_errors
from textbayes.files.writing.render import delimited_header, delimited_rows, json_rows

OUTPUT_FORMATS = ("csv", "tsv", "jsonl", "parquet", "xlsx")
_EXTENSIONS = {name: name for name in OUTPUT_FORMATS} | {"ndjson": "jsonl", "txt": "csv", "": "csv"}
_COMPRESSIONS = {".gz": "gzip", ".zst": "zstd"}

Write = Callable[[pa.RecordBatch], None]


class Output(NamedTuple):
    """Call it to write a batch. Or `encode` batches on any threads, and `send` them in order."""

    format: str
    send: Callable[[Any], None]
    encode: Callable[[pa.RecordBatch], Any] = lambda batch: batch

    def __call__(self, batch: pa.RecordBatch) -> None:
        self.send(self.encode(batch))


@contextmanager
def open_output(
    path: FilePath | None,
    *,
    format: str | None = None,
    raw: bool = False,
    inputs: Iterable[FilePath] = (),
    note: Callable[[str], object] = lambda _: None,
) -> Iterator[Output]:
    """Open a place for batches, which must all have the same columns.

    Args:
        path: A file, which appears only when the block ends well. None or `-` is standard output.
        format: One of `OUTPUT_FORMATS`. By default the extension decides, or else it is CSV.
        raw: Leave cells of CSV and TSV as they are, even if a spreadsheet would run them.
        inputs: The files in use, the model among them. `path` must not be one of them.
        note: It is told at the end if any cell was changed.
    """
    target = None if path is None or path == "-" else Path(path)
    compression = _COMPRESSIONS.get(target.suffix.lower()) if target else None
    kind = _checked_format(format, Path(target.stem) if target and compression else target)
    refuse_overwriting(target, inputs)
    terminal = target is None and sys.stdout.isatty()
    if kind in ("parquet", "xlsx") and (terminal or compression):
        raise SettingsError(f"{kind} needs a file of its own. Name one with -o, as in out.{kind}.")
    escapes: list[int] = []
    with ExitStack() as stack:
        if target:
            file = stack.enter_context(atomic_write(target))
        else:
            stack.enter_context(explained_write_errors(STANDARD_OUTPUT))
            sys.stdout.flush()
            file = sys.stdout.buffer
            if isinstance(file, io.RawIOBase):  # As with `python -u`. It may write only a part.
                file = stack.enter_context(open(file.fileno(), "wb", closefd=False))
        if kind == "parquet":
            yield Output(kind, stack.enter_context(_parquet_writer(file)))
        elif kind == "xlsx":
            from textbayes.files.writing.workbook import workbook_writer

            yield Output(kind, stack.enter_context(workbook_writer(file)))
        else:
            yield _text_writer(file, kind, raw, terminal, compression, escapes)
    if any(escapes):
        note(
            f"Put an apostrophe before {counted(sum(escapes), 'cell')} that a spreadsheet would "
            "run as a formula. textbayes reads the file back without them; --raw leaves them out."
        )


def with_columns(
    columns: pa.RecordBatch,
    after: Mapping[str, pa.Array],
    before: Mapping[str, pa.Array] | None = None,
) -> pa.RecordBatch:
    """Add columns, under names that leave those of the input alone."""
    own, before = columns.schema.names, before or {}
    new = added_names(own, [*before, *after])
    arrays = [*before.values(), *columns.columns, *after.values()]
    return pa.RecordBatch.from_arrays(arrays, [*new[: len(before)], *own, *new[len(before) :]])


def refuse_overwriting(path: FilePath | None, inputs: Iterable[FilePath]) -> None:
    """Stop if `path` (None is standard output) is an input, under whichever name or link."""
    for name in inputs:
        with suppress(OSError):  # What does not exist yet cannot be an input.
            written = os.fstat(sys.stdout.fileno()) if path is None else Path(path).stat()
            read = os.fstat(sys.stdin.fileno()) if name == "-" else Path(name).stat()
            same = stat.S_ISREG(read.st_mode) and os.path.samestat(read, written)
            if same or (path and Path(name).resolve() in Path(path).resolve().parents):
                shown = "standard input" if name == "-" else os.fspath(name)
                raise SettingsError(
                    f"The output would overwrite or add to the input, {shown}. Choose another path."
                )


def _checked_format(format: str | None, path: Path | None) -> str:
    extension = path.suffix[1:].lower() if path else ""
    kind = format or _EXTENSIONS.get(extension)
    if kind is None or kind not in OUTPUT_FORMATS:
        raise SettingsError(
            f"Cannot write the format {format or extension!r}. Give --format, or end the file's "
            f"name with, one of: {', '.join(OUTPUT_FORMATS)}."
        )
    return kind


def _text_writer(
    file: BinaryIO,
    kind: str,
    raw: bool,
    terminal: bool,
    compression: str | None,
    escapes: list[int],
) -> Output:
    separator = "\t" if kind == "tsv" else ","
    needs_header = kind != "jsonl"

    def finished(data: pa.Buffer) -> pa.Buffer:
        if terminal:
            data = harmless(data.to_pybytes().decode()).encode()
        # Packed pieces may follow one another in gzip and in zstd.
        return pa.compress(data, compression) if compression else data

    def encode(batch: pa.RecordBatch) -> tuple[list[str], pa.Buffer]:
        if not len(batch):
            return batch.schema.names, b""
        if kind == "jsonl":
            return batch.schema.names, finished(json_rows(batch))
        rows, escaped = delimited_rows(batch, separator, raw)
        if escaped:
            escapes.append(escaped)
        return batch.schema.names, finished(rows)

    def send(encoded: tuple[list[str], pa.Buffer]) -> None:
        nonlocal needs_header
        names, rows = encoded
        if needs_header:
            file.write(finished(delimited_header(names, separator, raw)))
            needs_header = False
        file.write(rows)
        file.flush()  # Someone may be waiting for these rows at the other end of a pipe.

    return Output(kind, send, encode)


@contextmanager
def _parquet_writer(file: BinaryIO) -> Iterator[Write]:
    import pyarrow.parquet as pq

    with ExitStack() as stack:
        writer = None

        def write(batch: pa.RecordBatch) -> None:
            nonlocal writer
            writer = writer or stack.enter_context(pq.ParquetWriter(file, batch.schema))
            writer.write_batch(batch)

        yield write
    file.flush()
