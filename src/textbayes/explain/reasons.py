"""The main reasons for many answers at once."""

import numpy as np

from textbayes.arrays import Ids
from textbayes.explain.weights import log_ratios
from textbayes.inputs.chunks import Chunk
from textbayes.inputs.columns import Column
from textbayes.kernels.reasons import strongest_reasons
from textbayes.kernels.score import JOINT, Verdicts
from textbayes.model.scorer import Scorer
from textbayes.text.extractor import Extractor

MOST_REASONS = 100


def main_reasons(scorer: Scorer, texts: Column, count: int, n_jobs: int | None) -> list[list[str]]:
    vocabulary, weights = scorer.vocabulary, scorer.weights

    def strongest(extractor: Extractor, chunk: Chunk, verdicts: Verdicts) -> Ids:
        verdicts.matrix[np.arange(chunk.rows), verdicts.best] = -np.inf
        listing = extractor.listing(chunk, vocabulary, grow=False, weighted=True)
        label, against = (
            np.repeat(weights.order[positions], np.diff(listing.offsets))
            for positions in (verdicts.best, verdicts.matrix.argmax(axis=1))
        )
        evidence = listing.values * log_ratios(weights, listing.ids, label, against)
        out = np.full((chunk.rows, count), -1, np.int32)
        strongest_reasons(
            vocabulary.table, listing.offsets, listing.ids, evidence, extractor.scratch, out
        )
        return out

    reasons = np.concatenate(scorer.map(texts, JOINT, n_jobs, strongest))
    distinct = np.unique(reasons[reasons >= 0])
    names = dict(zip(distinct.tolist(), vocabulary.names(distinct), strict=True))
    return [[names[feature] for feature in row if feature >= 0] for row in reasons.tolist()]
