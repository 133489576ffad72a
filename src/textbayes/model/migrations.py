"""Turn what an older release saved into the current format, which is all that other code knows."""

import warnings
from typing import Any

import numpy as np

from textbayes.arrays import Array
from textbayes.errors import StemmerWarning
from textbayes.text.roles import has_pictograph
from textbayes.text.stemming import installed_release
from textbayes.vocabulary import keys

# The languages whose stems differ between PyStemmer 3.0 and 3.1, the releases of format 1's time.
_RESTEMMED = (
    *("danish", "english", "estonian", "finnish", "german", "italian", "lithuanian"),
    "norwegian",
)


def from_format_1(
    description: dict[str, Any], arrays: dict[str, Array]
) -> tuple[dict[str, Any], dict[str, Array]]:
    """The same model in format 2. It goes on reading texts as it did when it learnt them."""
    text = description["text"]
    added = {
        "fold_spelling": False,
        "pictographs": _counted_pictographs(arrays, text["punctuation"]),
        "stemmer_release": _presumed_release(text["stem"]),
    }
    description = description | {"text": text | added}
    arrays = arrays | {"fingerprints": np.zeros((0, 5), np.int64)}
    if description["kind"] != "auto":
        return description, arrays
    method = description["method"]
    blend = {name: method[name] for name in ("mix", "bias", "scale")} | {"compression": 0.0}
    # Its estimate may have been untrue, and nothing is left to check it by.
    tuning = method["tuning"] | {"accuracy": None}
    method = method | blend | {"tuning": tuning, "changed": 0, "inherited": blend}
    return description | {"method": method}, arrays | {
        "case_fingerprints": np.zeros(0, np.int64),
        "case_candidates": np.zeros((0, 2), np.int32),
        "case_leads": np.zeros((0, 1, 36), np.float16),
        "case_facts": np.zeros((0, 9), np.int32),
    }


def _counted_pictographs(arrays: dict[str, Array], punctuation: bool) -> bool:
    """Whether the vocabulary shows that ★ and its like were read as emoji, and not as signs.

    Format 1 left that to the installed `regex`. Where nothing shows it, no learnt text is read
    otherwise with signs, so all can still be forgotten.
    """
    spellings = arrays["spellings"].tobytes().decode(errors="replace")
    if spellings.isascii() or not has_pictograph(spellings):
        return False
    words = spellings.split("\0")[:-1]
    kinds = arrays["kinds"][: len(words)]
    tokens = np.flatnonzero(kinds <= keys.NEGATED).tolist()
    # Signs count with punctuation too, but they are never negated or joined in a sequence.
    return any(
        not punctuation or kinds[token] == keys.NEGATED or len(words[token]) > 1
        for token in tokens
        if not words[token].isascii() and has_pictograph(words[token])
    )


def _presumed_release(stem: str | None) -> str | None:
    if stem in _RESTEMMED:
        warnings.warn(
            f"This model does not record which PyStemmer it learnt with, and 3.0 and 3.1 stem "
            f"some {stem.title()} words differently. If it was not {installed_release()}, install "
            "the other. Then load and save the model once, which records the release.",
            StemmerWarning,
            stacklevel=2,
        )
    return None if stem is None else installed_release()
