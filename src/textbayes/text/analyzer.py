"""Text settings made ready for use: the source of extractors, and of tokens as strings."""

import threading
from collections.abc import Callable

from textbayes.arrays import Floats, Ids
from textbayes.inputs.chunks import one_text
from textbayes.text.extractor import NO_IDF, Extractor
from textbayes.text.rule_table import build_rules
from textbayes.text.settings import TextSettings
from textbayes.vocabulary.vocabulary import Vocabulary


class Analyzer:
    def __init__(self, settings: TextSettings) -> None:
        self.settings = settings
        self._rules = build_rules(settings)
        self._local = threading.local()

    def __reduce__(self) -> tuple[Callable[[TextSettings], Analyzer], tuple[TextSettings]]:
        return Analyzer, (self.settings,)

    def extractor(self, idf: Floats = NO_IDF) -> Extractor:
        return Extractor(self.settings, self._rules, idf)

    def locator(self, idf: Floats = NO_IDF) -> Extractor:
        """This thread's extractor for single texts, which also notes where their features are."""
        if not hasattr(self._local, "extractor"):
            self._local.extractor = Extractor(self.settings, self._rules, positions=True)
        extractor: Extractor = self._local.extractor
        extractor.recipe = extractor.recipe._replace(idf=idf)
        return extractor

    def features(self, text: str, tokens_only: bool = False) -> list[str]:
        vocabulary, ids = self.listed(text, tokens_only)
        return vocabulary.names(ids)

    def listed(self, text: str, tokens_only: bool = False) -> tuple[Vocabulary, Ids]:
        """Every occurrence of a feature, by its number in a vocabulary of this text alone."""
        chunk = one_text(text)
        vocabulary = Vocabulary(min(len(text), 1 << 16))
        listing = self.locator().listing(chunk, vocabulary, grow=True, weighted=False)
        return vocabulary, listing.ids[: listing.tokens[0] if tokens_only else None]
