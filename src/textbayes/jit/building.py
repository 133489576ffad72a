"""Compile every kernel ahead of its use. Numba compiles on one core, so this takes processes."""

import gc
import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from textbayes.errors import TextBayesError
from textbayes.jit.cache import PACKAGE, Processor
from textbayes.jit.compiling import KERNELS
from textbayes.jit.pipeline import compile_kernel
from textbayes.threads import share_out, thread_count

_MOST_PROCESSES = 4  # more would only wait for the largest kernel


class Target(NamedTuple):
    kernel: str
    signature: int  # its place among those declared


def import_kernels() -> None:
    for path in sorted(PACKAGE.rglob("*.py")):
        if b"\n@kernel" in path.read_bytes():
            import_module(".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts))


def missing(cpus: list[Processor]) -> list[Target]:
    """What the cache holds for none of these processors, with the longest to compile first."""
    import_kernels()
    sizes = {
        Target(name, place): len(str(signature))
        for name, kernel in KERNELS.items()
        for place, signature in enumerate(kernel.declared())
        if not kernel.shelf.read(signature, cpus)
    }
    return sorted(sizes, key=sizes.__getitem__, reverse=True)


def build(
    targets: list[Target], cpu: Processor, folder: Path, done: Callable[[Target], object]
) -> None:
    command = [sys.executable, "-P", "-m", __name__, str(folder)]
    settings = {
        "NUMBA_CPU_NAME": cpu[0],
        "NUMBA_CPU_FEATURES": cpu[1],
        "PYTHONPATH": os.pathsep.join(sys.path),
    }
    workers = ExitStack()

    def start() -> subprocess.Popen[bytes]:
        pipe, environment = subprocess.PIPE, os.environ | settings
        worker = subprocess.Popen(
            command, 0, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, env=environment
        )
        workers.enter_context(worker)
        workers.callback(worker.kill)
        return worker

    def work(worker: subprocess.Popen[bytes], target: Target) -> None:
        assert worker.stdin
        assert worker.stdout
        worker.stdin.write(f"{target.kernel} {target.signature}\n".encode())
        output = b""
        for line in worker.stdout:
            if line.strip() == b"done":
                done(target)
                return
            output += line
        reason = output.decode(errors="replace").strip() or "Its process was killed"
        raise TextBayesError(f"Cannot compile {target.kernel} into {folder}: {reason}.")

    with workers:
        share_out(targets, start, work, min(thread_count(None), _MOST_PROCESSES))


def _serve(folder: Path) -> None:
    """Compile the targets that standard input names."""
    import_kernels()
    for line in sys.stdin:
        name, place = line.split()
        kernel = KERNELS[name]
        signature = kernel.declared()[int(place)]
        kernel.shelf.save(signature, compile_kernel(kernel.py_func, signature), folder)
        print("done", flush=True)


if __name__ == "__main__":
    gc.disable()
    sys.modules["scipy"] = None  # type: ignore[assignment]  # or the compiler would load it
    try:
        _serve(Path(sys.argv[1]))
    except OSError as error:
        sys.exit(error.strerror)
