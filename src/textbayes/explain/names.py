"""Features' names as a reader would write them."""

import re

from textbayes.text.roles import role_name

NEGATED = "NOT_"
AFTER_NEGATION = "after a negation"
_OPENING, _CLOSING = "@#$(¿¡-", ".,!?:;)%-"
_CATEGORY = re.compile(rf"\[({NEGATED})?(\S.*)\]", re.DOTALL)


def is_punctuation(text: str) -> bool:
    """Whether it has nothing but signs. Emoji count as words."""
    return all(role_name(each) in ("sign", "ascii_sign", "space") for each in text)


def is_unspaced(character: str) -> bool:
    """Whether it is of a script such as Chinese, in which each character is a token."""
    return role_name(character) == "solo"


def plain_name(feature: str) -> str:
    """`NOT_good` is `good (after a negation)`, and the pair `好 吃` is `好吃`."""
    if category := _CATEGORY.fullmatch(feature):
        return f"listed as {category[2]}" + f" ({AFTER_NEGATION})" * bool(category[1])
    name, *others = (token.removeprefix(NEGATED) for token in feature.split(" "))
    for token in filter(None, others):
        unspaced = is_unspaced(name[-1:] or " ") or is_unspaced(token[0])
        name += token if unspaced or name[-1:] in _OPENING or token in _CLOSING else f" {token}"
    if feature.startswith(NEGATED):
        return f"{name} ({AFTER_NEGATION})"
    return f"{name} (punctuation)" if is_punctuation(name) else name
