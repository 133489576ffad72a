"""Say how to install what a command needs beyond the base package."""

from collections.abc import Iterator
from contextlib import contextmanager

from textbayes.errors import TextBayesError


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise TextBayesError(
            f"This needs the extra {extra!r}, as {error.name} is not installed. In the textbayes "
            f'checkout, run: pip install ".[{extra}]"'
        ) from error
