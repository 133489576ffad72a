"""What each character does in a text: it is a letter, a sign, an emoji and so on.

The table is the package's own, because Unicode changes these properties between its versions, and a
saved model must go on reading its words as it learnt them.
"""

from bisect import bisect
from functools import cache
from pathlib import Path

from textbayes.text import fold

_PICTOGRAPH = "pictograph"
_ROLES = {
    "space": fold.SPACE,
    "letter": fold.LETTER,
    "mark": fold.MARK,
    "ascii_sign": fold.ASCII_SIGN,
    "sign": fold.SIGN,
    "solo": fold.SOLO,
    "emoji": fold.EMOJI,
    "emoji_tail": fold.EMOJI_TAIL,
    "half_flag": fold.HALF_FLAG,
    "joiner": fold.JOINER,
    "keycap": fold.KEYCAP,
    "invisible": fold.INVISIBLE,
}


@cache
def _ranges() -> tuple[list[int], list[str]]:
    lines = Path(__file__).with_name("roles.txt").read_text("ascii").splitlines()
    words = " ".join(line for line in lines if line[0] != "#").split()
    return [int(start, 16) for start in words[::2]], words[1::2]


def role_name(character: str) -> str:
    starts, names = _ranges()
    return names[bisect(starts, ord(character)) - 1]


def role_of(character: str, count_pictographs: bool) -> int:
    name = role_name(character)
    if name == _PICTOGRAPH:
        return fold.EMOJI if count_pictographs else fold.SIGN
    return _ROLES[name]


def has_pictograph(text: str) -> bool:
    """Whether it has one of the signs such as ★, ♡ and ♪, which may count as emoji do."""
    return _PICTOGRAPH in map(role_name, set(text))
