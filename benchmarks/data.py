"""The public corpora and lexicons, as every side receives them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow.parquet import ParquetFile


class Split(NamedTuple):
    texts: list[str]
    labels: list[str]

    @property
    def megabytes(self) -> float:
        return sum(len(text.encode()) for text in self.texts) / 1e6

    def take(self, rows: Iterable[int]) -> Split:
        return Split([self.texts[row] for row in rows], [self.labels[row] for row in rows])

    def drawn(self, per_class: int, seed: int) -> list[int]:
        """So many random rows of each class, or all that it has."""
        labels, random = np.array(self.labels), np.random.default_rng(seed)
        rows = (random.permutation(np.flatnonzero(labels == each)) for each in np.unique(labels))
        return sorted(row for each in rows for row in each[:per_class].tolist())

    def repeated(self, copies: int) -> Split:
        return Split(self.texts * copies, self.labels * copies)

    def table(self) -> pa.Table:
        return pa.table({"text": self.texts, "label": self.labels})


class Corpus(NamedTuple):
    train: Split
    test: Split


@dataclass(frozen=True)
class Data:
    folder: Path
    names: tuple[str, ...]  # for the sections that go through every corpus
    scratch: Path = field(compare=False)  # emptied after each section
    most_rows: int | None = None

    def corpus(self, name: str, kind: str = "corpora") -> Corpus:
        return Corpus(self.split(name, "train", kind), self.split(name, "test", kind))

    def split(self, name: str, part: str, kind: str = "corpora") -> Split:
        table = ParquetFile(self.folder / kind / name / f"{part}.parquet").read()
        table = table.slice(0, self.most_rows)
        return Split(table["text"].to_pylist(), table["label"].to_pylist())

    def hu_liu(self) -> list[Path]:
        return sorted((self.folder / "lexicons" / "hu_liu").glob("*-words.txt"))
