"""Text settings made ready for use: the source of extractors, and of tokens as strings."""

import threading
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from textbayes.arrays import Floats, Ids, Ints
from textbayes.errors import DataError
from textbayes.inputs.chunks import pack_strings
from textbayes.kernels.listing import Listing
from textbayes.text.extractor import NO_IDF, Extractor
from textbayes.text.rules import build_rules
from textbayes.text.settings import TextSettings
from textbayes.text.vocabulary import Vocabulary


class Reading(NamedTuple):
    """One text's features, in a vocabulary of their own."""

    vocabulary: Vocabulary
    listing: Listing
    token_spans: Ids  # start and end, in characters of the original text
    match_spans: Ids

    def covered_tokens(self, settings: TextSettings) -> tuple[Ints, Ints]:
        """The first and last token of each feature but the lexicon matches, in listing order."""
        tokens = np.arange(len(self.token_spans))
        sizes = range(min(settings.ngrams, len(tokens)))
        edges = [tokens[: settings.edges], tokens[max(len(tokens) - settings.edges, 0) :]]
        firsts = np.concatenate([*(tokens[: len(tokens) - size] for size in sizes), *edges])
        return firsts, np.concatenate([*(tokens[size:] for size in sizes), *edges])


class Analyzer:
    def __init__(self, settings: TextSettings) -> None:
        self.settings = settings
        self._rules = build_rules(settings)
        self._local = threading.local()

    def __reduce__(self) -> tuple[Callable[[TextSettings], "Analyzer"], tuple[TextSettings]]:
        return Analyzer, (self.settings,)

    def extractor(self, idf: Floats = NO_IDF) -> Extractor:
        return Extractor(self.settings, self._rules, idf)

    def read(self, text: str) -> Reading:
        if not isinstance(text, str):
            raise DataError(f"Give one text as a string, not {type(text).__name__}.")
        extractor = getattr(self._local, "extractor", None)
        if extractor is None:
            extractor = self._local.extractor = Extractor(
                self.settings, self._rules, positions=True
            )
        vocabulary = Vocabulary(min(len(text), 1 << 16))
        listing = extractor.listing(pack_strings([text]), vocabulary, grow=True, weighted=False)
        scratch, tokens = extractor.scratch, listing.tokens[0]
        matches = scratch.matches[: listing.matches[0]]

        def spans(starts: Ids, ends: Ids) -> Ids:
            return np.stack([scratch.origins[starts], scratch.origins[ends - 1] + 1], axis=1)

        token_spans = spans(scratch.starts[:tokens], scratch.ends[:tokens])
        return Reading(vocabulary, listing, token_spans, spans(matches[:, 1], matches[:, 2]))

    def tokenize(self, text: str) -> list[str]:
        vocabulary, listing, token_spans, _ = self.read(text)
        return vocabulary.names(listing.ids[: len(token_spans)])

    def features(self, text: str) -> list[str]:
        vocabulary, listing, _, _ = self.read(text)
        return vocabulary.names(listing.ids)
