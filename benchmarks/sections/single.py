"""One short text per call

The mean over a corpus's test texts, against fastText. Each side gets its quickest call: a list of
one text for textbayes, and for fastText the quicker of a list and a bare string.
"""

from collections.abc import Iterator

from benchmarks.data import Data
from benchmarks.results import Goal, Row, race
from benchmarks.sides import Ours
from benchmarks.trials import OURS, SHORT_TEXTS, trial


def run(data: Data) -> Iterator[Row]:
    for name in SHORT_TEXTS:
        (train, test), classic = data.corpus(name), Ours()
        peer, auto = (trial(side, name, data).per_call for side in ("fastText", OURS))
        assert peer is not None
        assert auto is not None
        plain = classic.per_call(classic.fit(train), test.texts)
        for kind, ours, goal in (
            ("NaiveBayes", plain, Goal(1, 2)),
            ("AutoNaiveBayes", auto, Goal(2, 4)),
        ):
            work = f"{kind}, {name}"
            yield race("One text per call", work, ours * 1e6, peer * 1e6, goal, "µs")
