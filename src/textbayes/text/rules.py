"""Apply stop words, negation, stemming and lexicons to a text's tokens."""

from typing import NamedTuple

from textbayes.arrays import Bytes, Ids, Ids2D
from textbayes.jit import needs
from textbayes.jit.compiling import inline
from textbayes.text.scratch import Scratch
from textbayes.text.split import is_sign
from textbayes.vocabulary.hash_table import ABSENT, HashTable, look_up, look_up_all
from textbayes.vocabulary.keys import (
    NEGATED,
    NGRAM,
    PREFIX,
    joined_key,
    kind_of,
    spelled_key,
    with_kind,
)

# An entry's roles.
NEGATOR = 1
STOP = 2
STOP_UNLESS_NEGATED = 4
IN_LEXICON = 8
OPENS_PHRASE = 16

_STOPPED = -2  # in the place of the entry of a token that is to be dropped


class Rules(NamedTuple):
    table: HashTable  # a phrase is an n-gram of its tokens' entries
    roles: Bytes
    category_offsets: Ids  # by entry, into `categories`
    categories: Ids2D  # each row has two entries: the category, and what negation makes of it
    prefix_lengths: int  # bit n is set if some wildcard has n bytes


class Stems(NamedTuple):
    words: HashTable
    stems: HashTable
    stem_of: Ids  # by word; empty when stemming is off


@inline
def _longest_phrase(
    rules: Rules, entries: Ids, first: int, count: int, role: int
) -> tuple[int, int]:
    """The longest entry with this role that starts at token `first`, and the token after it."""
    best, best_end = ABSENT, first
    entry, end = entries[first], first + 1
    while entry >= 0:
        if rules.roles[entry] & role:
            best, best_end = entry, end
        if end == count or entries[end] < 0 or not rules.roles[entry] & OPENS_PHRASE:
            break
        low, high = joined_key(entry, entries[end], NGRAM + end - first + 1)
        entry, end = look_up(rules.table, low, high, rules.table.spellings, False), end + 1
    return best, best_end


@inline
def _longest_wildcard(rules: Rules, folded: Bytes, start: int, end: int) -> int:
    for length in range(min(end - start, 62), 0, -1):
        if rules.prefix_lengths >> length & 1:
            low, high = spelled_key(folded, start, length)
            entry = look_up(rules.table, low, with_kind(high, PREFIX), folded, False)
            if entry >= 0:
                return entry
    return ABSENT


@inline
def _match_lexicon(
    rules: Rules, scratch: Scratch, token: int, count: int, negated: bool, matches: int
) -> tuple[int, int]:
    """Note the categories of what starts at `token`. Return the matches and the next token."""
    entry, end = _longest_phrase(rules, scratch.entries, token, count, IN_LEXICON)
    if entry < 0 and rules.prefix_lengths:
        end = token + 1
        entry = _longest_wildcard(rules, scratch.folded, scratch.starts[token], scratch.ends[token])
    if entry >= 0:
        for row in range(rules.category_offsets[entry], rules.category_offsets[entry + 1]):
            if matches < len(scratch.matches):
                scratch.matches[matches, 0] = rules.categories[row, int(negated)]
                scratch.matches[matches, 1] = scratch.starts[token]
                scratch.matches[matches, 2] = scratch.ends[end - 1]
            matches += 1
    return matches, end


@inline
def _follow_rules(rules: Rules, scratch: Scratch, count: int) -> tuple[int, bool]:
    """Mark the negated and the stopped tokens. Return the matches, and whether any is stopped."""
    entries = scratch.entries
    matches = negator_end = stop_end = match_end = 0
    in_scope, has_wildcards = False, rules.prefix_lengths != 0
    for token in range(count):
        if (entries[token] < 0) & (not in_scope) & (not has_wildcards):
            continue
        sign = is_sign(scratch.folded, scratch.starts[token])
        negated = in_scope & (not sign) & (token >= negator_end)
        in_scope &= (not sign) | (token < negator_end)
        if entries[token] >= 0:
            _, end = _longest_phrase(rules, entries, token, count, NEGATOR)
            if end > token:
                in_scope, negated, negator_end = True, False, end
            role = STOP if negated else STOP | STOP_UNLESS_NEGATED
            _, end = _longest_phrase(rules, entries, token, count, role)
            stop_end = max(stop_end, end * (end > token))
        if len(rules.categories) and token >= match_end:
            matches, match_end = _match_lexicon(rules, scratch, token, count, negated, matches)
        scratch.keys[token, 1] = with_kind(scratch.keys[token, 1], NEGATED * negated)
        entries[token] = _STOPPED if negator_end <= token < stop_end else ABSENT
    return matches, stop_end > 0


@inline
def apply_rules(rules: Rules, scratch: Scratch, count: int, keep_signs: bool) -> tuple[int, int]:
    """Drop and mark tokens in place. Return how many are left, and how many lexicon matches."""
    keys, starts, ends, entries = scratch.keys, scratch.starts, scratch.ends, scratch.entries
    look_up_all(rules.table, keys, scratch.folded, False, entries[:count])
    matches, any_stopped = _follow_rules(rules, scratch, count)
    if keep_signs and not any_stopped:
        return count, matches
    kept = 0
    for token in range(count):
        start, low, high = starts[token], keys[token, 0], keys[token, 1]
        starts[kept], ends[kept], keys[kept, 0], keys[kept, 1] = start, ends[token], low, high
        kept += (keep_signs | (not is_sign(scratch.folded, start))) & (entries[token] != _STOPPED)
    return kept, matches


@inline
def apply_stems(stems: Stems, scratch: Scratch, count: int) -> int:
    """Replace each token's key by that of its text's stem. Return a need, or needs.NOTHING."""
    keys, plain, words = scratch.keys, scratch.derived_keys, scratch.entries
    for token in range(count):
        start = scratch.starts[token]
        low, high = spelled_key(scratch.folded, start, scratch.ends[token] - start)
        plain[token, 0], plain[token, 1] = low, high
    look_up_all(stems.words, plain, scratch.folded, False, words[:count])
    for token in range(count):
        if words[token] == ABSENT:
            return needs.STEMS
        stem, kind = stems.stem_of[words[token]], kind_of(keys[token, 1])
        keys[token, 0] = stems.stems.keys[stem, 0]
        keys[token, 1] = with_kind(stems.stems.keys[stem, 1], kind)
    return needs.NOTHING
