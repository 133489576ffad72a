"""A folder for each class, with one text in each file."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import pyarrow as pa

from textbayes.errors import DataError
from textbayes.files.arrow import strings
from textbayes.files.formats.file_table import FileTable, Request, in_groups
from textbayes.files.formats.source import (
    HEAD_BYTES,
    MAX_ROW_BYTES,
    Source,
    detect_encoding,
    explained_read_errors,
    wrong_encoding,
)

_HEADER = ["file", "text", "label"]
_TABLES = {".csv", ".tsv", ".jsonl", ".parquet", ".xlsx"}
_CLUTTER = {"__MACOSX", "Thumbs.db", "desktop.ini"}


def open_folder(source: Source, request: Request) -> FileTable:
    root = source.path
    with explained_read_errors(source.name):
        files = list(_walk(root))
    if not files:
        raise DataError(f"{source.name} holds no files. Put each class's texts in a folder in it.")
    if table := next((file for file in files if file.suffix.lower() in _TABLES), None):
        raise DataError(
            f"{source.name} holds tables such as {table.name!r}, where each file should be one "
            "text. Name the tables themselves."
        )
    first = next(in_groups(map(_content, files), len, HEAD_BYTES))
    encoding = source.given_encoding or detect_encoding(b"\n".join(first))

    def rows() -> Iterator[tuple[str, str, str]]:
        for done, file in enumerate(files, 1):
            source.progress = done / len(files)
            try:
                text = _content(file).decode(encoding).removeprefix("\ufeff")
            except UnicodeError as error:
                raise wrong_encoding(repr(str(file)), encoding) from error
            inner = file.relative_to(root)
            yield inner.as_posix(), text, inner.parts[0] if len(inner.parts) > 1 else ""

    def batches(names: list[str]) -> Iterator[pa.RecordBatch]:
        for group in in_groups(rows(), lambda row: len(row[1])):
            yield _batch(group).select(names)

    sample = _batch(list(islice(rows(), 10)))
    return FileTable(f"a folder of {encoding} texts", _HEADER, sample, batches)


def _walk(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if not path.name.startswith(".") and path.name not in _CLUTTER:
            yield from _walk(path) if path.is_dir() else [path]


def _content(file: Path) -> bytes:
    with explained_read_errors(repr(str(file))):
        if file.stat().st_size > MAX_ROW_BYTES:
            limit = MAX_ROW_BYTES >> 20
            raise DataError(f"{str(file)!r} is over the limit of {limit} MB for a text. Split it.")
        return file.read_bytes()


def _batch(rows: list[tuple[str, str, str]]) -> pa.RecordBatch:
    return pa.RecordBatch.from_arrays(list(map(strings, zip(*rows, strict=True))), _HEADER)
