"""The groups that `shares` counts, and the rows that it writes."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from textbayes.arrays import Array
from textbayes.deciding.quantify import ClassShares, Share
from textbayes.display import some
from textbayes.errors import DataError
from textbayes.files.arrow import as_text, label_values, numbers, strings
from textbayes.files.formats.file_table import by_name_or_position
from textbayes.files.reading.dataset import Dataset
from textbayes.files.writing.output import with_columns

_DIGITS = 4


class ShareRows:
    def __init__(self, by: str | None) -> None:
        self._by = by
        self._groups: dict[str, int] = {}

    def grouped(self, dataset: Dataset) -> Iterator[tuple[pa.Array, Array | None]]:
        """Each batch's texts, with the numbers of their groups."""
        groups = self._groups
        for batch in dataset:
            if self._by is None or batch.columns is None:
                yield batch.texts, None
                continue
            self._by = _column_named(batch.columns.schema.names, self._by)
            coded = as_text(batch.columns.column(self._by)).dictionary_encode()
            known = [groups.setdefault(name, len(groups)) for name in coded.dictionary.to_pylist()]
            yield batch.texts, np.take(known, np.from_dlpack(coded.indices).astype(np.intp))

    def rows(self, results: list[tuple[int, ClassShares]]) -> pa.RecordBatch:
        """One for each group and class, in sorted order."""
        rows = [
            (name, results[group][0], label, *share)
            for name, group in sorted(self._groups.items()) or [("", 0)]
            for label, share in results[group][1].items()
        ]
        names, sizes, labels, *figures = zip(*rows, strict=True)
        columns = {"label": label_values(labels)}
        for name, values in zip(Share._fields, figures, strict=True):
            columns[name] = numbers(np.round(values, _DIGITS))
        columns["rows"] = numbers(np.array(sizes))
        if self._by is None:
            return pa.RecordBatch.from_pydict(columns)
        return with_columns(pa.RecordBatch.from_arrays([strings(names)], [self._by]), columns)


def _column_named(names: list[str], wanted: str) -> str:
    if (found := by_name_or_position(names, wanted)) is None:
        listed = some([repr(name) for name in names], 20)
        raise DataError(f"There is no column {wanted!r}. Give --by one of: {listed}.")
    return found
