"""Time and memory, taken the same way for every side."""

import gc
import multiprocessing
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any, NamedTuple

ENOUGH_SECONDS = 1.0
MOST_RUNS = 9
METHOD = (
    f"Each call is repeated until it has run {MOST_RUNS} times or for {ENOUGH_SECONDS:g} s in all, "
    "and the median is given, so a slower call is timed once. Compile caches are warm. "
    "A fit includes a first prediction."
)


class Timed(NamedTuple):
    seconds: float
    result: Any


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def timed(
    call: Callable[..., Any],
    arguments: Callable[[], tuple[Any, ...]] = tuple,
    enough: float = ENOUGH_SECONDS,
) -> Timed:
    """The median time of a call, and its last result. Making its `arguments` is not timed."""
    times: list[float] = []
    gc.collect()
    deadline = time.perf_counter() + enough
    while len(times) < MOST_RUNS and time.perf_counter() < deadline:
        result = given = None  # freeing the last result is no part of the next call
        given = arguments()
        start = time.perf_counter()
        result = call(*given)
        times.append(time.perf_counter() - start)
    return Timed(statistics.median(times), result)


def isolated[Result](function: Callable[..., Result], *args: Any) -> Result:
    """Call a function in a new process.

    It comes from a fork server, because a direct child would inherit this process's peak memory.
    """
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(function, *args).result()


def peak_megabytes(who: int = resource.RUSAGE_SELF) -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(who).ru_maxrss * unit / 1e6


def python_cost(*arguments: object) -> Cost:
    """The time and peak memory of a whole Python process."""
    return isolated(_command_cost, [sys.executable, *map(str, arguments)])


def _command_cost(command: list[str]) -> Cost:
    seconds, done = timed(lambda: subprocess.run(command, capture_output=True, text=True))
    if done.returncode:
        raise RuntimeError(f"{' '.join(command)} failed:\n{done.stderr}")
    return Cost(seconds, peak_megabytes(resource.RUSAGE_CHILDREN))
