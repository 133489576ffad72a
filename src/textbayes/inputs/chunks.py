"""A run of texts as the kernels read it: Arrow's layout of UTF-8 bytes and offsets."""

from collections.abc import Sequence, Sized
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from textbayes.arrays import Array, Bytes, Ints
from textbayes.errors import DataError

CHUNK_BYTES = 1 << 19
CHUNK_ROWS = 1 << 13
LONGEST_TEXT = 16 << 20  # bytes, once normalised; reading one takes up to 70 times its size


class Chunk(NamedTuple):
    data: Bytes  # may be read-only
    offsets: Ints
    first_row: int = 0

    @property
    def rows(self) -> int:
        return len(self.offsets) - 1

    @property
    def size(self) -> int:
        """In bytes."""
        return int(self.offsets[-1] - self.offsets[0])

    def raw(self, index: int) -> bytes:
        return self.data[self.offsets[index] : self.offsets[index + 1]].tobytes()

    def part(self, start: int, stop: int) -> Chunk:
        return Chunk(self.data, self.offsets[start : stop + 1], self.first_row + start)

    def take(self, rows: Array) -> Chunk:
        return pack_bytes(self.texts(rows))

    def texts(self, rows: Array) -> list[bytes]:
        data, starts, ends = self.data.data, self.offsets[rows], self.offsets[rows + 1]
        bounds = zip(starts.tolist(), ends.tolist(), strict=True)
        return [data[start:end].tobytes() for start, end in bounds]


def pack_strings(texts: Sequence[Any], first_row: int = 0) -> Chunk:
    try:
        if all(map(str.isascii, texts)):  # then no text needs an encoded copy of its own
            return _packed("".join(texts).encode(), texts, first_row)
        encoded = list(map(str.encode, texts))
    except TypeError, UnicodeEncodeError:
        encoded = [_encode(text, first_row + index) for index, text in enumerate(texts)]
    return pack_bytes(encoded, first_row)


def one_text(text: object) -> Chunk:
    if not isinstance(text, str):
        raise DataError(f"Give one text as a string, not {type(text).__name__}.")
    return pack_strings([text])


def pack_bytes(texts: Sequence[bytes], first_row: int = 0) -> Chunk:
    return _packed(b"".join(texts), texts, first_row)


def _packed(data: bytes, texts: Sequence[Sized], first_row: int) -> Chunk:
    sizes = np.fromiter(chain([0], map(len, texts)), np.int64, len(texts) + 1)
    return Chunk(np.frombuffer(data, np.uint8), sizes.cumsum(), first_row)


def _encode(text: object, row: int) -> bytes:
    if not isinstance(text, str):
        raise not_a_text(text, row)
    return text.encode(errors="replace")  # half a surrogate pair becomes "?"


def not_a_text(value: object, row: int) -> DataError:
    return DataError(
        f"The text in row {row} (counting from 0) is {value!r:.60}, not a string. "
        "Drop that row, or give a string such as ''."
    )
