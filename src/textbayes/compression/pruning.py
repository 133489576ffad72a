"""Choose what a small model keeps, and how exactly.

An error in a weight costs its square, times its feature's usage. One number, the step, sets the
price of a byte: a weight is rounded to the step divided by the root of that usage, and a feature
stays if losing it would cost more than its bytes do.
"""

from typing import NamedTuple

import numpy as np

from textbayes.arrays import Bools, Floats
from textbayes.compression.packing import Pruned
from textbayes.compression.weight_table import Cells, Table
from textbayes.vocabulary import keys

# About what these take once they are deflated.
_ROW_BYTES, _PARTS_BYTES, _LETTER_BYTES = 2.0, 2.0, 0.4
_FINEST = 1 / 500  # of a usual row's spread; beyond that, more bytes change hardly an answer
_LARGEST_CODE = 1 << 28


class Choice(NamedTuple):
    table: Pruned
    unit: float  # what a code of 1 weighs, in a row of level 0
    norms: Floats


class Pruner:
    def __init__(self, table: Table, norms: Floats, multilabel: bool) -> None:
        self._table, self._norms, self._multilabel = table, norms - norms.mean(), multilabel
        self._levels = np.rint(np.log2(table.usage) / 2).astype(np.int32)
        self._scaled = np.ldexp(table.cells.values, self._levels[table.cells.rows])
        spreads = self._spreads()
        self._bytes = np.full(len(spreads), _ROW_BYTES + _PARTS_BYTES)
        self._bytes[: len(table.lengths)] = _ROW_BYTES + _LETTER_BYTES * table.lengths
        self._worth = spreads * np.sqrt(table.usage / self._bytes)  # the step that drops a row
        # Most features of one text tie, and would all stay or all go.
        self._worth *= np.random.default_rng(0).uniform(0.9, 1.1, len(spreads))
        self._usage = table.usage * ~np.isin(table.kinds, keys.GUESSING)  # in a text of known words
        self._evidence = self._usage * spreads
        largest = float(np.abs(self._scaled).max(initial=0))
        self.finest = max(_FINEST * float(np.median(spreads)), largest / _LARGEST_CODE, 1e-9)
        self.coarsest = max(float(self._worth.max()), self.finest)

    def _spreads(self) -> Floats:
        """By row, how far its weights lie apart. With two classes it is their difference."""
        (rows, classes, values), norms = self._table.cells, self._norms
        count, width = len(self._levels), len(norms)
        squares = np.bincount(rows, values * (values + 2 * norms[classes]), count) + norms @ norms
        squares -= np.bincount(rows, values, count) ** 2 / width
        return np.asarray(np.sqrt(squares.clip(0) * width / (width - 1)))

    def guess(self, size: float) -> float:
        """A step at which the table takes roughly this many bytes."""
        rows = int(size / self._bytes.mean()) + 1
        if rows >= len(self._worth):
            return self.finest
        return max(float(np.partition(self._worth, -rows)[-rows]), self.finest)

    def choose(self, step: float) -> Choice:
        table, kept = self._table, self._kept(step)
        chosen = np.flatnonzero(kept[table.cells.rows] & (np.abs(self._scaled) > step))
        cells = table.cells.take(chosen)._replace(values=np.rint(self._scaled[chosen] / step))
        # A saved row has a cell, and with several labels one for class 0, even if that is a 0.
        sizes = np.bincount(cells.rows, minlength=len(kept))[kept]
        served = cells.rows[cells.classes == 0] if self._multilabel else cells.rows
        lacking = np.bincount(served, minlength=len(kept))[kept] == 0
        empty, spelled = (sizes.cumsum() - sizes)[lacking], len(table.lengths)
        pruned = Pruned(
            kinds=table.kinds[kept],
            spellings=table.spellings[kept[:spelled].repeat(table.lengths)],
            ngrams=(kept.cumsum() - 1)[table.parts[kept[spelled:]]],
            idf=table.idf[kept] if len(table.idf) else table.idf,
            levels=self._levels[kept],
            row_sizes=sizes + lacking,
            row_classes=np.insert(cells.classes, empty, 0),
            codes=np.insert(cells.values, empty, 0),
        )
        unit = step * self._gain(kept)
        weights = np.ldexp(cells.values * unit, -self._levels[cells.rows])
        return Choice(pruned, unit, self._refitted_norms(kept, cells._replace(values=weights)))

    def _kept(self, step: float) -> Bools:
        """The rows that are worth their bytes, and the parts of such n-grams."""
        table = self._table
        kept: Bools = (self._worth >= step) | (step <= self.finest)
        for kind in range(table.kinds[-1], keys.NGRAM + 1, -1):
            kept[table.parts[(kept & (table.kinds == kind))[len(table.lengths) :]]] = True
        return kept

    def _gain(self, kept: Bools) -> float:
        """The features that went mostly agree with those that stay, which now speak for them.

        Without this a small model is too unsure. Tf-idf makes up for them by itself.
        """
        lost = float(self._evidence[~kept].sum())
        return 1 + lost / float(self._evidence.sum()) if lost and not len(self._table.idf) else 1.0

    def _refitted_norms(self, kept: Bools, cells: Cells) -> Floats:
        """What each feature adds by class, so that an average text scores as it did."""

        def total(cells: Cells) -> Floats:
            amounts = self._usage[cells.rows] * cells.values
            return np.bincount(cells.classes, amounts, len(self._norms)).astype(np.float64)

        before = total(self._table.cells) + self._usage.sum() * self._norms
        return np.asarray((before - total(cells)) / (self._usage[kept].sum() or np.inf))
