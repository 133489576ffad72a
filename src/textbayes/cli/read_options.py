"""The options that say how data is read, and what the user is told about it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import textbayes
from textbayes.cli.models import is_model
from textbayes.cli.terminal import note, progress_bar
from textbayes.errors import DataError

if TYPE_CHECKING:
    from textbayes.estimators.estimator import Estimator
    from textbayes.files.reading.dataset import Dataset

_option = partial(Option, rich_help_panel="Reading (found from the file unless given)")


@dataclass(frozen=True)
class ReadOptions:
    """Arguments of `textbayes.read`."""

    text: Annotated[
        list[str] | None,
        _option(
            metavar="COL", help="The text column, by name, position or dotted path. Repeat to join."
        ),
    ] = None
    encoding: Annotated[str | None, _option(metavar="NAME", help="Such as cp1252.")] = None
    separator: Annotated[str | None, _option(metavar="CHAR", help="A character, or tab.")] = None
    header: Annotated[bool | None, _option(help="Whether the table has a row of names.")] = None
    input_format: Annotated[
        str | None,
        _option(
            metavar="NAME",
            help="csv, tsv, json, jsonl, parquet, xlsx, fasttext, lines, mail or texts.",
        ),
    ] = None
    sheet: Annotated[str | None, _option(metavar="NAME", help="A name or position.")] = None

    @contextmanager
    def open(
        self,
        work: str,
        paths: list[str],
        model: Estimator | None = None,
        bar: bool = True,
        **more: Any,
    ) -> Iterator[Dataset]:
        """Open the data with a model's columns and labels.

        Say how it is read, show the progress of the `work`, and then say what was noticed in it.
        """
        for path in filter(is_model, paths):
            raise DataError(f"{path} is a model. Give a file of texts in its place.")
        options: dict[str, Any] = vars(self) | {"labelled": isinstance(self, LabelledReadOptions)}
        options["format"] = options.pop("input_format")
        if model is not None:
            options["remembered"] = model.metadata.get("columns")
            options["classes"] = model.class_documents_
            if model.multilabel_ and options.get("multilabel", False) is None:
                options["multilabel"] = True
        dataset = textbayes.read(paths, **options | more)
        if model is not None and dataset.multilabel and not model.multilabel_:
            raise DataError(
                f"The model gives a text one label, so it cannot take {dataset.description}. "
                "Keep one label a row, or train a new model with --multilabel."
            )
        note(f"Reading {dataset.description}")
        with progress_bar(work, lambda: dataset.progress if bar else None):
            yield dataset
        for message in dataset.notes:
            note(message)


@dataclass(frozen=True)
class LabelledReadOptions(ReadOptions):
    label: Annotated[
        list[str] | None,
        _option(
            metavar="COL",
            help="The label column, by name, position or dotted path. Repeat for several labels.",
        ),
    ] = None
    label_separator: Annotated[
        str | None, _option(metavar="CHAR", help="What stands between the labels in one cell.")
    ] = None
    multilabel: Annotated[
        bool | None, _option(help="Whether a text has a list of labels, or exactly one.")
    ] = None
    keep_label_case: Annotated[
        bool, _option("--keep-label-case", help="Keep labels apart that differ only in case.")
    ] = False
