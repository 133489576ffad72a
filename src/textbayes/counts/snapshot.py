"""Counts as compact arrays in a canonical order, for files, pickles and pruning.

Equal counts give equal arrays, however they came about. The order in which features were first
seen is left behind on purpose, since it would spell out the first training texts.
"""

from typing import NamedTuple

import numpy as np

from textbayes.arrays import Array, Bools, Ints
from textbayes.counts.count_texts import LARGEST_TOTAL, ONE
from textbayes.counts.counts import DOCUMENTS, TOTAL, WEIGHT, Counts
from textbayes.counts.fingerprints import COPIES, LABEL, Fingerprints
from textbayes.counts.restore import append_ngrams, fill_rows
from textbayes.counts.rows import NARROWEST
from textbayes.counts.subtract import outgrown_labels
from textbayes.inputs.labels import EVERY_TEXT, NO_LABEL, Classes, Label, is_label
from textbayes.text.settings import LONGEST_NGRAM
from textbayes.threads import both
from textbayes.vocabulary import keys
from textbayes.vocabulary.hash_table import fill_slots
from textbayes.vocabulary.vocabulary import Vocabulary

_LAYOUT = {
    "class_sizes": ("int64",),
    "kinds": ("uint8",),
    "spellings": ("uint8",),
    "ngrams": ("int32",),
    "row_sizes": ("uint16",),
    "row_classes": ("uint16",),
    "counts": ("uint32", "int64"),
    "idf": ("float64",),
    "fingerprints": ("int64",),
}
_BIG = 1 << 17  # features; below this, a second thread costs more than it saves


class Snapshot(NamedTuple):
    labels: list[Label]  # NO_LABEL first, if a text has several
    arrays: dict[str, Array]


class MalformedError(ValueError):
    """A snapshot that `take` cannot have made."""


def _require(condition: object, what: str) -> None:
    if not condition:
        raise MalformedError(what)


def canonical_order(
    vocabulary: Vocabulary, keep: Bools, alphabetical: bool = False
) -> tuple[Ints, Ints]:
    """The kept features in an order that their content fixes, and each feature's place in it."""
    kinds = vocabulary.kinds[: len(keep)]
    spelled = np.flatnonzero(keep & (kinds < keys.NGRAM))
    low, high = vocabulary.raw_keys[spelled].T
    high = np.where(high & keys.LONG, high & ~keys.PLACE, high)
    columns = (high.byteswap(), low.byteswap(), high & keys.LONG) if alphabetical else (low, high)
    order = [spelled[np.lexsort(columns)]]
    place = np.full(len(keep), -1, np.int64)
    place[order[0]] = np.arange(len(spelled))
    for kind in range(keys.NGRAM + 2, int(kinds.max(initial=0)) + 1):
        ngrams = np.flatnonzero(keep & (kinds == kind))
        heads, tails = place.take(vocabulary.parts(ngrams)).T
        placed = sum(map(len, order))
        order.append(ngrams[np.argsort(heads << 32 | tails)])
        place[order[-1]] = np.arange(placed, placed + len(ngrams))
    return np.concatenate(order), place


def take(counts: Counts, keep: Bools | None = None) -> Snapshot:
    """The features that have counts, or those in `keep`, which must include n-grams' parts."""
    vocabulary, classes = counts.vocabulary, counts.counted_classes()
    if counts.multilabel and not len(classes):  # all was forgotten, but not what kind it is
        classes = np.array([EVERY_TEXT], np.int32)
    order, place = canonical_order(vocabulary, counts.summary()[0] > 0 if keep is None else keep)
    kinds = vocabulary.kinds[order]
    spelled, ngrams = np.split(order, [np.count_nonzero(kinds < keys.NGRAM)])

    rank = counts.ranks().astype(np.uint16)
    features, labels, amounts = counts.entries(order)
    by_class = np.argsort(features.astype(np.int64) << 16 | rank[labels], kind="stable")
    amounts = amounts[by_class]
    if not (amounts % ONE).any() and amounts.max(initial=0) < ONE << 32:
        amounts = (amounts // ONE).astype(np.uint32)
    arrays: dict[str, Array] = {
        "class_sizes": counts.sizes[classes, :TOTAL],
        "kinds": kinds,
        "spellings": np.frombuffer(vocabulary.spellings(spelled), np.uint8),
        "ngrams": place.take(vocabulary.parts(ngrams)).astype(np.int32),
        "row_sizes": np.bincount(features, minlength=len(order)).astype(np.uint16),
        "row_classes": rank[labels[by_class]],
        "counts": amounts,
        "idf": counts.idf[order] if len(counts.idf) else counts.idf,
        "fingerprints": counts.fingerprints.renumbered(counts.ranks()),
    }
    return Snapshot(labels_of(counts), arrays)


def labels_of(counts: Counts) -> list[Label]:
    return Classes.starting(counts.multilabel, counts.labels()).labels


def restore(snapshot: Snapshot, threads: int = 1) -> Counts:
    """Check a snapshot fully, since kernels check no bounds, and rebuild its counts."""
    labels, arrays = snapshot
    for name, types in _LAYOUT.items():
        _require(name in arrays and arrays[name].dtype.name in types, name)
        _require(arrays[name].ndim == 1 + (name in ("class_sizes", "ngrams", "fingerprints")), name)
    arrays = {name: np.require(arrays[name], requirements=["C", "A", "W"]) for name in _LAYOUT}
    features = len(arrays["kinds"])
    _require(len(arrays["row_sizes"]) == features, "row_sizes")
    _require(len(arrays["idf"]) in (0, features) and np.isfinite(arrays["idf"]).all(), "idf")
    _require(len(arrays["row_classes"]) == len(arrays["counts"]), "counts")
    sizes = arrays["class_sizes"]
    named = labels[labels[:1] == [NO_LABEL] :]
    _require(sizes.shape == (len(labels), 2) and (sizes >= 0).all(), "class_sizes")
    _require((sizes > 0).all() or not named, "class_sizes")
    _require(sizes.sum(axis=0, dtype=np.float64).max() <= LARGEST_TOTAL, "class_sizes")

    counts = Counts(Classes(labels), Vocabulary(features + features // 16))
    _require(len(counts.classes) == len(labels) and all(map(is_label, named)), "labels")
    _require(named == sorted(named), "labels")
    counts.sizes[:, [DOCUMENTS, WEIGHT]] = sizes
    counts.idf = arrays["idf"].copy()  # a view would keep the whole file in memory
    _restore_fingerprints(counts, arrays["fingerprints"].copy())
    both(
        lambda: _restore_vocabulary(counts.vocabulary, arrays),
        lambda: _restore_rows(counts, arrays),
        threads if features > _BIG else 1,
    )
    _require(not len(outgrown_labels(counts)), "counts")
    return counts


def _restore_fingerprints(counts: Counts, table: Ints) -> None:
    _require(table.shape[1] == counts.fingerprints.table.shape[1], "fingerprints")
    _require((table >= 0).all() and (table[:, COPIES:] > 0).all(), "fingerprints")
    _require(table[:, COPIES:].sum(dtype=np.float64) <= 2 * LARGEST_TOTAL, "fingerprints")
    _require((table[:, LABEL] < len(counts.classes)).all(), "fingerprints")
    counts.fingerprints = Fingerprints(table)
    _require((counts.unremembered() >= 0).all(), "fingerprints")


def _restore_vocabulary(vocabulary: Vocabulary, arrays: dict[str, Array]) -> None:
    kinds, spellings, ngrams = arrays["kinds"], arrays["spellings"], arrays["ngrams"]
    ends = np.flatnonzero(spellings == 0)
    spelled = len(ends)
    _require(ngrams.shape == (len(kinds) - spelled, 2), "ngrams")
    _require(((kinds[:spelled] < keys.NGRAM) & (kinds[:spelled] != keys.PREFIX)).all(), "kinds")
    sizes = kinds[spelled:] - keys.NGRAM
    _require((sizes[1:] >= sizes[:-1]).all() and (sizes <= LONGEST_NGRAM).all(), "kinds")
    offsets = np.concatenate([[0], ends - np.arange(spelled)])
    lengths = np.diff(offsets)
    _require(((lengths > 0) & (lengths <= keys.LONGEST_SPELLING)).all(), "spellings")

    vocabulary.add_spellings(spellings.tobytes().replace(b"\0", b""), offsets, kinds[:spelled])
    _require(len(vocabulary) == spelled, "spellings")
    _require(append_ngrams(vocabulary.table, kinds, ngrams), "ngrams")
    fill_slots(vocabulary.table, spelled)


def _restore_rows(counts: Counts, arrays: dict[str, Array]) -> None:
    amounts = arrays["counts"]
    unit = ONE if amounts.dtype == np.uint32 else 1
    _require(amounts.sum(dtype=np.float64) * unit <= LARGEST_TOTAL, "counts")
    counts.make_room(0 if len(counts.classes) <= NARROWEST else 2 * len(amounts))
    totals = np.zeros(len(counts.classes), np.int64)
    saved = arrays["row_sizes"], arrays["row_classes"], amounts
    _require(fill_rows(counts.rows, *saved, unit, totals), "rows")
    counts.sizes[:, TOTAL] = totals


def pruned(counts: Counts, min_count: int, max_features: int | None) -> Counts:
    """Counts of only the commonest features. An n-gram is never commoner than its parts."""
    totals = counts.summary()[0]
    keep = totals >= (min_count * ONE if min_count > 1 else 1)
    if max_features is not None and np.count_nonzero(keep) > max_features:
        least = np.partition(totals, -max_features)[-max_features]
        order, _ = canonical_order(counts.vocabulary, keep & (totals >= least))
        keep = totals > least
        keep[order[totals[order] == least][: max_features - np.count_nonzero(keep)]] = True
    return restore(take(counts, keep))
