"""Keep what is served in step with the model file, and save corrections in order of arrival."""

import asyncio
import ctypes
import logging
import os
import platform
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from textbayes.errors import ChangeError, TextBayesError
from textbayes.estimators.estimator import Estimator
from textbayes.estimators.loading import load
from textbayes.files.atomic import atomic_write
from textbayes.files.locking import locked
from textbayes.inputs.labels import Label
from textbayes.model.file import encode
from textbayes.server.edition import Edition

_Stamp = tuple[int, ...]  # differs for every state of a file, and is empty for a missing one

_POLL_SECONDS = 0.25
_log = logging.getLogger("textbayes")


class Outcome(NamedTuple):
    documents: int  # How many texts the model had learnt after the change.
    new_classes: list[Label]


Change = Callable[[Estimator], Outcome]


class _ReplacedError(Exception):
    """Another program replaced the file while a correction was under way."""


class LiveModel:
    """The file is the truth. Every change makes a new edition, so readers never wait."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._publishing = threading.Lock()
        self._untidy = threading.Event()
        self._seen = self._stamp()
        self.edition = Edition(load(path))

    def correct(self, changes: list[Change]) -> dict[Change, Outcome | Exception]:
        """Change the model that the file holds now, save it, and only then serve it.

        Each change gives its outcome, or the error that ruled it out.
        """
        refused: dict[Change, Exception] = {}
        with locked(self._path), self._publishing:
            while todo := [change for change in changes if change not in refused]:
                before, model = self._stamp(), load(self._path)
                done: dict[Change, Outcome] = {}
                try:
                    for change in todo:
                        done[change] = change(model)
                except Exception as error:
                    refused[change] = error  # the others start again, on a model it never touched
                    continue
                with suppress(_ReplacedError):
                    edition = Edition(model)
                    self._seen = self._save(model, before)
                    self.edition = edition
                    return {**done, **refused}
        return {**refused}

    def _save(self, model: Estimator, before: _Stamp) -> _Stamp:
        """`mv` and `save` take no lock, so look at the file again when all slow work is done."""
        content = encode(self._path, *model._saved())
        with atomic_write(self._path) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
            inode = os.fstat(file.fileno()).st_ino
            if self._stamp() != before:
                raise _ReplacedError
        after = self._stamp()
        return after if after[:1] == (inode,) else before

    def rehearse_correction(self) -> None:
        """Load the kernels that a correction needs, on models that are thrown away."""
        if self.edition.fixed:
            return
        model = load(self._path)
        example = ["Warm up."], self.edition.classes[:1]
        with suppress(ChangeError):
            Edition(model.partial_fit(*example).forget(*example))
        labels = [{0}, {0, 1}] if model.multilabel_ else [0, 1]
        type(model)().fit(["Warm up.", "Cool down."], labels)  # a large correction tunes again

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Meanwhile, serve whatever model replaces the file."""
        stop = threading.Event()

        def watch() -> None:
            while not stop.wait(_POLL_SECONDS):
                self._refresh()
                self._tidy()

        threading.Thread(target=watch, daemon=True).start()
        try:
            yield
        finally:
            stop.set()

    def tidy_soon(self) -> None:
        """Much memory has been freed, or is about to be."""
        self._untidy.set()

    def _tidy(self) -> None:
        """glibc keeps freed memory for the thread that used it, until told to give it back."""
        if self._untidy.is_set() and platform.libc_ver()[0] == "glibc":
            self._untidy.clear()
            ctypes.CDLL(None).malloc_trim(0)

    def _refresh(self) -> None:
        with self._publishing:
            if (stamp := self._stamp()) == self._seen:
                return
            self._seen = stamp
            try:
                self.edition = Edition(load(self._path))
            except Exception as error:  # whatever it is, the watch must go on
                unforeseen = not isinstance(error, TextBayesError)
                _log.warning("%s The previous model is still served.", error, exc_info=unforeseen)
            else:
                _log.warning("%s has changed, and the new model is served.", self._path)
            self.tidy_soon()

    def _stamp(self) -> _Stamp:
        try:
            status = self._path.stat()
        except OSError:
            return ()
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


class Writer:
    """Saving costs far more than learning, so corrections that arrive meanwhile share the next."""

    def __init__(self, live: LiveModel) -> None:
        self._live = live
        self._waiting: deque[tuple[Change, Future[Outcome]]] = deque()
        self._thread = ThreadPoolExecutor(1)  # its own, so that predictions never queue behind it

    async def correct(self, change: Change) -> Outcome:
        """Return once the change is on disk and served."""
        outcome: Future[Outcome] = Future()
        outcome.set_running_or_notify_cancel()  # once queued, it cannot be taken back
        self._waiting.append((change, outcome))
        self._thread.submit(self._save_waiting)
        return await asyncio.wrap_future(outcome)

    def _save_waiting(self) -> None:
        group = dict(self._waiting.popleft() for _ in range(len(self._waiting)))
        try:
            results = self._live.correct(list(group)) if group else {}
        except Exception as error:
            results = dict.fromkeys(group, error)
        self._live.tidy_soon()
        for change, result in results.items():
            if isinstance(result, Exception):
                group[change].set_exception(result)
            else:
                group[change].set_result(result)
