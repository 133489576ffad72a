"""Cut any column of texts into chunks, lazily, so that a stream is never held whole."""

from collections.abc import Iterator
from itertools import chain, islice, pairwise, starmap
from operator import length_hint
from typing import Any

import numpy as np

from textbayes.errors import DataError
from textbayes.inputs.chunks import CHUNK_BYTES, CHUNK_ROWS, Chunk, not_a_text, pack_strings
from textbayes.inputs.columns import Column, as_column, is_arrow

_FIRST_ROWS = 64  # by which the texts' usual size is judged


def text_chunks(texts: Column, first_row: int = 0) -> Iterator[Chunk]:
    if isinstance(texts, Chunk):
        yield texts._replace(first_row=first_row)
        return
    column = as_column(texts, "texts")
    for chunk in (_from_arrow if is_arrow(column) else _from_strings)(column, first_row):
        if chunk.rows <= CHUNK_ROWS and chunk.size < 2 * CHUNK_BYTES:
            yield chunk
        else:
            yield from split_chunk(chunk, CHUNK_BYTES, CHUNK_ROWS)


def split_chunk(chunk: Chunk, most_bytes: int, most_rows: int) -> Iterator[Chunk]:
    cost = chunk.offsets // most_bytes + np.arange(chunk.rows + 1) // most_rows
    cuts = np.unique([0, *np.flatnonzero(np.diff(cost)) + 1, chunk.rows])
    return starmap(chunk.part, pairwise(cuts.tolist()))


def spread(chunks: Iterator[Chunk], threads: int, least_bytes: int) -> Iterator[Chunk]:
    """The same texts. A lone chunk is cut in equal parts, so that each thread gets one."""
    first = list(islice(chunks, 2))
    parts = min(threads, first[0].size // least_bytes) if len(first) == 1 else 0
    if parts < 2:
        return chain(first, chunks)
    chunk = first[0]
    bounds = [chunk.offsets[0] + chunk.size * part // parts for part in range(1, parts)]
    cuts = dict.fromkeys([0, *chunk.offsets.searchsorted(bounds).tolist(), chunk.rows])
    return starmap(chunk.part, pairwise(cuts))


def _from_strings(column: Any, first_row: int) -> Iterator[Chunk]:
    def take(start: int, rows: int) -> Any:
        if isinstance(column, Iterator):
            return list(islice(column, rows))
        part = column[start : start + rows]
        return part.tolist() if isinstance(part, np.ndarray) else part

    first = take(0, _FIRST_ROWS)
    if isinstance(column, Iterator):
        column = chain(first, column)
    # Unlike `len`, this takes anything, and leaves it to `pack_strings` to name what is no text.
    done, rows = 0, _rows_that_fit(len(first), sum(map(length_hint, first)))
    while strings := take(done, rows):
        chunk = pack_strings(strings, first_row + done)
        yield chunk
        done, rows = done + chunk.rows, _rows_that_fit(chunk.rows, chunk.size)


def _rows_that_fit(rows: int, size: int) -> int:
    """How many texts make a chunk, if they are like `rows` texts of `size` bytes in all."""
    return min(CHUNK_ROWS, 1 + rows * CHUNK_BYTES // (size + 1))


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
