"""Recognise the kinds of column that callers pass, without importing their libraries."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from collections.abc import Set as AbstractSet
from os import PathLike
from typing import Any

import numpy as np

from textbayes.errors import DataError

# A list or any other iterable, or a NumPy, pandas, Polars or Arrow column.
Column = Iterable[Any]


def is_arrow(column: object) -> bool:
    arrow = sys.modules.get("pyarrow")
    return arrow is not None and isinstance(column, arrow.Array | arrow.ChunkedArray)


def is_stored(column: object) -> bool:
    """Whether the values are surely in memory, and so can be read again."""
    return isinstance(column, list | tuple) or is_arrow(column) or hasattr(column, "shape")


def stored(column: Column, name: str) -> Column:
    """The column, read into a list if it may be readable only once."""
    return column if is_stored(column) else list(as_column(column, name))


def as_column(column: Any, name: str) -> Any:
    """`column` as a list, a tuple, a flat NumPy array, an Arrow array or an iterator."""
    if isinstance(column, list | tuple) or is_arrow(column):
        return column
    if isinstance(column, str | bytes):
        raise DataError(
            f"Got one string where a list of {name} is expected. Write [{column!r:.40}]."
        )
    if isinstance(column, Mapping | AbstractSet | PathLike) or not isinstance(column, Iterable):
        raise DataError(f"The {name} must be a list or a column, not {type(column).__name__}.")
    shape = getattr(column, "shape", (0,))
    if len(shape) != 1:
        raise DataError(
            f"The {name} must be one column, not a table of shape {shape}. "
            "Select the column, as in table['name']."
        )
    library = type(column).__module__.partition(".")[0]
    if library == "polars":
        polars: Any = column
        return polars.to_list() if polars.dtype.is_object() else polars.to_arrow()
    if library == "pandas":
        values = getattr(column, "array", column)
        if getattr(getattr(values, "dtype", None), "storage", None) == "pyarrow":
            return sys.modules["pyarrow"].array(values)
        return np.asarray(values)
    return column if isinstance(column, np.ndarray | Iterator) else iter(column)
