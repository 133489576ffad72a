"""Open, guard and describe model files."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING

import textbayes
from textbayes.cli.terminal import counted, note
from textbayes.errors import ModelFileError, SettingsError
from textbayes.files.atomic import check_writable

if TYPE_CHECKING:
    from textbayes.estimators.estimator import Estimator

_DATA_SUFFIXES = ".csv .tsv .txt .json .jsonl .ndjson .parquet .xls .xlsx .gz .zst"


def open_model(path: str, jobs: int | None = None) -> "Estimator":
    model = textbayes.load(path)
    model.n_jobs = jobs
    return model


def is_model(path: str) -> bool:
    from textbayes.model import file

    try:
        # Looking into a pipe would use up its start.
        return Path(path).is_file() and bool(file.read(path))
    except (ModelFileError, OSError):
        return False


def check_output(path: str, inputs: Iterable[str | Path]) -> None:
    """Find out before the work whether its result can be saved, and at no loss."""
    from textbayes.files.output import refuse_overwriting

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
    from textbayes.files.locking import locked

    return locked(path, lambda: note(f"Waiting for another program that is changing {path}."))


def size_of(model: "Estimator") -> str:
    documents = model.class_documents_
    return (
        f"{counted(sum(documents.values()), 'text')}, "
        f"{counted(len(documents), 'class', 'classes')}, "
        f"{counted(model.vocabulary_size_, 'feature')}"
    )


def tuning_summary(model: "Estimator") -> list[str]:
    """What a self-tuning model chose, and how well it expects to do."""
    tuning = getattr(model, "tuning_", None)
    if tuning is None:
        return []
    shares = sorted(tuning.evidence.items(), key=lambda each: -each[1])
    chosen = ", ".join(f"{family} {share:.0%}" for family, share in shares)
    estimate = "unknown, with so few texts" if tuning.accuracy is None else f"{tuning.accuracy:.1%}"
    return [
        f"Evidence chosen: {chosen}",
        f"Estimated accuracy on new texts: {estimate} (tuned on {counted(tuning.texts, 'text')})",
    ]
