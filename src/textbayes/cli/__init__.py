"""The `textbayes` command. Its modules import the library late, so that `--help` is quick."""

import gc
import io
import os
import signal
import sys
from contextlib import suppress
from typing import NoReturn

from textbayes.cli.app import run
from textbayes.cli.compile import compile_for_first_run
from textbayes.jit.hooks import on_first_miss


def main() -> NoReturn:
    """Set up the process, which is the command's own, and run it."""
    signal.signal(signal.SIGTERM, _stop)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    _trim_start_up()
    on_first_miss.append(compile_for_first_run)
    status = run(sys.argv[1:])
    gc.freeze()
    if status:
        # Output that a closed pipe or a full disk refused would fail again at exit.
        with suppress(OSError):
            sys.stdout.flush()
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(status)


def _trim_start_up() -> None:
    # Loading Numba makes very many objects that live to the end. Collecting them is lost time.
    gc.set_threshold(1_000_000)
    # OpenBLAS starts a thread for each core, and they spin while ours have work to do.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Where SciPy is installed, Numba spends a tenth of a second on it. No kernel uses it.
    sys.modules.setdefault("scipy", None)  # type: ignore[arg-type]


def _stop(number: int, _: object) -> NoReturn:
    """Unwind as Ctrl-C does, so that temporary files are removed."""
    sys.exit(128 + number)
