"""Both classes work wherever a scikit-learn classifier of texts does."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from corpus import TINY, generate
from numpy.testing import assert_allclose
from sklearn import config_context, exceptions
from sklearn.base import clone, is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import VotingClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.validation import check_is_fitted

from textbayes import AutoNaiveBayes, NaiveBayes, load
from textbayes.errors import SettingsError

CORPUS, PROBES = generate(240, signal=0.5), generate(20, seed=1).texts
FOLDS = [(CORPUS.take(a), CORPUS.take(b)) for a, b in KFold(3).split(CORPUS.texts)]


def test_a_clone_has_the_parameters_and_not_the_counts(kind, tmp_path):
    model = kind(lexicon={"good": 1}, class_weight={"pos": 2}).fit(*TINY)
    model.save(tmp_path / "model.tb")
    for fitted in (model, load(tmp_path / "model.tb")):
        check_is_fitted(fitted)
        twin = clone(fitted)
        assert is_classifier(twin)
        with pytest.raises(exceptions.NotFittedError):
            check_is_fitted(twin)
        assert_allclose(twin.fit(*TINY).predict_proba(["good"]), model.predict_proba(["good"]))


def test_parameters_are_shown_and_set_by_name():
    assert repr(NaiveBayes(alpha=1).set_params(ngrams=2)) == "NaiveBayes(ngrams=2)"
    with pytest.raises(SettingsError, match="no parameter 'ngram_range'"):
        NaiveBayes().set_params(ngram_range=(1, 2))


def test_a_pipeline_passes_on_a_column_and_weights(kind):
    table, weights = pd.DataFrame({"body": CORPUS.texts}), np.arange(240) % 3 + 1
    pipeline = make_pipeline(FunctionTransformer(lambda table: table["body"]), kind())
    pipeline.fit(table, CORPUS.labels, **{f"{kind.__name__.lower()}__sample_weight": weights})
    expected = kind().fit(*CORPUS, weights)
    assert_allclose(pipeline.predict_proba(table), expected.predict_proba(CORPUS.texts))
    assert pipeline.score(table, CORPUS.labels) == expected.score(*CORPUS)


def test_cross_validation_gives_what_separate_fits_give(kind):
    fits = [(kind().fit(*train), test) for train, test in FOLDS]
    scores = cross_val_score(kind(), *CORPUS, cv=KFold(3))
    assert_allclose(scores, [model.score(*test) for model, test in fits])
    proba = [model.predict_proba(test.texts) for model, test in fits]
    found = cross_val_predict(kind(), *CORPUS, cv=KFold(3), method="predict_proba")
    assert_allclose(found, np.vstack(proba), atol=1e-6)
    areas = [roc_auc_score(t.labels, p[:, 1]) for (_, t), p in zip(FOLDS, proba, strict=True)]
    assert_allclose(cross_val_score(kind(), *CORPUS, cv=KFold(3), scoring="roc_auc"), areas)


def test_a_grid_search_finds_that_word_order_needs_pairs():
    texts, labels = ["dog bites man", "man bites dog"] * 6, ["usual", "news"] * 6
    search = GridSearchCV(NaiveBayes(), {"ngrams": [1, 2]}, cv=3).fit(texts, labels)
    assert search.cv_results_["mean_test_score"].tolist() == [0.5, 1]
    assert search.predict(texts).tolist() == labels


def test_metadata_routing_changes_no_score_and_routes_weights(kind):
    weights = np.arange(240) % 3 + 1
    plain = cross_val_score(kind(), *CORPUS, cv=KFold(3))
    weighted = [
        kind().fit(*CORPUS.take(a), weights[a]).score(*CORPUS.take(b), weights[b])
        for a, b in KFold(3).split(CORPUS.texts)
    ]
    with config_context(enable_metadata_routing=True):
        assert_allclose(cross_val_score(make_pipeline(kind()), *CORPUS, cv=KFold(3)), plain)
        search = GridSearchCV(kind(), {"n_jobs": [1]}, cv=KFold(3))
        assert search.fit(*CORPUS).best_score_ == pytest.approx(np.mean(plain))
        with pytest.raises(exceptions.UnsetMetadataPassedError):
            search.fit(*CORPUS, sample_weight=weights)
        search.estimator.set_fit_request(sample_weight=True).set_score_request(sample_weight=True)
        search = pickle.loads(pickle.dumps(search)).fit(*CORPUS, sample_weight=weights)
        assert search.best_score_ == pytest.approx(np.mean(weighted))


def test_arguments_may_have_the_names_that_scikit_learn_gives_them(kind, file_of):
    texts, labels = CORPUS
    expected = kind().fit(texts, labels)
    assert file_of(kind().fit(texts, y=labels)) == file_of(expected)
    model = kind().partial_fit(X=texts, y=labels, classes=np.unique(labels))
    assert model.score(X=texts, y=labels) == expected.score(texts, labels)
    assert model.partial_fit(*TINY, classes=None).class_documents_["pos"] == 1
    with pytest.raises(TypeError):
        kind().fit(texts, labels=labels, y=labels)


def test_ensembles_and_calibration():
    members = [("classic", NaiveBayes()), ("auto", AutoNaiveBayes())]
    mean = np.mean([clone(each).fit(*CORPUS).predict_proba(PROBES) for _, each in members], axis=0)
    voting = VotingClassifier(members, voting="soft").fit(*CORPUS)
    assert_allclose(voting.predict_proba(PROBES), mean, atol=1e-6)
    assert CalibratedClassifierCV(NaiveBayes(), cv=3).fit(*CORPUS).score(*CORPUS) > 0.8


@pytest.mark.parametrize(
    "duplicate",
    [lambda model: pickle.loads(pickle.dumps(model)), copy.deepcopy],
    ids=["pickle", "deepcopy"],
)
def test_a_copy_answers_alike_and_learns_on_its_own(kind, duplicate):
    model = duplicate(kind(class_weight={"class 00": 2})).fit(*CORPUS)
    expected, twin = model.predict_proba(PROBES), duplicate(model)
    assert_allclose(twin.predict_proba(PROBES), expected, atol=1e-5)
    assert len(twin.partial_fit(*TINY).classes_) == 4
    assert_allclose(model.predict_proba(PROBES), expected)


FORK = """
import multiprocessing, threading
from corpus import TINY
from textbayes import NaiveBayes

model = NaiveBayes(n_jobs=2).fit(TINY.texts * 9000, TINY.labels * 9000)
inside, leave = threading.Event(), threading.Event()

def slow_texts():
    inside.set()
    leave.wait()
    yield "good"

def work(label):
    print(model.partial_fit(["new"] * 20_000, [label] * 20_000).predict(["new"] * 20_000)[0])

threading.Thread(target=model.predict, args=[slow_texts()]).start()
inside.wait()
child = multiprocessing.get_context("fork").Process(target=work, args=["child"], daemon=True)
child.start()
child.join(200)
leave.set()
"""


def test_a_process_forked_in_the_middle_of_a_prediction_can_learn_and_predict(run_python):
    assert run_python(FORK) == ["child"]


@pytest.mark.parametrize("classes", [3, 12])
def test_calibrating_costs_no_accuracy_on_texts_of_any_length(kind, classes):
    train, test = (generate(3000, classes, longest=40, signal=0.2, seed=seed) for seed in (0, 1))
    alone = kind().fit(*train).score(*test)
    assert CalibratedClassifierCV(kind(), cv=3).fit(*train).score(*test) >= alone - 0.01


def test_decisions_still_rank_texts_whose_probability_rounds_to_one():
    model = NaiveBayes().fit(["good", "bad", "dull"], [0, 1, 2])
    decisions = model.decision_function(["good " * 2000, "good " * 3000])
    assert_allclose(np.sinh(decisions[:, 0]), np.log(2) * np.array([1999, 2999]))
    assert model.decision_function([]).shape == (0, 3)
