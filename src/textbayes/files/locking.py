"""Let one process at a time change a file."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from textbayes.files.atomic import explained_write_errors, is_device


@contextmanager
def locked(
    path: str | os.PathLike[str], on_wait: Callable[[], object] | None = None
) -> Iterator[None]:
    """Hold this from reading a file to replacing it, so that no other writer's change is lost.

    It waits for as long as another process or thread holds it, after calling `on_wait`. The
    system frees the lock of a process that dies. It is not re-entrant.
    """
    if is_device(path):
        yield
        return
    # The file itself cannot carry the lock, since every save replaces it.
    target = Path(os.path.realpath(path))
    lock = FileLock(target.with_name(f".{target.name[:50]}.lock"))
    with explained_write_errors(os.fspath(path)):
        target.parent.stat()  # filelock would create a mistyped folder.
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
