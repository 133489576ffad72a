"""JSON and JSON Lines."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice
from types import NoneType
from typing import Any

import pyarrow as pa
import pyarrow.json

from textbayes.display import some
from textbayes.errors import DataError
from textbayes.files.arrow import ANY_JSON, TEXT, json_values, strings
from textbayes.files.formats.file_table import (
    SAMPLE_BYTES,
    SAMPLE_ROWS,
    TEXT_NAMES,
    FileTable,
    Request,
    expected_names,
    in_groups,
    plain,
)
from textbayes.files.formats.source import MAX_DOCUMENT_BYTES, Block, Source

_EXAMPLE = '{"text": ..., "label": ...}'
_TYPES = {str: TEXT, bool: pa.bool_(), int: pa.int64(), float: pa.float64(), NoneType: pa.null()}

Record = dict[str, Any]
Types = dict[str, pa.DataType]


def open_json(source: Source, request: Request) -> FileTable:
    """Tell the two forms apart by content, since people save both under either extension."""
    blocks = source.blocks(SAMPLE_BYTES, longest=MAX_DOCUMENT_BYTES)
    lines = (line for block in blocks for line in block.data.splitlines() if line.strip())
    first, *more = list(islice(lines, 2)) or [b""]
    if more and first.lstrip().startswith(b"{") and first.rstrip().endswith(b"}"):
        return _open_lines(source, request)
    return _open_document(source)


def starts_with_row(source: Source, request: Request) -> bool:
    """Whether the first line is by itself a row, with a key that we expect."""
    try:
        record = _loads(source.name, 1, _first_line(source))
    except DataError:
        return False
    expected = expected_names(request)
    if not isinstance(record, dict) or not any(plain(key) in expected for key in record):
        return False
    return _document_rows(source.name, record) == [record]


def open_live_json(source: Source) -> FileTable:
    """Sampling a pipe would use it up, so the first line stands in."""
    first = [_loads(source.name, 1, _first_line(source))]
    types = _widened({}, first)

    def batches(_: list[str]) -> Iterator[pa.RecordBatch]:
        return _line_batches(source, types, growing=True)

    how = f"{source.encoding} JSON Lines"
    return FileTable(how, list(types), _batch(first, types), batches, growing=True)


def _first_line(source: Source) -> bytes:
    return source.head.partition("\n")[0].encode()


def _open_lines(source: Source, request: Request) -> FileTable:
    records = (r for block in source.blocks(SAMPLE_BYTES) for r in _records(source.name, block))
    sample = next(in_groups(islice(records, SAMPLE_ROWS), _size, SAMPLE_BYTES))
    types = _widened({}, sample)
    if request.keep_columns:  # The output needs every key, and one may first appear anywhere.
        for block in source.blocks():
            if _parse(block, types, other_keys="error") is None:
                types = _widened(types, _records(source.name, block))

    def batches(names: list[str]) -> Iterator[pa.RecordBatch]:
        return _line_batches(source, {name: types[name] for name in names}, growing=False)

    return FileTable(f"{source.encoding} JSON Lines", list(types), _batch(sample, types), batches)


def _line_batches(source: Source, types: Types, growing: bool) -> Iterator[pa.RecordBatch]:
    """One pass over these keys. If `growing`, each other key joins them when it is met."""
    for block in source.blocks():
        if (table := _parse(block, types, other_keys="error" if growing else "ignore")) is not None:
            yield from table.to_batches()
        else:
            rows = list(_records(source.name, block))
            found = _widened(types, rows)
            types = found if growing else types
            yield _batch(rows, {name: found[name] for name in types})


def _open_document(source: Source) -> FileTable:
    data = bytearray()
    for block in source.blocks(longest=MAX_DOCUMENT_BYTES):
        data += block.data
        if len(data) > MAX_DOCUMENT_BYTES:
            raise source.too_large()
    records = _document_rows(source.name, _loads(source.name, 1, data))
    types = _widened({}, records)

    def batches(names: list[str]) -> Iterator[pa.RecordBatch]:
        for group in in_groups(source.tracked(records), _size):
            yield _batch(group, {name: types[name] for name in names})

    sample = _batch(records[:SAMPLE_ROWS], types)
    return FileTable(f"{source.encoding} JSON", list(types), sample, batches)


def _document_rows(name: str, document: Any) -> list[Record]:
    if isinstance(document, dict):
        document = _rows_in_object(name, document)
    if isinstance(document, list) and all(isinstance(row, str) for row in document):
        return [{"text": text} for text in document]
    if isinstance(document, list) and all(isinstance(row, dict | None) for row in document):
        return [row for row in document if row]
    raise DataError(
        f"The rows of {name} are not JSON objects. Write each as {_EXAMPLE}, or save them as CSV."
    )


def _rows_in_object(name: str, document: Record) -> list[Any]:
    """An object may wrap a list of rows, hold a table's columns, or be one row itself."""
    values = list(document.values())
    lists = {key: value for key, value in document.items() if isinstance(value, list) and value}
    tables = [value for value in lists.values() if isinstance(value[0], dict)]
    splits = [key for key, value in lists.items() if isinstance(value[0], dict | list)]
    is_row = "text" in document or ("annotations" in lists and "data" in document.keys() - lists)
    if len(tables) == 1 and not is_row:  # {"data": [{...}, ...]}
        return tables[0]
    if not is_row and not TEXT_NAMES & set(map(plain, document)):
        if len(splits) > 1:
            raise DataError(
                f"{name} holds several lists of rows: {some(list(map(repr, splits)))}. Save each "
                f"in a file of its own, as CSV or as a list of JSON objects such as {_EXAMPLE}."
            )
        if len(splits) == len(lists) == 1:
            return lists[splits[0]]
    if values and all(isinstance(v, dict) for v in values) and _by_row_number(values[0]):
        rows = dict.fromkeys(row for column in values for row in column)  # As pandas writes.
        return [{key: column.get(row) for key, column in document.items()} for row in rows]
    if not tables and values and all(_is_column(v, values[0]) for v in values):
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    return [document]


def _by_row_number(column: Record) -> bool:
    return all(key.isdecimal() for key in column)


def _is_column(value: object, first: Any) -> bool:
    return isinstance(value, list) and len(value) == len(first)


def _parse(block: Block, types: Types, other_keys: str) -> pa.Table | None:
    """Read a block with pyarrow, or give None if it does not fit these types."""
    if ANY_JSON in types.values():
        return None
    try:
        return pyarrow.json.read_json(
            pa.BufferReader(block.data),
            pyarrow.json.ReadOptions(use_threads=False, block_size=len(block.data) + 1),
            pyarrow.json.ParseOptions(
                explicit_schema=pa.schema(types), unexpected_field_behavior=other_keys
            ),
        )
    except pa.ArrowInvalid:
        return None


def _records(name: str, block: Block) -> Iterator[Record]:
    for number, line in enumerate(block.data.splitlines(), block.line):
        if line.strip():
            record = _loads(name, number, line)
            if not isinstance(record, dict):
                raise DataError(f"{name}, line {number}, is not a JSON object. Mend or remove it.")
            yield record


def _loads(name: str, line: int, data: bytes | bytearray) -> Any:
    try:
        # pandas and Python write NaN for a missing value.
        return json.loads(data.decode(), strict=False, parse_constant=lambda _: None)
    except (ValueError, RecursionError) as error:
        line += getattr(error, "lineno", 1) - 1
        reason = getattr(error, "msg", "too large or deep a value")
        raise DataError(f"{name}, line {line}, is not valid JSON ({reason}). Mend it.") from error


def _widened(types: Types, records: Iterable[Record]) -> Types:
    """Give each key a type that holds these records' values too."""
    met = dict.fromkeys((key, _kind(value)) for record in records for key, value in record.items())
    found = {key: {kind} for key, kind in types.items()}
    for key, kind in met:
        found.setdefault(key, set()).add(_TYPES.get(kind, ANY_JSON))
    return {key: _common(kinds - {pa.null()}) for key, kinds in found.items()}


def _kind(value: object) -> type:
    too_long_for_arrow = isinstance(value, int) and abs(value) >= 1 << 63
    return object if too_long_for_arrow else type(value)


def _common(kinds: set[pa.DataType]) -> pa.DataType:
    if kinds == {pa.int64(), pa.float64()}:
        return pa.float64()
    return ANY_JSON if len(kinds) > 1 else next(iter(kinds), pa.null())


def _batch(records: list[Record], types: Types) -> pa.RecordBatch:
    columns = [_column([r.get(key) for r in records], kind) for key, kind in types.items()]
    return pa.RecordBatch.from_arrays(columns, list(types))


def _column(values: list[Any], kind: pa.DataType) -> pa.Array:
    if kind == pa.null():
        return pa.nulls(len(values))
    if kind == TEXT:
        return strings(values)
    return json_values(values) if kind == ANY_JSON else json_values(values).storage.cast(kind)


def _size(record: Record) -> int:
    return sum(len(value) if isinstance(value, str) else 8 for value in record.values())
