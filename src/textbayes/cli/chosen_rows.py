"""Read the data once more, for some of its rows."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from textbayes.arrays import Ints
from textbayes.files.arrow import numbers, strings
from textbayes.files.reading.dataset import Dataset


class ChosenRows(NamedTuple):
    columns: pa.RecordBatch
    texts: pa.Array
    where: dict[str, pa.Array]  # each one's row, and its file if there are several


def chosen_rows(dataset: Dataset, positions: Ints) -> ChosenRows:
    """In the order of the positions."""
    wanted = np.sort(positions)
    found, texts, places, files = [], [], [], []
    start = 0
    for batch in dataset:
        assert batch.columns is not None
        first, last = np.searchsorted(wanted, [start, start + len(batch)])
        chosen = wanted[first:last] - start
        found.append(batch.columns.take(numbers(chosen)))
        texts.append(batch.texts.take(numbers(chosen)))
        places.append(batch.rows[chosen])
        files += [batch.file] * len(chosen)
        start += len(batch)

    order = numbers(np.searchsorted(wanted, positions))
    where = {"file": strings(files).take(order)} if len(dataset.files) > 1 else {}
    where["row"] = numbers(np.concatenate(places)).take(order)
    return ChosenRows(
        pa.concat_batches(found).take(order), pa.concat_arrays(texts).take(order), where
    )
