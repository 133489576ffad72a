"""The default model with several labels for a text: its accuracy, and the truth of its figures."""

import pickle

import numpy as np
import pytest
from corpus import tagged
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

from textbayes import AutoNaiveBayes
from textbayes.errors import PrecisionWarning

LABELS = 30
MIX = (1 / np.arange(3, LABELS + 3)) / (1 / np.arange(3, LABELS + 3)).sum()
TEXTS, LISTS = tagged(3000, LABELS, seed=1, mix=MIX)
NEW, NEW_LISTS = tagged(3000, LABELS, seed=2, mix=MIX)
as_matrix = MultiLabelBinarizer().fit(LISTS).transform


def micro_f1(model):
    return f1_score(as_matrix(NEW_LISTS), as_matrix(model.predict(NEW)), average="micro")


def calibration_error(model):
    """Over the labels that have any real chance."""
    proba = model.predict_proba(NEW)
    likely = proba > 0.1
    errors = (proba - as_matrix(NEW_LISTS))[likely]
    return abs(np.bincount((proba[likely] * 10).astype(int), errors)).sum() / likely.sum()


def reopened(model):
    return pickle.loads(pickle.dumps(model))


@pytest.fixture(scope="module")
def model():
    return AutoNaiveBayes().fit(TEXTS, LISTS)


def test_it_is_ahead_of_a_linear_svm_and_calibrated(model):
    vectorizer = TfidfVectorizer(sublinear_tf=True)
    svm = OneVsRestClassifier(LinearSVC()).fit(vectorizer.fit_transform(TEXTS), as_matrix(LISTS))
    theirs = f1_score(as_matrix(NEW_LISTS), svm.predict(vectorizer.transform(NEW)), average="micro")
    assert micro_f1(model) > theirs
    assert calibration_error(model) < 0.04


def test_the_estimate_holds_on_new_texts(model):
    tuning = model.tuning_
    assert tuning.accuracy is None
    assert abs(tuning.micro_f1 - micro_f1(model)) < tuning.margin < 0.03


def test_copies_do_not_flatter_the_estimate(model):
    repeated = AutoNaiveBayes().fit(TEXTS * 3, LISTS * 3)
    assert repeated.tuning_.micro_f1 == pytest.approx(model.tuning_.micro_f1, abs=0.005)


def test_neither_order_nor_threads_nor_saving_change_the_answers(model):
    other = AutoNaiveBayes(n_jobs=1).fit(TEXTS[::-1], [each[::-1] for each in LISTS[::-1]])
    for each in (other, reopened(model)):
        np.testing.assert_allclose(each.predict_proba(NEW), model.predict_proba(NEW), atol=1e-4)
        assert each.threshold_ == pytest.approx(model.threshold_)


def merged_halves():
    halves = (AutoNaiveBayes().fit(TEXTS[at::2], LISTS[at::2]) for at in (0, 1))
    first, second = map(reopened, halves)
    return first.merge(second)


def saved_between_batches():
    model = AutoNaiveBayes()
    for start in range(0, 3000, 500):
        model = reopened(model.partial_fit(TEXTS[start : start + 500], LISTS[start : start + 500]))
    return model


def one_label_came_late():
    late = np.array(["tag3" in each for each in LISTS])
    model = AutoNaiveBayes()
    for rows in map(np.flatnonzero, (~late, late)):
        model = reopened(model.partial_fit([TEXTS[at] for at in rows], [LISTS[at] for at in rows]))
    return model


def others_forgotten():
    texts, lists = tagged(1000, LABELS + 5, seed=3)
    return reopened(AutoNaiveBayes().fit(TEXTS + texts, LISTS + lists)).forget(texts, lists)


@pytest.mark.parametrize(
    "history", [merged_halves, saved_between_batches, one_label_came_late, others_forgotten]
)
def test_any_history_gives_about_the_model_of_one_fit(model, history):
    changed = history()
    assert micro_f1(changed) > micro_f1(model) - 0.02
    assert calibration_error(changed) < calibration_error(model) + 0.03
    if changed.tuning_.micro_f1 is not None:
        assert abs(changed.tuning_.micro_f1 - micro_f1(changed)) < changed.tuning_.margin


def test_a_learnt_text_gets_just_the_labels_that_it_was_taught(model):
    changed, text = reopened(model), NEW[NEW_LISTS.index(["tag0"])]
    assert set(changed.partial_fit([text], [["tag7", "new"]]).predict([text])[0]) == {"tag7", "new"}
    assert changed.relabel([text], [["tag7", "new"]], [[]]).predict([text]) == [[]]


def test_three_texts_are_enough_to_start():
    texts = ["I was charged twice and the parcel is late", "hello there", "refund my invoice"]
    model = AutoNaiveBayes().fit(texts, [["billing", "delivery"], [], ["billing"]])
    assert list(map(sorted, model.predict(texts))) == [["billing", "delivery"], [], ["billing"]]
    assert model.predict(["refund the invoice please"]) == [["billing"]]
    assert model.tuning_.micro_f1 is None


@pytest.mark.parametrize("target", [0.9, 0.95])
def test_a_promised_precision_holds(model, target):
    truth, given = as_matrix(NEW_LISTS), as_matrix(model.predict(NEW, precision=target))
    assert target <= truth[given > 0].mean() < target + 0.04
    column = model.classes_.tolist().index("tag0")
    given = as_matrix(model.predict(NEW, precision={"tag0": target}))
    assert truth[given[:, column] > 0, column].mean() >= target
    usual = as_matrix(model.predict(NEW))
    assert np.delete(given != usual, column, axis=1).any(axis=1).mean() < 0.05  # unfamiliar texts


def test_a_precision_that_cannot_be_promised_gives_no_labels(model):
    with pytest.warns(PrecisionWarning):
        assert model.predict(NEW[:3], precision=0.9999) == [[], [], []]


def test_shares_hold_in_a_batch_of_another_mix(model):
    covered, errors, counted = [], [], []
    for seed in range(8):
        mix = np.random.default_rng(seed).dirichlet(np.full(LABELS, 0.3))
        texts, lists = tagged(500, LABELS, seed=10 + seed, mix=mix)
        truth = as_matrix(lists).mean(axis=0)
        share, low, high = np.array(list(model.shares(texts).values())).T
        covered.append((low <= truth) & (truth <= high))
        errors.append(abs(share - truth))
        counted.append(abs(as_matrix(model.predict(texts)).mean(axis=0) - truth))
        assert np.median(high - low) < 0.05
    assert np.mean(covered) >= 0.9
    assert np.mean(errors) < np.mean(counted)
