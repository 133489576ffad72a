"""Score texts."""

import math
from typing import NamedTuple

import numpy as np

from textbayes.arrays import Bools, Bytes, Floats, Floats2D, Ids, Ints
from textbayes.inputs.labels import EVERY_TEXT
from textbayes.jit import needs
from textbayes.jit.compiling import helper, inline, kernel, vectorised
from textbayes.jit.intrinsics import prefetch
from textbayes.jit.pinning import Pinned, unpin
from textbayes.scoring.exponential import exponential, sigmoid
from textbayes.scoring.familiarity import coverage, typicality
from textbayes.scoring.given import NOT_GIVEN, Given, give
from textbayes.scoring.weights import KNEE, Memory, Weights, add_scores, expect_rows, tapered
from textbayes.text.extract import Recipe, extract, ignore_token
from textbayes.text.identify import fingerprint
from textbayes.text.scratch import Scratch
from textbayes.text.split import is_sign
from textbayes.text.weighting import DAMPED, assign_values, damping, fading, seen_mask, visit
from textbayes.vocabulary.fragments import append_fragments
from textbayes.vocabulary.hash_table import ABSENT, HashTable, look_up_all, write_spelling
from textbayes.vocabulary.keys import hash_key
from textbayes.vocabulary.pieces import cut_word

# How much is wanted. Each level gives the best class; those from JOINT on fill the matrix.
BEST = 0
CONFIDENCE = 1
JOINT = 2
LOG_PROBA = 3
PROBA = 4

NO_MATRIX = np.zeros((0, 0))
_SHORTEST_JUNK = 40  # bytes


class Verdicts(NamedTuple):
    """By text, with classes in sorted order."""

    best: Ids
    confidence: Floats
    known: Bools  # whether the model knew any word
    matrix: Floats2D
    learnt: Bools  # whether the model remembers the text
    familiarity: Floats  # below 0 if unfamiliar, NaN if the model cannot tell, and for BEST
    given: Given = NOT_GIVEN  # if the task has floors


def blank_verdicts(rows: int, columns: int) -> Verdicts:
    known, learnt = np.empty((2, rows), np.bool_)
    matrix = np.empty((rows, columns)) if columns else NO_MATRIX
    return Verdicts(np.empty(rows, np.int32), np.empty(rows), known, matrix, learnt, np.empty(rows))


class Trace(NamedTuple):
    """`scratch.trace`, about the last text scored. Its features are still in the scratch."""

    tokens: int
    found: int  # occurrences, in `found` and `extents`
    known: int  # features that counted, in `ids` and `values`
    counted: int  # those and the unknown words' fragments, whose tokens are in `cells`
    blank: int  # 1 if it got the scores of a text without evidence


class Task(NamedTuple):
    data: Bytes
    offsets: Ints
    recipe: Recipe
    scratch: Scratch
    vocabulary: HashTable
    weights: Weights
    scores: Floats  # working space, as `add_scores` wants it
    ranked: Floats  # working space: the scores in sorted order
    floors: Floats2D  # `Floors.table`, or empty
    out: Verdicts


@inline
def _is_known(weights: Weights, feature: int) -> bool:
    return feature >= 0 and weights.known[feature] != 0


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
def _add_pieces(
    weights: Weights, scratch: Scratch, words: int, known: int, value: float, count: int
) -> int:
    """Add the pieces of the distinct unknown words to the features, and return how many those are.

    Junk falls into many pieces, so that is what fades them.
    """
    end, cuts = count, 0
    for token in scratch.strangers[:words]:
        low, high, text = scratch.keys[token, 0], scratch.keys[token, 1], scratch.unknown_words
        length = write_spelling(low, high, scratch.folded, text, 1)
        pieces = cut_word(weights.fragments, weights.pieces, text, length, scratch.ids[end:])
        for index in range(end, end + pieces):
            scratch.ids[index] += weights.first_fragment
            scratch.cells[index] = token
        end, cuts = end + pieces, cuts + max(pieces - 1, 0)
    value *= fading(cuts, known)
    for index in range(count, end):
        scratch.values[index] = value
    return end


@inline
def _weigh_unknown_words(
    weights: Weights, scratch: Scratch, tokens: int, count: int
) -> tuple[int, int, int, float]:
    """Add the fragments of each distinct unknown word to the features, and fade them if many.

    Returns the numbers of features, unknown tokens and distinct ones, and how much those count.
    """
    keys, text = scratch.derived_keys, scratch.unknown_words
    mask = seen_mask(tokens)
    unknown = distinct = length = fragments = 0
    for token in range(tokens):
        if _is_known(weights, scratch.found[token]):
            continue
        unknown += 1
        low, high = scratch.keys[token, 0], scratch.keys[token, 1]
        before, distinct = distinct, visit(scratch, mask, hash_key(low, high) >> 1 | 1, distinct)
        # A model with fragments has no stems, so its words are in `folded`.
        if distinct > before and weights.fragments.used[0]:
            first, scratch.strangers[before] = fragments, token
            length, fragments = append_fragments(
                low, high, scratch.folded, text, length, keys, first
            )
            for fragment in range(first, fragments):
                scratch.entries[fragment] = token
    if unknown == 0:
        return count, 0, 0, 1.0
    for index in range(distinct):
        scratch.seen[scratch.cells[index]] = 0
    look_up_all(weights.fragments, keys, text, False, scratch.ids[count : count + fragments])
    fade = fading(unknown + fragments, tokens - unknown)
    value = damping(tokens - unknown * (1 - fade))
    for index in range(count * (fade < 1)):
        scratch.values[index] = value
    end = count
    for index in range(fragments):
        fragment = scratch.ids[count + index]
        scratch.ids[end], scratch.values[end] = weights.first_fragment + fragment, value * fade
        scratch.cells[end] = scratch.entries[index]
        end += fragment != ABSENT
    if len(weights.pieces):
        value = min(value, 2 * damping(tokens))  # or a long text with few known words would shout
        end = _add_pieces(weights, scratch, distinct, tokens - unknown, value, end)
    return end, unknown, distinct, fade


@inline
def _familiarity(weights: Weights, scratch: Scratch, tokens: int, count: int, words: int) -> float:
    """`count` is the number of known features, and `words` that of distinct unknown words."""
    attested = place = 0
    for index in range(count):
        attested += max(weights.known[scratch.ids[index]] - 1, 0)
    # The features start with the distinct words, in order of appearance.
    for token in range(tokens):
        is_next = (place < count) & (scratch.found[token] == scratch.ids[min(place, count - 1)])
        words += is_next & (weights.known[scratch.ids[min(place, count - 1)]] != 0)
        place += is_next
    return float(typicality(weights.norm, coverage(attested, words), tokens) - weights.norm.least)


@helper
def _ignore_junk(recipe: Recipe, weights: Weights, scratch: Scratch, tokens: int) -> bool:
    """Ignore each long run without spaces that is mostly unknown, and say if there was any.

    In base64 and the like, the rest of such a run is known only by chance.
    """
    first, strange, found = 0, 0, False
    for token in range(tokens):
        if not _is_known(weights, scratch.found[token]):
            strange += scratch.ends[token] - scratch.starts[token]
        if token + 1 < tokens and scratch.starts[token + 1] == scratch.ends[token]:
            continue
        length = scratch.ends[token] - scratch.starts[first]
        if length >= _SHORTEST_JUNK and 4 * strange >= 3 * length and token > first:
            found = True
            for member in range(first, token + 1):
                ignore_token(recipe, scratch, tokens, member)
        first, strange = token + 1, 0
    return found


@inline
def _recall_labels(memory: Memory, first: int, order: Ids, scores: Floats) -> None:
    """Each of several labels is mixed with how often the text had it. `first` is the total."""
    doubt = 1 / (1 + memory.trust[first])
    for label in order:
        kept = math.log(doubt) - math.log1p(math.exp(-abs(scores[label]))) + min(scores[label], 0)
        scores[label] = kept - math.log1p(-math.exp(kept))
    for entry in range(first + 1, len(memory.labels)):
        if memory.fingerprints[entry] != memory.fingerprints[first]:
            break
        label = memory.labels[entry]
        chance = min(sigmoid(scores[label]) + memory.trust[entry] * doubt, 1 - 1e-12)
        scores[label] = math.log(chance / (1 - chance))


@helper
def _recall(memory: Memory, text: int, order: Ids, several: bool, scores: Floats) -> bool:
    """If the text with this fingerprint was learnt, move its scores to the labels it was given."""
    first, last = (
        memory.directory[text >> memory.shift],
        memory.directory[(text >> memory.shift) + 1],
    )
    while first < last and memory.fingerprints[first] != text:
        first += 1
    if first == last:
        return False
    if several:
        _recall_labels(memory, first, order, scores)
        return True
    top, total = -math.inf, 0.0
    for label in order:
        top = max(top, scores[label])
    for label in order:
        total += math.exp(scores[label] - top)
    while first < last and memory.fingerprints[first] == text:
        label = memory.labels[first]
        scores[label] = top + math.log(math.exp(scores[label] - top) + memory.trust[first] * total)
        first += 1
    return True


@inline
def _compression(weights: Weights, scores: Floats) -> float:
    """Evidence is scaled down, the more so the further its best class is ahead of its second."""
    best = second = -math.inf
    for label in weights.order:
        evidence = scores[label] - weights.bias[label]
        best, second = max(best, evidence), max(second, min(best, evidence))
    return float((1 + (best - second) / KNEE) ** -weights.compression)


@helper
def _gain_of_labels(weights: Weights, tokens: float, scores: Floats) -> float:
    """With several labels, the evidence is scaled by the text's length and its strongest label."""
    best = absent = scores[EVERY_TEXT]
    for label in range(len(weights.bias) * (weights.compression > 0)):
        best = max(best, scores[label] - weights.bias[label])
    stretch = min(max(tokens, 1), weights.longest) ** weights.stretch
    return float(stretch * (1 + stretch * (best - absent) / KNEE) ** -weights.compression)


@inline
def _rescale(weights: Weights, scratch: Scratch, count: int, tokens: float, scores: Floats) -> None:
    if weights.threshold:
        factor, absent = _gain_of_labels(weights, tokens, scores), scores[EVERY_TEXT]
    else:
        factor, absent = _compression(weights, scores), 0.0
    for label in range(len(weights.bias)):
        evidence = scores[label] - weights.bias[label] - absent
        scores[label] = weights.bias[label] + factor * evidence
    for index in range(count if len(scratch.extents) else 0):  # for an explanation
        scratch.values[index] *= factor


@inline
def _blank_if_unmoved(weights: Weights, scores: Floats) -> bool:
    """A tuned bias only corrects the evidence of words, so without any it does not apply."""
    for label in weights.order:
        if scores[label] != weights.bias[label]:
            return False
    for label in weights.order:
        scores[label] = weights.blank[label]
    return True


@inline
def _rank(scores: Floats, order: Ids, ranked: Floats) -> int:
    """Put the scores in sorted order, and return the place of the highest."""
    best, top = 0, -math.inf
    for rank in range(len(order)):
        score = ranked[rank] = scores[order[rank]]
        if score > top:
            best, top = rank, score
    return best


@inline
def _conclude_labels(ranked: Floats, top: float, level: int, out: Verdicts, text: int) -> None:
    """Each of several labels has a probability of its own."""
    out.confidence[text] = sigmoid(top)
    if level == PROBA:
        for rank in range(len(ranked)):
            out.matrix[text, rank] = sigmoid(ranked[rank])
    elif level == LOG_PROBA:
        for rank in range(len(ranked)):
            score = ranked[rank]
            out.matrix[text, rank] = min(score, 0) - math.log1p(math.exp(-abs(score)))
    elif level == JOINT:
        for rank in range(len(ranked)):
            out.matrix[text, rank] = ranked[rank]


@vectorised
def _total(odds: Floats) -> float:
    total = 0.0
    for rank in range(len(odds)):
        total += odds[rank]
    return total


@inline
def _conclude(ranked: Floats, top: float, level: int, out: Verdicts, text: int) -> None:
    """It overwrites `ranked`."""
    for rank in range(len(ranked) if level in (JOINT, LOG_PROBA) else 0):
        out.matrix[text, rank] = ranked[rank]
    for rank in range(len(ranked)):
        ranked[rank] = exponential(ranked[rank] - top)
    total = _total(ranked)
    out.confidence[text] = 1 / total
    if level == PROBA:
        for rank in range(len(ranked)):
            out.matrix[text, rank] = ranked[rank] / total
    elif level == LOG_PROBA:
        log_total = math.log(total)
        for rank in range(len(ranked)):
            out.matrix[text, rank] = out.matrix[text, rank] - top - log_total


@kernel
def score_texts(task: Pinned[Task], first: int, level: int) -> tuple[int, int]:
    """Score the texts from `first` on. Returns the text that it stopped at, and the need."""
    data, offsets, recipe, scratch, vocabulary, weights, scores, ranked, floors, out = unpin(task)
    for text in range(first, len(offsets) - 1):
        start, end = offsets[text], offsets[text + 1]
        total, tokens, matches = extract(recipe, vocabulary, scratch, data, start, end, False)
        if total < 0:
            return text, total
        expect_rows(weights, scratch.found[:total])
        for again in (False, True):
            known = count = assign_values(
                recipe.weighting, recipe.idf, scratch, total, tokens, matches
            )
            unknown, strange, fade = 0, 0, 1.0
            if recipe.weighting == DAMPED:
                count, unknown, strange, fade = _weigh_unknown_words(
                    weights, scratch, tokens, count
                )
            if again or fade == 1 or not _ignore_junk(recipe, weights, scratch, tokens):
                break
        identity = ABSENT
        if tokens and not unknown and len(weights.memory.fingerprints):
            identity = fingerprint(scratch.keys, tokens)
            prefetch(weights.memory.directory, identity >> weights.memory.shift)
        for label in range(len(weights.bias)):
            scores[label + 1] = weights.bias[label]
        add_scores(weights, scratch.ids, scratch.values, count, scores)
        several = weights.threshold > 0
        if several or weights.compression:
            _rescale(weights, scratch, count, tokens - unknown * (1 - fade), scores[1:])
        out.known[text] = _knows_a_word(weights, scratch, total, tokens, matches)
        blank = not out.known[text] and _blank_if_unmoved(weights, scores[1:])
        for label in range(1, len(weights.bias) * (weights.taper > 0 and not blank)):
            scores[label + 1] = tapered(scores[label + 1], weights.taper)
        trace = scratch.trace
        trace[0], trace[1], trace[2], trace[3], trace[4] = tokens, total, known, count, blank
        out.learnt[text] = False
        if identity != ABSENT:
            out.learnt[text] = _recall(weights.memory, identity, weights.order, several, scores[1:])
            out.known[text] |= out.learnt[text]
        if level == BEST or math.isnan(weights.norm.least):
            out.familiarity[text] = math.nan
        elif out.learnt[text] or not out.known[text]:
            out.familiarity[text] = math.inf if out.learnt[text] else -math.inf
        else:
            out.familiarity[text] = _familiarity(weights, scratch, tokens, known, strange)
        best = out.best[text] = _rank(scores[1:], weights.order, ranked)
        if floors.size and give(ranked, floors, out.given, text):
            return text, needs.OUTPUT
        if level != BEST and several:
            _conclude_labels(ranked, ranked[best], level, out, text)
        elif level != BEST:
            _conclude(ranked, ranked[best], level, out, text)
    return len(offsets) - 1, needs.NOTHING


@kernel
def _conclude_rows(joint: Floats2D, order: Ids, ranked: Floats, out: Verdicts) -> None:
    for text in range(len(joint)):
        _conclude(ranked, ranked[_rank(joint[text], order, ranked)], PROBA, out, text)


def probabilities_of(joint: Floats) -> Floats:
    """From joint scores, the very probabilities that scoring the texts again would give."""
    out = blank_verdicts(*joint.shape)
    _conclude_rows(joint, np.arange(joint.shape[1], dtype=np.int32), np.empty(joint.shape[1]), out)
    return out.matrix
