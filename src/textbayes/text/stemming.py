"""Snowball stems, and whether the installed release gives the ones that a model learnt."""

import warnings
from collections.abc import Callable
from functools import cache

from textbayes.errors import StemmerWarning
from textbayes.text.settings import TextSettings
from textbayes.text.spelling import plainly
from textbayes.vocabulary.vocabulary import compose, decompose

# These stemmers need no accents, and some are misled by them. The others know endings by theirs.
_NEED_NO_ACCENTS = ("arabic", "english", "porter", "russian")


class MissingStemmerError(ValueError):
    """A model stems a language that the installed PyStemmer does not have."""


def stemming(settings: TextSettings) -> Callable[[list[str]], list[str]]:
    """A function from words to their stems, spelled as the kernels hold them."""
    import Stemmer

    snowball = Stemmer.Stemmer(settings.stem, 0)
    spell = plainly if settings.fold_spelling else decompose

    def stems(words: list[str]) -> list[str]:
        if settings.fold_spelling and settings.stem in _NEED_NO_ACCENTS:
            words = [compose(plainly(word)) for word in words]
        pairs = zip(snowball.stemWords(words), words, strict=True)
        return [spell(stem or word) for stem, word in pairs]

    return stems


@cache
def installed_release() -> str:
    """Such as "3.1". Snowball changes its stems between these, and not in a patch."""
    from importlib.metadata import version  # Stemmer.version() says 2.0.1 in release 3.0

    return ".".join(version("PyStemmer").split(".")[:2])


def stemmer_mismatch(settings: TextSettings) -> str | None:
    """Why words may now get other stems than a model with these settings learnt, if they may."""
    learnt = settings.stemmer_release
    if settings.stem is None or learnt == installed_release():
        return None
    return (
        f"its stems come from PyStemmer {learnt}, and {installed_release()} is installed "
        f'(`pip install "pystemmer=={learnt}.*"` brings them back)'
    )


def check_stemmer(settings: TextSettings) -> None:
    if settings.stem is None:
        return
    import Stemmer

    if settings.stem not in Stemmer.algorithms():
        remedy = stemmer_mismatch(settings) or "PyStemmer is too old. Upgrade it"
        raise MissingStemmerError(f"There is no stemmer for {settings.stem!r}, because {remedy}.")


def warn_of_mismatch(settings: TextSettings) -> None:
    if mismatch := stemmer_mismatch(settings):
        message = f"This model may miss some words until it is trained again: {mismatch}."
        warnings.warn(message, StemmerWarning, stacklevel=3)
