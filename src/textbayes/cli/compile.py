"""`textbayes compile`, and the same work before a first run."""

from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

from typer import Option

from textbayes.cli.terminal import note, progress_bar
from textbayes.display import counted
from textbayes.errors import TextBayesError

if TYPE_CHECKING:
    from textbayes.jit.cache import Processor


def compile_kernels(
    any_cpu: Annotated[
        bool,
        Option(
            "--any-cpu",
            help="For every processor of this architecture, as an image needs.",
        ),
    ] = False,
) -> None:
    """Compile all kernels now, so that no later run has to."""
    from textbayes.jit.cache import ANY_CPU, this_cpu

    _fill_cache([ANY_CPU if any_cpu else this_cpu()])
    note("All kernels are compiled.")


def compile_for_first_run() -> None:
    """If this fails, each kernel is compiled as it is needed, with a warning that says why."""
    from textbayes.jit.cache import ANY_CPU, this_cpu

    with suppress(TextBayesError, OSError):
        _fill_cache([this_cpu(), ANY_CPU])


def _fill_cache(cpus: list[Processor]) -> None:
    """Compile for the first of the processors what the cache has for none."""
    from textbayes.files.locking import locked
    from textbayes.jit import building, cache

    if not building.missing(cpus):
        return
    if not (folder := cache.writable_folder()):
        raise TextBayesError(
            f"Cannot write to {' or '.join(map(str, cache.folders()))}. Run this as the user who "
            "installed textbayes, or set NUMBA_CACHE_DIR to a folder of your own."
        )
    # Of several processes that start together, one compiles and the others find it done.
    with locked(folder / "kernels", lambda: note("Waiting for another process to compile.")):
        if targets := building.missing(cpus):
            done: list[object] = []
            count = counted(len(targets), "kernel")
            note(f"Compiling {count} into {folder}. Later runs use the result.")
            with progress_bar("Compiling", lambda: len(done) / len(targets), "of the kernels"):
                building.build(targets, cpus[0], folder, done.append)
