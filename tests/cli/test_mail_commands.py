import csv
import email
import email.policy
import mailbox
import os
import pickle
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from letters import BODIES, fill, letter, write_maildirs

from textbayes import NaiveBayes, load, read

MANUAL = Path(__file__).parents[2] / "docs" / "mail.md"
SPAM, HAM = bytes(letter("a free casino prize", cte="base64")), bytes(letter("the meeting agenda"))
ENVELOPE = b"From ann@example.org Mon Jan  4 10:00:00 2027\n"
OURS = re.compile(rb"X-Textbayes-Label: (\w+)(\r?\n)X-Textbayes-Confidence: [01]\.\d{4}\2")


@pytest.fixture(autouse=True)
def _model(cli, folder):
    write_maildirs(folder / "mail")
    cli("train mail -o mail.tb")


def filtered(message, *arguments):
    command = [sys.executable, "-m", "textbayes", "filter", *(arguments or ["mail.tb"])]
    return subprocess.run(command, input=message, capture_output=True)


def test_a_message_is_one_row(cli):
    Path("one.eml").write_bytes(SPAM)
    fill(mailbox.mbox("box"), BODIES["ham"] * 50)
    first, *rest = cli("predict mail.tb one.eml box").rows
    assert list(first.items())[:-1] == [
        ("file", "one.eml"),
        ("from", "Ann <ann@example.org>"),
        ("date", "Mon, 04 Jan 2027 10:00:00 +0000"),
        ("subject", "hello"),
        ("predicted", "spam"),
    ]
    assert [row["predicted"] for row in rest] == ["ham"] * 150
    assert cli("predict mail.tb", stdin=SPAM.decode()).rows[0]["confidence"] == first["confidence"]


def test_a_message_in_a_cell_gets_the_answer_of_its_file(cli):
    latin = bytes(letter("lunch à la café", charset="iso-8859-1"))
    cells = [SPAM.decode(), bytes(letter("a free casino prize")).decode(), latin.decode("latin-1")]
    with Path("cells.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["id", "text"], *enumerate(cells)])
    Path("spam.eml").write_bytes(SPAM)
    Path("latin.eml").write_bytes(latin)
    files = cli("predict mail.tb spam.eml spam.eml latin.eml").rows
    assert [row["predicted"] for row in files] == ["spam", "spam", "ham"]
    expected = pytest.approx([float(row["confidence"]) for row in files])
    for line in "cells.csv", "cells.csv spam.eml":
        rows = cli(f"predict mail.tb {line}").rows
        assert [float(row["confidence"]) for row in rows[:3]] == expected
    for model in load("mail.tb"), pickle.loads(pickle.dumps(load("mail.tb"))):
        assert model.predict_proba(iter(cells)).max(axis=1) == expected
        assert [model.explain(cell).probability for cell in cells] == expected
        assert model.score(cells, ["spam", "spam", "ham"]) == 1
    why = cli("explain mail.tb - --json", stdin=cells[0]).out
    assert "casino" in why


def test_a_model_reads_cells_as_mail_once_it_has_learnt_mail(file_of):
    cell, texts, labels = SPAM.decode(), ["good", "bad"], ["ham", "spam"]

    def plain():
        return NaiveBayes().fit(texts, labels)

    mail = NaiveBayes().fit(read("mail"))
    assert "casino" not in plain().tokenize(cell)
    for model in plain().partial_fit(read("mail")), plain().merge(mail):
        assert "casino" in model.tokenize(cell)
        assert "casino" not in model.fit(texts, labels).tokenize(cell)
    before = file_of(mail)
    Path("one.eml").write_bytes(SPAM)
    mail.partial_fit([cell], ["ham"]).relabel([cell], ["ham"], ["spam"])
    mail.forget(read("one.eml", as_label="spam"))
    mail.partial_fit(read("one.eml", as_label="ham")).forget([cell], ["ham"])
    assert file_of(mail) == before


def test_a_delivered_message_is_learnt_and_forgotten_as_a_label(cli):
    before = load("mail.tb")
    cli("learn mail.tb - --as Spam", stdin=SPAM.decode())
    assert load("mail.tb").class_documents_ == {"ham": 3, "spam": 4}
    Path("delivered").write_bytes(filtered(ENVELOPE + SPAM).stdout)
    cli("forget mail.tb delivered --as spam")
    assert load("mail.tb").class_documents_ == before.class_documents_
    assert load("mail.tb").vocabulary_size_ == before.vocabulary_size_


@pytest.mark.parametrize(
    "message",
    [
        ENVELOPE + SPAM + b"X-Textbayes-Label: in the body\n",
        SPAM.replace(b"\n", b"\r\n"),
        b"X-Long: " + b"x" * 3_000_000 + b"\n" + SPAM + b"\xff\0" * 3_000_000,
        bytes(range(256)),
        b"",
    ],
    ids=["mbox", "crlf", "large", "binary", "empty"],
)
def test_the_message_goes_through_byte_for_byte(message):
    done = filtered(message)
    ours = OURS.match(done.stdout, len(ENVELOPE) * message.startswith(ENVELOPE))
    assert done.returncode == 0
    assert done.stdout[: ours.start()] + done.stdout[ours.end() :] == message
    assert (ours[2] == b"\r\n") == message.endswith(b"\r\n")


def test_forged_headers_are_removed():
    forged = b"x-textbayes-LABEL : ham\n\tfolded\nX-Textbayes-Confidence: 1\n"
    done = filtered(forged + SPAM.replace(b"\n\n", b"\n\r\n" + forged + b"\n", 1))
    assert OURS.sub(b"", done.stdout, count=1) == SPAM.replace(b"\n\n", b"\n\r\n\n", 1)


def test_a_label_stays_inside_its_header():
    NaiveBayes().fit(["casino", "agenda"], ["спам\r\nBcc: x", "ham"]).save("odd.tb")
    message = email.message_from_bytes(filtered(SPAM, "odd.tb").stdout, policy=email.policy.default)
    assert message["X-Textbayes-Label"].startswith("спам")
    assert "Bcc" not in message


def test_any_failure_says_to_try_again():
    Path("cut.tb").write_bytes(Path("mail.tb").read_bytes()[:-9])
    for model in ["missing.tb", "cut.tb"]:
        done = filtered(SPAM, model)
        assert (done.returncode, done.stdout) == (75, SPAM)
        assert done.stderr.startswith(b"Error: ")
    assert filtered(SPAM, "--no-such-flag").returncode == 75


@pytest.mark.skipif(not shutil.which("procmail"), reason="needs procmail")
def test_procmail_delivers_by_the_manuals_recipe(folder):
    recipe = re.search(r"(?s)```procmail\n(.*?)```", MANUAL.read_text("utf-8"))[1]
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.defpath])
    settings = f"HOME={folder}\nMAILDIR={folder}\nDEFAULT={folder}/inbox/\nPATH={path}\n"
    Path("procmailrc").write_text(settings + recipe)

    def deliver(message):
        command = ["procmail", "-p", "-m", folder / "procmailrc"]
        return subprocess.run(command, input=message, capture_output=True).returncode

    def bodies(name):
        return [message.get_payload(decode=True) for message in mailbox.Maildir(name)]

    assert deliver(b"X-Textbayes-Label: ham\n" + SPAM) == 0
    assert deliver(b"X-Textbayes-Label: spam\n" + HAM) == 0
    Path("mail.tb").unlink()
    assert deliver(HAM) == 75  # The mail system keeps it, and nothing is delivered.
    assert [body.strip() for body in bodies("Junk")] == [b"a free casino prize"]
    assert [body.strip() for body in bodies("inbox")] == [b"the meeting agenda"]
