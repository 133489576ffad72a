"""Take counts away, but only those that can have been added."""

import numpy as np

from textbayes.arrays import Ids, Ints
from textbayes.counts.counts import DOCUMENTS, TOTAL, WEIGHT, Counts
from textbayes.counts.fingerprints import COPIES, LABEL, Fingerprints, first_entries
from textbayes.counts.rows import Entries, read_counts
from textbayes.errors import ChangeError
from textbayes.inputs.labels import EVERY_TEXT, NO_LABEL
from textbayes.vocabulary import keys


def subtract(counts: Counts, other: Counts, once_per_text: bool) -> Ids:
    """Subtract `other` and return the features touched, or change nothing and raise."""
    counts.check_alike(other)
    taught = other.counted_classes()  # a label that only rows of weight 0 have is no class
    classes = np.array([_class_number(counts, other.classes.labels[n]) for n in taught], np.int32)
    numbers, sizes = np.zeros(len(other.classes), np.int32), other.sizes[taught]
    numbers[taught] = classes
    unremembered = counts.unremembered()
    ids = counts.vocabulary.match(other.vocabulary, insert=False)
    features, labels, amounts = other.entries()
    entries = Entries(ids[features], numbers[labels], amounts)

    held = np.zeros(len(amounts), np.int64)
    if counts.features:
        read_counts(counts.rows, entries.features.clip(0), entries.labels, held)
    for entry in np.flatnonzero((entries.features < 0) | (held < amounts))[:1]:
        name, label = other.vocabulary.names(features[[entry]])[0], labels[entry]
        raise _refusal(other.classes.labels[label], f"it has not seen {name!r} that often")

    counts.apply(entries._replace(amounts=-amounts), classes, -sizes)
    try:
        for number in outgrown_labels(counts, ids[ids >= 0])[:1]:
            raise _label_left_over(counts, number)
        _check_remainder(counts, classes, once_per_text)
        counts.fingerprints = _fingerprints_left(counts, other, numbers, unremembered)
    except BaseException:
        counts.apply(entries, classes, sizes)
        raise
    return ids


def _fingerprints_left(
    counts: Counts, other: Counts, numbers: Ids, unremembered: Ints
) -> Fingerprints:
    """Texts without a fingerprint can be forgotten only as far as their class has such texts."""
    left, missing, misweighed = counts.fingerprints.without(other.fingerprints, numbers)
    strangers = np.bincount(missing[:, LABEL], missing[:, COPIES], len(counts.classes))
    for number in np.flatnonzero(strangers > unremembered)[:1]:
        reason = "one of them was never learnt so, or not that often"
        raise _refusal(counts.classes.labels[number], reason)
    for number in misweighed[:1, LABEL]:
        raise _refusal(counts.classes.labels[number], "it did not learn them with these weights")
    if counts.multilabel and len(table := left.table):
        # A text's first entry is that of EVERY_TEXT, unless the text is gone.
        firsts = first_entries(table)
        whole = table[firsts].repeat(np.diff(firsts, append=len(table)), axis=0)
        over = (whole[:, LABEL] != EVERY_TEXT) | (table[:, COPIES:] > whole[:, COPIES:]).any(axis=1)
        for number in table[over][:1, LABEL]:
            raise _label_left_over(counts, number)
    return left


def outgrown_labels(counts: Counts, features: Ids | None = None) -> Ints:
    """With several labels, those that have more texts, or more of a feature, than there are."""
    if not counts.multilabel:
        return np.zeros(0, np.int64)
    rows, labels, amounts = counts.entries(features)
    whole = np.zeros(counts.features if features is None else len(features), np.int64)
    whole[rows[labels == EVERY_TEXT]] = amounts[labels == EVERY_TEXT]
    larger = (counts.sizes > counts.sizes[EVERY_TEXT]).any(axis=1)
    return np.append(np.flatnonzero(larger), labels[amounts > whole[rows]])


def _label_left_over(counts: Counts, number: int) -> ChangeError:
    return _refusal(NO_LABEL, f"one of them had the label {counts.classes.labels[number]!r} too")


def _class_number(counts: Counts, label: object) -> int:
    number = EVERY_TEXT if label is NO_LABEL else counts.classes.find(label)
    if number is None or not counts.sizes[number, DOCUMENTS]:
        raise _refusal(label, "it has no such class")
    return number


def _check_remainder(counts: Counts, classes: Ids, once_per_text: bool) -> None:
    """Refuse counts that no set of texts would give."""
    totals, largest = counts.summary()
    for number in classes:
        documents, weight, total = counts.sizes[number, [DOCUMENTS, WEIGHT, TOTAL]]
        label = counts.classes.labels[number]
        if documents < 0 or weight < 0 or (documents == 0) != (weight == 0):
            raise _refusal(label, "it has not seen that many texts, or not with these weights")
        if (documents == 0 and total > 0) or (once_per_text and largest[number] > weight):
            raise _refusal(label, "the words left over would not fit the texts left over")

    gone = totals == 0
    if not gone.any():
        return
    ngrams = np.flatnonzero(~gone & (counts.vocabulary.kinds[: len(gone)] >= keys.NGRAM))
    if gone.take(counts.vocabulary.parts(ngrams)).any():
        raise _refusal(counts.classes.labels[classes[0]], "phrases would outlive their words")


def _refusal(label: object, reason: str) -> ChangeError:
    how = "so" if label is NO_LABEL else f"as {label!r}"
    return ChangeError(
        f"The model cannot have learnt these texts {how}: {reason}. Nothing was changed. "
        "Forget texts exactly as they were learnt, with the same labels and weights."
    )
