"""Share a stream of work among threads, and a model among its users."""

import _thread
import math
import os
import sys
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from textbayes.errors import ChangeError, SettingsError

_PATIENCE = 0.1  # seconds, after which a change that waits looks whether it is still wanted
_BACKLOG = 12  # items for each helper, so that it stays busy while a block of a file is parsed
_blas_lock = threading.RLock()


def thread_count(n_jobs: int | None) -> int:
    """None and -1 mean all cores, -2 all but one, and so on."""
    if n_jobs is not None and (not hasattr(n_jobs, "__index__") or n_jobs == 0):
        raise SettingsError(f"n_jobs is {n_jobs!r}. Give a number of threads, or -1 for all cores.")
    affinity = getattr(os, "sched_getaffinity", None)
    cores = min(len(affinity(0)) if affinity else os.cpu_count() or 1, cpu_quota())
    if n_jobs is None:
        return cores
    return int(n_jobs) if n_jobs > 0 else max(1, cores + 1 + n_jobs)


@cache
def cpu_quota(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """How many cores' time a container may use. It sees all of its host's cores regardless."""
    for names in ["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]:  # v2, v1
        with suppress(OSError, ValueError):  # no limit is "max" or -1
            quota, period = map(
                int, " ".join((cgroup / name).read_text() for name in names).split()
            )
            if quota > 0:
                return math.ceil(quota / period)
    return sys.maxsize


def share_out[Item, State](
    items: Iterable[Item],
    start: Callable[[], State],
    work: Callable[[State, Item], object],
    threads: int,
    alone: int = 1,
) -> list[State]:
    """Do `work` on every item, each thread with a state of its own, and return the states.

    Only the calling thread reads `items`, which may be tied to it, as a database cursor is. It
    works on an item itself when the others have enough waiting. Threads last for one call, since
    a pool that outlives a fork hangs. None starts for up to `alone` items.
    """
    waiting: SimpleQueue[tuple[Item] | None] = SimpleQueue()
    states = [start()]
    errors: list[BaseException] = []
    helpers: list[threading.Thread] = []

    def help_out(state: State) -> None:
        try:
            while (job := waiting.get()) is not None and not errors:
                work(state, job[0])
        except BaseException as error:
            errors.append(error)

    try:
        for index, item in enumerate(items):
            if errors:
                break
            if index >= alone and len(states) < threads:
                states.append(start())
                helper = threading.Thread(target=help_out, args=states[-1:], daemon=True)
                helper.start()
                helpers.append(helper)  # only now, as an interrupt may keep it from starting
            if waiting.qsize() < _BACKLOG * (threads - 1):
                waiting.put((item,))
            else:
                work(states[0], item)
        for job in _drain(waiting):
            work(states[0], job)
    except BaseException as error:
        errors.append(error)
    for _ in states[1:]:
        waiting.put(None)
    for helper in helpers:
        helper.join()
    if errors:
        raise errors[0]
    return states


def _drain[Item](waiting: SimpleQueue[tuple[Item] | None]) -> Iterator[Item]:
    try:
        while job := waiting.get_nowait():
            yield job[0]
    except Empty:
        return


def both[Item, State](
    first: Callable[[], Item], second: Callable[[], State], threads: int
) -> tuple[Item, State]:
    """Two results, worked out side by side if there are threads for it."""
    results: dict[int, Any] = {}
    tasks: list[Callable[[], object]] = [first, second]
    share_out(range(2), lambda: None, lambda _, at: results.update({at: tasks[at]()}), threads)
    return results[0], results[1]


@contextmanager
def plain_blas() -> Iterator[None]:
    """Keep NumPy's linear algebra to the calling thread.

    Its own threads ignore `n_jobs`, and spin for a tenth of a second on cores that ours need.
    """
    with _blas_lock, _blas().limit(limits=1):  # the limit is the whole process's
        yield


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


class Guard:
    """Lets many threads read something, or one change it.

    A brief reader may simply hold `gate`, which is cheaper than `reading`.
    """

    def __init__(self) -> None:
        self._reset()
        _GUARDS.add(self)

    def _reset(self) -> None:
        self.gate = threading.RLock()
        self._turn = threading.Condition(self.gate)
        self._readers: dict[object, int] = {}  # to their threads
        self._waiting_changes = 0

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Changes that wait go first, unless they are waiting for this very thread."""
        reader, thread = object(), threading.get_ident()
        try:
            with self.gate:
                while self._waiting_changes and thread not in self._readers.values():
                    self._turn.wait()
                self._readers[reader] = thread
            yield
        finally:
            self._readers.pop(reader, None)  # first, since a wait for the gate can be interrupted
            with self.gate:
                self._turn.notify_all()

    def change(self, apply: Callable[[], object]) -> None:
        """Run `apply` to its end, or not at all, even if the caller is interrupted.

        Signals raise only in the main thread, so it runs in another. If it has begun when the
        caller leaves, it finishes behind the gate, and nobody sees half of it.
        """
        errors: list[BaseException] = []
        wanted, running = True, threading.Lock()

        def run() -> None:
            with self.gate:
                self._waiting_changes += 1
                try:
                    while wanted and self._readers:
                        self._turn.wait(_PATIENCE)
                    if wanted:
                        apply()
                except BaseException as error:
                    errors.append(error)
                self._waiting_changes -= 1
                self._turn.notify_all()
            running.release()

        with self.gate:
            if threading.get_ident() in self._readers.values():
                raise ChangeError(
                    "A model cannot change while it is reading the texts that it was given to "
                    "predict. Predict each batch with a call of its own, and learn between them."
                )
        running.acquire()
        try:
            _thread.start_new_thread(run, ())  # an interrupt can break `Thread.start` itself
            running.acquire()
        finally:
            wanted = False
        if errors:
            raise errors.pop()


_GUARDS: weakref.WeakSet[Guard] = weakref.WeakSet()


def _forget_other_threads() -> None:
    global _blas_lock
    _blas_lock = threading.RLock()
    for guard in _GUARDS:
        guard._reset()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_other_threads)
