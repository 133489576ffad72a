"""Character n-grams of a word, which let a word borrow evidence from words spelled like it."""

from textbayes.arrays import Bytes, Ids, Ints
from textbayes.kernels import needs
from textbayes.kernels.jit import inline, kernel
from textbayes.kernels.keys import FRAGMENT, spelled_key, with_kind
from textbayes.kernels.table import Table, look_up_all, write_spelling

MOST_FRAGMENTS = 32  # of one word; what is longer is seldom a word
SPARE_BYTES = 32  # that `append_fragments` needs in `text`, beside the word's own


@inline
def append_fragments(
    low: int, high: int, source: Bytes, text: Bytes, at: int, keys: Ints, count: int
) -> tuple[int, int]:
    """Append a word with a blank on each side to `text`, and its runs of four characters to `keys`.

    Returns the new lengths of both.
    """
    end = write_spelling(low, high, source, text, at + 1) + 1
    text[at], text[end - 1], text[end] = 32, 32, 0
    most = count + MOST_FRAGMENTS
    first = second = third = fourth = -1  # where the last four characters start
    for place in range(at, end + 1):
        if text[place] & 0xC0 == 0x80:
            continue
        if first >= 0:
            low, high = spelled_key(text, first, place - first)
            keys[count, 0], keys[count, 1] = low, with_kind(high, FRAGMENT)
            count += 1
            if count == most:
                break
        first, second, third, fourth = second, third, fourth, place
    return end, count


@kernel
def list_fragments(
    fragments: Table,
    vocabulary: Table,
    words: Ids,
    first: int,
    text: Bytes,
    keys: Ints,
    offsets: Ints,
    out: Ids,
) -> tuple[int, int]:
    """List the fragments of these words. Returns the word that it stopped at, and the need."""
    for index in range(first, len(words)):
        if offsets[index] + MOST_FRAGMENTS > len(out):
            return index, needs.OUTPUT
        low, high = vocabulary.keys[words[index], 0], vocabulary.keys[words[index], 1]
        _, count = append_fragments(low, high, vocabulary.spellings, text, 0, keys, 0)
        end = offsets[index + 1] = offsets[index] + count
        if look_up_all(fragments, keys, text, True, out[offsets[index] : end]):
            return index, needs.VOCABULARY
    return len(words), needs.NOTHING
