"""`textbayes filter`."""

import io
import re
import shutil
import sys
from itertools import chain
from typing import BinaryIO

from textbayes.cli.arguments import ModelPath
from textbayes.cli.models import open_model
from textbayes.display import one_line
from textbayes.errors import TextBayesError
from textbayes.files.atomic import STANDARD_OUTPUT, explained_write_errors

_OUR_HEADER = re.compile(rb"(?i)x-textbayes-")
_PIECE_BYTES = 1 << 16


def filter_mail(model_path: ModelPath) -> None:
    """Pass a mail message from standard input on, with its label in a header."""
    from textbayes.inputs.message import MESSAGE_BYTES

    message = sys.stdin.buffer
    start = message.read(MESSAGE_BYTES) + message.readline(_PIECE_BYTES)
    verdict: list[str] = []
    try:
        verdict = _verdict(model_path, start)
    except TextBayesError:
        raise
    except Exception as error:  # The mail system must hear "try again", whatever went wrong.
        raise TextBayesError(f"The message got no label: {error!r}.") from error
    finally:  # A caller that ignores the exit status still gets its message.
        with (
            explained_write_errors(STANDARD_OUTPUT),
            open(sys.stdout.fileno(), "wb", closefd=False) as out,
        ):
            _pass_on(start, message, verdict, out)


def _verdict(model_path: str, start: bytes) -> list[str]:
    from email.header import Header

    from textbayes.inputs.message import read_message

    model, message = open_model(model_path, jobs=1), read_message(start)
    cells = {"from": message.sender, "date": message.date, "subject": message.subject}
    columns = model.metadata.get("columns", {}).get("text", ["text"])
    text = "\n".join(map(cells.__getitem__, columns)) if {*columns} <= {*cells} else message.text
    answers = model.answer([text])
    labels, confidences = answers.classes[answers.best], answers.confidence
    if (given := answers.given) is not None:  # A header each, which a rule can match whole.
        labels, confidences = answers.classes[given.lists.numbers], given.probabilities
    lines = []
    for label, confidence in zip(map(one_line, labels), confidences, strict=True):
        if not label.isascii() or len(label) > 900 or "=?" in label:
            label = Header(label, "utf-8").encode()
        lines += f"X-Textbayes-Label: {label}".split("\n")
        lines.append(f"X-Textbayes-Confidence: {confidence:.4f}")
    return lines


def _pass_on(start: bytes, rest: BinaryIO, verdict: list[str], out: BinaryIO) -> None:
    """Write the message with these header lines at its top, and none that pose as ours."""
    head = io.BytesIO(start)
    if re.match(rb"From .*\n", start):  # An mbox's own line stays first.
        out.write(head.readline())
    ending = b"\r\n" if re.match(rb".*\r\n", start[head.tell() :]) else b"\n"
    out.writelines(line.encode() + ending for line in verdict)
    forged, line_starts = False, True
    for piece in chain(head, iter(lambda: rest.readline(_PIECE_BYTES), b"")):
        if line_starts and not piece.startswith((b" ", b"\t")):
            forged = bool(_OUR_HEADER.match(piece))
        if not forged:
            out.write(piece)
        if line_starts and piece in (ending, b"\n"):
            break
        line_starts = piece.endswith(b"\n")
    out.write(head.read())
    shutil.copyfileobj(rest, out)
