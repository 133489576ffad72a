"""Replace a file all at once or not at all."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from textbayes.errors import TextBayesError

_REMEDIES = {
    errno.ENOENT: "its folder does not exist. Create the folder or choose another path",
    errno.EISDIR: "it is a folder. Give the name of a file",
    errno.ENOSPC: "the disk is full. Free some space or choose another disk",
    errno.EACCES: "it or its folder is read-only. Change the permissions or choose another path",
}


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Give a binary file whose content appears at `path` only if the block ends without error."""
    target = Path(path)
    with explained_write_errors(str(target)):
        if is_device(target):
            with target.open("wb") as file:
                yield file
        else:
            with _replacing(Path(os.path.realpath(target))) as file:
                yield file


def check_writable(path: str | os.PathLike[str]) -> None:
    """Fail now, before long work, where `atomic_write` would fail at its start."""
    target = Path(os.path.realpath(path))
    with explained_write_errors(os.fspath(path)):
        if target.is_dir():
            raise IsADirectoryError(errno.EISDIR, "a folder")
        _refuse_read_only(target)
        if not is_device(path):
            probe = _temporary_name(target)
            probe.touch(exist_ok=False)
            probe.unlink()


def is_device(path: str | os.PathLike[str]) -> bool:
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
        other = f"{error.strerror or error}. Choose another path"
        reason = _REMEDIES.get(error.errno or 0, other)
        raise TextBayesError(f"Cannot write {name}: {reason}.") from error


def _refuse_read_only(target: Path) -> None:
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, "read-only")  # A rename would not notice.


def _temporary_name(target: Path) -> Path:
    return target.with_name(f".{target.name[:40]}.{os.urandom(6).hex()}.tmp")


@contextmanager
def _replacing(target: Path) -> Iterator[BinaryIO]:
    _refuse_read_only(target)
    temporary = _temporary_name(target)
    try:
        with temporary.open("xb") as file:
            with suppress(FileNotFoundError):
                temporary.chmod(stat.S_IMODE(target.stat().st_mode))
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(target)
    finally:
        with suppress(OSError):
            temporary.unlink()
    _sync_folder(target.parent)


def _sync_folder(folder: Path) -> None:
    # Windows and some network file systems cannot sync a folder. The file is in place anyway.
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
