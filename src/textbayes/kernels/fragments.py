"""Character n-grams of a word, which let a word borrow evidence from words spelled like it."""

from textbayes.arrays import Bytes, Ids, Ints
from textbayes.kernels import needs
from textbayes.kernels.jit import helper, kernel
from textbayes.kernels.keys import FRAGMENT, spelled_key, with_kind
from textbayes.kernels.table import ABSENT, Table, look_up, write_spelling

CHARACTERS = 4
MOST_FRAGMENTS = 32  # of one word; what is longer is seldom a word


@helper
def find_fragments(
    fragments: Table, low: int, high: int, source: Bytes, word: Bytes, grow: bool, out: Ids, at: int
) -> int:
    """Append the ids of a word's known fragments to `out`. Return the new end, or a need.

    The word has a blank on each side. `word` is scratch space for it.
    """
    length = write_spelling(low, high, source, word, 1) + 1
    word[0], word[length - 1], word[length] = 32, 32, 0
    start = end = characters = 0
    while end < length and characters < MOST_FRAGMENTS + CHARACTERS - 1:
        end, characters = end + 1, characters + 1
        while word[end] & 0xC0 == 0x80:
            end += 1
        if characters < CHARACTERS:
            continue
        low, high = spelled_key(word, start, end - start)
        fragment = look_up(fragments, low, with_kind(high, FRAGMENT), word, grow)
        if fragment < ABSENT:
            return fragment
        out[at] = fragment
        at += fragment != ABSENT
        start += 1
        while word[start] & 0xC0 == 0x80:
            start += 1
    return at


@kernel
def list_fragments(
    fragments: Table,
    vocabulary: Table,
    words: Ids,
    first: int,
    grow: bool,
    word: Bytes,
    offsets: Ints,
    out: Ids,
) -> tuple[int, int]:
    """List the fragments of these words. Returns the word that it stopped at, and the need."""
    for index in range(first, len(words)):
        if offsets[index] + MOST_FRAGMENTS > len(out):
            return index, needs.OUTPUT
        low, high = vocabulary.keys[words[index], 0], vocabulary.keys[words[index], 1]
        end = find_fragments(
            fragments, low, high, vocabulary.spellings, word, grow, out, offsets[index]
        )
        if end < 0:
            return index, end
        offsets[index + 1] = end
    return len(words), needs.NOTHING
