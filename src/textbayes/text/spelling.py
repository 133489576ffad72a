"""Which spellings readers take for one word, as a table for the kernels.

Marks that make another word stay: kana voicing, Thai and Indic signs, and those of й, ї or ў.
Saved models depend on all of this, so a change needs a new model format.
"""

from functools import cache

import numpy as np

from textbayes.arrays import Ints
from textbayes.text import respell
from textbayes.text.fold import SIZE_SHIFT
from textbayes.vocabulary.vocabulary import decompose


def _span(first: int, last: int) -> str:
    return "".join(map(chr, range(first, last + 1)))


# Kinds of mark.
_STRESS, _DIAERESIS, _ACCENT, _POINT, _HAMZA = (1 << bit for bit in range(5))
_ANY_ACCENT = _STRESS | _DIAERESIS | _ACCENT
_TATWEEL = "\N{ARABIC TATWEEL}"

# Of two rows with the same character, the later holds.
_MARKS = (
    (_span(0x300, 0x36F) + _span(0x1AB0, 0x1AFF) + _span(0x1DC0, 0x1DFF), _ACCENT),
    ("\u0300\u0301", _STRESS),
    ("\u0308", _DIAERESIS),
    (_span(0x591, 0x5C7), _POINT),  # Hebrew
    (_span(0x610, 0x61A) + _span(0x64B, 0x65F) + "\u0670", _POINT),  # Arabic
    (_span(0x6D6, 0x6ED) + _span(0x8CA, 0x8FF), _POINT),  # Quranic
    (_span(0x730, 0x74A), _POINT),  # Syriac
    ("\u0653\u0654\u0655", _HAMZA),
)
_SHED = (
    (_span(0, 0x2FF) + _span(0x370, 0x3FF), _ANY_ACCENT),  # Latin and Greek
    ("аиоуыэюяієАИОУЫЭЮЯІЄъЪ", _STRESS),
    ("еЕ", _STRESS | _DIAERESIS),
    (_span(0x5D0, 0x5F2) + _span(0x620, 0x64A) + _span(0x66E, 0x6D5), _POINT),
    (_span(0x6EE, 0x72F) + _span(0x74D, 0x77F) + _span(0x8A0, 0x8C9), _POINT),
    ("اٱهەہ" + _TATWEEL, _POINT | _HAMZA),
)
# No replacement may have more bytes than its letter.
_LETTERS = {
    **dict(zip("øØłŁđĐðÐħĦŧŦıəƏ", "oOlLdDdDhHtTieE", strict=True)),
    **dict(zip("æÆœŒþÞßẞ", ("ae", "AE", "oe", "OE", "th", "TH", "ss", "SS"), strict=True)),
    "\N{MODIFIER LETTER APOSTROPHE}": "'",
    _TATWEEL: "",
    "\N{ARABIC LETTER ALEF WASLA}": "\N{ARABIC LETTER ALEF}",
    "\N{ARABIC LETTER KEHEH}": "\N{ARABIC LETTER KAF}",
    **dict.fromkeys("\u06cc\u0649", "\N{ARABIC LETTER YEH}"),  # Persian yeh, alef maksura
    **dict.fromkeys("\u0629\u06c3\u06c1\u06d5", "\N{ARABIC LETTER HEH}"),  # teh marbuta, and forms
}
# Arabic, Persian, the Indic scripts, Thai, Lao, Tibetan, Burmese and Khmer
_ZEROS = 0x660, 0x6F0, *range(0x966, 0xDE7, 0x80), 0xE50, 0xED0, 0xF20, 0x1040, 0x17E0


@cache
def plain_table() -> Ints:
    table = np.zeros(respell.CODE_POINTS, np.int64)
    for rows, shift in ((_MARKS, respell.MARK_SHIFT), (_SHED, respell.SHEDS_SHIFT)):
        for characters, kinds in rows:
            table[list(map(ord, characters))] = kinds << shift
    digits = {chr(zero + digit): str(digit) for zero in _ZEROS for digit in range(10)}
    for character, plain in (_LETTERS | digits).items():
        utf8 = plain.encode()
        replacement = int.from_bytes(utf8, "little") | len(utf8) << SIZE_SHIFT
        table[ord(character)] |= respell.REPLACED | replacement
    return table


def plainly(word: str) -> str:
    """A word's plainest spelling, decomposed as the kernels hold it."""
    if word.isascii():
        return word
    utf8 = np.frombuffer(bytearray(decompose(word).encode(errors="replace")), np.uint8)
    return utf8[: respell.respell_word(plain_table(), utf8)].tobytes().decode()
