"""Gather a text's evidence by the words that a reader sees, and say how each of them counts."""

import re
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from textbayes.arrays import Array, Bools, Bytes, Floats, Ids
from textbayes.display import shortened
from textbayes.explain.names import AFTER_NEGATION, is_punctuation, is_unspaced, plain_name
from textbayes.explain.segments import Pieces, overlapped
from textbayes.vocabulary import keys

# One word to a reader, but several tokens: @united, e-mail, 3.50, an address, a line of base64.
_COMPOUND = re.compile(r"(?<!\w)[@#$]?[A-Za-z0-9]++(?:(?:://|[+/]++|[-.:@_='’])[A-Za-z0-9]++)*+")
_ENCODED = re.compile(r"(?=.*[A-Z])(?=.*[a-z])[A-Za-z0-9+/]{40,}")
_NOTABLE = 0.25  # of a word's evidence; a role that gives less goes unmentioned
_MOST_ROLES = 2
# Keys for what is no word to a reader. The capitals keep them apart from those of words.
NO_WORDS = ENCODED, PUNCTUATION = "Encoded data", "Punctuation"


class Occurrences(NamedTuple):
    """Each place where a text has a feature. Its tokens come first."""

    names: Array
    kinds: Array
    spans: Ids
    shares: Floats  # of the log odds
    known: Bytes  # as in `Weights`: 0 if unknown, and more for a commoner feature
    guessed_by: Array  # for an unknown word that counts, in what way; or ""


class Words:
    """The words of a text, each distinct one under a key."""

    def __init__(self, text: str, pieces: Pieces, found: Occurrences) -> None:
        self._text, self._found = text, found
        opens = _opens_word(text, pieces, found)
        word_of = opens.cumsum() - 1
        self.spans = np.stack([pieces.spans[opens, 0], pieces.spans[np.roll(opens, -1), 1]], axis=1)
        self.evidence = np.bincount(word_of, pieces.evidence, len(self.spans))
        self.ignored = np.bincount(word_of, ~pieces.unknown | (pieces.evidence != 0)) == 0
        self.written = [text[start:end] for start, end in self.spans.tolist()]
        key_of = {each: _key(each) for each in set(self.written)}
        self.places: dict[str, list[int]] = defaultdict(list)
        for place, word in enumerate(self.written):
            self.places[key_of[word]].append(place)
        self._firsts, self._ends = overlapped(self.spans, found.spans)

    def totals(self) -> dict[str, float]:
        evidence = self.evidence.tolist()
        return {key: sum(evidence[at] for at in places) for key, places in self.places.items()}

    def guessed_by(self, occurrences: Array | slice = slice(None)) -> list[str]:
        """The ways in which unknown words count."""
        return sorted(set(self._found.guessed_by[occurrences]) - {""})

    def name(self, key: str) -> str:
        return key if key in NO_WORDS else shortened(self.written[self.places[key][0]])

    def roles(self, key: str) -> str:
        """The ways in which a word counts, beyond just being there."""
        places, found = np.array(self.places[key]), self._found
        if key == PUNCTUATION:
            return f"“{shortened(' '.join(dict.fromkeys(self.written[at] for at in places)))}”"
        if key == ENCODED:
            return f"such as {shortened(self.written[places[0]])}"
        touched = places.searchsorted(self._ends) - places.searchsorted(self._firsts)
        ours = np.flatnonzero(touched)
        parts = found.shares[ours] * touched[ours] / (self._ends - self._firsts)[ours]
        roles = [f"{len(places):,} times"] * (len(places) > 1)
        roles += [AFTER_NEGATION] * bool((found.kinds[ours] == keys.NEGATED).any())
        roles += [f"judged by its {way}" for way in self.guessed_by(ours)]

        sums: dict[str, float] = defaultdict(float)
        for at, part in zip(ours.tolist(), parts.tolist(), strict=True):
            if part and found.kinds[at] > keys.NEGATED:
                sums[self._role(at)] += part
        if {"near the start", "near the end"} <= sums.keys():  # as in any short text
            del sums["near the start"], sums["near the end"]
        total = parts.sum()
        notable = [role for role in sums if role and sums[role] * total > _NOTABLE * total**2]
        return ", ".join(roles + sorted(notable, key=lambda role: -abs(sums[role]))[:_MOST_ROLES])

    def _role(self, at: int) -> str:
        kind, first, end = self._found.kinds[at], self._firsts[at], self._ends[at]
        if kind == keys.CATEGORY:
            return plain_name(self._found.names[at]).removesuffix(f" ({AFTER_NEGATION})")
        if kind in (keys.FIRST, keys.LAST):
            return "near the start" if kind == keys.FIRST else "near the end"
        phrase = self._text[self.spans[first, 0] : self.spans[end - 1, 1]]
        is_phrase = end - first > 1 and not any(map(is_unspaced, phrase[:1] + phrase[-1:]))
        return f"in “{shortened(phrase)}”" if is_phrase else ""


def _key(word: str) -> str:
    if _ENCODED.fullmatch(word):
        return ENCODED
    return PUNCTUATION if is_punctuation(word) else word.casefold()


def _opens_word(text: str, pieces: Pieces, found: Occurrences) -> Bools:
    """For each piece, whether it begins a word."""
    starts, ends = pieces.spans.T
    compounds = np.arange(len(text))  # by character, where its compound starts
    for match in _COMPOUND.finditer(text):
        compounds[match.start() : match.end()] = match.start()
    opens: Bools = np.diff(compounds[starts], prepend=-1) != 0
    if text.isascii():
        return opens

    # Where no spaces mark the words, the commonest pairs stand for them.
    pairs = np.flatnonzero((found.kinds == keys.NGRAM + 2) & (found.known > 0))
    pairs = pairs[np.lexsort((abs(found.shares[pairs]), found.known[pairs]))[::-1]]
    free = {at for at, start in enumerate(starts.tolist()) if is_unspaced(text[start])}
    for first in overlapped(pieces.spans, found.spans[pairs])[0].tolist():
        if {first, first + 1} <= free and ends[first] == starts[first + 1]:
            free -= {first, first + 1}
            opens[first + 1] = False
    return opens
