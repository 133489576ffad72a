"""The method of a compressed model: weights, with no counts behind them."""

from typing import Any, Self

import numpy as np

from textbayes.arrays import Array
from textbayes.compression.packing import unpack
from textbayes.counts import snapshot
from textbayes.counts.count_texts import ONE
from textbayes.counts.counts import Counts
from textbayes.errors import ChangeError
from textbayes.methods.method import Method
from textbayes.scoring.weights import NO_MEMORY, Weights
from textbayes.text.analyzer import Analyzer
from textbayes.text.extractor import NO_TABLE
from textbayes.vocabulary import keys
from textbayes.vocabulary.pieces import lengths_of

CANNOT_CHANGE = (
    "A compressed model keeps no counts, so it cannot learn, forget or merge. "
    "Change the original model, and compress it again."
)
SCALARS = [name for name, kind in Weights.__annotations__.items() if kind is float]  # kept as is
_MOST_LEVELS, _MOST_STRETCH = 64, 8
_LARGEST_WEIGHT = 1e100  # so that no sum of weights overflows


def as_counts(arrays: dict[str, Array]) -> dict[str, Array]:
    """A compressed model's arrays, and a snapshot of counts whose cells hold their own numbers.

    Restoring that checks the table and lays it out, as it does for any model.
    """
    table = unpack(arrays)
    cells = np.arange(len(table.codes), 0, -1)  # falling, as a total is at least its labels' counts
    return arrays | table._asdict() | {"counts": cells, "fingerprints": np.zeros((0, 5), np.int64)}


class FixedMethod(Method):
    """Its `counts` give the classes and the vocabulary. Their cells tell only what is common."""

    kind = "compressed"
    has_counts = False

    def __init__(
        self, analyzer: Analyzer, counts: Counts, saved: dict[str, Any], arrays: dict[str, Array]
    ) -> None:
        """`counts` were restored from these arrays, which come from `as_counts`."""
        super().__init__(analyzer, counts)
        self.description = saved
        self._arrays = {
            name: array.copy()  # a view would keep the whole file in memory
            for name, array in arrays.items()
            if name.startswith(("packed_", "class_"))
        }
        settings, rows = analyzer.settings, counts.rows
        fineness = 2.0 ** arrays["levels"].clip(-_MOST_LEVELS, _MOST_LEVELS)
        values = arrays["codes"] * (float(saved["unit"]) / fineness).repeat(arrays["row_sizes"])
        terms = arrays["class_terms"].astype(np.float64).reshape(4, len(counts.classes))
        scalars: dict[str, Any] = {name: float(saved[name]) for name in SCALARS}
        threshold, stretch = scalars["threshold"], scalars["stretch"]
        # The scorer has room for fragments only beside word pairs, and reads them without stems.
        has_fragments = np.isin(arrays["kinds"], keys.GUESSING).any()
        if not (
            all((np.abs(each) < _LARGEST_WEIGHT).all() for each in (values, terms))
            and all(0 <= scalars[name] < 1 for name in ("compression", "taper"))
            and (0 < threshold < 1 if counts.multilabel else threshold == 0)
            and (stretch == 0 or (abs(stretch) <= _MOST_STRETCH and scalars["longest"] >= 1))
            and not (has_fragments and (settings.stem or settings.ngrams < 2))
        ):
            raise snapshot.MalformedError("weights")
        norms, bias, prior, blank = terms
        self._weights = Weights(
            spans=rows.spans,
            owners=rows.owners,
            values=np.append(0, values[::-1])[rows.counts[: rows.used[1]]],
            known=np.ones(len(rows.spans), np.uint8),
            shared=np.zeros(0),
            norms=norms,
            bias=bias,
            prior=prior,
            blank=blank,
            order=counts.sorted_classes(),
            fragments=counts.vocabulary.table if has_fragments else NO_TABLE,
            first_fragment=0,
            memory=NO_MEMORY,
            pieces=lengths_of(counts.vocabulary),
            **scalars,
        )
        usage = (ONE * fineness**2).clip(1, ONE << 20).astype(np.int64)
        cells = rows.counts[: rows.used[1]]
        np.multiply(cells != 0, usage.repeat(rows.spans[: len(usage), 1]), out=cells)

    def check_mergeable(self, other: Self) -> None:
        raise ChangeError(CANNOT_CHANGE)

    def weights(self, threads: int) -> Weights:
        return self._weights

    def table(self) -> dict[str, Array]:
        return self._arrays

    def saved(self) -> tuple[dict[str, Any], dict[str, Array]]:
        return self.description, {}
