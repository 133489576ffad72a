"""The confusion matrix, cut down to what can be read."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from textbayes.evaluation.result import Evaluation
from textbayes.inputs.labels import Label


class Row(NamedTuple):
    label: Label
    cells: list[int]
    elsewhere: int
    """Rows that were taken for a class which the matrix leaves out."""
    total: int


def matrix_rows(evaluation: Evaluation, labels: Sequence[Label]) -> list[Row]:
    counts = Counter({(cell.true, cell.predicted): cell.rows for cell in evaluation.confusions})
    rows = []
    for true in labels:
        cells = [counts[true, predicted] for predicted in labels]
        total = evaluation.per_class[true].support
        rows.append(Row(true, cells, total - sum(cells), total))
    return rows


def most_confused(evaluation: Evaluation, count: int) -> list[Label]:
    """The classes in the commonest mistakes, in an order that keeps each pair close."""
    wrong = (cell for cell in evaluation.confusions if cell.true != cell.predicted)
    pairs = chain.from_iterable((cell.true, cell.predicted) for cell in wrong)
    return list(dict.fromkeys(chain(pairs, evaluation.labels)))[:count]
