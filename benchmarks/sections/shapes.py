"""Inputs of unusual shape

They are generated or cut from the corpora, and given in each kind of column. Every side predicts
the texts that it was fitted on. The peer is scikit-learn's Naive Bayes from a list; on Chinese it
takes single characters, as textbayes does. `AutoNaiveBayes` does more work than that peer, and is
here to show whether a shape slows it down.
"""

import string
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

from benchmarks.data import Corpus, Data, Split
from benchmarks.results import Row
from benchmarks.sides import Ours, ScikitLearn, Speed

_Column = Callable[[list[str]], Any]
_COLUMNS: dict[str, _Column] = {
    "list": list,
    "pandas": pd.Series,
    "Polars": pl.Series,
    "Arrow": pa.array,
}
_CYRILLIC = "абцдефгхийклмнопщрстувшжыз"


class _FromColumn(Ours):
    def __init__(self, column: _Column) -> None:
        super().__init__()
        self.column = column

    def prepare(self, texts: list[str]) -> Any:
        return self.column(texts)

    def training_input(self, train: Split) -> tuple[Any, Any]:
        return self.prepare(train.texts), self.prepare(train.labels)


def run(data: Data) -> Iterator[Row]:
    for shape, split in _shapes(data):
        split = Split(*(column[: data.most_rows] for column in split))
        corpus = Corpus(split, split)
        pattern = r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+" if shape == "Chinese" else r"\b\w\w+\b"
        peer = ScikitLearn(token_pattern=pattern).speed(corpus)
        ours = {name: _FromColumn(column).speed(corpus) for name, column in _COLUMNS.items()}
        auto = Ours("AutoNaiveBayes").speed(corpus)
        for work in Speed._fields:
            seconds = {name: getattr(speed, work) for name, speed in ours.items()}
            cells = {
                "Input": shape,
                "MB": split.megabytes,
                "AutoNaiveBayes": getattr(auto, work),
                **{f"NaiveBayes, {name}": value for name, value in seconds.items()},
                "Peer": getattr(peer, work),
                "Times as fast, at worst": getattr(peer, work) / max(seconds.values()),
            }
            yield Row(f"{work.title()} (s)", cells)


def _shapes(data: Data) -> Iterator[tuple[str, Split]]:
    imdb = data.split("imdb", "train")
    yield "A million texts of five words", Split(*map(list, zip(*_snippets(imdb), strict=True)))
    yield "Eight huge texts", _joined(imdb, per_class=4)
    yield "Chinese", data.split("zh_waimai", "train").repeated(20)
    letters = str.maketrans(string.ascii_letters, _CYRILLIC + _CYRILLIC.upper())
    texts = [text.translate(letters) for text in imdb.texts[:10_000]]
    yield "Cyrillic", Split(texts, imdb.labels[:10_000])
    yield "1,000 classes", _generated(data.most_rows or 50_000, classes=1000, words=20_000)
    yield "Two million words", _generated(data.most_rows or 100_000, classes=2, words=10**12)


def _snippets(split: Split) -> Iterator[tuple[str, str]]:
    snippets = (
        (" ".join(words[start : start + 5]), label)
        for words, label in zip(map(str.split, split.texts), split.labels, strict=True)
        for start in range(0, len(words), 5)
    )
    return islice(snippets, 1_000_000)


def _joined(split: Split, per_class: int) -> Split:
    joined = Split([], [])
    for label in sorted(set(split.labels)):
        texts = [text for text, its in zip(*split, strict=True) if its == label]
        joined.texts.extend(" ".join(texts[part::per_class]) for part in range(per_class))
        joined.labels.extend([label] * per_class)
    return joined


def _generated(rows: int, classes: int, words: int) -> Split:
    """Texts of 25 made-up words: 20 from the whole vocabulary, and 5 of their class's own 20."""
    random = np.random.default_rng(0)
    labels = random.integers(classes, size=rows)
    common = (words * random.random((rows, 20)) ** 3).astype(int)
    own = labels[:, None] * 20 + random.integers(20, size=(rows, 5))
    numbers = np.hstack([common, own]).tolist()
    texts = [" ".join(f"w{number:x}" for number in row) for row in numbers]
    return Split(texts, [f"class {label}" for label in labels])
