import json
import math
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn import metrics
from sklearn.calibration import calibration_curve

from textbayes.errors import DataError, SettingsError
from textbayes.evaluation.metrics import Scoresheet
from textbayes.inputs.examples import Examples
from textbayes.inputs.labels import Classes
from textbayes.scoring.score_texts import Verdicts

quick = settings(derandomize=True, deadline=None, max_examples=40)
CLASS_LISTS = [["2.1", "2.10", "007", "配送"], [10, -1, 2], [False, True]]


def add_proba(sheet, truth, classes, predicted, confidence, log_proba, known=None):
    labels = list(dict.fromkeys([*classes, *truth]))
    positions = {label: position for position, label in enumerate(labels)}
    known = np.ones(len(truth), bool) if known is None else np.array(known)
    verdicts = Verdicts(
        np.array(predicted, int), np.array(confidence, float), known, log_proba, known & False, None
    )
    numbers = np.array([positions[label] for label in truth], np.int32)
    sheet.add(Examples(None, numbers, None), Classes(labels), verdicts)
    return sheet


def add(sheet, truth, classes, predicted, confidence=0.8, known=None):
    confidence = np.broadcast_to(confidence, len(truth))
    known = np.broadcast_to(True if known is None else known, len(truth))
    for start in range(0, len(truth), 100):  # as a scorer does, so that no matrix is large
        rows = slice(start, start + 100)
        halves = np.full((len(truth[rows]), len(classes)), math.log(0.5))
        add_proba(
            sheet, truth[rows], classes, predicted[rows], confidence[rows], halves, known[rows]
        )
    return sheet


def routed(confidence, correct, known=None):
    truth = [0 if right else 1 for right in correct]
    return add(Scoresheet(), truth, [0, 1], [0] * len(truth), confidence, known=known).result()


@quick
@given(
    st.sampled_from(CLASS_LISTS),
    st.integers(1, 60),
    st.integers(1, 4),
    st.sampled_from([0.5, 1, 2]),
    st.integers(0, 1000),
)
@pytest.mark.filterwarnings("ignore:A single label was found")
def test_figures_equal_scikit_learns(classes, rows, batches, beta, seed):
    random = np.random.default_rng(seed)
    classes = np.sort(classes)
    codes = random.integers(len(classes), size=rows)
    proba = random.dirichlet(np.full(len(classes), 0.1), size=rows)
    truth, predicted = classes[codes], classes[proba.argmax(axis=1)]
    sheet = Scoresheet(beta)
    for part in np.array_split(np.arange(rows), batches):
        answers = proba[part].argmax(axis=1), proba[part].max(axis=1), np.log(proba[part] + 1e-300)
        add_proba(sheet, truth[part].tolist(), classes.tolist(), *answers)
    result = sheet.result()

    def expected(average):
        return metrics.precision_recall_fscore_support(
            truth, predicted, beta=beta, average=average, zero_division=0
        )

    assert result.rows == rows
    assert result.accuracy == pytest.approx(metrics.accuracy_score(truth, predicted))
    assert list(result.labels) == np.union1d(truth, predicted).tolist()
    assert result.confusion_matrix.tolist() == metrics.confusion_matrix(truth, predicted).tolist()
    ours = [(s.precision, s.recall, s.f_score, s.support) for s in result.per_class.values()]
    np.testing.assert_allclose(np.transpose(ours), expected(None))
    for name in ("macro", "weighted"):
        scores = getattr(result, name)
        assert (scores.precision, scores.recall, scores.f_score) == pytest.approx(
            expected(name)[:3]
        )
    assert result.log_loss == pytest.approx(metrics.log_loss(truth, proba, labels=classes))
    accuracy, confidence = calibration_curve(
        truth == predicted, proba.max(axis=1), n_bins=15, pos_label=True, strategy="uniform"
    )
    assert [one.accuracy for one in result.calibration_bins] == pytest.approx(accuracy)
    assert [one.confidence for one in result.calibration_bins] == pytest.approx(confidence)
    data = result.to_dict()
    assert json.loads(json.dumps(data, allow_nan=False)) == data
    assert {type(label) for label in data["labels"]} == {type(classes[0].item())}


def test_calibration_error_weighs_each_bin_by_its_rows():
    result = routed([1.0, 1.0, 1.0, 0.55], [True, True, False, True])
    assert result.calibration_error == pytest.approx(3 / 4 * 1 / 3 + 1 / 4 * 0.45)


confidences = st.sampled_from([0.5, 0.9, 1.0, math.nextafter(1, 0), 0.9 + 1e-9]) | st.floats(0.1, 1)
mostly = st.sampled_from([True] * 7 + [False])


@settings(quick, max_examples=150)
@given(
    st.lists(st.tuples(confidences, mostly, mostly), min_size=1, max_size=50),
    st.sampled_from([np.float32, np.float64]),
)
def test_printed_thresholds_route_the_most_rows_that_any_threshold_can(rows, dtype):
    rows = rows * 40  # or no bound would reach a target
    confidence, correct, known = map(np.array, zip(*rows, strict=True))
    confidence = confidence.astype(dtype)
    result = routed(confidence, correct, known)
    choices = [correct[known & (confidence >= level)] for level in set(confidence[known])]
    tests = [binomtest(int(c.sum()), len(c), alternative="greater") for c in choices]
    bounds = [(test.n, test.proportion_ci(0.99, "wilsoncc").low) for test in tests]
    printed = {line.split()[0]: line.split()[-1] for line in str(result).splitlines() if line}
    for percent, route in zip((90, 95, 99), result.routing, strict=True):
        assert route.rows == max((n for n, low in bounds if low >= percent / 100), default=0)
        assert route.share == route.rows / len(rows)
        if route.rows:
            chosen = correct[known & (confidence >= float(printed[f"{percent}%"]))]
            assert (len(chosen), chosen.mean()) == (route.rows, route.precision)
        else:
            assert route.min_confidence is None
    for point in result.coverage_curve:
        chosen = correct[known & (confidence >= point.min_confidence)]
        assert (len(chosen), chosen.mean()) == (point.rows, point.precision)


def test_routing_looks_past_an_early_mistake_and_says_what_more_would_take():
    result = routed([0.99] + [0.87654] * 99 + [0.6] * 19, [False] + [True] * 99 + [False] * 19)
    assert [(r.rows, r.min_confidence) for r in result.routing] == [
        (100, 0.87),
        (0, None),
        (0, None),
    ]
    assert result.routing[1].advice.startswith("needs about")
    assert result.routing[2].advice == "out of reach"


def test_forty_right_rows_do_not_promise_99_percent():
    route = routed(np.linspace(0.9, 1, 40), [True] * 40).routing[2]
    assert route.rows == 0
    assert routed([0.9] * route.rows_needed, [True] * route.rows_needed).routing[2].rows


def test_the_curve_is_bounded_and_spans_all_rows():
    curve = routed(np.linspace(0.5, 1, 5000), [True] * 5000).coverage_curve
    assert (len(curve), curve[0].rows, curve[-1].share) == (200, 1, 1.0)


def test_folds_may_know_different_classes():
    sheet = add(Scoresheet(), ["b", "c", "a"], ["b", "c"], [0, 1, 0])
    result = add(sheet, ["a", "c"], ["a", "c", "unused"], [0, 0]).result()
    assert result.labels == ("a", "b", "c")
    assert result.confusion_matrix.tolist() == [[1, 1, 0], [0, 1, 0], [1, 0, 1]]
    assert result.unseen_labels == {"a": 1}
    assert result.log_loss == pytest.approx((4 + 52) * math.log(2) / 5)


def test_the_text_names_unseen_labels_and_escapes_control_characters():
    sheet = add(
        Scoresheet(), ["a", "a", "\x1b[2J"], ["a", "b"], [0, 0, 1], known=[True, False, True]
    )
    text = str(sheet.result())
    assert text.startswith("Accuracy 66.67% on 3 rows")
    assert r"never saw, counted as errors: \u001b[2J (1)" in text
    assert "no known word, never routed: 1" in text
    assert "\x1b" not in text


def test_ten_thousand_classes_need_no_square_matrix():
    classes = np.arange(10_000)
    tracemalloc.start()
    result = add(Scoresheet(), classes.tolist(), classes.tolist(), classes // 2 * 2).result()
    data, text = result.to_dict(), str(result)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 30e6
    assert (data["accuracy"], data["confusion_matrix"], len(data["confusions"])) == (
        0.5,
        None,
        10_000,
    )
    assert "largest 30 of 10,000" in text


def test_no_rows_are_refused():
    with pytest.raises(DataError, match="no rows"):
        Scoresheet().result()


@pytest.mark.parametrize("beta", [0, -1, math.nan, math.inf])
def test_a_wrong_beta_is_refused(beta):
    with pytest.raises(SettingsError, match="beta"):
        Scoresheet(beta)
