"""Results that are tables: into pandas or Polars in one call, and drawn in a notebook."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from html import escape
from importlib import import_module
from itertools import islice
from typing import Any

from textbayes.display import one_line, text_table
from textbayes.errors import TextBayesError

_MOST_ROWS_SHOWN = 200


class Tabular(ABC):
    @abstractmethod
    def _columns(self) -> dict[str, list[Any]]:
        """Plain Python values, by the name of the column."""

    def to_pandas(self) -> Any:
        """A pandas DataFrame."""
        return _library("pandas").DataFrame(self._columns())

    def to_polars(self) -> Any:
        """A Polars DataFrame."""
        return _library("polars").DataFrame(self._columns())

    def _records(self) -> list[dict[str, Any]]:
        columns = self._columns()
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def _cells(self) -> tuple[list[str], list[list[str]], str]:
        """The header, the rows that are shown, and a line on any others."""
        columns = self._columns()
        rows = islice(zip(*columns.values(), strict=True), _MOST_ROWS_SHOWN)
        cells = [list(map(_cell, columns, row, strict=True)) for row in rows]
        more = len(next(iter(columns.values()))) - len(cells)
        return list(columns), cells, f"and {more:,} more rows" if more else ""

    def __str__(self) -> str:
        header, rows, more = self._cells()
        return f"{text_table(header, rows)}\n{more}".rstrip()

    def _repr_html_(self) -> str:
        header, rows, more = self._cells()
        head, body = _html_row("th", header), "".join(_html_row("td", row) for row in rows)
        # These classes keep a notebook from reading the text between two $ as mathematics.
        return (
            '<table class="tex2jax_ignore mathjax_ignore">'
            f"<thead>{head}</thead><tbody>{body}</tbody></table>{more}"
        )


class TabularDict[Key, Value](Tabular, dict[Key, Value]):
    """A plain dict in all else."""

    def _by_field(self, key: str, fields: Iterable[str]) -> dict[str, list[Any]]:
        """The keys as one column, and one for each of the values' fields."""
        figures = {name: [getattr(each, name) for each in self.values()] for name in fields}
        return {key: list(self), **figures}


def _cell(column: str, value: object) -> str:
    if isinstance(value, float) and column not in ("label", "suggested", "threshold"):
        return f"{value:.1e}" if 0 < abs(value) < 5e-5 else f"{value:.4f}"
    return "" if value is None else one_line(value)


def _html_row(tag: str, cells: list[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"


def _library(name: str) -> Any:
    try:
        return import_module(name)
    except ModuleNotFoundError:
        raise TextBayesError(f"This needs {name}. Run: pip install {name}") from None
