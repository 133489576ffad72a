"""Whether two models read texts so alike that their counts can be added."""

from dataclasses import fields, replace

import numpy as np

from textbayes.errors import ChangeError
from textbayes.methods.method import Method, check_mergeable
from textbayes.text.roles import has_pictograph
from textbayes.text.settings import TextSettings
from textbayes.vocabulary import keys

_FROM_FORMAT_1 = (
    "Cannot merge these models: one was first saved in model format 1, and so {}. Train that one "
    "again with this release, or teach its texts to the other."
)


def common_settings(ours: Method, theirs: Method, chosen: bool) -> TextSettings:
    """The settings under which both would have counted what they did.

    `chosen` says whether `fold_spelling` is the user's choice, and not just the model's age.
    """
    first, second = ours.analyzer.settings, theirs.analyzer.settings
    if first.fold_spelling != second.fold_spelling and not chosen:
        raise ChangeError(_FROM_FORMAT_1.format("keeps apart spellings such as café and cafe"))
    for field in fields(TextSettings):
        if field.name != "pictographs":
            check_mergeable(field.name, getattr(first, field.name), getattr(second, field.name))
    if first.pictographs == second.pictographs:
        return first
    older, newer = (theirs, ours) if first.pictographs else (ours, theirs)
    # Without punctuation the older one dropped them, so nothing shows whether it met any.
    if first.punctuation and not (first.negators and _holds_pictograph(older)):
        return replace(first, pictographs=True)
    if not _holds_pictograph(newer):
        return replace(first, pictographs=False)
    raise ChangeError(
        _FROM_FORMAT_1.format("takes signs such as ★ for punctuation, which the other has as words")
    )


def _holds_pictograph(method: Method) -> bool:
    vocabulary = method.counts.vocabulary
    counted = np.flatnonzero(method.counts.summary()[0])
    words = counted[vocabulary.kinds[counted] <= keys.NEGATED]
    return has_pictograph(vocabulary.spellings(words).decode(errors="replace"))
