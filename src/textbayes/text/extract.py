"""From one text's bytes to the ids of its features. All other kernels start here."""

from typing import NamedTuple

from textbayes.arrays import Bytes, Floats, Ids, Ints
from textbayes.jit import needs
from textbayes.jit.compiling import helper, inline
from textbayes.text.fold import fold
from textbayes.text.markup import blank_markup
from textbayes.text.respell import respell_tokens
from textbayes.text.rules import Rules, Stems, apply_rules, apply_stems
from textbayes.text.scratch import Scratch
from textbayes.text.split import split
from textbayes.vocabulary.hash_table import ABSENT, HashTable, look_up, look_up_all
from textbayes.vocabulary.keys import FIRST, LAST, NGRAM, joined_key, spelled_key, with_kind


class Recipe(NamedTuple):
    characters: Ints
    lower: bool
    plain: Ints  # the table for `respell`; empty when spellings are kept
    strip: int
    keep_signs: bool
    rules: Rules
    stems: Stems
    ngrams: int
    edges: int  # how many words at each end of a text also count as FIRST or LAST
    weighting: int
    idf: Floats  # by feature, for TFIDF


@inline
def _token_spellings(stem_of: Ids, of_stems: Bytes, of_words: Bytes) -> Bytes:
    """The buffer that the tokens' long keys point into."""
    if len(stem_of):
        return of_stems
    return of_words


@inline
def _fold(recipe: Recipe, scratch: Scratch, data: Bytes, start: int, end: int) -> int:
    folded, marks, origins = scratch.folded, scratch.marks, scratch.origins
    return fold(data, start, end, recipe.characters, recipe.lower, folded, marks, origins)


@inline
def tokenize(
    recipe: Recipe, scratch: Scratch, data: Bytes, start: int, end: int
) -> tuple[int, int]:
    """Fill in the tokens and lexicon matches, and return their numbers; or a need, and 0."""
    folded = scratch.folded
    length = _fold(recipe, scratch, data, start, end)
    if length < 0:
        return length, 0
    if recipe.strip:
        blank_markup(folded, length, recipe.strip)
    has_rules = len(recipe.rules.roles) > 0
    count = split(folded, length, recipe.keep_signs or has_rules, scratch.starts, scratch.ends)
    for token in range(count):
        first = scratch.starts[token]
        low, high = spelled_key(folded, first, scratch.ends[token] - first)
        scratch.keys[token, 0], scratch.keys[token, 1] = low, high
    respelled = len(recipe.plain) > 0 and respell_tokens(
        recipe.plain, folded, scratch.starts, scratch.ends, count, scratch.keys
    )

    matches = 0
    if has_rules:
        count, matches = apply_rules(recipe.rules, scratch, count, recipe.keep_signs)
    if matches > len(scratch.matches):
        return needs.SCRATCH, 0
    if len(recipe.stems.stem_of):
        if respelled:  # rules match plain spellings, but a stemmer may need the accents back
            _fold(recipe, scratch, data, start, end)
        if apply_stems(recipe.stems, scratch, count):
            return needs.STEMS, 0
    return count, matches


@inline
def _note_extents(scratch: Scratch, at: int, count: int, first: int, size: int) -> None:
    """For `count` features from place `at` on, each of `size` tokens, starting at token `first`."""
    for index in range(count if len(scratch.extents) else 0):
        scratch.extents[at + index, 0] = scratch.starts[first + index]
        scratch.extents[at + index, 1] = scratch.ends[first + index + size - 1]


@inline
def _key_edges(scratch: Scratch, tokens: int, most: int, keys: Ints, at: int) -> int:
    """Write the keys of the first and last words, features `at` and on. Return their number."""
    words, edge = scratch.keys, min(most, tokens)
    for first in range(edge):
        last = tokens - edge + first
        keys[first, 0], keys[first, 1] = words[first, 0], with_kind(words[first, 1], FIRST)
        keys[edge + first, 0] = words[last, 0]
        keys[edge + first, 1] = with_kind(words[last, 1], LAST)
    _note_extents(scratch, at, edge, 0, 1)
    _note_extents(scratch, at + edge, edge, tokens - edge, 1)
    return 2 * edge


@inline
def _add_derived(
    recipe: Recipe, vocabulary: HashTable, scratch: Scratch, tokens: int, source: Bytes, grow: bool
) -> int:
    """Append n-grams and edge words to the words in `scratch.found`. Return the length or a need.

    The edge words are looked up with the longest n-grams, so that their waits for memory overlap.
    """
    found, keys, heads, total = scratch.found, scratch.derived_keys, 0, tokens
    longest = max(min(recipe.ngrams, tokens), 2)
    for size in range(2, longest + 1):
        count = max(tokens - size + 1, 0) if size <= recipe.ngrams else 0
        for at in range(count):
            low, high = joined_key(found[heads + at], found[at + size - 1], NGRAM + size)
            keys[at, 0], keys[at, 1] = low, high
        _note_extents(scratch, total, count, 0, size)
        if size == longest:
            count += _key_edges(scratch, tokens, recipe.edges, keys[count:], total + count)
        if look_up_all(vocabulary, keys, source, grow, found[total : total + count]):
            return needs.VOCABULARY
        heads, total = total, total + count
    return total


@helper
def ignore_token(recipe: Recipe, scratch: Scratch, tokens: int, token: int) -> None:
    """Take a token, and every n-gram and edge word that holds it, for unknown."""
    at = 0
    for size in range(1, min(recipe.ngrams, tokens) + 1):
        for first in range(max(token - size + 1, 0), min(token, tokens - size) + 1):
            scratch.found[at + first] = ABSENT
        at += tokens - size + 1
    edge = min(recipe.edges, tokens)
    if token < edge:
        scratch.found[at + token] = ABSENT
    if token >= tokens - edge:
        scratch.found[at + 2 * edge + token - tokens] = ABSENT


@inline
def extract(
    recipe: Recipe,
    vocabulary: HashTable,
    scratch: Scratch,
    data: Bytes,
    start: int,
    end: int,
    grow: bool,
) -> tuple[int, int, int]:
    """Fill `scratch.found` with a text's features, ABSENT for those not in the vocabulary.

    They come in this order: tokens, n-grams by size, first words, last words, lexicon matches.
    Returns the numbers of features, tokens and matches; or a need, in the place of the first.
    """
    tokens, matches = tokenize(recipe, scratch, data, start, end)
    if tokens < 0:
        return tokens, 0, 0
    keys, found = scratch.keys, scratch.found
    source = _token_spellings(recipe.stems.stem_of, recipe.stems.stems.spellings, scratch.folded)
    if look_up_all(vocabulary, keys, source, grow, found[:tokens]):
        return needs.VOCABULARY, 0, 0
    _note_extents(scratch, 0, tokens, 0, 1)
    total = _add_derived(recipe, vocabulary, scratch, tokens, source, grow)
    if total < 0:
        return total, 0, 0

    categories = recipe.rules.table
    for match in range(matches):
        entry = scratch.matches[match, 0]
        low, high = categories.keys[entry, 0], categories.keys[entry, 1]
        found[total] = look_up(vocabulary, low, high, categories.spellings, grow)
        if found[total] < ABSENT:
            return found[total], 0, 0
        for side in range(2 if len(scratch.extents) else 0):
            scratch.extents[total, side] = scratch.matches[match, 1 + side]
        total += 1
    return total, tokens, matches
