"""Count labelled texts."""

from typing import NamedTuple

from textbayes.arrays import Bytes, Ids, Ints
from textbayes.counts.rows import NARROWEST, Rows, claim_cell, expect_cells, open_rows
from textbayes.inputs.label_lists import LabelLists
from textbayes.jit import needs
from textbayes.jit.compiling import inline, kernel
from textbayes.text.extract import Recipe, extract
from textbayes.text.identify import Identities, identify
from textbayes.text.scratch import Scratch
from textbayes.text.weighting import assign_values
from textbayes.vocabulary.hash_table import HashTable

# Counts are integers, so that no order of adding can change them. This is a count of one.
ONE = 1 << 24
LARGEST_TOTAL = 1 << 62


class Lesson(NamedTuple):
    """By text."""

    labels: Ids
    lists: LabelLists  # further labels, unless empty
    weights: Ints  # in units of ONE
    totals: Ints  # written: all that the text added
    tokens: Ints  # written
    identities: Identities  # written, unless empty


@inline
def _claim_cells(rows: Rows, scratch: Scratch, count: int, label: int, classes: int) -> bool:
    expect_cells(rows, scratch.ids[: count * (classes > NARROWEST)], label)
    for index in range(count):
        scratch.cells[index] = claim_cell(rows, scratch.ids[index], label, classes)
        if scratch.cells[index] < 0:
            return False
    return True


@inline
def _add_to_cells(rows: Rows, scratch: Scratch, count: int, weight: float) -> int:
    total = 0
    for index in range(count):
        amount = max(int(scratch.values[index] * weight + 0.5), 1)
        rows.counts[scratch.cells[index]] += amount
        total += amount
    return total


@kernel
def count_texts(
    data: Bytes,
    offsets: Ints,
    first: int,
    recipe: Recipe,
    scratch: Scratch,
    vocabulary: HashTable,
    grow: bool,
    rows: Rows,
    classes: int,
    lesson: Lesson,
) -> tuple[int, int]:
    """Count the texts from `first` on, each whole or not at all.

    Returns the text that it stopped at, and the need.
    """
    starts, further = lesson.lists
    for text in range(first, len(offsets) - 1):
        label, weight = lesson.labels[text], float(lesson.weights[text])
        if weight == 0:
            continue
        start, end = offsets[text], offsets[text + 1]
        count, tokens, matches = extract(recipe, vocabulary, scratch, data, start, end, grow)
        if count < 0:
            return text, count
        if weight * count > LARGEST_TOTAL:
            return text, needs.SMALLER_WEIGHTS
        if not open_rows(rows, vocabulary.used[0], classes):
            return text, needs.CELLS
        count = assign_values(recipe.weighting, recipe.idf, scratch, count, tokens, matches)
        others = further[starts[text] : starts[text + 1]] if len(starts) else further
        for other in others:
            if not _claim_cells(rows, scratch, count, other, classes):
                return text, needs.CELLS
        if not _claim_cells(rows, scratch, count, label, classes):
            return text, needs.CELLS
        lesson.totals[text] = _add_to_cells(rows, scratch, count, weight)
        lesson.tokens[text] = tokens
        for other in others:
            _claim_cells(rows, scratch, count, other, classes)  # a later claim may have moved them
            _add_to_cells(rows, scratch, count, weight)
        if len(lesson.identities.fingerprints):
            identify(scratch.keys, tokens, lesson.identities, text)
    return len(offsets) - 1, needs.NOTHING
