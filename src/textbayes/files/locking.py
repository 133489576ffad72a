"""Let one process at a time change a file."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from textbayes.errors import TextBayesError
from textbayes.files.atomic import FilePath, explained_write_errors, is_device


@contextmanager
def locked(path: FilePath, on_wait: Callable[[], object] | None = None) -> Iterator[None]:
    """Hold this from reading a file to replacing it, so that no other writer's change is lost.

    It waits for as long as another process or thread holds it, after calling `on_wait`. The
    system frees the lock of a process that dies. It is not re-entrant.
    """
    if is_device(path):
        yield
        return
    # The file itself cannot carry the lock, since every save replaces it.
    target = Path(path).resolve()
    lock_path = target.with_name(f".{target.name[:50]}.lock")
    lock = FileLock(lock_path, mode=0o666)  # it is empty, and each user has to open it for writing
    with explained_write_errors(os.fspath(path)):
        target.parent.stat()  # filelock would create a mistyped folder.
        if lock_path.exists() and not os.access(lock_path, os.W_OK):
            raise TextBayesError(
                f"Cannot change {path}, since another user's lock file is read-only. "
                f"If nothing is changing it now, delete {lock_path}."
            )
        try:
            lock.acquire(blocking=False)
        except Timeout:
            if on_wait:
                on_wait()
            lock.acquire(poll_interval=0.01)
    try:
        yield
    finally:
        lock.release()
