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
        if target.exists() and not target.is_file():
            # A device or a pipe has no content to protect, and must not be renamed over.
            with target.open("wb") as file:
                yield file
        else:
            with _replacing(Path(os.path.realpath(target))) as file:
                yield file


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


@contextmanager
def _replacing(target: Path) -> Iterator[BinaryIO]:
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, "read-only")  # A rename would not notice.
    temporary = target.with_name(f".{target.name[:40]}.{os.urandom(6).hex()}.tmp")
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
