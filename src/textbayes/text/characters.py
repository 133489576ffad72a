"""The kernels' table of what each character becomes, filled in as characters turn up.

Describing all of Unicode would take seconds, and most users meet a few hundred characters.
"""

import threading
import unicodedata
from functools import cache, partial

import numpy as np
import regex

from textbayes.kernels import fold

_BLOCK = 128
_CONTINUATIONS = 1 << 16  # Unicode needs about half as many, most of them for Hangul

# The first that matches wins. `regex` has its own Unicode data, the same on every Python.
_ROLES = (
    (fold.LETTER, r"[0-9A-Za-z]"),
    (fold.ASCII_SIGN, r"[!-~]"),
    (fold.JOINER, r"\u200d"),
    (fold.KEYCAP, r"\u20e3"),
    (fold.HALF_FLAG, r"\p{Regional_Indicator}"),
    (fold.EMOJI_TAIL, r"[\p{Emoji_Modifier}\U000e0020-\U000e007f]"),
    (fold.INVISIBLE, r"[\p{Cf}\p{Default_Ignorable_Code_Point}]"),
    (fold.EMOJI, r"\p{Extended_Pictographic}"),
    (fold.MARK, r"\p{M}"),
    (fold.SIGN, r"[\p{P}\p{S}]"),
    (fold.SOLO, r"[\p{Ideographic}\p{scx=Hiragana}\p{scx=Katakana}\p{Han}\p{Yi}\p{lb=SA}]"),
    (fold.LETTER, r"[\p{L}\p{N}]"),
    (fold.SPACE, r"(?s:.)"),
)


@cache
def _role_pattern() -> regex.Pattern:
    return regex.compile("|".join(f"({pattern})" for _, pattern in _ROLES))


def _entry(character: str) -> int:
    role = _ROLES[_role_pattern().match(character).lastindex - 1][0]
    utf8 = b" " if role == fold.SPACE else character.encode()
    return (
        int.from_bytes(utf8, "little")
        | len(utf8) << fold.SIZE_SHIFT
        | role << fold.ROLE_SHIFT
        | unicodedata.combining(character) << fold.RANK_SHIFT
    )


decompose = partial(unicodedata.normalize, "NFKD")  # the form in which the kernels hold words
compose = partial(unicodedata.normalize, "NFKC")  # the form in which people see words


class Characters:
    def __init__(self, lower: bool) -> None:
        self.table = np.zeros(fold.CODE_POINTS + _CONTINUATIONS, np.int64)
        self._lower = lower
        self._continuations = 0
        self._lock = threading.Lock()
        self.describe(" ")

    def describe(self, text: str) -> None:
        """Make sure that the table has these characters, and their neighbours."""
        with self._lock:
            for start in {ord(character) // _BLOCK * _BLOCK for character in set(text)}:
                if not self.table[start + _BLOCK - 1]:
                    for point in range(start, start + _BLOCK):
                        self.table[point] = self._chain(self._folded(chr(point)))

    def _folded(self, character: str) -> str:
        folded = decompose(character)
        if self._lower:
            folded = decompose(folded.casefold())
        return folded.replace("’", "'")

    def _chain(self, characters: str) -> int:
        """The first character's entry. The rest are stored first, as kernels may be reading."""
        entry = _entry(characters[0])
        if len(characters) == 1:
            return entry
        rest = self._chain(characters[1:])
        self._continuations += 1
        self.table[fold.CODE_POINTS + self._continuations] = rest
        return entry | self._continuations << fold.NEXT_SHIFT


shared_characters = cache(Characters)
