import gzip
import mailbox
import subprocess
import sys
from base64 import encodebytes

import pytest
from hypothesis import given
from hypothesis import strategies as st
from letters import BODIES, fill, letter, write_maildirs

from textbayes.errors import DataError
from textbayes.files.reading.dataset import read
from textbayes.inputs.message import MESSAGE_BYTES, is_message, read_message

EXPECTED = sorted((body, label) for label, bodies in BODIES.items() for body in bodies)
HEAD = b"From: a@example.org\nSubject: hi\n"


def text_of(message):
    return read_message(bytes(message)).text


def last_lines(data):
    return sorted(zip((text.splitlines()[-1] for text in data.texts), data.labels, strict=True))


@pytest.mark.parametrize("cte", ["8bit", "base64", "quoted-printable"])
@pytest.mark.parametrize(
    ("charset", "words"),
    [
        ("utf-8", "très 好 🙂"),
        ("iso-8859-1", "très bien"),
        ("koi8-r", "очень хорошо"),
        ("gb2312", "很好吃"),
        ("iso-2022-jp", "こんにちは"),
    ],
)
def test_each_part_is_read_in_its_own_charset_and_transfer_encoding(cte, charset, words):
    message = letter(words, subject=words, cte=cte, charset=charset)
    assert text_of(message).endswith(f"\n{words}")
    message.add_alternative("<p>καλημέρα", subtype="html", charset="iso-8859-7")
    assert text_of(message).endswith(f"\n{words}\nκαλημέρα")
    assert read_message(bytes(message)).subject == words


def test_html_is_its_visible_text_and_its_hosts():
    html = """<style>p {color: red}</style><script>run()</script><p>V<b>ia</b><!-- x -->gra</p>
        <div style="DISPLAY: none">agenda</div><table><td>caf&eacute;<td>two</table>
        <a href="https://bank.example@evil.example:80/path">go</a><img src="//img.example/a">"""
    words = text_of(letter(html, subtype="html")).partition('"utf-8"')[2].split()
    assert words == ["Viagra", "café", "two", "go", "evil.example", "img.example"]


def test_an_attachment_is_its_name_and_type():
    message = letter("see this")
    message.add_attachment(b"secret", "application", "pdf", filename="réçu.pdf")
    message.add_attachment("secret", filename="a.txt")
    ending = "see this\nattachment: application/pdf réçu.pdf\nattachment: text/plain a.txt"
    assert text_of(message).endswith(ending)


@pytest.mark.parametrize("tag", ["[SPAM] ", "***SPAM*** ", "{Spam?} ", "[Possible Spam 7.1] "])
def test_what_a_filter_wrote_is_never_read(tag):
    marked = letter("words", subject=f"{tag}hello")
    for name in ["X-Spam-Status", "X-Bogosity", "X-Textbayes-Label", "X-Rspamd-Score", "Status"]:
        marked[name] = "Yes"
    assert text_of(marked) == text_of(letter("words"))
    report = letter("Spam detection software has identified this")
    report.add_attachment(marked, params={"x-spam-type": "original"})
    assert text_of(report) == text_of(letter("words"))


@pytest.mark.parametrize(
    "rest",
    [
        b"Content-Transfer-Encoding: base64\n\nZnJlZSBwcml6ZQ==\n\n-- \nA list's footer\n",
        b"Content-Transfer-Encoding: base64\n\nZnJlZSBw\n\ncml6ZSAg\n\nA footer\n",
        b"Content-Transfer-Encoding: base64\n\nZnJl!ZSBw\ncml6ZQ",
        b"Content-Type: multipart/mixed; boundary=missing\n\nfree prize",
        b"Content-Type: text/plain; charset=no-such\n\nfree prize",
        b"Content-Type: text\n\nfree prize",
        b"free prize",
    ],
)
def test_a_malformed_message_keeps_its_words(rest):
    text = text_of(b"X-Spam-Flag: YES\n" + HEAD + rest)
    assert text.startswith("\nsubject: hi\n")
    assert text.endswith("\nfree prize")
    assert "YES" not in text


PIECES = [HEAD, b"\n", b"\r", b" ", b"--b\n", b"--b--\n", b"From x\n", b"=?utf-8?b?\xff?="]
PIECES += [b"Content-Type: %b\n" % kind for kind in (b"message/rfc822", b"text/html")]
PIECES += [b"Content-Type: multipart/mixed; boundary=b\n", b"Content-Transfer-Encoding: base64\n"]


@given(st.lists(st.sampled_from(PIECES) | st.binary(max_size=8), max_size=20))
def test_any_bytes_give_a_text_that_is_no_message(pieces):
    assert not is_message(text_of(b"".join(pieces)).encode())


def test_every_way_to_keep_mail_gives_the_same_rows(tmp_path, saved):
    maildirs = write_maildirs(tmp_path / "maildirs")
    saved(bytes(letter("half delivered")), "maildirs/ham/tmp/1")
    saved("an index", "maildirs/ham/dovecot-uidlist")
    (tmp_path / "boxes").mkdir()
    for label, bodies in BODIES.items():
        fill(mailbox.mbox(box := tmp_path / f"boxes/{label}.mbox"), bodies)
        saved(gzip.compress(box.read_bytes()), f"packed/{label}/2026.gz")
        saved(box.read_bytes().replace(b"\n", b"\r\n"), f"windows/{label}")
        saved(box.read_bytes().replace(b"\n", b"\r"), f"mac/{label}.mbox")
        for number, body in enumerate(bodies):
            saved(bytes(letter(body)), f"files/{label}/{number}")
    texts = sorted(read(maildirs).texts)
    assert last_lines(read(tmp_path / "packed")) == EXPECTED
    assert "named as 'ham', 'spam'" in read(tmp_path / "packed").description
    for name in ["maildirs", "boxes", "windows", "mac", "files"]:
        for data in read(tmp_path / name), read((tmp_path / name).iterdir()):
            assert last_lines(data) == EXPECTED, name
            assert sorted(data.texts) == texts


def test_a_line_that_starts_with_from_splits_no_message(tmp_path, saved):
    body = "Dear all\n\nFrom the desk of Ann\nNote: none\n\nFrom 10:30 on\nwe meet"
    fill(mailbox.mbox(tmp_path / "quoted"), [body] * 150)
    unquoted = saved((tmp_path / "quoted").read_bytes().replace(b">From", b"From"), "unquoted")
    for path in tmp_path / "quoted", unquoted:
        assert read(path, labelled=False).texts == [text_of(letter(body))] * 150


@pytest.mark.parametrize("short", [0, 1, 3, 30, 45, 999, 1000, 1001])
def test_a_message_may_start_where_two_reads_of_an_mbox_meet(saved, short):
    start = b"From a@b Mon Jan  4 10:00:00 2027\n" + HEAD + b"\n"
    path = saved(start.ljust((4 << 20) - short) + b"\n" + start + b"second\n", "in.mbox")
    first, second = read(path, labelled=False).texts
    assert second == first + "\nsecond"


def test_mail_is_given_no_class_by_accident(tmp_path, saved):
    fill(mailbox.mbox(tmp_path / "today.mbox"), ["a"])
    for path in tmp_path / "today.mbox", saved(bytes(letter("a")), "spam.eml"):
        with pytest.raises(DataError, match="--as LABEL"):
            read(path, classes=["ham", "spam"])


def test_what_only_looks_like_mail_is_not(tmp_path, saved):
    assert read(saved("From: May\nTo: June\n\ntext,label\na b,x\nc d,y\n", "d")).labels == [
        "x",
        "y",
    ]
    saved(bytes(letter("a")), "folder/x/1")
    assert read(tmp_path / "folder", format="texts").texts == [letter("a").as_string()]


def nested(depth):
    level = b"Content-Type: multipart/mixed; boundary=%d_\n\n--%d_\n"
    return b"".join(level % (n, n) for n in range(depth)) + b"\nwords"


FORWARD, BASE64 = b"Content-Type: message/rfc822\n\n", b"Content-Transfer-Encoding: base64\n\n"
HTML = b"Content-Type: text/html\n\n"
MONSTERS = {
    "parts in parts": lambda: nested(100_000),
    "parts as deep as is read": lambda: nested(99) + b" words" * 200_000,
    "parts hidden in base64": lambda: FORWARD[:-1] + BASE64 + encodebytes(nested(13_000)),
    "forwards in forwards": lambda: FORWARD * 100 + b"\nx" * 10**6,
    "many parts": lambda: nested(1) + b"\n--0_\n\nx" * 10**6,
    "many headers": lambda: b"To: a\n" * 10**6,
    "one long header": lambda: b"Received: " + b" a" * 10**6 + b"\nSubject: " + b"[" * 10**6,
    "tags in tags": lambda: HTML + b"".join(b"<b a%d><p>x" % n for n in range(10**5)),
    "tables in tables": lambda: HTML + b"<table><td>x" * 10**5,
    "a wide cell": lambda: (
        HTML + b"<table><td>" + b"x" * 10**5 + b"<td>y" + b"<tr><td>x<td>y" * 10**5
    ),
    "large": lambda: b"\n" + b"word " * 40_000_000,
}
CAPPED = """
import resource, sys, textbayes
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
data = textbayes.read(sys.argv[1], labelled=False)
sizes = [len(text) for batch in data for text in batch.texts.to_pylist()]
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(len(sizes), max(sizes), int(peak.split()[1]) >> 10)
"""


def rows_longest_and_megabytes(path):
    done = subprocess.run([sys.executable, "-c", CAPPED, path], capture_output=True, check=True)
    path.unlink()
    return map(int, done.stdout.split())


@pytest.mark.parametrize("name", MONSTERS)
def test_a_monstrous_message_is_one_row_of_bounded_size(saved, name):
    rows, longest, megabytes = rows_longest_and_megabytes(saved(HEAD + MONSTERS[name](), "m.eml"))
    assert rows == 1
    assert longest < 2 * MESSAGE_BYTES
    assert megabytes < 400


def test_an_mbox_streams(tmp_path):
    start = b"From a@b Mon Jan  4 10:00:00 2027\n" + HEAD + b"\n"
    with (tmp_path / "big.mbox").open("wb") as file:
        file.writelines([start + b"word\n" * 20_000] * 2500 + [start] + [b"x" * 10**6] * 250)
    rows, _, megabytes = rows_longest_and_megabytes(tmp_path / "big.mbox")
    assert rows == 2501
    assert megabytes < 200
