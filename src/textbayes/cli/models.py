"""Open and guard model files."""

from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

import textbayes
from textbayes.cli.terminal import note
from textbayes.errors import ModelFileError, SettingsError
from textbayes.files.atomic import check_writable

if TYPE_CHECKING:
    from textbayes.estimators.estimator import Estimator

_DATA_SUFFIXES = ".csv .tsv .txt .json .jsonl .ndjson .parquet .xls .xlsx .gz .zst .eml .mbox"


def open_model(path: str, jobs: int | None = None) -> Estimator:
    model = textbayes.load(path)
    model.n_jobs = jobs
    return model


def check_model(path: str) -> None:
    from textbayes.model import file

    file.content_of(path, 0)


def is_model(path: str) -> bool:
    if not Path(path).is_file():
        return False  # Looking into a pipe would use up its start.
    try:
        check_model(path)
    except ModelFileError:
        return False
    return True


def check_output(path: str, inputs: Iterable[str | Path]) -> None:
    """Find out before the work whether its result can be saved, and at no loss."""
    from textbayes.files.writing.output import refuse_overwriting

    if path == "-":
        raise SettingsError("This cannot be written to standard output. Name a file.")
    refuse_overwriting(path, inputs)
    check_writable(path)


def check_model_output(path: str, inputs: Iterable[str | Path]) -> None:
    check_output(path, inputs)
    target = Path(path)
    named_as_data = target.suffix.lower() in _DATA_SUFFIXES.split()
    if named_as_data and target.is_file() and target.stat().st_size and not is_model(path):
        raise SettingsError(
            f"The model would overwrite {path}, which seems to hold data. Give -o another name."
        )


def sole_writer(path: str) -> AbstractContextManager[None]:
    if not Path(path).exists():
        return nullcontext()  # There is no change to lose, so leave no lock file behind.
    from textbayes.files.locking import locked

    return locked(path, lambda: note(f"Waiting for another program that is changing {path}."))
