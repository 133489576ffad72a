"""`textbayes shares`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from textbayes.cli.arguments import (
    Jobs,
    JsonLines,
    ModelPath,
    OutputFormat,
    OutputPath,
    Raw,
    TextPaths,
    chosen_format,
)
from textbayes.cli.models import open_model
from textbayes.cli.reading import ReadOptions, working_on
from textbayes.cli.terminal import note
from textbayes.display import some
from textbayes.errors import DataError

if TYPE_CHECKING:
    from textbayes.files.reading.dataset import Dataset


def shares(
    model_path: ModelPath,
    files: TextPaths = None,
    *,
    by: Annotated[
        str | None, Option(metavar="COL", help="Give shares for each value of this column.")
    ] = None,
    output: OutputPath = None,
    format: OutputFormat = None,
    json: JsonLines = False,
    raw: Raw = False,
    reading: ReadOptions,
    jobs: Jobs = None,
) -> None:
    """Estimate each class's share of the texts, with a 95% interval."""
    import numpy as np
    import pyarrow as pa

    from textbayes.files.arrow import label_values, numbers, strings
    from textbayes.files.writing.output import open_output, with_columns

    files = files or ["-"]
    format = chosen_format(format, json)
    model = open_model(model_path, jobs)
    groups: dict[str, int] = {}
    with open_output(output, format=format, raw=raw, inputs=[model_path, *files], note=note) as out:
        dataset = reading.open(files, model, labelled=False, keep_columns=by is not None)
        with working_on(dataset, "Counting"):
            results, drift = model._shares(_grouped(dataset, by, groups))
        names = sorted(groups) if by is not None else [""]
        rows = [
            (name, size, label, *share)
            for name in names
            for size, found in [results[groups.get(name, 0)]]
            for label, share in found.items()
        ]
        group, sizes, labels, *figures = zip(*rows, strict=True)
        columns = {"label": label_values(labels)}
        for name, values in zip(("share", "low", "high"), figures, strict=True):
            columns[name] = numbers(np.round(values, 4))
        columns["rows"] = numbers(np.array(sizes))
        out(
            with_columns(pa.record_batch({by: strings(group)}), columns)
            if by is not None
            else pa.record_batch(columns)
        )
    if drift:
        note(drift)


def _grouped(dataset: "Dataset", by: str | None, groups: dict[str, int]) -> Iterator[Any]:
    """Each batch's texts, with their groups' numbers. New groups are added to `groups`."""
    import numpy as np

    from textbayes.files.arrow import as_text

    for batch in dataset:
        if by is None or batch.columns is None:
            yield batch.texts, None
            continue
        column = batch.columns.column(_position(batch.columns.schema.names, by))
        coded = as_text(column).dictionary_encode()
        numbers = [groups.setdefault(name, len(groups)) for name in coded.dictionary.to_pylist()]
        yield batch.texts, np.take(numbers, np.from_dlpack(coded.indices).astype(np.intp))


def _position(names: list[str], wanted: str) -> int:
    for spelled in (
        names,
        [name.lower() for name in names],
        list(map(str, range(1, len(names) + 1))),
    ):
        for each in (wanted, wanted.lower()):
            if each in spelled:
                return spelled.index(each)
    listed = some([repr(name) for name in names], 20)
    raise DataError(f"There is no column {wanted!r}. Give --by one of: {listed}.")
