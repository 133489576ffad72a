"""Mail

spamassassin, written out as Maildirs, against bogofilter with a cut-off of 0.5. Times are of whole
processes. The test messages are also given with their text in base64, and with a 30 KB attachment.
"""

import csv
import email
import random
import subprocess
import sys
import tempfile
from base64 import encodebytes
from collections.abc import Callable, Iterator
from email.mime.application import MIMEApplication
from email.mime.multipart import MIMEMultipart
from pathlib import Path

from benchmarks.data import Data, Split
from benchmarks.measure import timed
from benchmarks.results import Goal, Row, figure, race


def run(data: Data) -> Iterator[Row]:
    corpus, model = data.corpus("spamassassin"), data.scratch / "model"
    train = data.scratch / "train"
    _write(train, corpus.train)

    def train_peer(folder: str) -> str:
        for flag, label in ("-s", "spam"), ("-n", "ham"):
            _run("bogofilter", "-C", "-d", folder, flag, "-B", train / label)
        return folder

    def verdicts(name: str, change: Callable[[bytes], bytes] = bytes) -> list[str]:
        files = _write(data.scratch / name, corpus.test, change)
        rows = csv.DictReader(_textbayes("predict", model, data.scratch / name).splitlines(True))
        predicted = {row["file"]: row["predicted"] for row in rows}
        return [predicted[str(file)] for file in files]

    _textbayes("train", train, "-o", model)  # to warm the compile cache
    ours = timed(lambda: _textbayes("train", train, "-o", model), enough=5)
    peer = timed(train_peer, lambda: (tempfile.mkdtemp(dir=data.scratch),), enough=5)
    yield race("Time on mail", "`train`", ours.seconds, peer.seconds, Goal(1, 2))

    files = _write(data.scratch / "peer", corpus.test)
    scores = _run("bogofilter", "-C", "-d", peer.result, "-TT", "-B", *files).splitlines()
    sides = {
        "bogofilter": ["spam" if float(line.split()[-1]) >= 0.5 else "ham" for line in scores],
        "textbayes": verdicts("test"),
    }
    for measure, labels, goal in (
        ("All", ("ham", "spam"), Goal(6, 3, at_most=True)),
        ("Hams taken for spam", ("ham",), Goal(3, 0, at_most=True)),
    ):
        wrong = {
            side: sum(a != b and a in labels for a, b in zip(corpus.test.labels, said, strict=True))
            for side, said in sides.items()
        }
        yield Row("Mistakes on mail", {"Mistakes": measure, **wrong}, goal)

    for name, change in ("Base64", _in_base64), ("An attachment", _with_attachment):
        changed = sum(map(str.__ne__, sides["textbayes"], verdicts(name, change), strict=True))
        share = 100 * changed / len(files)
        yield figure("Verdicts that change (%)", name, share, Goal(1, at_most=True))


def _write(folder: Path, split: Split, change: Callable[[bytes], bytes] = bytes) -> list[Path]:
    for label in set(split.labels):
        for name in ("cur", "new", "tmp"):
            (folder / label / name).mkdir(parents=True)
    files = [folder / label / "cur" / str(row) for row, label in enumerate(split.labels)]
    for file, text in zip(files, split.texts, strict=True):
        file.write_bytes(change(text.encode()))
    return files


def _in_base64(raw: bytes) -> bytes:
    message = email.message_from_bytes(raw)
    for part in message.walk():
        if part.get_content_maintype() == "text":
            part.set_payload(encodebytes(part.get_payload(decode=True)).decode())
            del part["Content-Transfer-Encoding"]
            part["Content-Transfer-Encoding"] = "base64"
    return message.as_bytes()


def _with_attachment(raw: bytes) -> bytes:
    body, attachment = email.message_from_bytes(raw), random.Random(raw).randbytes(30_000)
    parts = [body, MIMEApplication(attachment, "pdf", name="document.pdf")]
    message = MIMEMultipart(boundary=attachment[:12].hex(), _subparts=parts)
    for name, value in list(body.raw_items()):
        if not name.lower().startswith(("content-", "mime-")):
            message.set_raw(name, value)
            del body[name]
    return message.as_bytes()


def _textbayes(*arguments: object) -> str:
    return _run(sys.executable, "-m", "textbayes", *arguments)


def _run(*command: object) -> str:
    done = subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8")
    # bogofilter's status is its last verdict, and only 3 is an error.
    if done.returncode > (2 if command[0] == "bogofilter" else 0):
        raise RuntimeError(f"{command[0]} failed:\n{done.stderr}")
    return done.stdout
