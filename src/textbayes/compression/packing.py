"""A pruned table as deflated arrays, and back. docs/model-format.md describes them."""

import zlib
from typing import NamedTuple

import numpy as np

from textbayes.arrays import Array, Bools, Bytes, Floats, Ints
from textbayes.counts.snapshot import MalformedError

_IDF_UNIT = 256
_NUMBERS = "kinds", "heads", "tails", "idf", "levels", "row_sizes", "row_classes", "codes"


class Pruned(NamedTuple):
    """Features as in a snapshot of counts. A weight is its code times its row's unit."""

    kinds: Bytes
    spellings: Bytes
    ngrams: Array
    idf: Floats
    levels: Array  # by row: the unit halves with each level
    row_sizes: Array
    row_classes: Array
    codes: Array


def pack(table: Pruned) -> dict[str, Array]:
    heads, tails = table.ngrams.T
    numbers = table._asdict() | {
        "heads": np.diff(heads, prepend=0),
        "tails": _gaps(tails, np.diff(heads, prepend=-1) != 0),
        "idf": np.rint(table.idf * _IDF_UNIT),
        "row_classes": _gaps(table.row_classes, _row_starts(table.row_sizes)),
    }
    packed = {name: _deflated(numbers[name]) for name in _NUMBERS}
    packed["spellings"] = zlib.compress(table.spellings.data)
    return {f"packed_{name}": np.frombuffer(data, np.uint8) for name, data in packed.items()}


def unpack(arrays: dict[str, Array]) -> Pruned:
    """What comes out is not yet checked."""
    try:
        spellings = np.frombuffer(zlib.decompress(arrays["packed_spellings"].data), np.uint8)
        kinds, heads, tails, idf, levels, sizes, classes, codes = (
            _inflated(arrays[f"packed_{name}"]) for name in _NUMBERS
        )
    except zlib.error as error:
        raise MalformedError(error) from None
    if not sizes.sum() == len(classes) == len(codes) or len(levels) != len(sizes):
        raise MalformedError("rows")
    heads = heads.cumsum()
    ngrams = np.stack([heads, _sums(tails, np.diff(heads, prepend=-1) != 0)], axis=1)
    return Pruned(
        kinds=kinds.astype(np.uint8),
        spellings=spellings,
        ngrams=ngrams.astype(np.int32),
        idf=idf / _IDF_UNIT,
        levels=levels,
        row_sizes=sizes.astype(np.uint16),
        row_classes=_sums(classes, _row_starts(sizes)).astype(np.uint16),
        codes=codes,
    )


def _row_starts(sizes: Array) -> Bools:
    starts = np.zeros(sizes.sum(), np.bool_)
    starts[sizes.cumsum() - sizes] = True
    return starts


def _gaps(values: Array, starts: Bools) -> Array:
    """Each value less the one before it, within runs that rise. Small numbers deflate well."""
    return np.where(starts, values, np.diff(values, prepend=0))


def _sums(gaps: Array, starts: Bools) -> Ints:
    sums, firsts = gaps.cumsum(), np.flatnonzero(starts)
    sums -= (sums[firsts] - gaps[firsts]).repeat(np.diff(firsts, append=len(sums)))
    return np.asarray(sums)


def _deflated(numbers: Array) -> bytes:
    """With the sign in the lowest bit and like bytes together, high bytes cost next to nothing."""
    signed = numbers.astype("<i4")
    folded = signed << 1 ^ signed >> 31
    width = (int(folded.max(initial=1)).bit_length() + 7) // 8
    deflater = zlib.compressobj(strategy=zlib.Z_RLE)
    planes = [bytes([width]), *map(np.ndarray.tobytes, folded.view("u1").reshape(-1, 4).T[:width])]
    blocks = (deflater.compress(plane) + deflater.flush(zlib.Z_BLOCK) for plane in planes)
    return b"".join(blocks) + deflater.flush()


def _inflated(data: Array) -> Array:
    content = np.frombuffer(zlib.decompress(data.data), np.uint8)
    *lower, highest = content[1:].reshape(int(content[0]), -1)
    folded = highest.astype(np.int32)
    for plane in reversed(lower):
        folded = folded << 8 | plane
    return np.asarray(folded >> 1 ^ -(folded & 1))
