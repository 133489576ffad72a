"""Spell batches as CSV or JSON Lines, a whole column at a time."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textbayes.files.arrow import (
    TEXT,
    as_flags,
    as_text,
    end_to_end,
    joined,
    lengths,
    lists,
    string,
    strings,
    to_json,
)
from textbayes.files.formulas import escaped


def delimited_header(names: list[str], separator: str, raw: bool) -> pa.Buffer:
    row = pa.RecordBatch.from_arrays([strings([name]) for name in names], names)
    return delimited_rows(row, separator, raw)[0]


def delimited_rows(batch: pa.RecordBatch, separator: str, raw: bool) -> tuple[pa.Buffer, int]:
    """The rows, and how many of their cells were escaped."""
    escapes = 0
    # pyarrow's own writer quotes every text, which `cut` and people would then have to undo.
    parts: list[pa.Array | str] = []
    for column in batch.columns:
        cells = as_text(_json_values(column) if _is_flat_list(column.type) else column)
        if _is_number(column.type):
            parts += [cells, separator]
            continue
        cells, more = (cells, 0) if raw else escaped(cells)
        escapes += more
        parts += [*_quoted(cells, separator, alone=batch.num_columns == 1), separator]
    return end_to_end(joined([*parts[:-1], "\n"])), escapes


def json_rows(batch: pa.RecordBatch) -> pa.Buffer:
    parts: list[pa.Array | str] = []
    for name, column in zip(batch.schema.names, batch.columns, strict=True):
        values = pc.fill_null(_json_values(column), string("null"))
        parts += [f"{', ' if parts else '{'}{to_json(name)}: ", values]
    return end_to_end(joined([*parts, "}\n"]))


def _quoted(cells: pa.Array, separator: str, alone: bool) -> list[pa.Array]:
    """The parts that spell each cell, with quotation marks where it needs them."""
    # A spreadsheet may split at a semicolon or a tab, whichever separator is meant.
    marks = '"\r\n\t' if separator == "\t" else '"\r\n\t,;'
    content = end_to_end(cells).to_pybytes()  # Searching it whole is far quicker than cell by cell.
    if not alone and not any(mark in content for mark in marks.encode()):
        return [cells]
    # Most readers pass over an empty line.
    needed = pc.match_substring_regex(cells, f"[{marks}]|^$" if alone else f"[{marks}]")
    quote = pc.if_else(needed, string('"'), string(""))
    return [quote, pc.replace_substring(cells, '"', '""') if b'"' in content else cells, quote]


def _json_values(column: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(column.type):
        return _json_values(column.dictionary).take(column.indices)
    if isinstance(column.type, pa.JsonType):
        return pc.replace_substring_regex(column.storage.cast(TEXT), r"[\r\n]\s*", " ")
    if _is_flat_list(column.type):
        items = pc.fill_null(_json_values(column.flatten()), string("null"))
        spelled = lists(items, lengths(column), as_flags(column.is_valid()))
        return joined(["[", pc.binary_join(spelled, string(", ")), "]"])
    if pa.types.is_nested(column.type):
        return strings(map(to_json, column.to_pylist()))
    missing = pa.nulls(1, TEXT)[0]
    if pa.types.is_floating(column.type):
        return pc.if_else(pc.is_finite(column), column.cast(TEXT), missing)
    if _is_number(column.type) or pa.types.is_boolean(column.type):
        return column.cast(TEXT)
    texts = as_text(column)
    codes = np.frombuffer(end_to_end(texts), np.uint8)
    controls = np.flatnonzero(np.bincount(codes[codes < 32]))
    for character in ["\\", '"', *map(chr, controls)]:
        texts = pc.replace_substring(texts, character, to_json(character)[1:-1])
    quoted = joined(['"', texts, '"'])
    return pc.if_else(column.is_valid(), quoted, missing) if column.null_count else quoted


def _is_flat_list(kind: pa.DataType) -> bool:
    return bool(pa.types.is_large_list(kind) and not pa.types.is_nested(kind.value_type))


def _is_number(kind: pa.DataType) -> bool:
    types = pa.types
    return bool(types.is_integer(kind) or types.is_floating(kind) or types.is_decimal(kind))
