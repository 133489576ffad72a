"""A mail message as the text that a model learns from.

What a saved model knows of mail is in these terms, so a change here changes its answers.
"""

import binascii
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, pairwise
from typing import NamedTuple

import webencodings
from fast_mail_parser import ParseError, PyLazyMimePart, parse_email_tree

# Only so much of a message is read, which bounds the time and memory that any message can take.
MESSAGE_BYTES = 1 << 20
_MOST_PARTS = 100
HEADER_NAME = rb"[!-9;-~]{1,200}[ \t]?:"

Headers = dict[str, list[str]]

# Chosen by cross-validation. Naming them keeps out whatever filters and mail readers add.
_LEARNT_HEADERS = (
    *("subject", "from", "to", "cc", "reply-to"),
    *("x-mailer", "user-agent", "content-type", "message-id"),
)
_SPAM_TAG = re.compile(r"(?i)[\[{*]{1,9} ?(?:\w{1,9} )?(?:spam|junk)\b[^\]}*]{0,20}[\]}*]{1,9}:? *")
_RELAY = re.compile(r"(?a)[ (\[@]([\w-]++\.[\w.-]++)")
_LINK_HOST = re.compile(r"(?i)\s*(?:https?:)?//(?:[^/?#]*@)?([^/?#:\s]+)")
_HIDDEN = '[hidden], [style*="display:none" i], [style*="display: none" i]'
_CHARSET = re.compile(r"""(?i)charset\s*=\s*["']?([\w.:-]+)""")

_UNDECODED = b"x-undecoded-"
_NOT_BASE64 = re.compile(rb"(?s)(?:=|\n\r?\n(?![\w+/=\r]*+(?:\n|$))).*|[^A-Za-z0-9+/]")
_ENVELOPE = re.compile(rb"(?:%b)?(?:>?From .*\n)*[ \t]*" % BOM_UTF8)
_HEADER_BLOCK = re.compile(rb"(?:%b.*\n?(?:[ \t].*\n?)*+)++" % HEADER_NAME)
_USUAL_HEADER = re.compile(
    rb"(?im)^(from|to|subject|date|received|return-path|delivered-to|message-id|mime-version"
    rb"|content-type|content-transfer-encoding):"
)


class Message(NamedTuple):
    sender: str
    date: str
    subject: str
    text: str  # It starts with an empty line, so that it is never taken for a message again.


def is_message(start: bytes) -> bool:
    """Whether bytes open as mail does. "From: May" and "To: June" above a table do not."""
    block = _HEADER_BLOCK.match(_without_envelope(start[:MESSAGE_BYTES]))
    if not block or len(set(_USUAL_HEADER.findall(block[0]))) < 2:
        return False
    return b"@" in block[0] or b"content-" in block[0].lower()


def read_message(raw: bytes) -> Message:
    """Any bytes give a message, however malformed."""
    raw = _without_envelope(raw[:MESSAGE_BYTES])
    if b">From " in raw:  # An mbox quotes such lines, and a message must read alike out of one.
        raw = re.sub(rb"(?m)^>+From ", b"From ", raw)
    headers, contents = _parse(raw if re.match(HEADER_NAME, raw) else b"\n" + raw)
    sender, date, subject = (headers.get(name, [""])[0] for name in ("from", "date", "subject"))
    headers["subject"] = [_SPAM_TAG.sub("", subject)] if subject else []
    lines = [f"{name}: {value}" for name in _LEARNT_HEADERS for value in headers.get(name, ())]
    relays = " ".join(dict.fromkeys(_RELAY.findall(" ".join(headers.get("received", ())))))
    pieces = filter(None, map(str.strip, [*lines, *contents, relays]))
    return Message(sender, date, subject, "\n".join(["", *pieces]).replace("\r", ""))


def _without_envelope(raw: bytes) -> bytes:
    return _ENVELOPE.sub(b"", raw, count=1)


def _parse(raw: bytes) -> tuple[Headers, list[str]]:
    with suppress(ParseError):
        return _parse_parts(raw)
    # With no structure to go by, all that is below the headers is plain text.
    head, *body = re.split(rb"(?m)^\r?\n", raw, maxsplit=1)
    headers = {}
    with suppress(ParseError):
        headers = _headers(parse_email_tree(head, mode="lazy"))
    return headers, [_decoded(content, "") for content in body]


def _parse_parts(raw: bytes) -> tuple[Headers, list[str]]:
    root = parse_email_tree(_made_safe(raw), mode="lazy")
    for part in root.children:  # SpamAssassin wraps what it catches in a report of its own.
        if part.is_message and "x-spam-type=" in str(_headers(part).get("content-type")):
            root = part.children[0]
    headers = _headers(root)
    return headers, list(_contents(root, headers, is_root=True))


def _made_safe(raw: bytes) -> bytes:
    """Cut a message at its limit of parts, and keep the parser from decoding any of them.

    The parser overflows its stack on thousands of levels, which an encoded part could hide. It
    also refuses base64 that was cut short or given a mailing list's footer.
    """
    lower = raw.lower()
    beyond = next(islice(re.finditer(rb"content-type\s*:", lower), _MOST_PARTS, None), None)
    end = beyond.start() if beyond else len(raw)
    cuts = [match.start() for match in re.finditer(b"content-transfer-encoding", lower[:end])]
    return _UNDECODED.join(raw[start:stop] for start, stop in pairwise([0, *cuts, end]))


def _headers(part: PyLazyMimePart) -> Headers:
    return {name.lower(): values for name, values in part.headers.items()}


def _contents(part: PyLazyMimePart, headers: Headers, is_root: bool = False) -> Iterator[str]:
    kind = part.content_type
    readable = kind.startswith(("text/plain", "text/html", "multipart/")) or "/" not in kind
    attached = not is_root and (part.filename or part.disposition == "attachment")
    if attached or not (readable or part.is_message):
        yield f"attachment: {kind} {part.filename}"
    elif part.children:
        for child in part.children:
            yield from _contents(child, _headers(child))
    elif (content := part.content) is None:
        raise ParseError("no part is where the boundary says")
    else:
        text = _decoded(_unpacked(content, headers), headers.get("content-type", [""])[0])
        yield _visible(text) if kind.startswith("text/html") else text


def _unpacked(content: bytes, headers: Headers) -> bytes:
    """Undo the transfer encoding. Base64 ends at its padding, or at a paragraph of other text."""
    content = content.replace(_UNDECODED, b"")
    encoding = str(headers.get(f"{_UNDECODED.decode()}content-transfer-encoding")).lower()
    if "base64" in encoding:
        digits = _NOT_BASE64.sub(b"", content.lstrip())
        return binascii.a2b_base64(digits[: len(digits) - (len(digits) % 4 == 1)] + b"==")
    return binascii.a2b_qp(content) if "quoted-printable" in encoding else content


def _decoded(content: bytes, content_type: str) -> str:
    # A message in a cell has been decoded once already, and its charset is no longer true.
    if not content.isascii():
        with suppress(UnicodeError):
            return content.decode()
    named = _CHARSET.search(content_type)
    return str(
        webencodings.decode(content, (named and webencodings.lookup(named[1])) or "ascii")[0]
    )


def _visible(html: str) -> str:
    """The text that a reader sees, and the hosts that links and images lead to."""
    import turbohtml  # Late, since every file that is read comes by this module.

    page = turbohtml.parse(html, positions=False)
    hosts = dict.fromkeys(host[1] for link in page.links() if (host := _LINK_HOST.match(link.url)))
    return "\n".join([page.remove(_HIDDEN).to_text(), *hosts])
