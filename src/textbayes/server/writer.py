"""Save corrections in the order of their arrival, as many at once as are waiting."""

import asyncio
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor

from textbayes.server.live import Change, LiveModel


class Writer:
    """Saving costs far more than learning, so corrections that arrive meanwhile share the next."""

    def __init__(self, live: LiveModel) -> None:
        self._live = live
        self._waiting: deque[tuple[Change, Future[int]]] = deque()
        self._thread = ThreadPoolExecutor(1)  # its own, so that predictions never queue behind it

    async def correct(self, change: Change) -> int:
        """Return once the change is on disk and served, with how many texts the model then had."""
        outcome: Future[int] = Future()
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
        for change, result in results.items():
            if isinstance(result, Exception):
                group[change].set_exception(result)
            else:
                group[change].set_result(result)
