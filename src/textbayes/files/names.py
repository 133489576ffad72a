"""The names that people give to text and label columns."""

import re

from textbayes.files.table import Request

# "text" and "label" themselves win over the others.
_TEXT = """text texts body comment comments content description document email headline message
    messages msg phrase post question query review reviews reviewtext sentence sms subject title
    tweet tweets tweettext commenttext utterance texte texto testo tekst текст 文本"""
_LABEL = """label labels category class classification emotion intent language polarity sentiment
    tag target topic categoria catégorie categoría etiqueta kategorie klasse метка 标签"""
TEXT_NAMES = frozenset(_TEXT.split())
LABEL_NAMES = frozenset(_LABEL.split())


def plain(name: str) -> str:
    """Reduce a name so that `Review Text`, `review_text` and `reviewText` are the same."""
    return re.sub(r"[\s_]+", "", name).lower()


def expected_names(request: Request) -> frozenset[str]:
    """The names that show a row to be the header."""
    remembered = [*request.remembered.get("text", []), request.remembered.get("label")]
    given = [*request.text, request.label, request.was, request.weight, *remembered]
    names = {plain(name) for name in given if isinstance(name, str) and not name.isdecimal()}
    return (TEXT_NAMES | LABEL_NAMES | names) - class_names(request) - {""}


def class_names(request: Request) -> set[str]:
    return {plain(str(label)) for label in request.classes}


def is_number(cell: str) -> bool:
    return re.fullmatch(r"\s*[-+]?\d[\d.,]*\s*", cell) is not None
