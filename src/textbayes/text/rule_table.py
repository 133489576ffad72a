"""Build the kernels' table of negators, stop words and lexicon entries."""

import re
from dataclasses import replace

import numpy as np

from textbayes.arrays import Ids
from textbayes.inputs.chunks import pack_strings
from textbayes.text import rules as roles
from textbayes.text.extractor import NO_RULES, Extractor
from textbayes.text.rules import Rules
from textbayes.text.settings import LONGEST_NGRAM, TextSettings
from textbayes.text.spelling import plainly
from textbayes.vocabulary import keys
from textbayes.vocabulary.vocabulary import Vocabulary, compose, decompose

_WILDCARD = re.compile(r"[^\W_]+\*")
_LONGEST_WILDCARD = 62
_OPPOSITES = {"positive": "negative", "negative": "positive"}


def build_rules(settings: TextSettings) -> Rules:
    if not (settings.negators or settings.stop_words or settings.lexicon):
        return NO_RULES
    # Most words have no rule, and a mostly empty table says so in one step.
    table = Vocabulary(8 * (len(settings.negators) + len(settings.stop_words)) + 4096)
    phrases = Extractor(
        replace(settings.bare(), ngrams=LONGEST_NGRAM, fold_spelling=settings.fold_spelling)
    )
    negators = _add_phrases(table, phrases, settings.negators)
    stop_words = _add_phrases(table, phrases, settings.stop_words)
    lexicon = {entry: names for entry, names in settings.lexicon.items() if entry[-1:] != "*"}
    wildcards = {}
    for entry in sorted(settings.lexicon.keys() - lexicon.keys()):
        if _WILDCARD.fullmatch(compose(plainly(entry)) if settings.fold_spelling else entry):
            wildcards[entry[:-1]] = settings.lexicon[entry]
        else:  # an emoticon keeps its star; a phrase matches without it
            lexicon[re.sub(r"(?<=\w)\*$", "", entry)] = settings.lexicon[entry]
    words = _add_phrases(table, phrases, list(lexicon))
    prefixes, prefix_lengths = _add_prefixes(table, list(wildcards), settings)

    entries = np.concatenate([words, prefixes], axis=1)
    owners, categories = _add_categories(table, entries, [*lexicon.values(), *wildcards.values()])
    role_of = np.zeros(len(table) + 1, np.uint8)  # the last takes the -1 of unusable entries
    role_of[negators] |= roles.NEGATOR
    role_of[stop_words] |= (
        roles.STOP_UNLESS_NEGATED if settings.keep_negated_stop_words else roles.STOP
    )
    role_of[words] |= roles.IN_LEXICON
    role_of[table.parts(np.flatnonzero(table.kinds >= keys.NGRAM))[:, 0]] |= roles.OPENS_PHRASE
    offsets = np.searchsorted(owners, np.arange(len(table) + 1)).astype(np.int32)
    return Rules(table.table, role_of, offsets, categories, prefix_lengths)


def _letter_cases(words: list[str], lowercase: bool) -> list[list[str]]:
    """Where case is kept, a rule also matches its word in lower case, capitalised and capitals."""
    cases = [] if lowercase else [str.lower, str.capitalize, str.upper]
    return [words, *([case(word) for word in words] for case in cases)]


def _add_phrases(table: Vocabulary, extractor: Extractor, phrases: list[str]) -> Ids:
    """Each phrase's entry, by letter case; -1 if it has no token or too many."""
    entries = []
    for cased in _letter_cases(phrases, extractor.settings.lowercase):
        listing = extractor.listing(pack_strings(cased), table, grow=True, weighted=False)
        longest_ngram = np.append(listing.ids, -1)[listing.offsets[1:] - 1]
        usable = (listing.tokens > 0) & (listing.tokens <= LONGEST_NGRAM)
        entries.append(np.where(usable, longest_ngram, -1))
    return np.array(entries, np.int32)


def _add_prefixes(
    table: Vocabulary, prefixes: list[str], settings: TextSettings
) -> tuple[Ids, int]:
    lowercase, spell = settings.lowercase, plainly if settings.fold_spelling else decompose
    folded = [prefix.casefold() for prefix in prefixes] if lowercase else prefixes
    cases = [list(map(spell, cased)) for cased in _letter_cases(folded, lowercase)]
    lengths = {len(prefix.encode()) for cased in cases for prefix in cased}
    entries = np.array([table.add_words(cased, keys.PREFIX) for cased in cases], np.int32)
    return entries, sum(1 << length for length in lengths if length <= _LONGEST_WILDCARD)


def _add_categories(table: Vocabulary, entries: Ids, names: list[list[str]]) -> tuple[Ids, Ids]:
    """One row for each entry and category, sorted by entry: the entries, and their features."""
    distinct = sorted({name for group in names for name in group})
    negated = [_OPPOSITES.get(name, f"NOT_{name}") for name in distinct]
    features = np.stack([table.add_words(side, keys.CATEGORY) for side in (distinct, negated)], 1)
    number = {name: index for index, name in enumerate(distinct)}
    categories = np.array([number[name] for group in names for name in group], np.int64)
    owners = np.repeat(entries, [len(group) for group in names], axis=1).astype(np.int64)
    pairs = np.unique((owners << 32 | categories)[owners >= 0])
    return (pairs >> 32).astype(np.int32), features[pairs & 0xFFFFFFFF]
