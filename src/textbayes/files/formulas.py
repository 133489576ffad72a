"""Keep a spreadsheet from running a cell of CSV, in a way that reading it back undoes."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textbayes.files.arrow import end_to_end, joined, offsets_of, string

# Apostrophes of the cell's own get one more, or reading could not tell them from ours.
_FORMULA = r"^'*([\t\r]|\s*[-=+@＝＋－＠])"
_NUMBER = r"^'*\s*[-+](\d+([.,]\d*)?|\.\d+)([eE][-+]?\d+)?%?\s*$"
_FIRST_BYTES = b"'\t\n\f\r -=+@\xef"


def escaped(cells: pa.Array) -> tuple[pa.Array, int]:
    """Put an apostrophe before each cell that a spreadsheet would run, and count those."""
    if not _any_starts_with(cells, _FIRST_BYTES) or not (risky := _risky(cells)).true_count:
        return cells, 0
    return joined([pc.if_else(risky, string("'"), string("")), cells]), risky.true_count


def unescaped(cells: pa.Array) -> pa.Array:
    if not _any_starts_with(cells, b"'"):
        return cells
    marked = pc.and_(pc.starts_with(cells, "'"), _risky(cells))
    if not marked.true_count:
        return cells
    return pc.if_else(marked, pc.utf8_replace_slice(cells, 0, 1, ""), cells)


def _risky(cells: pa.Array) -> pa.Array:
    matches = pc.match_substring_regex
    return pc.and_not(matches(cells, _FORMULA), matches(cells, _NUMBER))


def _any_starts_with(cells: pa.Array, first_bytes: bytes) -> bool:
    """Far quicker than matching, and in most columns it settles the matter."""
    offsets, codes = offsets_of(cells), np.frombuffer(end_to_end(cells), np.uint8)
    firsts = codes[offsets[offsets < offsets[-1]] - offsets[0]]
    return bool(np.bincount(firsts, minlength=256)[list(first_bytes)].any())
