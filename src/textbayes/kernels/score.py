"""Score texts."""

import math
from typing import NamedTuple

from textbayes.arrays import Bools, Bytes, Floats, Ids, Ints
from textbayes.kernels import needs
from textbayes.kernels.extract import Recipe, extract
from textbayes.kernels.fragments import append_fragments, append_known
from textbayes.kernels.jit import inline, kernel
from textbayes.kernels.keys import hash_key
from textbayes.kernels.pinning import Pinned, unpin
from textbayes.kernels.scratch import Scratch
from textbayes.kernels.split import is_sign
from textbayes.kernels.table import Table
from textbayes.kernels.weighting import assign_values, damping, seen_mask, visit
from textbayes.kernels.weights import Weights, add_scores

# How much is wanted. Each level gives the best class; those from JOINT on fill the matrix.
BEST = 0
CONFIDENCE = 1
JOINT = 2
LOG_PROBA = 3
PROBA = 4


class Verdicts(NamedTuple):
    """By text, with classes in sorted order."""

    best: Ids
    confidence: Floats
    known: Bools  # whether the model knew any word
    matrix: Floats


class Task(NamedTuple):
    data: Bytes
    offsets: Ints
    recipe: Recipe
    scratch: Scratch
    vocabulary: Table
    weights: Weights
    scores: Floats  # working space: one more than there are classes
    out: Verdicts


@inline
def _is_known(weights: Weights, feature: int) -> bool:
    return feature >= 0 and weights.families[feature] != 0


@inline
def _knows_a_word(
    weights: Weights, scratch: Scratch, total: int, tokens: int, matches: int
) -> bool:
    for token in range(tokens):
        sign = is_sign(scratch.folded, scratch.starts[token])
        if not sign and _is_known(weights, scratch.found[token]):
            return True
    known = False
    for index in range(total - matches, total):
        known |= _is_known(weights, scratch.found[index])
    return known


@inline
def _append_unknown_words(weights: Weights, scratch: Scratch, tokens: int, count: int) -> int:
    """Add the fragments of each distinct unknown word to the features, and return how many."""
    keys, text = scratch.derived_keys, scratch.unknown_words
    mask = seen_mask(tokens)
    distinct = length = fragments = 0
    for token in range(tokens):
        if _is_known(weights, scratch.found[token]):
            continue
        low, high = scratch.keys[token, 0], scratch.keys[token, 1]
        before, distinct = distinct, visit(scratch, mask, hash_key(low, high) >> 1 | 1, distinct)
        if distinct > before:
            length, fragments = append_fragments(
                low, high, scratch.folded, text, length, keys, fragments
            )
    if distinct == 0:
        return count
    for index in range(distinct):
        scratch.seen[scratch.cells[index]] = 0
    end = append_known(weights.fragments, keys, fragments, text, False, scratch.ids, count)
    value = damping(tokens)
    for index in range(count, end):
        scratch.ids[index] += weights.first_fragment
        scratch.values[index] = value
    return end


@inline
def _blank_if_unmoved(weights: Weights, scores: Floats) -> None:
    """A tuned bias only corrects the evidence of words, so without any it does not apply."""
    for label in weights.order:
        if scores[label] != weights.bias[label]:
            return
    for label in weights.order:
        scores[label] = weights.blank[label]


@inline
def _conclude(scores: Floats, order: Ids, level: int, out: Verdicts, text: int) -> None:
    best, top = 0, -math.inf
    for rank in range(len(order)):
        if scores[order[rank]] > top:
            best, top = rank, scores[order[rank]]
    out.best[text] = best
    if level == BEST:
        return
    total = 0.0
    for rank in range(len(order)):
        score = scores[order[rank]]
        odds = math.exp(score - top)
        total += odds
        if level >= JOINT:
            out.matrix[text, rank] = odds if level == PROBA else score
    out.confidence[text] = 1 / total
    if level == PROBA:
        for rank in range(len(order)):
            out.matrix[text, rank] /= total
    elif level == LOG_PROBA:
        log_total = math.log(total)
        for rank in range(len(order)):
            out.matrix[text, rank] = out.matrix[text, rank] - top - log_total


@kernel
def score_texts(task: Pinned[Task], first: int, level: int) -> tuple[int, int]:
    """Score the texts from `first` on. Returns the text that it stopped at, and the need."""
    data, offsets, recipe, scratch, vocabulary, weights, scores, out = unpin(task)
    for text in range(first, len(offsets) - 1):
        start, end = offsets[text], offsets[text + 1]
        total, tokens, matches = extract(recipe, vocabulary, scratch, data, start, end, False)
        if total < 0:
            return text, total
        count = assign_values(recipe.weighting, recipe.idf, scratch, total, tokens, matches)
        for label in range(len(weights.bias)):
            scores[label + 1] = weights.bias[label]
        if weights.fragments.used[0]:  # such a model has no stems, so its words are in `folded`
            count = _append_unknown_words(weights, scratch, tokens, count)
        add_scores(weights, scratch.ids, scratch.values, count, scores)
        out.known[text] = _knows_a_word(weights, scratch, total, tokens, matches)
        if not out.known[text]:
            _blank_if_unmoved(weights, scores[1:])
        _conclude(scores[1:], weights.order, level, out, text)
    return len(offsets) - 1, needs.NOTHING
