"""Character n-grams of a word, which let a word borrow evidence from words spelled like it."""

import numpy as np

from textbayes.arrays import Array, Bytes, Ids, Ints, Ints2D, enlarged
from textbayes.jit import needs
from textbayes.jit.compiling import inline, kernel
from textbayes.vocabulary.hash_table import HashTable, look_up_all, write_spelling
from textbayes.vocabulary.keys import FRAGMENT, LONGEST_SPELLING, spelled_key, with_kind
from textbayes.vocabulary.vocabulary import Vocabulary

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
    fragments: HashTable,
    vocabulary: HashTable,
    words: Ids,
    first: int,
    text: Bytes,
    keys: Ints2D,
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


def list_word_fragments(
    vocabulary: Vocabulary, words: Array, fragments: Vocabulary
) -> tuple[Ints, Ids]:
    """Offsets by word, and ids in `fragments`."""
    words = words.astype(np.int32)
    text = np.empty(LONGEST_SPELLING + SPARE_BYTES, np.uint8)
    keys = np.empty((MOST_FRAGMENTS, 2), np.int64)
    offsets = np.zeros(len(words) + 1, np.int64)
    out = np.empty(8 * len(words) + MOST_FRAGMENTS, np.int32)

    def step(first: int) -> tuple[int, int]:
        return list_fragments(
            fragments.table, vocabulary.table, words, first, text, keys, offsets, out
        )

    def supply(_: int, need: int) -> None:
        nonlocal out
        if need == needs.OUTPUT:
            out = enlarged(out, 2 * len(out))
        else:
            fragments.grow()

    needs.run_to_end(step, supply)
    return offsets, out[: offsets[-1]]


class FragmentLister:
    """Lists the fragments of a growing vocabulary's words. It keeps its last list to go on from."""

    def __init__(self) -> None:
        self._last: tuple[Vocabulary, int, Ints, Ints, Ids] | None = None

    def __call__(self, vocabulary: Vocabulary, words: Ints) -> tuple[Vocabulary, Ints, Ids]:
        """The fragments, with offsets by word and ids among them."""
        fresh = Vocabulary(), 0, words[:0], np.zeros(1, np.int64), np.zeros(0, np.int32)
        fragments, size, listed, offsets, ids = self._last or fresh
        if len(fragments) != size or not np.array_equal(words[: len(listed)], listed):
            fragments, size, listed, offsets, ids = (
                fresh  # words have gone, or other keys have come
            )
        ends, more = list_word_fragments(vocabulary, words[len(listed) :], fragments)
        offsets, ids = np.append(offsets, ends[1:] + len(ids)), np.append(ids, more)
        self._last = fragments, len(fragments), words, offsets, ids
        return fragments, offsets, ids
