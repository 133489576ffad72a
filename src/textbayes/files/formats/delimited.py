"""CSV and TSV.

pyarrow reads the file for as long as it is regular. From the first block that is not, the csv
module takes over: it is slower, but it forgives what is harmless and knows its line number.
"""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice

import pyarrow as pa
import pyarrow.csv

from textbayes.errors import DataError
from textbayes.files.arrow import TEXT, strings
from textbayes.files.formats.dialect import (
    SEPARATOR_LINE,
    Dialect,
    find_dialect,
    long_cells,
    regular_end,
)
from textbayes.files.formats.file_table import (
    SAMPLE_BYTES,
    SAMPLE_ROWS,
    FileTable,
    Request,
    in_groups,
)
from textbayes.files.formats.grid import Layout, Row, filled, find_layout
from textbayes.files.formats.source import MAX_ROW_BYTES, Block, Source, count_lines
from textbayes.files.formulas import unescaped


def open_delimited(source: Source, request: Request) -> FileTable:
    dialect = find_dialect(source, request)
    rows, line_ends = _first_rows(source, dialect)
    if SEPARATOR_LINE.match(source.head):
        rows[0] = []
    layout = find_layout(source.name, rows, request)
    if layout.header:
        layout = replace(layout, header=unescaped(strings(layout.header)).to_pylist())

    def batches(names: list[str]) -> Iterator[pa.RecordBatch]:
        blocks = _after_line(line_ends[layout.start], source.blocks())
        return (
            _unescaped(batch.select(names))
            for batch in _batches(source.name, blocks, dialect, layout)
        )

    how = f"{source.encoding} text, {dialect.how}, {layout.how}"
    return FileTable(how, layout.header, _unescaped(layout.batch(rows[layout.start :])), batches)


def _unescaped(batch: pa.RecordBatch) -> pa.RecordBatch:
    return pa.RecordBatch.from_arrays(list(map(unescaped, batch.columns)), schema=batch.schema)


def _first_rows(source: Source, dialect: Dialect) -> tuple[list[Row], list[int]]:
    reader = dialect.reader(_lines(source.blocks(SAMPLE_BYTES // 4)), strict=False)
    rows, line_ends, size = [], [0], 0
    with long_cells():
        try:
            for row in islice(reader, SAMPLE_ROWS):
                rows.append(row)
                line_ends.append(reader.line_num)
                size += _size(row)
                if size > SAMPLE_BYTES and len(rows) > 10:
                    break
        except csv.Error as error:
            raise _bad_quotes(source.name, line_ends[-1] + 1) from error
    return rows, line_ends


def _after_line(line: int, blocks: Iterator[Block]) -> Iterator[Block]:
    for first, data in blocks:
        start = 0
        for ending in islice(re.finditer(rb"\r\n?|\n|\Z", data), max(0, line + 1 - first)):
            start = ending.end()
        yield Block(max(first, line + 1), data[start:])


def _batches(
    name: str, blocks: Iterator[Block], dialect: Dialect, layout: Layout
) -> Iterator[pa.RecordBatch]:
    rest = Block(0, b"")  # The start of a row whose quoted cell goes on in the next block.
    for block in blocks:
        rest = Block(rest.line, rest.data + block.data) if rest.data else block
        end = None if dialect.escape or dialect.spaced else regular_end(rest.data, dialect)
        if end is None or len(rest.data) > MAX_ROW_BYTES:
            break
        if end:
            try:
                table = _parse(memoryview(rest.data)[:end], dialect, layout)
            except pa.ArrowInvalid:
                break
            yield from map(layout.only_data, table.to_batches())
            tail = rest.data[end:]
            rest = Block(rest.line + count_lines(rest.data[:end]) if tail else 0, tail)
    groups = in_groups(_checked_rows(name, rest, blocks, dialect, layout), _size)
    while True:
        with long_cells():
            rows = next(groups, None)
        if rows is None:
            return
        yield layout.batch(rows)


def _parse(data: memoryview, dialect: Dialect, layout: Layout) -> pa.Table:
    return pyarrow.csv.read_csv(
        pa.BufferReader(data),
        pyarrow.csv.ReadOptions(
            column_names=layout.names, block_size=len(data) + 1, use_threads=False
        ),
        pyarrow.csv.ParseOptions(
            delimiter=dialect.separator,
            quote_char=dialect.quote or False,
            newlines_in_values=True,
            ignore_empty_lines=layout.width > 1,
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(layout.names, TEXT), check_utf8=False
        ),
    )


def _checked_rows(
    name: str, first: Block, blocks: Iterator[Block], dialect: Dialect, layout: Layout
) -> Iterator[Row]:
    reader = dialect.reader(_lines(chain([first], blocks)), strict=True)
    # Cells may be missing only under the blank names that end a header.
    least = max((i for i, cell in enumerate(layout.header or [], 1) if cell), default=layout.width)
    line = first.line
    try:
        for row in reader:
            if (len(row) < least and filled(row)) or filled(row[layout.width :]):
                raise DataError(
                    f"{name}, line {line}, does not have the table's {layout.width} cells but "
                    f"{len(row)}. Put quotation marks around a text that holds a separator "
                    "or a line break, or name the right separator with --separator."
                )
            yield row
            line = first.line + reader.line_num
    except csv.Error as error:
        raise _bad_quotes(name, line) from error


def _bad_quotes(name: str, line: int) -> DataError:
    return DataError(
        f"{name}, line {line}, has a quoted cell that does not end at a separator. Close its "
        'quotation marks, and write each one inside it twice ("").'
    )


def _lines(blocks: Iterable[Block]) -> Iterator[str]:
    return (line.decode() for block in blocks for line in block.data.splitlines(keepends=True))


def _size(row: Row) -> int:
    return sum(map(len, row)) + 50 * len(row)
