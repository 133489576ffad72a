"""One thread's working memory for one text at a time. It is small enough to stay in the cache."""

from typing import NamedTuple

from textbayes.arrays import Bytes, Floats, Ids, Ids2D, Ints, Ints2D


class Scratch(NamedTuple):
    folded: Bytes
    marks: Ints
    unknown_words: Bytes
    origins: Ids  # empty unless positions in the original text are wanted
    # By token:
    starts: Ids
    ends: Ids
    keys: Ints2D
    derived_keys: Ints2D  # of the n-grams, edge words or fragments that are being looked up
    entries: Ids  # in the rules' table
    strangers: Ids  # the first token of each distinct unknown word
    # By lexicon match: the category's entry in the rules' table, and the match's start and end.
    matches: Ids2D
    # By feature:
    found: Ids  # every occurrence, in the order that `extract` documents
    extents: Ids2D  # the start and end of each in `folded`; empty unless `origins` is wanted
    ids: Ids  # those that count
    values: Floats
    cells: Ids
    seen: Ints  # a small hash set, all zero between uses
    present: Ints  # a bit for each feature of the vocabulary, likewise
    trace: Ints  # about the last text scored: see `score.Trace`
