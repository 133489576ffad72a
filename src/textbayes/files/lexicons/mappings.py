"""Lexicons given as a Python mapping or a JSON object."""

import json
import math
from collections.abc import Mapping
from numbers import Real
from pathlib import Path
from typing import Any

from textbayes.errors import SettingsError
from textbayes.files.lexicons.entries import POLARITIES, Lines, Pairs, by_sign, fault


def mapping_pairs(mapping: Mapping[Any, Any], name: str) -> Pairs:
    pairs = []
    has_lists = False
    for word, value in mapping.items():
        if isinstance(value, list | tuple | set | frozenset):
            categories, has_lists = list(value), True
        elif isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value):
            categories = by_sign(float(value))
        else:
            categories = [value]
        if not all(isinstance(part, str) and part.strip() for part in (word, *categories)):
            raise SettingsError(
                f"{name} takes {word!r} to {value!r}. "
                "Take each word to a category, a list of categories or a finite score."
            )
        pairs += [(word, category) for category in categories]
    if not pairs:
        raise SettingsError(f"{name} has no entries. Add words with a category or a score.")
    # Words outnumber their categories, so lists that hold more names than there are keys may
    # well be lists of words.
    named = {category for _, category in pairs if category.lower() not in POLARITIES}
    keys_are_polarities = all(word.lower() in POLARITIES for word in mapping)
    if named and (keys_are_polarities or (has_lists and len(named) >= len(mapping))):
        raise SettingsError(
            f"{name} may take categories to words, but it must take words to categories, as in "
            "{'good': 'positive', 'great': 'positive'}. Turn it round. If its keys are words "
            "already, give a list of mappings, each with one category for a word."
        )
    return pairs


def read_json(path: Path, lines: Lines) -> Pairs:
    try:
        mapping = json.loads("\n".join(line for _, line in lines))
    except json.JSONDecodeError as error:
        raise fault(path, lines[error.lineno - 1][0], f"{error.msg}. Mend the JSON.") from None
    if not isinstance(mapping, dict):
        raise fault(path, lines[0][0], 'expected a JSON object, such as {"good": "positive"}.')
    return mapping_pairs(mapping, str(path))
