"""Blank out URLs, @handles and HTML in folded text. Blanking keeps every position as it was."""

from textbayes.arrays import Bytes
from textbayes.jit.compiling import helper, inline
from textbayes.jit.intrinsics import bytes_between, load8, lowest_bit
from textbayes.text.fold import BEFORE_SIGN, is_alphanumeric

KEEP_ALL = 0
URLS = 1
WEB = 2  # URLs, @handles, HTML tags and HTML entities

_AMPERSAND, _HASH, _DOT, _SLASH, _COLON, _SEMICOLON = b"&#./:;"
_OPEN, _CLOSE, _AT, _UNDERSCORE, _QUOTE, _BANG, _QUERY, _COMMA, _BRACKET = b'<>@_"!?,)'
_SCHEME_END = int.from_bytes(b"://", "little")
_WWW = int.from_bytes(b"www", "little")
_LONGEST_ENTITY = 10


@inline
def _is_letter(byte: int) -> bool:
    return 97 <= byte | 32 <= 122


@inline
def _url_end(text: Bytes, at: int) -> int:
    while text[at] > 32 and text[at] not in (_OPEN, _CLOSE, _QUOTE, BEFORE_SIGN):
        at += 1
    while text[at - 1] in (_DOT, _COMMA, _BANG, _QUERY, _SEMICOLON, _BRACKET):
        at -= 1  # this belongs to the sentence
    return at


@inline
def _url_around(text: Bytes, at: int) -> tuple[int, int]:
    """The span of the URL whose "://" or "www." has its sign at `at`; empty if there is none."""
    start = at
    if load8(text, at) & 0xFFFFFF == _SCHEME_END:
        while _is_letter(text[start - 1]):
            start -= 1
    elif (
        text[at] == _DOT
        and at > 3
        and (load8(text, at - 3) | 0x202020) & 0xFFFFFF == _WWW
        and not is_alphanumeric(text[at - 4])
        and is_alphanumeric(text[at + 1])
    ):
        start = at - 3
    return start, _url_end(text, at) if start < at else at


@inline
def _markup_end(text: Bytes, at: int, length: int) -> int:
    """The end of the tag, entity or handle that starts at `at`; `at` if none does."""
    sign, end = text[at], at + 1
    if sign == _OPEN and (_is_letter(text[end]) or text[end] in (_SLASH, _BANG, _QUERY)):
        while end < length and text[end] not in (_OPEN, _CLOSE):
            end += 1
        return end + 1 if text[end] == _CLOSE else at
    if sign == _AMPERSAND:
        while end < at + _LONGEST_ENTITY and (is_alphanumeric(text[end]) or text[end] == _HASH):
            end += 1
        return end + 1 if text[end] == _SEMICOLON and end > at + 2 else at
    if sign == _AT and not is_alphanumeric(text[at - 1]):
        while is_alphanumeric(text[end]) or text[end] == _UNDERSCORE:
            end += 1
        return end if end > at + 1 else at
    return at


@helper
def blank_markup(text: Bytes, length: int, strip: int) -> None:
    for base in range(0, length, 64):
        signs = bytes_between(text, base, _DOT, _DOT) | bytes_between(text, base, _COLON, _COLON)
        if strip == WEB:
            signs |= bytes_between(text, base, _OPEN, _AT)
            signs |= bytes_between(text, base, _AMPERSAND, _AMPERSAND)
        while signs:
            at = base + lowest_bit(signs)
            signs ^= 1 << at - base
            start, end = _url_around(text, at)
            if start == end and strip == WEB:
                end = _markup_end(text, at, length)
            for blanked in range(start, end):
                text[blanked] = 32
