"""After any history, the default model is nearly what one fit on its rows would be."""

import numpy as np
import pytest
from corpus import generate

from textbayes import AutoNaiveBayes, evaluate
from textbayes.tuning import evidence


def task(classes):
    return (generate(rows, classes, longest=20, signal=0.4, seed=rows) for rows in (6000, 10_000))


def assert_like_one_fit(model, rows, test):
    ours, one_fit = evaluate(model, *test), evaluate(AutoNaiveBayes().fit(*rows), *test)
    assert ours.accuracy > one_fit.accuracy - 0.02
    assert ours.calibration_error < one_fit.calibration_error + 0.03
    if model.tuning_.accuracy is not None:
        assert model.tuning_.accuracy == pytest.approx(ours.accuracy, abs=0.04)


@pytest.mark.parametrize("seed", range(30))
def test_random_histories(seed, reopened):
    random = np.random.default_rng(seed)
    pool, test = task(random.choice([2, 3, 6, 12]))
    unused = list(random.permutation(6000))

    def fresh(most):
        return [unused.pop() for _ in range(random.integers(most // 4, most))]

    rows = fresh(1500)
    model = AutoNaiveBayes().fit(*pool.take(rows))
    for step in random.choice(["learn", "trickle", "forget", "merge", "again"], 6):
        model = reopened(model) if random.random() < 0.7 else model
        if step == "forget":
            gone, rows = np.split(random.permutation(rows), [random.integers(len(rows) // 2)])
            model, rows = model.forget(*pool.take(gone)), list(rows)
        elif step == "trickle":
            for row in (new := fresh(20)):
                model = reopened(model.partial_fit(*pool.take([row])))
            rows += new
        elif step == "merge":
            rows += (new := fresh(700))
            model.merge(reopened(AutoNaiveBayes().fit(*pool.take(new))))
        else:
            rows += (new := fresh(700) if step == "learn" else rows[: len(rows) // 3])
            model.partial_fit(*pool.take(new))
    assert_like_one_fit(model, pool.take(rows), test)


def test_growing_from_two_rows_by_saved_single_texts(reopened):
    (pool, test), model = task(4), AutoNaiveBayes()
    for row in range(500):
        model = reopened(model.partial_fit(*pool.take([row])))
    assert_like_one_fit(model, pool.take(slice(500)), test)


def taught_only_mistakes(classes, reopened):
    (pool, test), rows = task(classes), list(range(15))
    model = AutoNaiveBayes().fit(*pool.take(rows))
    for row in range(15, 600):
        if model.predict([pool.texts[row]]) != [pool.labels[row]]:
            model = reopened(model.partial_fit(*pool.take([row])))
            rows.append(row)
    return model, pool.take(rows), test


def test_learning_only_mistakes(reopened):
    assert_like_one_fit(*taught_only_mistakes(2, reopened))


def test_mistakes_among_many_classes_leave_it_calibrated_and_without_an_estimate(reopened):
    model, rows, test = taught_only_mistakes(12, reopened)
    ours, one_fit = evaluate(model, *test), evaluate(AutoNaiveBayes().fit(*rows), *test)
    assert ours.calibration_error < one_fit.calibration_error + 0.03
    assert model.tuning_.accuracy is None


@pytest.mark.parametrize("saved", [False, True])
def test_forgetting_most_rows(saved, reopened):
    pool, test = task(6)
    model = AutoNaiveBayes().fit(*pool)
    model = (reopened(model) if saved else model).forget(*pool.take(slice(600, None)))
    assert_like_one_fit(model, pool.take(slice(600)), test)
    assert (model.tuning_.accuracy is None) == saved


@pytest.mark.parametrize("shards", [3, 30])
def test_merging_saved_shards(shards, reopened):
    pool, test = task(3)
    model, *others = (
        reopened(AutoNaiveBayes().fit(*pool.take(slice(n, None, shards)))) for n in range(shards)
    )
    for other in others:
        model.merge(other)
    assert_like_one_fit(model, pool, test)


def test_a_merge_that_leaves_no_room_for_spelling(monkeypatch, reopened):
    pool, test = (
        generate(rows, 6, words=20_000, longest=30, signal=0.6, seed=rows) for rows in (6000, 5000)
    )
    monkeypatch.setattr(evidence, "MOST_DENSE_CELLS", 6 * 19_000)
    first, second = (reopened(AutoNaiveBayes().fit(*pool.take(slice(n, None, 2)))) for n in (0, 1))
    assert first._model.method.blend.mix[evidence.FRAGMENTS].any()
    assert_like_one_fit(first.merge(second), pool, test)
    assert not first._model.method.blend.mix[evidence.FRAGMENTS].any()
