"""Cut folded text into tokens, 64 bytes at a time, with one bit standing for each byte."""

from textbayes.arrays import Bytes, Ids
from textbayes.jit.compiling import helper, inline
from textbayes.jit.intrinsics import bytes_between, count_bits, lowest_bit
from textbayes.text.fold import BEFORE_SIGN, is_alphanumeric

_APOSTROPHE = 39
_RUN = 16  # 64 bytes of prose seldom have more tokens


@inline
def _letters(text: Bytes, at: int) -> int:
    return (
        bytes_between(text, at, 48, 57)
        | bytes_between(text, at, 65, 90)
        | bytes_between(text, at, 97, 122)
        | bytes_between(text, at, 0x80, BEFORE_SIGN - 1)
    )


@inline
def _append_positions(bits: int, base: int, out: Ids, count: int) -> int:
    """It writes a fixed run, even past the last bit, since a loop's end would be mispredicted."""
    end = count + count_bits(bits)
    while count < end:
        for offset in range(_RUN):
            out[count + offset] = base + lowest_bit(bits)
            bits &= ~-bits
        count += _RUN
    return end


@inline
def is_sign(text: Bytes, start: int) -> bool:
    """Whether the token at `start` is a punctuation mark or a symbol."""
    return bool((not is_alphanumeric(text[start])) | (text[start - 1] == BEFORE_SIGN))


@helper
def split(text: Bytes, length: int, with_signs: bool, starts: Ids, ends: Ids) -> int:
    """Find the tokens and return their number. An apostrophe between letters joins them."""
    count = closed = 0
    after_word = after_sign = after_separator = 0
    for base in range(1, length + 1, 64):
        apostrophes = bytes_between(text, base, _APOSTROPHE, _APOSTROPHE)
        inner = apostrophes & _letters(text, base - 1) & _letters(text, base + 1)
        words = _letters(text, base) | inner
        signs = 0
        if with_signs:
            signs = bytes_between(text, base, 33, 126) & ~words
        else:
            words, after_separator = _without_signs(text, base, words, after_separator)
        follows_word = words << 1 | after_word
        count = _append_positions(words & ~follows_word | signs, base, starts, count)
        closing = follows_word & ~words | signs << 1 | after_sign
        closed = _append_positions(closing, base, ends, closed)
        after_word, after_sign = words >> 63 & 1, signs >> 63 & 1
    return count


@inline
def _without_signs(text: Bytes, base: int, words: int, inside: int) -> tuple[int, int]:
    """Clear the bytes of signs beyond ASCII, and say whether one runs on past this block."""
    sign = (bytes_between(text, base - 1, BEFORE_SIGN, BEFORE_SIGN) | inside) & words
    cleared = 0
    while sign:
        cleared |= sign
        sign = sign << 1 & words
    return words & ~cleared, cleared >> 63 & 1
