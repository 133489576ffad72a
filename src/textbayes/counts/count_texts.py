"""Count labelled texts."""

from typing import NamedTuple

from textbayes.arrays import Bytes, Ids, Ints
from textbayes.counts.rows import Rows, claim_cell, open_rows
from textbayes.jit import needs
from textbayes.jit.compiling import kernel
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
    weights: Ints  # in units of ONE
    totals: Ints  # written: all that the text added
    tokens: Ints  # written
    identities: Identities  # written, unless empty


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
    ids, cells = scratch.ids, scratch.cells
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
        for index in range(count):
            cells[index] = claim_cell(rows, ids[index], label, classes)
            if cells[index] < 0:
                return text, needs.CELLS
        total = 0
        for index in range(count):
            amount = max(int(scratch.values[index] * weight + 0.5), 1)
            rows.counts[cells[index]] += amount
            total += amount
        lesson.totals[text], lesson.tokens[text] = total, tokens
        if len(lesson.identities.fingerprints):
            identify(scratch.keys, tokens, lesson.identities, text)
    return len(offsets) - 1, needs.NOTHING
