"""Give each word its plainest spelling: without accents, vowel marks or keyboard variants.

This comes after splitting, and no word grows, so every token keeps its place in the text.
"""

from textbayes.arrays import Bytes, Ids, Ints
from textbayes.jit.compiling import helper, kernel
from textbayes.jit.intrinsics import bytes_between, lowest_bit
from textbayes.text.fold import SIZE_SHIFT, decode
from textbayes.vocabulary.keys import spelled_key

# A character's entry: the UTF-8 bytes and size of what replaces it, as in `fold`, then these.
REPLACED = 1 << 35
MARK_SHIFT = 40  # a bit for the kind of mark that it is
SHEDS_SHIFT = 48  # the bits of the marks that it does without
CODE_POINTS = 0x2000  # no later character changes

_FIRST_LEAD, _LAST_LEAD = 0xC2, 0xE1  # the first bytes of the characters that can change
_APOSTROPHE = 39
_BLANK = 32


@helper
def _respell(plain: Ints, text: Bytes, start: int, end: int) -> int:
    """Rewrite one word in place, fill what it leaves with blanks, and return its new end."""
    at, out, sheds = start, start, 0
    while at < end:
        point, size = decode(text, at, end)
        entry = plain[point] if 0 <= point < CODE_POINTS else 0
        mark = entry >> MARK_SHIFT & 0xFF
        if entry & REPLACED:
            # An apostrophe is part of a word only inside it.
            if entry & 0xFF != _APOSTROPHE or (out > start and at + size < end):
                for offset in range(entry >> SIZE_SHIFT & 7):
                    text[out] = entry >> 8 * offset & 0xFF
                    out += 1
        elif not mark & sheds:
            for offset in range(size):
                text[out] = text[at + offset]
                out += 1
        if not mark:
            sheds = entry >> SHEDS_SHIFT
        at += size
    if out == start:  # a word of nothing but stretching stays, as its first character
        out += decode(text, start, end)[1]
    for at in range(out, end):
        text[at] = _BLANK
    return out


@kernel
def respell_word(plain: Ints, word: Bytes) -> int:
    return _respell(plain, word, 0, len(word))


@helper
def respell_tokens(
    plain: Ints, text: Bytes, starts: Ids, ends: Ids, count: int, keys: Ints
) -> bool:
    """Respell the tokens that may need it, renew their keys, and say whether there were any."""
    token, any_respelled = 0, False
    for base in range(0, ends[count - 1] if count else 0, 64):
        leads = bytes_between(text, base, _FIRST_LEAD, _LAST_LEAD)
        while leads:
            at = base + lowest_bit(leads)
            leads ^= 1 << at - base
            while token < count and ends[token] <= at:
                token += 1
            if token < count and starts[token] <= at:
                start = starts[token]
                length = _respell(plain, text, start, ends[token]) - start
                keys[token, 0], keys[token, 1] = spelled_key(text, start, length)
                token, any_respelled = token + 1, True
    return any_respelled
