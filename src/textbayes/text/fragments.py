"""List words' character fragments."""

import numpy as np

from textbayes.arrays import Array, Ids, Ints, enlarged
from textbayes.kernels import needs
from textbayes.kernels.fragments import MOST_FRAGMENTS, SPARE_BYTES, list_fragments
from textbayes.kernels.keys import LONGEST_SPELLING
from textbayes.text.vocabulary import Vocabulary


def list_word_fragments(
    vocabulary: Vocabulary, words: Array, fragments: Vocabulary
) -> tuple[Ints, Ids]:
    """Offsets by word, and ids in `fragments`."""
    words = words.astype(np.int32)
    text = np.empty(LONGEST_SPELLING + SPARE_BYTES, np.uint8)
    keys = np.empty((MOST_FRAGMENTS, 2), np.int64)
    offsets = np.zeros(len(words) + 1, np.int64)
    out = np.empty(8 * len(words) + MOST_FRAGMENTS, np.int32)
    done = 0
    while True:
        done, need = list_fragments(
            fragments.table, vocabulary.table, words, done, text, keys, offsets, out
        )
        if need == needs.OUTPUT:
            out = enlarged(out, 2 * len(out))
        elif need:
            fragments.grow()
        else:
            return offsets, out[: offsets[-1]]
