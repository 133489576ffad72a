"""The kernels' table of what each character becomes, filled in as characters turn up.

Describing all of Unicode would take seconds, and most users meet a few hundred characters.
"""

import threading
import unicodedata
from functools import cache

import numpy as np

from textbayes.text import fold
from textbayes.text.roles import role_of
from textbayes.vocabulary.vocabulary import decompose

_BLOCK = 128
_CONTINUATIONS = 1 << 16  # Unicode needs about half as many, most of them for Hangul


def _entry(character: str, role: int) -> int:
    utf8 = b" " if role == fold.SPACE else character.encode()
    return (
        int.from_bytes(utf8, "little")
        | len(utf8) << fold.SIZE_SHIFT
        | role << fold.ROLE_SHIFT
        | unicodedata.combining(character) << fold.RANK_SHIFT
    )


class Characters:
    def __init__(self, lower: bool, pictographs: bool) -> None:
        self.table = np.zeros(fold.CODE_POINTS + _CONTINUATIONS, np.int64)
        self._lower = lower
        self._pictographs = pictographs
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
        entry = _entry(characters[0], role_of(characters[0], self._pictographs))
        if len(characters) == 1:
            return entry
        rest = self._chain(characters[1:])
        self._continuations += 1
        self.table[fold.CODE_POINTS + self._continuations] = rest
        return entry | self._continuations << fold.NEXT_SHIFT


shared_characters = cache(Characters)
