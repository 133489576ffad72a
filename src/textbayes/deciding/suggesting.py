"""Choose the texts whose labels would teach a model most.

One pass keeps a shortlist of the most doubtful texts. From it are taken those that stand for the
most doubt, each text being stood for by the chosen one most like it. So an oddity is passed over,
and so is the like of a text already chosen.
"""

import heapq
import math
from collections.abc import Iterable
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from textbayes.arrays import Array, Bools, Floats, Ints
from textbayes.counts.fingerprints import ANCHOR, first_entries
from textbayes.inputs.chunks import Chunk, pack_bytes
from textbayes.inputs.columns import Column
from textbayes.inputs.texts import text_chunks
from textbayes.scoring.answers import highest
from textbayes.scoring.score_texts import BEST, JOINT, PROBA, Verdicts
from textbayes.scoring.scorer import Scorer
from textbayes.text.copies import group_copies, identities_of, most_copies
from textbayes.text.extractor import Extractor
from textbayes.text.identify import Hashes
from textbayes.vocabulary import keys
from textbayes.vocabulary.vocabulary import Vocabulary

MOST_SUGGESTIONS = 100_000
_SHORTLIST, _SHORTEST_LIST = 10, 100  # texts for each one wanted, and in all
_MOST_ALIKE = 20  # one in so many of them may be the same in all that the model knows
_BLOCK = 1500  # texts that are compared with each other
_BUCKETS = 1 << 10  # that their words are hashed into
_UNREADABLE = 5.0  # added to the margin of a text without a known word, which may well be junk


class _Texts(NamedTuple):
    positions: Ints
    margins: Floats  # in log odds, from another answer
    texts: Array  # bytes
    fingerprints: Ints
    anchors: Hashes
    sketches: Hashes
    readings: Array  # a hash of what the model knows of the text

    def take(self, rows: Array | slice) -> _Texts:
        return _Texts._make(each[rows] for each in self)


def suggest(
    scorer: Scorer, learnt: Ints, batches: Iterable[Column], count: int, n_jobs: int | None
) -> Ints:
    """Positions, the most useful first. `learnt` is the table of the model's fingerprints."""
    size, extractor = max(_SHORTLIST * count, _SHORTEST_LIST), scorer.extractor()
    anchors, holders = np.unique(learnt[first_entries(learnt), ANCHOR], return_counts=True)
    anchors = anchors[holders <= most_copies(len(learnt))]
    parts = [_described(scorer, extractor, pack_bytes([]), np.zeros(0, np.int64), np.zeros(0))]
    widest, start, margins_of = math.inf, 0, partial(_margins, scorer.weights.threshold)
    for chunk in chain.from_iterable(map(text_chunks, batches)):
        margins = np.concatenate(scorer.map(chunk, JOINT, n_jobs, margins_of))
        rows = np.flatnonzero(margins < widest)
        chunk, start = chunk._replace(first_row=start), start + chunk.rows
        parts.append(_described(scorer, extractor, chunk, rows, margins))
        if sum(len(part.positions) for part in parts) > 2 * size:
            kept, repeats = _shortlisted(parts, anchors, size)
            parts = [kept]
            if len(repeats) == size and not repeats[-1]:
                widest = kept.margins[-1]

    kept, repeats = _shortlisted(parts, anchors, size)
    by_fingerprint = np.argsort(kept.fingerprints)
    groups = group_copies(kept.sketches[by_fingerprint])[np.argsort(by_fingerprint)]
    distinct = _firsts(groups)
    chosen = _representatives(scorer, kept.take(distinct & ~repeats), count, n_jobs)
    return np.concatenate([chosen, kept.positions[distinct & repeats]])[:count]


def margins_from(threshold: float, log_odds: Floats) -> Floats:
    """With several labels for a text, how near the nearest comes to the threshold."""
    return np.asarray(abs(log_odds - math.log(threshold / (1 - threshold))).min(axis=1))


def _margins(threshold: float, _: Extractor, __: Chunk, verdicts: Verdicts) -> Floats:
    if threshold:
        margins = margins_from(threshold, verdicts.matrix)
    else:
        margins = np.subtract(*highest(verdicts.matrix, 2)[1].T)
    return np.where(verdicts.learnt, np.inf, margins + _UNREADABLE * ~verdicts.known)


def _described(
    scorer: Scorer, extractor: Extractor, chunk: Chunk, rows: Ints, margins: Floats
) -> _Texts:
    """These rows, but for the ones without a token."""
    texts = chunk.texts(rows)
    packed = pack_bytes(texts)
    listing = extractor.listing(packed, scorer.vocabulary, grow=False, weighted=True)
    owners = np.arange(len(rows)).repeat(np.diff(listing.offsets))
    readings = np.bincount(owners, np.sin(listing.ids + 1.0), len(rows))
    columns = chunk.first_row + rows, margins[rows], np.array(texts, object)
    return _Texts(*columns, *identities_of(extractor, packed), readings).take(listing.tokens > 0)


def _shortlisted(parts: list[_Texts], learnt_anchors: Ints, size: int) -> tuple[_Texts, Bools]:
    """The most doubtful, and which of them may repeat another text. Those come last.

    So the fillings of one template cannot crowd out all else.
    """
    texts = _Texts._make(map(np.concatenate, zip(*parts, strict=True)))
    texts = texts.take(np.lexsort((texts.positions, texts.margins)))
    texts = texts.take(_firsts(texts.fingerprints))
    new = _firsts(texts.anchors) & ~np.isin(texts.anchors, learnt_anchors)
    new &= _firsts(texts.readings, size // _MOST_ALIKE)
    order = np.argsort(~new, kind="stable")[:size]
    return texts.take(order), ~new[order]


def _firsts(values: Array, most: int = 1) -> Bools:
    """Whether each is among the first `most` that have its value."""
    order, firsts = np.argsort(values, kind="stable"), np.ones(len(values), np.bool_)
    firsts[order[most:]] = values[order[most:]] != values[order[:-most]]
    return firsts


def _representatives(scorer: Scorer, texts: _Texts, count: int, n_jobs: int | None) -> Ints:
    """A long shortlist is cut into blocks by the model's answers, and each gives its share."""
    if not len(texts.positions):
        return texts.positions
    answers = scorer.answer(pack_bytes(texts.texts.tolist()), BEST, n_jobs)
    blocks = np.array_split(
        np.argsort(answers.best, kind="stable"), -(-len(answers.best) // _BLOCK)
    )
    ranked: list[tuple[int, int]] = []
    for rows in blocks:
        block = texts.take(rows)
        likeness = _likeness(scorer, pack_bytes(block.texts.tolist()), n_jobs)
        doubt = np.exp(texts.margins.min() - block.margins)
        chosen = _cover(likeness, doubt.astype(np.float32), -(-count // len(blocks)))
        ranked += enumerate(block.positions[chosen].tolist())
    return np.array([position for _, position in sorted(ranked)], np.int64)


def _likeness(scorer: Scorer, chunk: Chunk, n_jobs: int | None) -> Array:
    """Of each two texts: the cosine of their words by idf, times that of their answers' roots."""
    words = Vocabulary()
    listing = scorer.analyzer.extractor().listing(chunk, words, grow=True, weighted=False)
    rows = np.arange(chunk.rows).repeat(np.diff(listing.offsets))
    pairs = np.unique((rows << 32 | listing.ids)[words.kinds[listing.ids] <= keys.NEGATED])
    rows, ids = pairs >> 32, pairs & 0xFFFFFFFF
    holders = np.bincount(ids)[ids]
    idf = np.log(chunk.rows / holders) + 0.1
    idf /= np.sqrt(np.bincount(rows, idf**2))[rows]
    shared = holders > 1
    columns = np.unique(ids[shared], return_inverse=True)[1]
    hashed = np.zeros((chunk.rows, _BUCKETS), np.float32)
    signs = 1 - 2 * (columns // _BUCKETS % 2)  # so that words in one bucket cancel on average
    np.add.at(hashed, (rows[shared], columns % _BUCKETS), idf[shared] * signs)

    proba = scorer.answer(chunk, PROBA, n_jobs).matrix
    roots = np.sqrt(proba / proba.sum(axis=1, keepdims=True).clip(1e-300)).astype(np.float32)
    likeness = (hashed @ hashed.T) * (roots @ roots.T)
    np.fill_diagonal(likeness, 1)
    return np.asarray(likeness)


def _cover(likeness: Array, doubt: Array, count: int) -> list[int]:
    """Greedy facility location. A text's gain only ever falls, so few are worked out again."""
    covered, chosen = np.zeros_like(doubt), list[int]()
    heap = [(-gain, text) for text, gain in enumerate((likeness.clip(0) @ doubt).tolist())]
    heapq.heapify(heap)
    while heap and len(chosen) < count:
        _, text = heapq.heappop(heap)
        gain = float((likeness[text] - covered).clip(0) @ doubt)
        if heap and gain < -heap[0][0]:
            heapq.heappush(heap, (-gain, text))
        else:
            chosen.append(text)
            covered = np.maximum(covered, likeness[text])
    return chosen
