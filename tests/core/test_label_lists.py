"""Several labels for one text: what both kinds of model do, and the classic one's exact answers."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from corpus import tagged
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.metrics import accuracy_score
from sklearn.model_selection import cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import ComplementNB, MultinomialNB
from sklearn.preprocessing import MultiLabelBinarizer

import textbayes
from textbayes import AutoNaiveBayes, NaiveBayes
from textbayes.counts import snapshot
from textbayes.errors import ChangeError, DataError, SettingsError

TEXTS, LISTS = tagged(400, labels=7, seed=1)
NEW, NEW_LISTS = tagged(200, labels=7, seed=2)
MATRIX = MultiLabelBinarizer().fit_transform(LISTS)


@pytest.fixture(params=[NaiveBayes, AutoNaiveBayes])
def kind(request):
    return request.param


def counts_of(model):
    labels, arrays = snapshot.take(model._model.method.counts)
    return labels, {name: array.tolist() for name, array in arrays.items()}


@pytest.mark.parametrize(
    ("options", "vectorizer", "peer"),
    [
        ({}, CountVectorizer(), MultinomialNB()),
        ({"alpha": 0.1, "ngrams": 2}, CountVectorizer(), MultinomialNB(alpha=0.1)),
        ({"weighting": "binary"}, CountVectorizer(binary=True), MultinomialNB()),
        ({"weighting": "tfidf"}, TfidfVectorizer(), MultinomialNB()),
        ({"class_prior": "uniform"}, CountVectorizer(), MultinomialNB(fit_prior=False)),
        ({"variant": "complement"}, CountVectorizer(), ComplementNB()),
    ],
)
def test_the_classic_model_is_one_against_the_rest(options, vectorizer, peer):
    model = NaiveBayes(**options).fit(TEXTS, LISTS)
    vectorizer.set_params(analyzer=model.features, token_pattern=None)
    peer = OneVsRestClassifier(peer).fit(vectorizer.fit_transform(TEXTS), MATRIX)
    expected = peer.predict_proba(vectorizer.transform(NEW))
    np.testing.assert_allclose(model.predict_proba(NEW), expected, atol=1e-5)
    given = MultiLabelBinarizer().fit(LISTS).transform(model.predict([*NEW, "unknown"]))
    np.testing.assert_array_equal(given, peer.predict(vectorizer.transform([*NEW, "unknown"])))
    np.testing.assert_allclose(np.exp(model.predict_log_proba(NEW)), expected, atol=1e-5)


def test_a_text_gets_the_labels_that_reach_the_threshold_likeliest_first(kind):
    model = kind().fit(TEXTS, LISTS)
    proba = model.predict_proba(NEW)
    expected = [
        [model.classes_[at] for at in np.argsort(-row) if row[at] >= model.threshold_]
        for row in proba
    ]
    assert {len(each) for each in expected} >= {0, 1, 2}
    assert [set(each) for each in model.predict(NEW)] == [set(each) for each in expected]
    assert model.predict(NEW) == [model.predict([text])[0] for text in NEW]
    for labels, ranked in zip(model.predict(NEW), model.predict_top(NEW, 7)[0], strict=True):
        assert labels == list(ranked[: len(labels)])
    np.testing.assert_allclose(model.predict_top(NEW, 2)[1], -np.sort(-proba)[:, :2])
    assert model.predict([]) == []


def test_thresholds_and_a_least_confidence(kind):
    model = kind().fit(TEXTS, LISTS)
    proba, names = model.predict_proba(NEW), model.classes_
    floors = np.full(7, max(0.9, model.threshold_))
    floors[2] = 0.01
    given = model.predict(NEW, 0.9, thresholds={names[2]: 0.01})
    assert [set(each) for each in given] == [set(names[row >= floors]) for row in proba]
    assert [set(each) for each in model.predict(NEW, 0.9)] == [set(names[p >= 0.9]) for p in proba]


@pytest.mark.parametrize(
    "column",
    [
        lambda lists: [tuple(each) * 2 for each in lists],
        lambda lists: (set(each) for each in lists),
        lambda lists: [each[0] if len(each) == 1 else each for each in lists],
        pd.Series,
        pl.Series,
        pa.array,
        lambda lists: pa.chunked_array([pa.array([["x"], *lists[:9]])[1:], pa.array(lists[9:])]),
    ],
)
def test_every_kind_of_column_gives_the_same_counts(column):
    expected = counts_of(NaiveBayes().fit(TEXTS, LISTS))
    assert counts_of(NaiveBayes().fit(TEXTS, column(LISTS))) == expected


@pytest.mark.parametrize(
    "form", [np.array, np.ndarray.tolist, pd.DataFrame, scipy.sparse.csr_array]
)
def test_a_matrix_works_as_in_scikit_learn(kind, form, tmp_path):
    padded = np.insert(MATRIX, [2, 7], 0, axis=1)  # two labels that no text has
    kind().fit(TEXTS, form(padded)).save(tmp_path / "model.tb")
    model, by_name = textbayes.load(tmp_path / "model.tb"), kind().fit(TEXTS, LISTS)
    expected = np.insert(by_name.predict_proba(NEW), [2, 7], 0, axis=1)
    assert model.classes_.tolist() == list(range(9))
    np.testing.assert_allclose(model.predict_proba(NEW), expected)
    np.testing.assert_array_equal(model.predict(NEW), expected >= model.threshold_)
    assert model.score(TEXTS, form(padded)) == accuracy_score(padded, model.predict(TEXTS))


def test_scikit_learn_can_cross_validate_it(kind):
    assert cross_val_score(kind(), TEXTS, MATRIX, scoring="f1_micro", cv=2).min() > 0.6


def test_learning_forgetting_and_merging_give_the_counts_of_one_fit(kind):
    whole = counts_of(kind().fit(TEXTS, LISTS))
    first, second = kind().fit(TEXTS[:150], LISTS[:150]), kind().fit(TEXTS[150:], LISTS[150:])
    assert counts_of(pickle.loads(pickle.dumps(first)).merge(second)) == whole
    for text, labels in zip(TEXTS[150:], LISTS[150:], strict=True):
        first.partial_fit([text], labels if len(labels) == 1 else [labels])
    assert counts_of(first) == whole
    extra = [[*each, "new"] for each in NEW_LISTS]
    first.partial_fit(NEW, extra).relabel(NEW, extra, NEW_LISTS).forget(NEW, NEW_LISTS)
    assert counts_of(first) == whole
    assert first.predict_proba(NEW).shape == (200, 7)


def test_a_model_that_has_forgotten_everything_still_takes_lists(kind):
    model = pickle.loads(pickle.dumps(kind().fit(TEXTS, LISTS).forget(TEXTS, LISTS)))
    assert counts_of(model.partial_fit(NEW, NEW_LISTS)) == counts_of(kind().fit(NEW, NEW_LISTS))


@pytest.mark.parametrize("labels", [["billing"], [], ["billing", "delivery", "account"]])
def test_a_text_is_forgotten_only_with_just_its_labels(kind, labels):
    texts = ["charged for a lost parcel", "hello", "my password"]
    model = kind().fit(texts, [["billing", "delivery"], [], ["account"]])
    before = counts_of(model)
    with pytest.raises(ChangeError, match="Nothing was changed"):
        model.forget(texts[:1], [labels])
    assert counts_of(model) == before


def test_one_label_and_several_do_not_mix(kind):
    single, several = kind().fit(["a", "b"], ["x", "y"]), kind().fit(["a", "b"], [["x"], ["y"]])
    for change in (
        lambda: single.merge(several),
        lambda: several.merge(single),
        lambda: single.partial_fit(["c"], [["x", "y"]]),
        lambda: single.forget(["a"], [["x"]]),
    ):
        with pytest.raises(ChangeError, match="list of labels"):
            change()
    assert (single.multilabel_, several.multilabel_) == (False, True)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([[], []], "every list is empty"),
        ([["a"], None], "row 1"),
        ([["a", "b"], ["a", ["b"]]], "row 1"),
        ([["a"], [1]], "different types"),
        (np.array([[0, 2], [1, 0]]), "other values than 0 and 1"),
    ],
)
def test_bad_lists_are_refused(kind, labels, message):
    with pytest.raises(DataError, match=message):
        kind().fit(["one", "two"], labels)


def test_what_has_no_meaning_with_several_labels_is_refused():
    with pytest.raises(SettingsError, match="binary weighting"):
        NaiveBayes(variant="bernoulli").fit(TEXTS, LISTS)
    with pytest.raises(SettingsError, match="its own absence"):
        NaiveBayes().fit(TEXTS, LISTS).explain(NEW[0], against="tag1")


def test_a_label_that_every_text_has_is_always_given(kind):
    model = kind().fit(TEXTS, [[*each, "all"] for each in LISTS])
    assert all("all" in each for each in model.predict([*NEW, "", "unheard of"]))


def test_an_explanation_adds_up_to_a_labels_log_odds(kind):
    model = kind().fit(TEXTS, LISTS)
    for text in [*NEW[:5], TEXTS[0], "", "unheard " * 200 + NEW[0]]:
        for label, log_odds in zip(model.classes_, model.decision_function([text])[0], strict=True):
            found = model.explain(text, label=label)
            assert (found.against, found.log_odds) == (None, log_odds)
            total = found.prior + sum(each.evidence for each in found.contributions)
            assert total == pytest.approx(log_odds)
            assert found.probability == pytest.approx(1 / (1 + np.exp(-log_odds)))
        assert str(model.explain(text))


def test_ten_thousand_labels_cost_what_their_counts_do(kind):
    texts, lists = tagged(12_000, labels=10_000, seed=3)
    kind().fit(TEXTS, LISTS).predict(NEW)  # compiling would count as memory
    tracemalloc.start()
    model = kind().fit(texts, lists)
    given = model.predict(texts[:4000])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(given) == 4000
    assert peak < 4000 * len(model.classes_) * 8 / 2
