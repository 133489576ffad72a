"""Cut a word into the pieces that have vectors, the longest first, as WordPiece does.

A piece that starts a word is spelled with a blank before it.
"""

import numpy as np

from textbayes.arrays import Array, Bytes, Ids, Ints
from textbayes.jit.compiling import helper, kernel
from textbayes.vocabulary.fragments import SPARE_BYTES
from textbayes.vocabulary.hash_table import ABSENT, HashTable, look_up, write_spelling
from textbayes.vocabulary.keys import LONGEST_SPELLING, PIECE, spelled_key, with_kind
from textbayes.vocabulary.vocabulary import Vocabulary

MOST_PIECES = 5  # a word that needs more is foreign to the vectors, or no word
LONGEST_PIECE = 48  # bytes


@helper
def cut_word(pieces: HashTable, low: int, high: int, source: Bytes, text: Bytes, out: Ids) -> int:
    """Write the ids of a word's pieces, and return how many. `text` is working space."""
    end = write_spelling(low, high, source, text, 1)
    text[0], text[end] = 32, 0
    start = count = 0
    while start < end:
        stop, piece = min(end, start + LONGEST_PIECE), ABSENT
        while stop > max(start, 1):
            if text[stop] & 0xC0 != 0x80:
                low, high = spelled_key(text, start, stop - start)
                piece = look_up(pieces, low, with_kind(high, PIECE), text, False)
                if piece != ABSENT:
                    break
            stop -= 1
        if piece != ABSENT and count < MOST_PIECES:
            out[count] = piece
            count += 1
        elif start:  # only the blank may be passed over, as in scripts that have no spaces
            return 0
        start = stop
    return count


@kernel
def cut_words(
    pieces: HashTable, vocabulary: HashTable, words: Ids, text: Bytes, offsets: Ints, out: Ids
) -> None:
    for index in range(len(words)):
        low, high = vocabulary.keys[words[index], 0], vocabulary.keys[words[index], 1]
        count = cut_word(pieces, low, high, vocabulary.spellings, text, out[offsets[index] :])
        offsets[index + 1] = offsets[index] + count


def list_word_pieces(vocabulary: Vocabulary, words: Array, pieces: Vocabulary) -> tuple[Ints, Ids]:
    """Offsets by word, and ids in `pieces`."""
    text = np.empty(LONGEST_SPELLING + SPARE_BYTES, np.uint8)
    offsets, out = np.zeros(len(words) + 1, np.int64), np.empty(MOST_PIECES * len(words), np.int32)
    cut_words(pieces.table, vocabulary.table, words.astype(np.int32), text, offsets, out)
    return offsets, out[: offsets[-1]]
