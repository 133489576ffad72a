"""A table of vectors as a model holds it: a byte a number, under the tokenizer's own spellings."""

import math
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import compress
from typing import Any, Self

import numpy as np

from textbayes.arrays import Array
from textbayes.errors import SettingsError
from textbayes.text.spelling import plainly
from textbayes.vocabulary.keys import PIECE
from textbayes.vocabulary.pieces import LONGEST_PIECE
from textbayes.vocabulary.vocabulary import Vocabulary, decompose

MOST_DIMENSIONS = 1024
MOST_WEIGHTS = 1 << 26  # pieces × classes
_FEWEST_IN_SCRIPT, _LEAST_SHARE = 1000, 0.05  # of the pieces; either is enough
_USUAL = 24  # the root mean square of the table's numbers, which leaves room for five times that


class Vectors:
    """It never changes, so models share it."""

    def __init__(self, name: str, spellings: Array, table: Array) -> None:
        """The spellings each end in a zero byte. All may come from a file, and are checked."""
        ends = np.flatnonzero(spellings == 0)
        offsets = np.append(0, ends - np.arange(len(ends)))
        if not (
            type(name) is str
            and [(a.dtype.name, a.ndim) for a in (spellings, table)] == [("uint8", 1), ("int8", 2)]
            and 0 < len(ends) == len(table)
            and 0 < table.shape[1] <= MOST_DIMENSIONS
            and 0 < np.diff(offsets).min() <= np.diff(offsets).max() <= LONGEST_PIECE
        ):
            raise ValueError("vectors")
        self.name, self.pieces = name, Vocabulary(len(table))
        self._spellings, self.table = spellings.copy(), table.copy()  # not views of a whole file
        kinds = np.full(len(table), PIECE, np.uint8)
        self.pieces.add_spellings(spellings[spellings != 0].tobytes(), offsets, kinds)
        if len(self.pieces) != len(table):
            raise ValueError("vectors")

    @classmethod
    def of_pieces(cls, name: str, pieces: Sequence[str], vectors: Array, power: float) -> Self:
        """Each vector's length is raised to `power`. A piece that starts a word has a blank."""
        spelled = [plainly(decompose(piece).casefold()).replace("’", "'") for piece in pieces]
        rows: dict[bytes, int] = {}
        # Where spellings fall together, the one that is written so already, or else the first.
        for row in sorted(range(len(pieces)), key=lambda row: spelled[row] != pieces[row]):
            utf8, letters = spelled[row].encode(errors="replace"), spelled[row].removeprefix(" ")
            if letters.split() == [letters] and len(utf8) <= LONGEST_PIECE and 0 not in utf8:
                rows.setdefault(utf8, row)
        rows = _in_learnt_scripts(rows)
        table = vectors[list(rows.values())].astype(np.float32, copy=False)
        if len(table) < 2 or not np.isfinite(table).all() or (table == table[0]).all():
            raise ValueError("it has no words with different, finite vectors")
        if table.shape[1] > MOST_DIMENSIONS:
            raise ValueError(f"the vectors have over {MOST_DIMENSIONS:,} dimensions")
        table *= _squares(table).clip(1e-30)[:, None] ** ((power - 1) / 2)
        table -= table.mean(axis=0, dtype=np.float64)
        table *= _USUAL / math.sqrt(_squares(table).mean() / table.shape[1] + 1e-30)
        spellings = np.frombuffer(b"\0".join([*rows, b""]), np.uint8)
        return cls(name, spellings, table.round(out=table).clip(-127, 127, table).astype(np.int8))

    @classmethod
    def restored(cls, name: str | None, arrays: dict[str, Array]) -> Self | None:
        return None if name is None else cls(name, arrays["pieces"], arrays["piece_vectors"])

    def arrays(self) -> dict[str, Array]:
        return {"pieces": self._spellings, "piece_vectors": self.table}

    @property
    def usual_length(self) -> float:
        return _USUAL * math.sqrt(self.table.shape[1])

    def check_classes(self, classes: int) -> None:
        if classes * len(self.table) > MOST_WEIGHTS:
            raise SettingsError(
                f"The {len(self.table):,} vectors of {self.name} can serve up to "
                f"{MOST_WEIGHTS // len(self.table):,} classes, and there are {classes:,}. "
                "Use fewer vectors, or none."
            )

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, Vectors)
            and all(
                map(np.array_equal, self.arrays().values(), other.arrays().values(), strict=True)
            )
        )

    def __repr__(self) -> str:
        return f"<{len(self.table):,} vectors of {self.name}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Vectors, (self.name, self._spellings, self.table)

    def __deepcopy__(self, _: object) -> Self:
        return self


def _in_learnt_scripts(rows: dict[bytes, int]) -> dict[bytes, int]:
    """English vectors have a few Chinese or Arabic letters too, which only say "foreign"."""
    scripts = [_script(piece.decode().lstrip()[0]) for piece in rows]
    least = min(_FEWEST_IN_SCRIPT, _LEAST_SHARE * len(rows))
    learnt = {script for script, pieces in Counter(scripts).items() if pieces >= least} | {""}
    return dict(compress(rows.items(), map(learnt.__contains__, scripts)))


@cache
def _script(character: str) -> str:
    script = unicodedata.name(character, "").partition(" ")[0] if character.isalpha() else ""
    return "CJK" if script in ("HIRAGANA", "KATAKANA") else script


def _squares(table: Array) -> Array:
    return np.asarray(np.einsum("ij,ij->i", table, table, dtype=np.float64))
