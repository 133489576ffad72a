"""Write texts' features out, for the callers that need more than counts or scores."""

from typing import NamedTuple

from textbayes.arrays import Bytes, Floats, Ids, Ints
from textbayes.kernels import needs
from textbayes.kernels.extract import Recipe, extract
from textbayes.kernels.jit import kernel
from textbayes.kernels.scratch import Scratch
from textbayes.kernels.table import Table
from textbayes.kernels.weighting import assign_values


class Listing(NamedTuple):
    offsets: Ints  # by text, into `ids`
    tokens: Ids  # by text
    matches: Ids  # by text
    ids: Ids
    values: Floats  # empty to list every occurrence, unknown ones too, as `extract` orders them


@kernel
def list_features(
    data: Bytes,
    offsets: Ints,
    first: int,
    recipe: Recipe,
    scratch: Scratch,
    vocabulary: Table,
    grow: bool,
    out: Listing,
) -> tuple[int, int]:
    """List the texts from `first` on. Returns the text that it stopped at, and the need."""
    for text in range(first, len(offsets) - 1):
        start, end = offsets[text], offsets[text + 1]
        count, tokens, matches = extract(recipe, vocabulary, scratch, data, start, end, grow)
        if count < 0:
            return text, count
        at = out.offsets[text]
        if at + count > len(out.ids):
            return text, needs.OUTPUT
        if len(out.values):
            count = assign_values(recipe.weighting, recipe.idf, scratch, count, tokens, matches)
            for index in range(count):
                out.ids[at + index] = scratch.ids[index]
                out.values[at + index] = scratch.values[index]
        else:
            for index in range(count):
                out.ids[at + index] = scratch.found[index]
        out.offsets[text + 1], out.tokens[text], out.matches[text] = at + count, tokens, matches
    return len(offsets) - 1, needs.NOTHING
