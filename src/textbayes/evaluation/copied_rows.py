"""Which rows of a corpus are copies of each other."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from textbayes.arrays import Bools, Ids, Ints
from textbayes.counts.counting import fixed_point
from textbayes.counts.fingerprints import Fingerprints, entries_of
from textbayes.inputs.examples import Batch, example_chunks
from textbayes.inputs.label_lists import LabelLists
from textbayes.inputs.labels import Classes
from textbayes.text.analyzer import Analyzer
from textbayes.text.copies import group_copies, identities_of
from textbayes.text.identify import Identities, blank_identities


class SurveyedRows(NamedTuple):
    labels: Ids  # by row
    learnt: Bools  # by row: whether it has a weight
    texts: Ints  # by row: the number of its text among the distinct ones
    fingerprints: Ints  # by distinct text
    groups: Ids  # by distinct text
    table: Ints  # all the rows' entries, as a model keeps them
    lists: LabelLists  # by row; empty with one label a text


def survey_rows(analyzer: Analyzer, batches: Iterable[Batch], classes: Classes) -> SurveyedRows:
    extractor = analyzer.extractor()
    parts = [(*blank_identities(0), np.zeros(0, np.int32), np.zeros(0, np.int64))]
    owners, listed = [np.zeros(0, np.int64)], [np.zeros(0, np.int32)]
    for chunk, labels, weights, lists in example_chunks(batches, classes):
        if classes.multilabel:
            owners.append(chunk.first_row + lists.rows())
            listed.append(lists.numbers)
        parts.append((*identities_of(extractor, chunk), labels, fixed_point(weights)))
    *columns, labels, amounts = map(np.concatenate, zip(*parts, strict=True))
    identities = Identities(*columns)
    distinct, firsts, texts = np.unique(identities.fingerprints, True, True)
    table = Fingerprints(entries_of(identities, labels, amounts)).table
    groups = group_copies(identities.sketches[firsts])
    lists = LabelLists.of(np.concatenate(owners), np.concatenate(listed), len(labels))
    return SurveyedRows(labels, amounts > 0, texts, distinct, groups, table, lists)
