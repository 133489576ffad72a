"""`textbayes learn`, `forget` and `merge`. Each saves all of its change or none."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from textbayes.cli.arguments import DataPaths, Jobs, ModelPath, NewModelPath, Weight
from textbayes.cli.models import (
    check_model,
    check_model_output,
    check_output,
    open_model,
    sole_writer,
)
from textbayes.cli.read_options import LabelledReadOptions
from textbayes.cli.summary import size_of
from textbayes.cli.terminal import note, show
from textbayes.display import counted, some
from textbayes.errors import ChangeError, SettingsError

if TYPE_CHECKING:
    from textbayes.estimators.estimator import Estimator
    from textbayes.files.reading.dataset import Dataset

AsLabel = Annotated[
    list[str] | None,
    Option("--as", metavar="LABEL", help="The label of every text. Repeat it for several."),
]


def learn(
    model_path: ModelPath,
    files: DataPaths,
    *,
    was: Annotated[
        str | None,
        Option(metavar="COL", help="A column of the wrong labels that the rows were learnt with."),
    ] = None,
    as_label: AsLabel = None,
    weight: Weight = None,
    reading: LabelledReadOptions,
    jobs: Jobs = None,
) -> None:
    """Add labelled texts to a model, or correct their labels."""
    moved = 0
    with (
        _changing(model_path, jobs) as model,
        reading.open("Learning", files, model, was=was, weight=weight, as_label=as_label) as data,
    ):
        if was is None:
            model.partial_fit(data)
        else:
            moved = _correct(model, data)
    new = counted(data.row_count - moved, "text")
    done = (
        f"Learnt {new}" if was is None else f"Corrected {counted(moved, 'label')} and learnt {new}"
    )
    show(f"{done}. Saved {model_path}: {size_of(model)}")


def forget(
    model_path: ModelPath,
    files: DataPaths,
    *,
    as_label: AsLabel = None,
    weight: Weight = None,
    reading: LabelledReadOptions,
    jobs: Jobs = None,
) -> None:
    """Take texts out of a model, as if it had never learnt them."""
    with (
        _changing(model_path, jobs) as model,
        reading.open("Forgetting", files, model, weight=weight, as_label=as_label) as data,
    ):
        model.forget(data)
    show(f"Forgot {counted(data.row_count, 'text')}. Saved {model_path}: {size_of(model)}")


def merge(
    model_paths: Annotated[
        list[str], Argument(metavar="MODEL...", help="Models of one kind, with the same settings.")
    ],
    output: NewModelPath,
) -> None:
    """Add models together."""
    if len(model_paths) < 2:
        raise SettingsError("Give at least two models to merge.")
    check_model_output(output, [])  # It may be one of the models.
    with sole_writer(output):
        model = open_model(model_paths[0])
        for path in model_paths[1:]:
            other = open_model(path)
            try:
                model.merge(other)
            except ChangeError as error:
                raise ChangeError(f"{path}: {error}") from None
            model.metadata = other.metadata | model.metadata
        model.save(output)
    show(f"Saved {output}: {size_of(model)}")


@contextmanager
def _changing(path: str, jobs: int | None) -> Iterator[Estimator]:
    check_model(path)  # So that a mistyped name gets no lock file.
    check_output(path, [])
    with sole_writer(path):
        model = open_model(path, jobs)
        before = model.class_documents_
        yield model
        model.save(path)
    after = model.class_documents_
    for title, labels in (("New", after.keys() - before), ("Emptied", before.keys() - after)):
        if labels:
            note(f"{title} classes: {some(sorted(map(repr, labels)), 20)}")


def _correct(model: Estimator, dataset: Dataset) -> int:
    """Move the rows that have a former label, and count them. Learn the others as new."""
    new_rows = 0
    for batch in dataset:
        former: Any = batch.was
        moved: Any = batch.filter(former.is_valid())
        new_rows += former.null_count
        if len(moved):
            model.relabel(moved.texts, moved.was, moved.labels, moved.weights)
    if new_rows:
        model.partial_fit(b.filter(b.was.is_null()) for b in dataset if b.was is not None)
    return dataset.row_count - new_rows
