"""Ten times the data

A fit streamed from a CSV file of imdb, and from one of ten copies, each in its own process. Each
copy's texts end in its number, so that they are new texts but bring next to no new words. Time
should then grow at most about tenfold and memory hardly at all. The musts allow a tenth more than
tenfold for time, and half as much again for memory.
"""

from collections.abc import Iterator
from pathlib import Path

from pyarrow.csv import write_csv

import textbayes
from benchmarks.data import Data, Split
from benchmarks.measure import Cost, isolated, peak_megabytes, timed
from benchmarks.results import Goal, Row


def run(data: Data) -> Iterator[Row]:
    train = data.split("imdb", "train")
    files = {copies: data.scratch / f"{copies}.csv" for copies in (1, 10)}
    for copies, file in files.items():
        texts = [f"{text} {copy}" for copy in range(copies) for text in train.texts]
        write_csv(Split(texts, train.labels * copies).table(), file)
    for kind in ("NaiveBayes", "AutoNaiveBayes"):
        _fit(kind, files[1])  # any compiling happens here, and not in a measured process
        small, large = (isolated(_cost, kind, file, files[1]) for file in files.values())
        yield _growth("Time of a streamed fit (s)", kind, small.seconds, large.seconds, 11)
        yield _growth(
            "Peak memory of a streamed fit (MB)", kind, small.megabytes, large.megabytes, 1.5
        )


def _fit(kind: str, file: Path) -> object:
    model = getattr(textbayes, kind)().fit(textbayes.read(file))
    model.predict(["A first text"])
    return model


def _cost(kind: str, file: Path, warm_up: Path) -> Cost:
    _fit(kind, warm_up)
    return Cost(timed(lambda: _fit(kind, file)).seconds, peak_megabytes())


def _growth(table: str, kind: str, small: float, large: float, most: float) -> Row:
    cells = {"Model": kind, "1×": small, "10×": large, "Growth": large / small}
    return Row(table, cells, Goal(most, at_most=True))
