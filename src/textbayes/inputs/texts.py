"""Cut any column of texts into chunks, lazily, so that a stream is never held whole."""

from collections.abc import Iterator
from itertools import islice, pairwise
from typing import Any

import numpy as np

from textbayes.errors import DataError
from textbayes.inputs.chunks import CHUNK_BYTES, CHUNK_ROWS, Chunk, not_a_text, pack_strings
from textbayes.inputs.columns import Column, as_column, is_arrow

_FIRST_ROWS = 64  # until the texts' usual size is known


def text_chunks(texts: Column, first_row: int = 0) -> Iterator[Chunk]:
    if isinstance(texts, Chunk):
        yield texts._replace(first_row=first_row)
        return
    column = as_column(texts, "texts")
    for chunk in (_from_arrow if is_arrow(column) else _from_strings)(column, first_row):
        if chunk.rows <= CHUNK_ROWS and chunk.offsets[-1] - chunk.offsets[0] < 2 * CHUNK_BYTES:
            yield chunk
        else:
            yield from split_chunk(chunk, CHUNK_BYTES, CHUNK_ROWS)


def split_chunk(chunk: Chunk, most_bytes: int, most_rows: int) -> Iterator[Chunk]:
    cost = chunk.offsets // most_bytes + np.arange(chunk.rows + 1) // most_rows
    cuts = np.unique([0, *np.flatnonzero(np.diff(cost)) + 1, chunk.rows])
    return (chunk.part(start, stop) for start, stop in pairwise(cuts.tolist()))


def _from_strings(column: Any, first_row: int) -> Iterator[Chunk]:
    done, rows = 0, _FIRST_ROWS
    while True:
        if isinstance(column, Iterator):
            strings = list(islice(column, rows))
        else:
            strings = column[done : done + rows]
        if len(strings) == 0:
            return
        if isinstance(strings, np.ndarray):
            strings = strings.tolist()
        chunk = pack_strings(strings, first_row + done)
        yield chunk
        done += chunk.rows
        rows = min(CHUNK_ROWS, 1 + chunk.rows * CHUNK_BYTES // (len(chunk.data) + 1))


def _from_arrow(column: Any, first_row: int) -> Iterator[Chunk]:
    import pyarrow as pa

    for array in column.chunks if isinstance(column, pa.ChunkedArray) else [column]:
        if len(array) == 0:
            continue
        if pa.types.is_dictionary(array.type):
            array = array.dictionary.cast(_text_type(array.dictionary)).take(array.indices)
        if array.null_count:
            raise not_a_text(None, first_row + array.is_null().index(True).as_py())
        if array.type != pa.string():
            array = array.cast(_text_type(array))
        _, offsets, data = array.buffers()
        width = np.int32 if array.type == pa.string() else np.int64
        bounds = np.frombuffer(offsets, width)[array.offset : array.offset + len(array) + 1]
        utf8 = np.frombuffer(data or b"", np.uint8)
        utf8.flags.writeable = False
        yield Chunk(utf8, bounds.astype(np.int64), first_row)
        first_row += len(array)


def _text_type(array: Any) -> Any:
    import pyarrow as pa

    if array.type not in (pa.string(), pa.large_string(), pa.string_view()):
        raise DataError(f"The texts are of type {array.type}, not strings. Choose the text column.")
    return pa.large_string()
