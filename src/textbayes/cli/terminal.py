"""Results go to standard output and all else to standard error, always as plain text."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING

from textbayes.display import harmless
from textbayes.errors import TextBayesError
from textbayes.files.atomic import STANDARD_OUTPUT, explained_write_errors

if TYPE_CHECKING:
    from rich.console import Console, RenderableType

_LONG_WORK = 1.0  # seconds


def note(message: str) -> None:
    print(harmless(message), file=sys.stderr, flush=True)


def show(text: str) -> None:
    with explained_write_errors(STANDARD_OUTPUT):
        print(harmless(text), flush=True)


def show_json(value: object) -> None:
    show(json.dumps(value, ensure_ascii=False, indent=2))


def show_rich(renderable: RenderableType) -> None:
    from rich.console import Console

    console = Console()
    with console.capture() as drawn:  # Rich would answer a closed pipe with its own exit.
        console.print(renderable, soft_wrap=True)
    with explained_write_errors(STANDARD_OUTPUT):
        print(drawn.get(), end="", flush=True)


@contextmanager
def progress_bar(title: str, share: Callable[[], float | None], of: str = "read") -> Iterator[None]:
    """On a terminal, once the work has proved long, show the share of it that is done."""
    if not sys.stderr.isatty() or share() is None:
        yield
        return
    from rich.console import Group
    from rich.live import Live
    from rich.progress_bar import ProgressBar
    from rich.table import Table

    started = time.monotonic()

    def draw() -> RenderableType:
        seconds, done = time.monotonic() - started, share() or 0.0
        if seconds < _LONG_WORK:
            return Group()
        # Work such as tuning goes on after the last row, for a time that is not known.
        bar = ProgressBar(total=1, completed=done, width=30, pulse=done >= 1)
        line = Table.grid(padding=(0, 1))
        line.add_row(title, bar, f"{done:.0%} {of}", f"{seconds:.0f} s")
        return line

    with Live(get_renderable=draw, console=_screen(), transient=True, redirect_stdout=False):
        yield


@cache
def _screen() -> Console:
    """One for all progress bars, so that one can show below another."""
    from rich.console import Console

    return Console(stderr=True)


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Say how to install what a command needs beyond the base package."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise TextBayesError(
            f"This needs the extra {extra!r}, as {error.name} is not installed. In the textbayes "
            f'checkout, run: pip install ".[{extra}]"'
        ) from error
