"""Rewrite a text so that cutting it into tokens needs no knowledge of Unicode.

Each character becomes its case-folded compatibility decomposition (NFKD), and characters that are
tokens by themselves get a separator on each side. Two texts have the same NFKD exactly when they
have the same NFKC, and decomposing needs no look-ahead and keeps every position.
"""

import numpy as np

from textbayes.arrays import Bytes, Ids, Ints
from textbayes.jit import needs
from textbayes.jit.compiling import helper, inline
from textbayes.jit.intrinsics import load8, lowest_bit, store8

# What a character does. Zero means that it is not described yet.
SPACE = 1
LETTER = 2  # or digit
MARK = 3  # combines with the character before it
ASCII_SIGN = 4
SIGN = 5  # other punctuation and symbols
SOLO = 6  # of a script without spaces
EMOJI = 7
EMOJI_TAIL = 8  # a skin tone, or a tag of a regional flag
HALF_FLAG = 9
JOINER = 10
KEYCAP = 11
INVISIBLE = 12

# A character's entry in the table: its UTF-8 bytes in the low 32 bits, then these fields.
SIZE_SHIFT = 32
ROLE_SHIFT = 35
RANK_SHIFT = 39  # the canonical combining class, which orders marks
NEXT_SHIFT = 47  # where the decomposition goes on, counted from CODE_POINTS; 0 at its end
CODE_POINTS = 0x110000

BEFORE_SIGN = 0xFF  # the separator before a SIGN, by which later steps recognise one
PADDING = 160  # spare bytes after the folded text, for the widest read and write
MOST_MARKS = 32  # longer runs of marks are not reordered; Unicode's stream-safe limit is 30

_BLANK = 32
_EACH_BYTE = 0x0101010101010101
_TOP_BITS = -0x7F7F7F7F7F7F7F80
_DOT_ABOVE = int.from_bytes("\N{COMBINING DOT ABOVE}".encode(), "little")
_JOINER_ENTRY = int.from_bytes("\N{ZERO WIDTH JOINER}".encode(), "little") | 3 << SIZE_SHIFT


@inline
def is_alphanumeric(byte: int) -> bool:
    """Whether a byte of folded text is part of a word."""
    return (48 <= byte <= 57) | (97 <= byte | 32 <= 122) | (0x80 <= byte < BEFORE_SIGN)


@inline
def _lower_case(block: int) -> int:
    ascii_only = np.uint64(block & ~_TOP_BITS)  # unsigned, since the sums reach the top bit
    from_a = ascii_only + np.uint64((128 - 65) * _EACH_BYTE)
    after_z = ascii_only + np.uint64((128 - 91) * _EACH_BYTE)
    return block | int(np.int64(from_a & ~after_z)) >> 2 & 32 * _EACH_BYTE


@inline
def decode(data: Bytes, at: int, end: int) -> tuple[int, int]:
    """The code point at `at` and its size, or -1 where the bytes are no UTF-8."""
    lead: int = data[at]
    if lead < 0x80:
        return lead, 1
    size = 2 + (lead >= 0xE0) + (lead >= 0xF0)
    if lead < 0xC2 or at + size > end:
        return -1, 1
    point = (lead & 0x7F >> size) << 6 | data[at + 1] & 0x3F
    for offset in range(2, size):
        point = point << 6 | data[at + offset] & 0x3F
    return point if point < CODE_POINTS else -1, size


@inline
def _write(out: Bytes, at: int, entry: int) -> int:
    store8(out, at, entry)
    return at + (entry >> SIZE_SHIFT & 7)


@inline
def _write_alone(out: Bytes, at: int, entry: int, separator: int) -> int:
    out[at] = separator
    at = _write(out, at + 1, entry)
    out[at] = _BLANK
    return at + 1


@inline
def _write_mark(out: Bytes, at: int, entry: int, marks: Ints, run: int) -> tuple[int, int]:
    """Put a mark in canonical order among the `run` marks before it. Return the end and run."""
    rank = entry >> RANK_SHIFT & 0xFF
    if rank == 0 or run == MOST_MARKS:
        return _write(out, at, entry), 0
    place = run
    while place and marks[place - 1] >> RANK_SHIFT & 0xFF > rank:
        place -= 1
        marks[place + 1] = marks[place]
        at -= marks[place] >> SIZE_SHIFT & 7
    marks[place] = entry
    for index in range(place, run + 1):
        at = _write(out, at, marks[index])
    return at, run + 1


@inline
def _write_keycap(out: Bytes, at: int, entry: int) -> int:
    """Turn the digit, # or * before `at` and its keycap into one token.

    The key is written in its full-width form, which no splitting touches and NFKC turns back.
    """
    key: int = out[at - 1]
    if not (48 <= key <= 57 or key == 35 or key == 42):
        return at
    at = _write_alone(out, at - 1, 3 << SIZE_SHIFT | (key + 0x60) << 16 | 0xBCEF, _BLANK)
    return _attach(out, at, entry)


@inline
def _attach(out: Bytes, at: int, entry: int) -> int:
    """Add a character to the lone token that ends just before `at`."""
    at = _write(out, at - 1, entry)
    out[at] = _BLANK
    return at + 1


@inline
def _write_special(out: Bytes, at: int, entry: int, previous: int) -> tuple[int, int]:
    """Write anything but a letter or a mark. Return the end, and the role that now ends `out`."""
    role = entry >> ROLE_SHIFT & 15
    if role == SOLO:
        return _write_alone(out, at, entry, _BLANK), SOLO
    if role == SIGN:
        return _write_alone(out, at, entry, BEFORE_SIGN), SIGN
    if role in (SPACE, ASCII_SIGN):
        return _write(out, at, entry), role
    if role == KEYCAP:
        return _write_keycap(out, at, entry), SPACE
    if role == JOINER and previous == EMOJI:
        return at, JOINER
    if role in (JOINER, INVISIBLE):
        return at, previous
    if role == EMOJI and previous == JOINER:
        return _attach(out, _attach(out, at, _JOINER_ENTRY), entry), EMOJI
    if (role == EMOJI_TAIL and previous == EMOJI) or role == previous == HALF_FLAG:
        return _attach(out, at, entry), EMOJI
    if role == EMOJI_TAIL and entry & 0xFF == 0xF3:  # a tag is invisible anywhere else
        return at, previous
    return _write_alone(out, at, entry, _BLANK), HALF_FLAG if role == HALF_FLAG else EMOJI


@helper
def fold(
    data: Bytes,
    start: int,
    end: int,
    characters: Ints,
    lower: bool,
    out: Bytes,
    marks: Ints,
    origins: Ids,
) -> int:
    """Fold `data[start:end]` into `out`, after one blank, and return the length or a need.

    Unless `origins` is empty, it gets the index of the character that each byte came from.
    """
    out[0] = _BLANK
    length, at, previous, run, position = 1, start, SPACE, 0, 0
    # Plain ASCII goes eight bytes at a time, which may read on into the next text.
    blocks_end = 0 if len(origins) else min(end, len(data) - 7)
    while at < end:
        if length + end - at + PADDING > len(out):
            return needs.SCRATCH
        if data[at] < 0x80 and at < blocks_end:
            while at < blocks_end:
                block = load8(data, at)
                store8(out, length, _lower_case(block) if lower else block)
                if block & _TOP_BITS or at + 8 > end:
                    plain = min(lowest_bit(block & _TOP_BITS) >> 3, end - at)
                    at, length = at + plain, length + plain
                    break
                at, length = at + 8, length + 8
            previous, run = LETTER if is_alphanumeric(out[length - 1]) else SPACE, 0
            continue

        point, size = decode(data, at, end)
        if point < 0 or characters[point] == 0:
            return needs.CHARACTERS
        entry, before = characters[point], length
        while True:
            role = entry >> ROLE_SHIFT & 15
            if role == LETTER:
                length, previous, run = _write(out, length, entry), LETTER, 0
            elif role != MARK:
                length, previous = _write_special(out, length, entry, previous)
                run = run if role in (JOINER, INVISIBLE) else 0
            elif previous == SOLO:
                length, run = _write_mark(out, length - 1, entry, marks, run)
                out[length] = _BLANK
                length += 1
            elif previous == LETTER and not (
                lower and entry & 0xFFFF == _DOT_ABOVE and out[length - 1] == 105  # İ is i
            ):
                length, run = _write_mark(out, length, entry, marks, run)
            if entry >> NEXT_SHIFT == 0:
                break
            entry = characters[CODE_POINTS + (entry >> NEXT_SHIFT)]
        if len(origins):
            _note_origin(origins, out, before, length, position, previous)
        at, position = at + size, position + 1

    for offset in range(0, 72, 8):
        store8(out, length + offset, _BLANK * _EACH_BYTE)
    return length


@inline
def _note_origin(
    origins: Ids, out: Bytes, before: int, length: int, position: int, previous: int
) -> None:
    for at in range(before, length):
        origins[at] = position
    if previous == EMOJI:  # a dropped variation selector belongs to the emoji's span
        origins[length - 2] = position
    elif length - before == 7 and out[length - 2] == 0xA3:  # a keycap began at its key
        origins[before] = origins[before - 1]
