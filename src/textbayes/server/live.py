"""Keep what is served in step with the model file."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from textbayes.errors import ChangeError, TextBayesError
from textbayes.estimators.estimator import Estimator
from textbayes.estimators.loading import load
from textbayes.files.locking import locked
from textbayes.server.edition import Edition

_POLL_SECONDS = 0.25
_log = logging.getLogger("textbayes")


class LiveModel:
    """The file is the truth. Every change makes a new edition, so readers never wait."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._publishing = threading.Lock()
        self._seen = self._stamp()
        self.edition = Edition(load(path))

    def correct(self, change: Callable[[Estimator], object]) -> Edition:
        """Change the model that the file holds now, save it, and only then serve it."""
        with locked(self._path), self._publishing:
            while True:
                before = self._stamp()
                model = load(self._path)
                change(model)
                edition = Edition(model)
                if self._stamp() == before:  # a copy or a move does not take the lock
                    break
            model.save(self._path)
            self.edition, self._seen = edition, self._stamp()
            return edition

    def rehearse_correction(self) -> None:
        """Load the kernels that a correction needs, on a copy that is thrown away."""
        model = load(self._path)
        example = ["Warm up."], model.classes_[:1]
        with suppress(ChangeError):
            Edition(model.partial_fit(*example).forget(*example))

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Meanwhile, serve whatever model replaces the file."""
        stop = threading.Event()

        def watch() -> None:
            while not stop.wait(_POLL_SECONDS):
                self._refresh()

        threading.Thread(target=watch, daemon=True).start()
        try:
            yield
        finally:
            stop.set()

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

    def _stamp(self) -> tuple[int, ...] | None:
        try:
            status = self._path.stat()
        except OSError:
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
