"""Write texts' features out, for the callers that need more than counts or scores."""

from typing import NamedTuple

from textbayes.arrays import Bytes, Floats, Ids, Ints
from textbayes.jit import needs
from textbayes.jit.compiling import kernel
from textbayes.text.extract import Recipe, extract
from textbayes.text.scratch import Scratch
from textbayes.text.weighting import assign_values
from textbayes.vocabulary.hash_table import HashTable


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
    vocabulary: HashTable,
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
