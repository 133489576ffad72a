"""Find the labels that are missing or wrong, where a text has several."""

import math
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from textbayes.arrays import Array, Bools, Floats, Ints
from textbayes.estimators.auto import AutoNaiveBayes
from textbayes.estimators.estimator import Estimator
from textbayes.evaluation.corpus import Corpus
from textbayes.evaluation.marking import Marked, reaching
from textbayes.inputs.examples import Batch, Examples
from textbayes.inputs.labels import Classes, Label
from textbayes.scoring.score_texts import JOINT, Verdicts

_FOLDS = 5
_LEAST_DOUBT = 2.0  # in log odds

_Edit = tuple[float, float, Label]  # Its doubt, its probability, and the label to add or to drop.


def suspect_lists(corpus: Corpus, n_jobs: int | None) -> tuple[Ints, Array, Array, Floats, Bools]:
    """The columns of an `Audit`. Each fold is judged by a model of the others.

    A label's absence is in doubt by its log odds. Its presence is by how far those lie below its
    prior, since a label that is given by a slip is as rare as the label itself.
    """
    names, lists = corpus.classes.labels, corpus.lists
    common = {names[number] for number in np.flatnonzero(corpus.common_classes())}
    folds = max(min(_FOLDS, len(np.unique(corpus.groups))), 2)
    fold_of = corpus.deal(corpus.groups, folds)
    changes: dict[int, list[_Edit]] = defaultdict(list)
    for fold, trial in enumerate(corpus.trials(AutoNaiveBayes(n_jobs=n_jobs), fold_of, folds)):
        rows = np.flatnonzero(fold_of == fold)
        for row, change in _doubts(*trial, common):
            changes[int(rows[row])].append(change)

    conflicting = _conflicting(corpus)
    surest = {row: max(changes[row])[:2] for row in changes}
    surest = dict.fromkeys(np.flatnonzero(conflicting).tolist(), (0.0, math.nan)) | surest
    suspects = np.array([row for row in sorted(surest) if corpus.learnt[row]], np.int64)
    doubt, confidence = np.array([surest[row] for row in suspects.tolist()]).reshape(-1, 2).T
    order = np.argsort(-doubt, kind="stable")
    suspects = suspects[order]
    labels = list(map(sorted, lists.take(suspects).named(names)))
    suggested = (
        sorted({*given} ^ {label for _, _, label in changes[row]})
        for row, given in zip(suspects.tolist(), labels, strict=True)
    )
    before, after = (np.fromiter(each, object) for each in (labels, suggested))
    return suspects, before, after, confidence[order], conflicting[suspects]


def _doubts(
    model: Estimator, batches: Iterable[Batch], common: set[Label]
) -> list[tuple[int, _Edit]]:
    """The changes that a model would make, with their rows."""
    documents, found = model.class_documents_, []
    names, is_common = list(documents), np.array([label in common for label in documents])
    priors = np.log([*documents.values()]) - math.log(model._documents)

    def add(examples: Examples, _: Classes, verdicts: Verdicts) -> None:
        likely = verdicts._replace(given=reaching(verdicts.matrix, _probability(_LEAST_DOUBT)))
        for missed, rows, labels, odds in Marked(examples, likely).errors():
            doubts = odds + priors[labels] if missed else odds
            judged = verdicts.known[rows] & is_common[labels]
            for i in np.flatnonzero(judged & (doubts >= _LEAST_DOUBT)):
                change = doubts[i], _probability(odds[i]), names[labels[i]]
                found.append((examples.texts.first_row + rows[i], change))

    model._judge(batches, JOINT, add)
    return found


def _probability(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))


def _conflicting(corpus: Corpus) -> Bools:
    """By row, whether an identical text has other labels."""
    texts, lists = corpus.texts, corpus.lists
    pairs, rows = np.unique(texts[lists.rows()] << 16 | lists.numbers, return_counts=True)
    return np.isin(texts, pairs[rows < np.bincount(texts)[pairs >> 16]] >> 16)
