"""A run of texts as the kernels read it: Arrow's layout of UTF-8 bytes and offsets."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import xxhash

from textbayes.arrays import Array, Bytes, Ints
from textbayes.errors import DataError

CHUNK_BYTES = 1 << 19
CHUNK_ROWS = 1 << 13
LONGEST_TEXT = 64 << 20


class Chunk(NamedTuple):
    data: Bytes  # always read-only, since Numba would compile again for a writable array
    offsets: Ints
    first_row: int = 0

    @property
    def rows(self) -> int:
        return len(self.offsets) - 1

    def raw(self, index: int) -> bytes:
        return self.data[self.offsets[index] : self.offsets[index + 1]].tobytes()

    def part(self, start: int, stop: int) -> "Chunk":
        return Chunk(self.data, self.offsets[start : stop + 1], self.first_row + start)

    def take(self, rows: Array) -> "Chunk":
        return pack_bytes(self.views(rows))

    def views(self, rows: Array) -> list[memoryview]:
        data, starts, ends = self.data.data, self.offsets[rows], self.offsets[rows + 1]
        return [data[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]

    def digests(self) -> Array:
        """A hash of each text, without the white space around it."""
        texts = (bytes(view).strip(b"\0\t\n\r ") for view in self.views(np.arange(self.rows)))
        return np.fromiter(map(xxhash.xxh3_64_intdigest, texts), np.uint64, self.rows)


def pack_strings(texts: Sequence[Any] | Array, first_row: int = 0) -> Chunk:
    """Python strings as a chunk. Each keeps a zero byte at its end, which counts as a space."""
    try:
        data = np.frombuffer(b"\0".join((*map(str.encode, texts), b"")), np.uint8)
    except (TypeError, UnicodeEncodeError):
        pass
    else:
        ends = np.flatnonzero(data == 0)
        if len(ends) == len(texts):
            return Chunk(data, np.concatenate([[0], ends + 1]), first_row)
    encoded = [_encode(text, first_row + index) for index, text in enumerate(texts)]
    return pack_bytes(encoded, first_row)


def pack_bytes(texts: Sequence[bytes | memoryview], first_row: int = 0) -> Chunk:
    offsets = np.cumsum([0, *map(len, texts)])
    return Chunk(np.frombuffer(b"".join(texts), np.uint8), offsets, first_row)


def _encode(text: object, row: int) -> bytes:
    if not isinstance(text, str):
        raise not_a_text(text, row)
    return text.encode(errors="replace")  # half a surrogate pair becomes "?"


def not_a_text(value: object, row: int) -> DataError:
    return DataError(
        f"The text in row {row} (counting from 0) is {value!r:.60}, not a string. "
        "Drop that row, or give a string such as ''."
    )
