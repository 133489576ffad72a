"""The figures for several labels a text equal scikit-learn's."""

import itertools
import json
import tracemalloc

import numpy as np
import pytest
from corpus import tagged
from sklearn import metrics
from sklearn.preprocessing import MultiLabelBinarizer

from textbayes import NaiveBayes, compare, cross_validate, evaluate
from textbayes.errors import DataError, SettingsError
from textbayes.evaluation.marking import micro_interval, micro_scores

TRAIN, TEST = tagged(400, 8, seed=0), tagged(300, 9, seed=1)  # The model never sees tag8.


@pytest.fixture(scope="module")
def model():
    return NaiveBayes().fit(*TRAIN)


def matrices(model, texts, labels):
    binarizer = MultiLabelBinarizer().fit(labels)
    return binarizer.transform(labels), binarizer.transform(model.predict(texts))


@pytest.mark.parametrize("beta", [1, 2])
def test_scores(model, beta):
    result, (truth, given) = evaluate(model, *TEST, beta=beta), matrices(model, *TEST)
    scores = {None: result.per_class.values()}
    scores |= {name: [getattr(result, name)] for name in ("micro", "macro", "weighted")}
    for average, ours in scores.items():
        theirs = metrics.precision_recall_fscore_support(
            truth, given, beta=beta, average=average, zero_division=0
        )
        ours = [[each.precision, each.recall, each.f_score] for each in ours]
        assert np.allclose(ours, np.transpose(theirs[:3]))
    assert [each.support for each in result.per_class.values()] == truth.sum(axis=0).tolist()
    assert list(result.rows_given.values()) == given.sum(axis=0).tolist()
    assert result.accuracy == metrics.accuracy_score(truth, given) == model.score(*TEST)
    assert result.unseen_labels == {"tag8": truth[:, 8].sum()}
    assert result.rows_without_labels == (given.sum(axis=1) == 0).sum()
    data = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert data["micro"]["f_score"] == result.micro.f_score
    assert str(result).startswith(f"Micro-F{beta} {result.micro.f_score:.2%} on 300 rows")


def test_figures_from_probabilities(model):
    result, (truth, given) = evaluate(model, *TEST), matrices(model, *TEST)
    proba = np.c_[model.predict_proba(TEST[0]), np.zeros(300)]
    losses = [metrics.log_loss(*pair) for pair in zip(truth.T, proba.T, strict=True)]
    assert result.log_loss == pytest.approx(sum(losses))
    ranked = np.take_along_axis(truth, np.argsort(-proba, axis=1, kind="stable"), 1)
    for top, k in zip(result.at_k, [1, 3, 5], strict=True):
        expected = k, ranked[:, :k].mean(), ranked[:, :k].sum() / truth.sum()
        assert (top.k, top.precision, top.recall) == pytest.approx(expected)
    for level, point in result.by_threshold("tag2").items():
        reached = proba[:, 2] >= level
        assert point.rows == reached.sum()
        assert point.recall == pytest.approx(metrics.recall_score(truth[:, 2], reached))

    assert sum(each.rows for each in result.calibration_bins) == given.sum(axis=1).clip(1).sum()
    assert result.coverage_curve[-1].rows == given.sum()


def test_a_missed_label_is_taken_for_the_wrong_one():
    model = NaiveBayes().fit(["aa aa", "bb bb", "cc cc"] * 5, [["a"], ["b"], ["c"]] * 5)
    result = evaluate(model, ["aa aa", "aa aa", "bb bb"], [["b", "c"], ["a", "b"], []])
    assert {(each.true, each.predicted) for each in result.confusions} == {(n, "a") for n in "abc"}


def test_rows_with_no_label_at_all(model):
    result = evaluate(model, ["zzz", "common1"], [[], []])
    assert (result.accuracy, result.at_k, result.micro_interval) == (1, (), (0, 1))
    assert "Exact matches 100.00%" in str(result)
    with pytest.raises(DataError, match="no rows"):
        evaluate(model, [], [])


@pytest.mark.parametrize("rows", [15, 200])
def test_the_interval_covers_though_a_rows_labels_fail_together(rows):
    random = np.random.default_rng(0)
    true = random.integers(0, 5, 200_000)
    hits = true * (random.random(len(true)) < 0.8)
    counts = np.stack([hits, hits + (random.random(len(true)) < 0.3), true], axis=1)
    bounds = np.array([micro_interval(part) for part in counts.reshape(-1, 200, 3)[:, :rows]])
    truth = micro_scores(counts).f_score
    assert 0.93 < np.mean((bounds[:, 0] <= truth) & (truth <= bounds[:, 1])) < 0.995


def test_a_comparison_is_a_permutation_test_of_micro_f1(model):
    weak, rows = NaiveBayes().fit(*tagged(60, 8, seed=2)), tagged(13, 8, seed=3)
    result = compare({"weak": weak, "strong": model}, *rows)
    binarizer = MultiLabelBinarizer().fit(TRAIN[1])
    truth, *given = map(
        binarizer.transform, [rows[1], model.predict(rows[0]), weak.predict(rows[0])]
    )
    f1 = [metrics.f1_score(truth, each, average="micro") for each in given]
    assert (list(result), [each.score for each in result.values()]) == (["strong", "weak"], f1)

    def gap(swapped):
        sides = (np.where(np.c_[list(swapped)], *pair) for pair in (given, given[::-1]))
        return abs(np.subtract(*(2 * (s & truth).sum() / (s + truth).sum() for s in sides)))

    gaps = np.array(list(map(gap, itertools.product([False, True], repeat=13))))
    assert result["weak"].p_value == pytest.approx(np.mean(gaps >= gaps[0] - 1e-12), abs=0.015)
    assert "Micro-F1" in str(result)
    with pytest.raises(SettingsError, match="one kind"):
        compare([model, NaiveBayes().fit(["a", "b"], ["a", "b"])], *rows)


def test_cross_validation_tests_each_row_once_on_a_model_without_it():
    texts, labels = tagged(12, 3, seed=4)
    given = [
        NaiveBayes()
        .fit(texts[:i] + texts[i + 1 :], labels[:i] + labels[i + 1 :])
        .predict([text])[0]
        for i, text in enumerate(texts)
    ]
    truth, given = map(MultiLabelBinarizer().fit(labels).transform, (labels, given))
    for form in labels, truth:
        result = cross_validate(NaiveBayes(), texts, form, folds=12)
        assert result.micro.f_score == pytest.approx(
            metrics.f1_score(truth, given, average="micro")
        )
    twice = cross_validate(NaiveBayes(), TRAIN[0] * 2, TRAIN[1] * 2)
    assert twice.micro_with_copies > twice.micro.f_score + 0.02


def test_ten_thousand_labels_need_no_matrix_of_rows_by_labels():
    labels = [[row, (row + 1) % 10_000] for row in range(10_000)]
    texts = [f"w{one} w{one} w{other} w{other}" for one, other in labels]
    model = NaiveBayes(alpha=0.01, n_jobs=1).fit(texts, labels)
    evaluate(model, texts[:5], labels[:5])
    tracemalloc.start()
    result = evaluate(model, texts[:2000], labels[:2000])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.micro.recall == result.at_k[0].precision == 1
    assert peak < 40e6  # That matrix would take 160 MB.
