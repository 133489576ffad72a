"""Cut a word into the pieces that have vectors, the longest first, as WordPiece does.

A piece that starts a word is spelled with a blank before it. So that few lengths need be tried,
a small table tells, by a hash of four bytes, the lengths of the pieces that start with them.
"""

import numpy as np

from textbayes.arrays import Array, Bytes, Ids, Ints
from textbayes.jit.compiling import inline, kernel
from textbayes.jit.intrinsics import load8, lowest_bit
from textbayes.vocabulary.fragments import SPARE_BYTES
from textbayes.vocabulary.hash_table import ABSENT, HashTable, look_up, write_spelling
from textbayes.vocabulary.keys import LONGEST_SPELLING, PIECE, kind_of, spelled_key, with_kind
from textbayes.vocabulary.vocabulary import Vocabulary

MOST_PIECES = 5  # a word that needs more is foreign to the vectors, or no word
LONGEST_PIECE = 48  # bytes. A length n is bit LONGEST_PIECE - n, so the lowest bit is the longest
NO_LENGTHS: Ints = np.zeros(0, np.int64)
_SHORT = 0b111 << LONGEST_PIECE - 3  # the lengths under four
_HASH_BITS = 14


@inline
def _bucket(text: Bytes, at: int) -> int:
    return (load8(text, at) * 0x9E3779B1 & 0xFFFFFFFF) >> 32 - _HASH_BITS


@kernel
def note_lengths(table: HashTable, text: Bytes, lengths: Ints) -> None:
    for entry in range(table.used[0]):
        low, high = table.keys[entry, 0], table.keys[entry, 1]
        if kind_of(high) == PIECE:
            length = write_spelling(low, high, table.spellings, text, 0)
            lengths[_bucket(text, 0)] |= 1 << LONGEST_PIECE - min(length, LONGEST_PIECE)


def lengths_of(pieces: Vocabulary) -> Ints:
    """The table of lengths, which is empty if no key is a piece."""
    lengths = np.zeros(1 << _HASH_BITS, np.int64)
    note_lengths(pieces.table, _room_for_a_word(), lengths)
    return lengths if lengths.any() else NO_LENGTHS


@inline
def cut_word(pieces: HashTable, lengths: Ints, text: Bytes, end: int, out: Ids) -> int:
    """Write the pieces of the word from `text[1]` to `end`, and return how many."""
    text[0] = 32
    start = count = 0
    while start < end:
        if count == MOST_PIECES:
            return 0
        fitting = -1 << LONGEST_PIECE - min(end - start, LONGEST_PIECE)
        untried, piece, length = (lengths[_bucket(text, start)] | _SHORT) & fitting, ABSENT, 1
        while untried and piece == ABSENT:
            length, untried = LONGEST_PIECE - lowest_bit(untried), untried & untried - 1
            low, high = spelled_key(text, start, length)
            piece = look_up(pieces, low, with_kind(high, PIECE), text, False)
        if piece != ABSENT and start + length > 1:
            out[count] = piece
            count += 1
        elif start:  # only the blank may be passed over, as in scripts that have no spaces
            return 0
        start += length
    return count


@kernel
def cut_words(
    pieces: HashTable,
    lengths: Ints,
    vocabulary: HashTable,
    words: Ids,
    text: Bytes,
    offsets: Ints,
    out: Ids,
) -> None:
    for index in range(len(words)):
        low, high = vocabulary.keys[words[index], 0], vocabulary.keys[words[index], 1]
        end = write_spelling(low, high, vocabulary.spellings, text, 1)
        count = cut_word(pieces, lengths, text, end, out[offsets[index] :])
        offsets[index + 1] = offsets[index] + count


def list_word_pieces(vocabulary: Vocabulary, words: Array, pieces: Vocabulary) -> tuple[Ints, Ids]:
    """Offsets by word, and ids in `pieces`, which has some."""
    offsets, out = np.zeros(len(words) + 1, np.int64), np.empty(MOST_PIECES * len(words), np.int32)
    tables = pieces.table, lengths_of(pieces), vocabulary.table
    cut_words(*tables, words.astype(np.int32), _room_for_a_word(), offsets, out)
    return offsets, out[: offsets[-1]]


def _room_for_a_word() -> Bytes:
    return np.zeros(LONGEST_SPELLING + SPARE_BYTES, np.uint8)
