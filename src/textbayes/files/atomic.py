"""Replace a file all at once or not at all."""

import errno
import glob
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from textbayes.errors import TextBayesError

if sys.platform != "win32":
    import fcntl

FilePath = str | os.PathLike[str]

STANDARD_OUTPUT = "standard output"
_REMEDIES = {
    errno.ENOENT: "its folder does not exist. Create the folder or choose another path",
    errno.EISDIR: "it is a folder. Give the name of a file",
    errno.ENOSPC: "the disk is full. Free some space or choose another disk",
    errno.EACCES: "it or its folder is read-only. Change the permissions or choose another path",
}


@contextmanager
def atomic_write(path: FilePath) -> Iterator[BinaryIO]:
    """Give a binary file whose content appears at `path` only if the block ends without error."""
    target = Path(path)
    with explained_write_errors(str(target)):
        if is_device(target):
            with target.open("wb") as file:
                yield file
        else:
            with _replacing(target.resolve()) as file:
                yield file


def check_writable(path: FilePath) -> None:
    """Fail now, before long work, where `atomic_write` would fail at its start."""
    target = Path(path).resolve()
    with explained_write_errors(os.fspath(path)):
        if target.is_dir():
            raise IsADirectoryError(errno.EISDIR, "a folder")
        _refuse_read_only(target)
        if not is_device(path):
            with _draft(target):
                pass


def is_device(path: FilePath) -> bool:
    """A device or a pipe has no content to protect, and must not be renamed over."""
    return Path(path).exists() and not Path(path).is_file()


@contextmanager
def explained_write_errors(name: str) -> Iterator[None]:
    """Reword the system's refusals. A closed pipe is no fault, so it is left to the caller."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        if (sys.platform, name, error.errno) == ("win32", STANDARD_OUTPUT, errno.EINVAL):
            raise BrokenPipeError from error
        other = f"{error.strerror or error}. Choose another path"
        reason = _REMEDIES.get(error.errno or 0, other)
        raise TextBayesError(f"Cannot write {name}: {reason}.") from error


def _refuse_read_only(target: Path) -> None:
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, "read-only")  # A rename would not notice.


@contextmanager
def _replacing(target: Path) -> Iterator[BinaryIO]:
    _refuse_read_only(target)
    _remove_abandoned_drafts(target)
    with _draft(target) as file:
        with file:
            with suppress(FileNotFoundError):
                _inherit(target, file)
            yield file
            file.flush()
            os.fsync(file.fileno())
        Path(file.name).replace(target)
    _sync_folder(target.parent)


def _draft_name(target: Path, tag: str) -> str:
    return f".{target.name[:40]}.{tag}.tmp"


@contextmanager
def _draft(target: Path) -> Iterator[BinaryIO]:
    """A new hidden file beside the target. A lock, which dies with the process, says it is in use.

    Windows needs none, since it refuses to remove a file that is open.
    """
    while True:
        with ExitStack() as stack:
            path = target.with_name(_draft_name(target, os.urandom(6).hex()))
            stack.callback(_remove, path)
            file = stack.enter_context(path.open("xb"))
            if sys.platform != "win32":
                held = os.dup(file.fileno())  # the lock outlasts the file's closing
                stack.callback(os.close, held)
                with suppress(OSError):  # some file systems have no locks
                    fcntl.flock(held, fcntl.LOCK_EX)
            if path.exists():  # else another writer took it for abandoned, just before the lock
                yield file
                return


def _remove_abandoned_drafts(target: Path) -> None:
    pattern = glob.escape(_draft_name(target, "\0")).replace("\0", "[0-9a-f]" * 12)
    for path in target.parent.glob(pattern):
        with suppress(OSError), ExitStack() as stack:
            if sys.platform != "win32":
                descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW)
                stack.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
            path.unlink()


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


def _inherit(target: Path, file: BinaryIO) -> None:
    """Take the old file's group, owner and permissions, as far as this user may give them."""
    old = target.stat()
    if sys.platform != "win32":
        with suppress(OSError):
            os.fchown(file.fileno(), -1, old.st_gid)
            os.fchown(file.fileno(), old.st_uid, -1)
        os.fchmod(file.fileno(), stat.S_IMODE(old.st_mode))


def _sync_folder(folder: Path) -> None:
    # Windows and some network file systems cannot sync a folder. The file is in place anyway.
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
