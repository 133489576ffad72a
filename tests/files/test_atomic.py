import errno
import os
import stat
import threading
from pathlib import Path

import pytest

from textbayes.errors import TextBayesError
from textbayes.files.atomic import STANDARD_OUTPUT, atomic_write, explained_write_errors


def write(path, content=b"new", then=None):
    with atomic_write(path) as file:
        file.write(content)
        if then:
            raise then


def test_keeps_permissions_and_writes_through_a_link(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.write_bytes(b"old")
    real.chmod(0o600)
    link.symlink_to(real)
    write(link)
    assert link.is_symlink()
    assert real.read_bytes() == b"new"
    assert stat.S_IMODE(real.stat().st_mode) == 0o600


def test_a_new_file_gets_the_usual_permissions(tmp_path):
    (tmp_path / "plain").touch()
    write(tmp_path / "new")
    assert (tmp_path / "new").stat().st_mode == (tmp_path / "plain").stat().st_mode


def test_an_interruption_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "out"
    path.write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt):
        write(path, then=KeyboardInterrupt)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == b"old"


def test_a_write_removes_the_drafts_of_the_dead_and_not_of_the_living(tmp_path):
    path = tmp_path / "out[1]"
    dead, other = tmp_path / ".out[1].0123456789ab.tmp", tmp_path / ".out[1].notes.tmp"
    dead.touch(), other.touch()
    with atomic_write(path) as slow:
        write(path, b"quick")
        slow.write(b"slow")
    assert (path.read_bytes(), set(tmp_path.iterdir())) == (b"slow", {path, other})


@pytest.mark.parametrize(
    ("platform", "name", "expected"),
    [
        ("win32", STANDARD_OUTPUT, BrokenPipeError),
        ("win32", "a?b.csv", TextBayesError),
        ("linux", STANDARD_OUTPUT, TextBayesError),
    ],
)
def test_windows_reports_a_closed_pipe_as_an_invalid_argument(
    platform, name, expected, monkeypatch
):
    with monkeypatch.context() as patch:
        patch.setattr("sys.platform", platform)
        with pytest.raises(expected), explained_write_errors(name):
            raise OSError(errno.EINVAL, "Invalid argument")


def test_a_pipe_stays_a_pipe(tmp_path):
    pipe, received = tmp_path / "pipe", []
    os.mkfifo(pipe)
    listener = threading.Thread(target=lambda: received.append(pipe.read_bytes()))
    listener.start()
    write(pipe)
    listener.join()
    assert received == [b"new"]
    assert pipe.is_fifo()


@pytest.mark.parametrize(("name", "cause"), [("no/out", "does not exist"), (".", "is a folder")])
def test_a_bad_path_is_explained(tmp_path, name, cause):
    with pytest.raises(TextBayesError, match=cause):
        write(tmp_path / name)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_explained():
    with pytest.raises(TextBayesError, match="disk is full"):
        write("/dev/full")
