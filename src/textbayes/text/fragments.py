"""List words' character fragments."""

import numpy as np

from textbayes.arrays import Array, Ids, Ints, enlarged
from textbayes.kernels import needs
from textbayes.kernels.fragments import MOST_FRAGMENTS, SPARE_BYTES, list_fragments
from textbayes.kernels.keys import LONGEST_SPELLING
from textbayes.kernels.table import Table
from textbayes.text.vocabulary import Vocabulary


def list_word_fragments(
    vocabulary: Vocabulary, words: Array, fragments: Vocabulary | Table
) -> tuple[Ints, Ids]:
    """Offsets by word, and ids in `fragments`. A vocabulary grows; a bare table is only read."""
    words = words.astype(np.int32)
    text = np.empty(LONGEST_SPELLING + SPARE_BYTES, np.uint8)
    keys = np.empty((MOST_FRAGMENTS, 2), np.int64)
    offsets = np.zeros(len(words) + 1, np.int64)
    out = np.empty(8 * len(words) + MOST_FRAGMENTS, np.int32)
    grow, done = isinstance(fragments, Vocabulary), 0
    while True:
        table = fragments.table if isinstance(fragments, Vocabulary) else fragments
        done, need = list_fragments(
            table, vocabulary.table, words, done, grow, text, keys, offsets, out
        )
        if need == needs.OUTPUT:
            out = enlarged(out, 2 * len(out))
        elif need and isinstance(fragments, Vocabulary):
            fragments.grow()
        else:
            return offsets, out[: offsets[-1]]
