"""Decide which format an input is in, and open it."""

import json
import re

from textbayes.errors import DataError
from textbayes.files.formats.delimited import open_delimited
from textbayes.files.formats.dialect import plain_separator
from textbayes.files.formats.file_table import FileTable, Request
from textbayes.files.formats.folders import list_folder, open_texts
from textbayes.files.formats.json_records import open_json, open_live_json, starts_with_row
from textbayes.files.formats.lines import FASTTEXT_LABEL, open_fasttext, open_lines
from textbayes.files.formats.mailboxes import holds_mail, is_mail, open_mail
from textbayes.files.formats.source import Source, extension_of

INPUT_FORMATS = (
    "csv",
    "tsv",
    "json",
    "jsonl",
    "parquet",
    "xlsx",
    "fasttext",
    "lines",
    "mail",
    "texts",
)
_SIGNATURES = {b"PAR1\x15": "parquet", b"PK\x03\x04": "xlsx", b"\xd0\xcf\x11\xe0": "xlsx"}
_EXTENSIONS = {"csv": "csv", "tsv": "csv", "json": "json", "jsonl": "json", "ndjson": "json"}
_ARFF = re.compile(r"(?i)(\s*%.*\n)*+\s*@relation\s")
_UNREAD = (b"%PDF-", b"BZh91AY", b"\xfd7zXZ", b"7z\xbc\xaf", b"ARROW1\0", b"SQLite format 3\0")


def open_table(source: Source, request: Request) -> FileTable:
    if not source.pipe and source.path.is_dir():
        files = list_folder(source)
        if request.format == "mail" or (request.format != "texts" and holds_mail(files)):
            return open_mail(source, request, files)
        return open_texts(source, files)
    if request.format == "texts":
        raise DataError(f"{source.name} is not a folder, which --input-format texts is for.")
    if not source.start:
        raise DataError(f"{source.name} is empty. Check the export that made it.")
    kind = request.format or _detect(source, request)
    if kind == "lines":
        return open_lines(source)
    may_stream = source.pipe and request.live and kind in ("json", "jsonl")
    if may_stream and starts_with_row(source, request):
        return open_live_json(source)
    source.spool()
    if kind == "mail":
        return open_mail(source, request)
    if kind == "parquet":
        from textbayes.files.formats.parquet import open_parquet

        return open_parquet(source)
    if kind == "xlsx":
        from textbayes.files.formats.sheets import open_spreadsheet

        return open_spreadsheet(source, request)
    if kind == "fasttext":
        return open_fasttext(source)
    return (open_json if kind in ("json", "jsonl") else open_delimited)(source, request)


def _detect(source: Source, request: Request) -> str:
    for signature, kind in _SIGNATURES.items():
        if source.start.startswith(signature):
            return kind
    if source.start.startswith(_UNREAD):
        raise DataError(
            f"{source.name} is in a format that textbayes does not read. Unpack it, or save it "
            "as CSV, JSON Lines, Parquet or xlsx."
        )
    extension = extension_of(source.name)
    if extension == "parquet":
        return extension
    if extension not in _EXTENSIONS and is_mail(source.name, source.start):
        return "mail"
    if _ARFF.match(source.head) and "@attribute" in source.head.lower():
        raise DataError(
            f"{source.name} is in Weka's ARFF format, which textbayes does not read. Open it in "
            "Weka's Explorer, and save it as CSV."
        )
    first = source.head.lstrip().partition("\n")[0]
    if re.fullmatch(r"```\w*\s*", first):
        raise DataError(
            f"{source.name} starts with a Markdown code fence (```). Remove that line and the "
            "closing one, or give --input-format lines if they are texts."
        )
    if extension in _EXTENSIONS:
        return _EXTENSIONS[extension]
    if _is_json(first):
        return "json"
    if re.search(FASTTEXT_LABEL, first):
        return "fasttext"
    asks_for_table = request.text or request.separator or request.header is not None
    if request.labelled or asks_for_table or plain_separator(source.head, request).sure:
        return "csv"
    return "lines"


def _is_json(line: str) -> bool:
    if re.match(r'\[?\s*\{\s*"[^"]*"\s*:|(\[|\{|\[\s*\{)\s*$', line):
        return True
    try:
        value = json.loads(line)
    except ValueError, RecursionError:
        return False
    return isinstance(value, list) and bool(value) and isinstance(value[0], str)
