"""The audit finds labels that were changed on purpose."""

import numpy as np
import pyarrow as pa
import pytest
from corpus import TINY, Corpus, generate, tagged
from numpy.testing import assert_allclose, assert_array_equal

from textbayes import audit, read
from textbayes.errors import DataError


def spoiled(rows, classes):
    """A corpus in which every twentieth row has another class's label, and the true labels."""
    texts, truth = generate(rows, classes, words=20 * classes + 200, longest=18, signal=0.7)
    labels = [
        f"class {(int(label[6:]) + 1) % classes:02}" if row % 20 == 0 else label
        for row, label in enumerate(truth)
    ]
    return Corpus(texts, labels), np.array(truth)


@pytest.mark.parametrize(("rows", "classes"), [(1000, 2), (10_000, 5), (4000, 100)])
def test_changed_labels_come_first_with_their_true_ones(rows, classes):
    corpus, truth = spoiled(rows, classes)
    found = audit(*corpus)
    first = found.rows[: rows // 20]
    assert np.mean(first % 20 == 0) > 0.8
    assert np.mean(found.suggested[: rows // 20] == truth[first]) > 0.8
    assert found.labels.tolist() == corpus.take(found.rows).labels
    assert ((found.suggested != found.labels) | found.conflicting).all()
    assert ((found.confidence > 0) & (found.confidence <= 1)).all()


def test_copies_of_a_wrong_row_do_not_vouch_for_each_other():
    corpus, _ = spoiled(1000, 2)
    worst = audit(*corpus).rows[0]
    found = audit(*corpus.plus(corpus.take([worst] * 30)))
    assert {worst, *range(1000, 1030)} <= set(found.rows[:50])


def test_identical_texts_with_different_labels_are_all_listed():
    texts, labels = generate(500, longest=30, signal=0.9)
    found = audit([*texts, texts[0] + "\n"], [*labels, labels[1]])
    assert found.rows[found.conflicting].tolist() == [500, 0]
    assert found.suggested[found.conflicting].tolist() == [labels[0]] * 2


def test_clean_data_has_no_suspects():
    assert len(audit(*generate(500, longest=30, signal=1))) == 0


def test_any_source_and_any_thread_count_give_the_same_list(tmp_path):
    corpus, _ = spoiled(1000, 3)
    rows = "".join(f"{text},{label}\n" for text, label in zip(*corpus, strict=True))
    (tmp_path / "data.csv").write_text(f"text,label\n{rows}", "utf-8")
    expected = audit(*corpus, n_jobs=1)
    for source in (map(iter, corpus), map(pa.array, corpus), [read(tmp_path / "data.csv")]):
        found = audit(*source, n_jobs=3)
        assert_array_equal(found.rows, expected.rows)
        assert_allclose(found.confidence, expected.confidence)


def test_labels_keep_their_type_and_blank_texts_their_rows():
    corpus, _ = spoiled(1000, 2)
    found = audit(["", *corpus.texts], [True, *(label == "class 00" for label in corpus.labels)])
    assert (found.labels.dtype, found.suggested.dtype) == (bool, bool)
    assert np.mean(found.rows[:20] % 20 == 1) > 0.8


def test_too_little_data():
    assert np.isfinite(audit(*TINY).confidence).all()
    with pytest.raises(DataError, match="one class"):
        audit(TINY.texts, ["pos", "pos"])


def test_with_several_labels_the_missing_and_the_wrong_come_first():
    texts, truth = tagged(3000, 30, seed=0, noise=0.03)
    labels = [list(each) for each in truth]
    for row in range(0, 3000, 20):
        stray = next(
            f"tag{n % 30}" for n in range(row, row + 4) if f"tag{n % 30}" not in truth[row]
        )
        labels[row] = labels[row][1:] if row % 40 and labels[row] else [*labels[row], stray]
    found = audit(texts, labels)
    first = found.rows[:80]
    assert np.mean(first % 20 == 0) > 0.8
    assert np.mean([found.suggested[i] == sorted(truth[row]) for i, row in enumerate(first)]) > 0.7
    longer = [len(found.suggested[i]) > len(labels[row]) for i, row in enumerate(first)]
    assert 0 < sum(longer) < 80
    assert found.labels.tolist() == [sorted(labels[row]) for row in found.rows]
    assert ((found.confidence > 0.5) & (found.confidence <= 1)).all()


def test_copies_with_other_lists_conflict_and_those_with_the_same_do_not():
    texts, labels = tagged(200, 4, seed=0)
    found = audit([*texts, texts[0], texts[1]], [*labels, [*labels[0], "new"], labels[1][::-1]])
    assert sorted(found.rows[found.conflicting]) == [0, 200]
