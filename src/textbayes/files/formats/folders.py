"""A folder for each class, with one text in each file."""

import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from textbayes.errors import DataError
from textbayes.files.arrow import text_batch
from textbayes.files.formats.file_table import FileTable, in_groups
from textbayes.files.formats.source import (
    HEAD_BYTES,
    MAX_ROW_BYTES,
    Source,
    detect_encoding,
    explained_read_errors,
    wrong_encoding,
)

_HEADER = ["file", "text", "label"]
_TABLES = (".csv", ".tsv", ".jsonl", ".parquet", ".xlsx")
_CLUTTER = {"__MACOSX", "Thumbs.db", "desktop.ini", "table_of_contents"}


class Member(NamedTuple):
    """A file somewhere in a folder."""

    path: str
    inner: tuple[str, ...]  # The names from the folder down, without a Maildir's `cur` or `new`.
    in_maildir: bool = False


def list_folder(source: Source) -> list[Member]:
    with explained_read_errors(source.name):
        files = list(_walk(source.name, ()))
    if not files:
        raise DataError(f"{source.name} holds no files. Put each class's texts in a folder in it.")
    if table := next((file for file in files if file.path.lower().endswith(_TABLES)), None):
        raise DataError(
            f"{source.name} holds tables such as {table.inner[-1]!r}, where each file should be "
            "one text. Name the tables themselves."
        )
    return files


def open_texts(source: Source, files: list[Member]) -> FileTable:
    first = next(in_groups(map(_content, files), len, HEAD_BYTES))
    encoding = source.given_encoding or detect_encoding(b"\n".join(first))

    def rows() -> Iterator[tuple[str, str, str]]:
        for file in source.tracked(files):
            try:
                text = _content(file).decode(encoding).removeprefix("\ufeff")
            except UnicodeError as error:
                raise wrong_encoding(repr(file.path), encoding) from error
            label = file.inner[0] if len(file.inner) > 1 else ""
            yield Path(file.path).relative_to(source.name).as_posix(), text, label

    def batches(names: list[str]) -> Iterator[pa.RecordBatch]:
        for group in in_groups(rows(), lambda row: len(row[1])):
            yield text_batch(group, _HEADER, names)

    sample = text_batch(list(islice(rows(), 10)), _HEADER, _HEADER)
    return FileTable(f"a folder of {encoding} texts", _HEADER, sample, batches)


def _walk(folder: str, inner: tuple[str, ...], in_maildir: bool = False) -> Iterator[Member]:
    with os.scandir(folder) as listing:
        entries = {entry.name: entry for entry in listing}
    is_maildir = (
        "cur" in entries and entries["cur"].is_dir() and (len(entries) == 1 or "new" in entries)
    )
    for name, entry in sorted(entries.items()):
        if name.startswith(".") or name in _CLUTTER or name.endswith(".msf"):
            continue
        if not entry.is_dir():
            if not is_maildir:  # There, loose files are the mail server's indexes.
                yield Member(entry.path, (*inner, name), in_maildir)
        elif not is_maildir or name not in ("cur", "new", "tmp"):
            yield from _walk(entry.path, (*inner, name))
        elif name != "tmp":  # What is in there is still being delivered.
            yield from _walk(entry.path, inner, in_maildir=True)


def _content(file: Member) -> bytes:
    with explained_read_errors(repr(file.path)):
        if Path(file.path).stat().st_size > MAX_ROW_BYTES:
            limit = MAX_ROW_BYTES >> 20
            raise DataError(f"{file.path!r} is over the limit of {limit} MB for a text. Split it.")
        return Path(file.path).read_bytes()
