"""The command as a process: signals, pipes, full disks and rivals."""

import json
import os
import pty
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from subprocess import PIPE

import pytest
from corpus import generate

from textbayes import NaiveBayes, load


def start(line, **options):
    options = {"stdin": PIPE, "stdout": PIPE, "stderr": PIPE, "encoding": "utf-8", **options}
    return subprocess.Popen([sys.executable, "-m", "textbayes", *line.split()], **options)


def drafts():
    return list(Path().glob(".*.tmp"))


def wait_for(condition, process):
    while not condition() and process.poll() is None:
        time.sleep(0.0005)


@pytest.fixture
def _model(cli):
    cli("train tiny.csv -o m.tb --classic")
    cli("predict m.tb tiny.csv")  # so that no process below has to compile


def test_help_loads_neither_numba_nor_pyarrow():
    for line in ("--help", "train --help"):
        _, imports = start(line, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).communicate()
        assert "typer" in imports
        assert "numba" not in imports
        assert "pyarrow" not in imports


@pytest.mark.usefixtures("_model")
@pytest.mark.parametrize("form", ["{}", '{{"text": "{}"}}'], ids=["lines", "jsonl"])
def test_a_pipe_gets_each_answer_before_it_sends_more(form):
    with start("predict m.tb --json") as process:
        for text, label in ("good", "pos"), ("bad", "neg"):
            print(form.format(text), file=process.stdin, flush=True)
            assert json.loads(process.stdout.readline())["predicted"] == label
    assert process.returncode == 0


@pytest.mark.usefixtures("_model")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_leaves_the_old_output(number):
    Path("out.csv").write_text("old")
    heed = partial(signal.signal, number, signal.SIG_DFL)  # a background job ignores Ctrl-C
    with start("predict m.tb -o out.csv", preexec_fn=heed) as process:
        print("good", file=process.stdin, flush=True)
        wait_for(lambda: any(draft.stat().st_size for draft in drafts()), process)
        process.send_signal(number)
        assert process.wait(60) == 128 + number
        assert "Traceback" not in process.stderr.read()
    assert (Path("out.csv").read_text(), drafts()) == ("old", [])


@pytest.mark.usefixtures("_model")
def test_a_closed_pipe_ends_quietly():
    Path("many.txt").write_text("good fun\n" * 100_000)
    with start("predict m.tb many.txt") as process:
        assert process.stdout.readline() == "text,predicted,confidence\n"
        process.stdout.close()
        assert process.wait() == 141
        assert "Error" not in process.stderr.read()


@pytest.mark.usefixtures("_model")
@pytest.mark.parametrize("line", ["predict m.tb tickets.csv -o out.csv", "learn m.tb tickets.csv"])
def test_a_disk_that_fills_up_leaves_the_old_file(line):
    Path("out.csv").write_text("old")
    before = Path("m.tb").read_bytes()
    process = start(line, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000,) * 2))
    _, err = process.communicate()
    assert (process.returncode, err.splitlines()[-1][:19]) == (1, "Error: Cannot write")
    assert (Path("out.csv").read_text(), Path("m.tb").read_bytes(), drafts()) == ("old", before, [])


@pytest.mark.usefixtures("_model")
def test_commands_that_change_one_file_at_once_lose_nothing():
    processes = [start("learn m.tb tickets.csv") for _ in range(4)]
    for process in processes:
        _, err = process.communicate()
        assert process.returncode == 0, err
    assert sum(load("m.tb").class_documents_.values()) == 2 + 4 * 200


def test_killing_learn_leaves_the_old_model_or_the_new(cli):
    NaiveBayes(ngrams=3).fit(*generate(20_000, words=100_000, longest=40)).save("m.tb")
    cli("learn m.tb tiny.csv")
    old = Path("m.tb").read_bytes()
    cli("learn m.tb tiny.csv")
    new = Path("m.tb").read_bytes()

    def is_saving():
        with suppress(FileNotFoundError):
            return any(draft.stat().st_size for draft in drafts())

    left_behind = 0
    for delay in (0, 0.002, 0.01, 0.05):
        Path("m.tb").write_bytes(old)
        with start("learn m.tb tiny.csv") as process:
            wait_for(is_saving, process)
            time.sleep(delay)
            process.kill()
        assert Path("m.tb").read_bytes() in (old, new)
        left_behind += len(drafts())
        cli("learn m.tb tiny.csv")  # the dead process holds no lock
        assert drafts() == []
    assert left_behind


TWO_USERS = """
import os, sys
from textbayes.cli.app import run

def learn(user, groups):
    if not os.fork():
        os.setgroups(groups), os.setgid(user), os.setuid(user)
        os._exit(run(["learn", "m.tb", "tiny.csv"]))
    assert os.wait()[1] == 0

os.umask(0o077)
assert run(["learn", "m.tb", "tiny.csv"]) == 0  # as root, which also imports all that is needed
assert os.stat("m.tb").st_uid == 60001
for user in (60001, 60002, 60001):
    learn(user, [60000])
"""


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as other users")
@pytest.mark.usefixtures("_model")
def test_root_and_two_users_can_all_learn_and_the_owner_stays():
    with tempfile.TemporaryDirectory() as shared:  # others cannot enter pytest's folders
        model, texts = (Path(shutil.copy(name, shared)) for name in ("m.tb", "tiny.csv"))
        for path, mode in (Path(shared), 0o770), (model, 0o660), (texts, 0o660):
            os.chown(path, 60001, 60000)
            path.chmod(mode)
        subprocess.run([sys.executable, "-c", TWO_USERS], cwd=shared, check=True)
        assert (model.stat().st_gid, model.stat().st_mode & 0o777) == (60000, 0o660)
        assert sum(load(model).class_documents_.values()) == 10


def test_wildcards_that_the_shell_left_are_expanded(cli):
    assert "240 texts" in cli("train tickets*.csv -o m.tb --classic").out
    shutil.copy("tiny.csv", "t[1]*.csv")  # a file's own name is never a pattern
    shutil.copy("tiny.csv", "t[1]b.csv")
    assert len(cli("predict m.tb t[1]*.csv").rows) == 2
    assert len(cli("predict m.tb t[1]?.csv").rows) == 4
    assert "*.txt" in cli("predict m.tb *.txt", fails=True).err
    assert cli("explain m.tb *.csv --json").json["text"] == "*.csv"


def test_long_work_shows_a_bar_on_a_terminal(cli):
    cli("train tiny.csv -o m.tb --classic")
    Path("many.txt").write_text("good fun\n" * 100_000)
    screen, terminal = pty.openpty()
    # Its output is not read at first, so the work lasts until the bar has been seen.
    with start("predict m.tb many.txt", stderr=terminal, env=os.environ | {"TERM": "xterm"}) as job:
        os.close(terminal)
        shown = b""
        while b"% read" not in shown:
            shown += os.read(screen, 4096)
        assert b"Predicting" in shown
        assert len(job.stdout.readlines()) == 100_001
    os.close(screen)
