"""Check the options that users give, and spell them out as plain values."""

import math
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral, Real
from os import PathLike
from typing import Any

import numpy as np

from textbayes.errors import SettingsError
from textbayes.inputs.labels import Label, plain_label
from textbayes.methods.balance import ByClass
from textbayes.text.settings import ENGLISH_NEGATORS
from textbayes.vectors.table import Vectors

WordList = Iterable[str] | PathLike[str]
LexiconSource = str | PathLike[str] | Iterable[str | PathLike[str]] | Mapping[str, Any]
ClassNumbers = str | Mapping[Any, float] | Sequence[float] | None
CLASS_KEYWORDS = {"class_prior": "uniform", "class_weight": "balanced"}

# Snowball knows its languages by name and by code, but the stop lists go by code alone.
_LANGUAGE_CODES = {
    "arabic": "ar",
    "armenian": "hy",
    "basque": "eu",
    "catalan": "ca",
    "chinese": "zh",
    "czech": "cs",
    "danish": "da",
    "dutch": "nl",
    "english": "en",
    "esperanto": "eo",
    "estonian": "et",
    "finnish": "fi",
    "french": "fr",
    "german": "de",
    "greek": "el",
    "hindi": "hi",
    "hungarian": "hu",
    "indonesian": "id",
    "irish": "ga",
    "italian": "it",
    "japanese": "ja",
    "korean": "ko",
    "lithuanian": "lt",
    "norwegian": "no",
    "persian": "fa",
    "polish": "pl",
    "portuguese": "pt",
    "romanian": "ro",
    "russian": "ru",
    "spanish": "es",
    "swedish": "sv",
    "thai": "th",
    "turkish": "tr",
    "ukrainian": "uk",
    "vietnamese": "vi",
}


class Lexicon(dict[str, list[str]]):
    """A lexicon that has been read: each entry's categories."""


def one_of(name: str, value: Any, choices: Sequence[Any]) -> Any:
    if not isinstance(value, str | None) or value not in choices:
        raise SettingsError(f"{name} is {value!r}. Use one of: {', '.join(map(repr, choices))}.")
    return plain_label(value)


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise SettingsError(f"{name} is {value!r}. Use True or False.")
    return bool(value)


def whole_number(name: str, value: object, highest: float = math.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not 1 <= int(value) <= highest:
        bounds = "of 1 or more" if highest == math.inf else f"from 1 to {highest}"
        raise SettingsError(f"{name} is {value!r}. Give a whole number {bounds}.")
    return int(value)


def positive_number(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise SettingsError(f"{name} is {value!r}. Give a finite number above 0.")
    return float(value)


def word_list(name: str, words: Any) -> list[str]:
    if isinstance(words, PathLike):
        from textbayes.files.lexicons import read_word_list

        words = read_word_list(words)
    if isinstance(words, str) or not isinstance(words, Iterable) or iter(words) is words:
        raise SettingsError(f"{name} is {words!r:.60}. Give a list of words, or a Path to a file.")
    if not all(isinstance(word, str) for word in words):
        raise SettingsError(f"{name} holds something other than a string. Give a list of words.")
    return sorted(set(map(str, words)))


def negators(negation: Any) -> list[str]:
    if negation is None or isinstance(negation, bool | np.bool_):
        return ENGLISH_NEGATORS if negation else []
    return word_list("negation", negation)


def stop_words(option: Any) -> list[str]:
    if not isinstance(option, str):
        return [] if option is None else word_list("stop_words", option)
    import stopwordsiso

    code = _LANGUAGE_CODES.get(option.lower(), option.lower())
    if not stopwordsiso.has_lang(code):
        raise SettingsError(
            f"There are no stop words for the language {option!r}. Give a list of words, or one "
            f"of: {', '.join(sorted(stopwordsiso.langs()))}."
        )
    return sorted(stopwordsiso.stopwords(code))


def stemmer(language: object) -> str | None:
    if language is None:
        return None
    import Stemmer

    names = {code: name for name, code in _LANGUAGE_CODES.items()}
    name = str(language).lower()
    if (name := names.get(name, name)) not in Stemmer.algorithms():
        raise SettingsError(
            f"There is no stemmer for the language {language!r}. "
            f"Use one of: {', '.join(Stemmer.algorithms())}."
        )
    return name


def lexicon(source: Any) -> Lexicon:
    if source is None or isinstance(source, Lexicon):
        return source or Lexicon()
    from textbayes.files.lexicons import read_lexicon

    return Lexicon({entry: list(names) for entry, names in sorted(read_lexicon(source).items())})


def vectors(source: object) -> Vectors | None:
    if source is None or isinstance(source, Vectors):
        return source
    from textbayes.vectors.reading import read_vectors

    return read_vectors(source)


def by_class(name: str, option: Any, labels: list[Label]) -> ByClass:
    """None, the keyword, or pairs of label and number. A sequence follows the sorted `labels`."""
    keyword = CLASS_KEYWORDS[name]
    if option is None or (isinstance(option, str) and option == keyword):
        return option
    if isinstance(option, str) or not isinstance(option, Iterable):
        raise SettingsError(
            f"{name} is {option!r}. Use None, {keyword!r}, or a mapping from label to number."
        )
    if hasattr(option, "items"):
        pairs = list(option.items())
    elif len(numbers := list(option)) == len(labels):
        pairs = list(zip(labels, numbers, strict=True))
    else:
        raise SettingsError(
            f"{name} has {len(numbers)} numbers for {len(labels)} classes. "
            "Give a mapping from label to number."
        )
    checked = [
        [plain_label(key), positive_number(f"{name}[{key!r}]", value)] for key, value in pairs
    ]
    return sorted(checked, key=repr)


def check_named_classes(name: str, setting: ByClass, labels: list[Label]) -> None:
    """A label that no text has is most likely a slip."""
    present = set(labels)
    for label, _ in setting if isinstance(setting, list) else []:
        if label not in present:
            raise SettingsError(
                f"{name} names {label!r}, which no text has as its label. "
                f"The labels include {', '.join(map(repr, labels[:10]))}."
            )


def as_option(setting: ByClass) -> Any:
    return dict(setting) if isinstance(setting, list) else setting
