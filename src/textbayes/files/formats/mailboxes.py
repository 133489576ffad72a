"""Mail: single messages, mboxes, Maildirs and folders of them. A message is a row."""

import os
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import pyarrow as pa

from textbayes.display import some
from textbayes.errors import DataError
from textbayes.files.arrow import text_batch
from textbayes.files.formats.file_table import FileTable, Request, class_names, in_groups, plain
from textbayes.files.formats.folders import Member
from textbayes.files.formats.source import PACKED, Source, explained_read_errors, extension_of
from textbayes.inputs.message import HEADER_NAME, MESSAGE_BYTES, is_message, read_message

_MBOX_EXTENSIONS = ("mbox", "mbx")
_COLUMNS = ["file", "from", "date", "subject", "text", "label"]
# Not every program quotes the "From " lines in a body, so more of the line has to fit.
_NEXT_MESSAGE = re.compile(
    rb"\nFrom (?:-? ?\r?|.{0,300}\d:\d\d.{0,99})\n(?=>From |%b)" % HEADER_NAME
)
_SMALL_FILE = 1 << 16
_LONGEST_MATCH = 1000
_MAILBOX_ENDING = re.compile(r"(?i)^\.|(\.mbo?x)?(\.gz|\.zstd?)?$")


def is_mail(name: str, start: bytes) -> bool:
    named = extension_of(name) in ("eml", *_MBOX_EXTENSIONS)
    return named or bool(_NEXT_MESSAGE.match(b"\n" + start[:_LONGEST_MATCH])) or is_message(start)


def holds_mail(files: list[Member]) -> bool:
    """Judge a folder by some files from all over it."""
    sample = files[:: 1 + len(files) // 20]
    mail = [file.in_maildir or is_mail(file.path, _start(file)) for file in sample]
    return sum(mail) * 2 >= len(mail)


def open_mail(source: Source, request: Request, files: list[Member] | None = None) -> FileTable:
    """Open one file of mail, or these `files` of a folder."""
    labels = _labels(source, request, files) if request.labelled else [""] * len(files or [source])

    def rows() -> Iterator[tuple[str, ...]]:
        if files is None:
            for raw in _messages(Member(source.name, ()), source.chunks()):
                yield source.name, *read_message(raw), labels[0]
            return
        for file, label in zip(source.tracked(files), labels, strict=True):
            for raw in _messages(file, _chunks(file)):
                yield file.path, *read_message(raw), label

    def batches(names: list[str]) -> Iterator[pa.RecordBatch]:
        # Small batches let threads count one while the next is parsed.
        for group in in_groups(rows(), lambda row: sum(map(len, row)), MESSAGE_BYTES):
            yield text_batch(group, _COLUMNS, names)

    names = _COLUMNS if request.labelled else _COLUMNS[:-1]
    sample = text_batch(list(islice(rows(), 1)), _COLUMNS, names)
    how = "mail" if files is None else "a folder of mail"
    if any(labels):
        how += f", named as {some(list(map(repr, dict.fromkeys(filter(None, labels)))))}"
    return FileTable(how, names, sample, batches, hidden=("text",), mail=True)


def _labels(source: Source, request: Request, files: list[Member] | None) -> list[str]:
    """Each file's class: the name of the topmost folder or mbox that it is in."""
    own = _class_name(Path(os.path.abspath(source.name)).name)  # noqa: PTH100 (keeps a link's name)
    if files is None:
        is_named = source.path == Path(source.name) and _is_mbox(source.name, source.start)
        labels = [own if is_named else ""]
    else:
        labels = [_top_name(file) or (own if file.in_maildir else "") for file in files]
        labels = labels if any(labels) else [own] * len(files)
    # `learn MODEL today.mbox` must not make a class called "today".
    stray = request.classes and set(labels) == {own} and plain(own) not in class_names(request)
    if not request.label and (stray or not any(labels)):
        raise DataError(
            f"Nothing says which class the mail in {source.name} has. Put it in a folder or an "
            "mbox that is named after the class, or give `learn` or `forget` --as LABEL."
        )
    return labels


def _top_name(file: Member) -> str:
    is_named = len(file.inner) > 1 or (not file.in_maildir and _is_mbox(file.path, _start(file)))
    return _class_name(file.inner[0]) if is_named else ""


def _class_name(name: str) -> str:
    return _MAILBOX_ENDING.sub("", name)


def _is_mbox(name: str, start: bytes) -> bool:
    """A lone message may open with a "From " line too, and then its name means nothing."""
    several = start.startswith(b"From ") and _NEXT_MESSAGE.search(start)
    extension = extension_of(name)
    return extension in _MBOX_EXTENSIONS or (extension != "eml" and bool(several))


def _start(file: Member) -> bytes:
    return next(_chunks(file), b"")


def _chunks(file: Member) -> Iterator[bytes]:
    """Most files are small and plain, and a `Source` would open each three times."""
    with explained_read_errors(repr(file.path)), open(file.path, "rb") as content:  # noqa: PTH123
        start = content.read(_SMALL_FILE)
    is_whole = len(start) < _SMALL_FILE and not start.startswith(PACKED)
    return iter([start]) if is_whole else Source(file.path, None).chunks()


def _messages(file: Member, chunks: Iterator[bytes]) -> Iterator[bytes]:
    """The start of each message in a file. No more than that is ever held."""
    first = next(chunks, b"")
    if b"\n" not in first:  # Old Mac programs end a line with a carriage return alone.
        first, chunks = first.replace(b"\r", b"\n"), (c.replace(b"\r", b"\n") for c in chunks)
    if file.in_maildir or extension_of(file.path) == "eml":
        yield first
        return
    message, data = b"", first.removeprefix(BOM_UTF8).lstrip()
    if not data.startswith(b"From ") and extension_of(file.path) not in _MBOX_EXTENSIONS:
        yield first
        return
    for chunk in chain(chunks, [b""]):
        # A line that starts a message may lie across two chunks, so the end of one waits.
        start, end = 0, max(len(data) - _LONGEST_MATCH, 0) if chunk else len(data)
        for match in _NEXT_MESSAGE.finditer(data):
            if match.start() < end:
                yield message + data[start : match.start()]
                message, start = b"", match.start() + 1
        message = (message + data[start:end])[:MESSAGE_BYTES]
        data = data[end:] + chunk
    if message:
        yield message
