"""Given the same tokens, scikit-learn must give the same scores."""

from functools import cache
from itertools import product

import numpy as np
import pytest
from corpus import generate
from numpy.testing import assert_allclose
from scipy.special import log_softmax, logsumexp
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.naive_bayes import BernoulliNB, ComplementNB, MultinomialNB

from textbayes import NaiveBayes

PEERS = {"multinomial": MultinomialNB, "complement": ComplementNB, "bernoulli": BernoulliNB}
METHODS = [
    method
    for method in product(PEERS, ["count", "binary", "tfidf"])
    if method != ("bernoulli", "tfidf")
]


def ngrams_of(tokens, longest):
    sizes = range(1, longest + 1)
    return [" ".join(tokens[i : i + n]) for n in sizes for i in range(len(tokens) - n + 1)]


@cache
def counted(classes, ngrams, **text_options):
    """A corpus, texts to test on, the features' names, and both as matrices of counts."""
    train = generate(60 + 3 * classes, classes, words=90)
    tests = [*generate(12, classes, words=120, seed=1).texts, "", "qqq", train.texts[0] * 3]
    tokenize = NaiveBayes(**text_options).tokenize
    vectorizer = CountVectorizer(analyzer=lambda text: ngrams_of(tokenize(text), ngrams))
    matrices = vectorizer.fit_transform(train.texts), vectorizer.transform(tests)
    return train, tests, vectorizer.get_feature_names_out(), *(each.toarray() for each in matrices)


def kept_columns(model, names, totals):
    """The model may break ties at `max_features` as it likes, but must keep the commonest."""
    kept = totals >= model.min_count if model.min_count > 1 else totals > 0
    wanted = np.sort(totals[kept])[::-1][: model.max_features]
    if model.max_features:
        kept = np.isin(names, model.feature_table()["feature"].to_pylist())
    assert_allclose(np.sort(totals[kept])[::-1], wanted)
    assert model.vocabulary_size_ == len(wanted)
    return kept


def peer_scores(model, data, weights):
    """What scikit-learn gives for the settings of `model`."""
    train, _, names, known, new = data
    weights = np.ones(len(train.texts)) if weights is None else weights
    present = (known > 0).astype(float)
    if model.weighting == "binary" or model.variant == "bernoulli":
        known, new = present, (new > 0).astype(float)
    totals = present.T @ np.ones(len(weights)) if model.weighting == "tfidf" else known.T @ weights
    kept = kept_columns(model, names.astype(str), totals)
    known, new = known[:, kept], new[:, kept]
    if model.weighting == "tfidf":
        tfidf = TfidfTransformer().fit(known)
        known, new = np.split(tfidf.transform(np.vstack([known, new])).toarray(), [len(known)])

    classes, codes = np.unique(train.labels, return_inverse=True)
    if model.class_weight == "balanced":
        weights = weights * (weights.sum() / len(classes) / np.bincount(codes, weights))[codes]
    elif model.class_weight:
        weights = weights * [model.class_weight.get(label, 1) for label in train.labels]
    prior = None
    if model.class_prior:
        given = model.class_prior
        prior = np.array([1 if given == "uniform" else given[label] for label in classes])
        prior = prior / prior.sum()
    peer = PEERS[model.variant](alpha=model.alpha, class_prior=prior).fit(known, codes, weights)
    scores = peer.predict_joint_log_proba(new)
    # ComplementNB ignores a prior that it is given.
    return scores + np.log(prior) if model.variant == "complement" and model.class_prior else scores


def check(data, weights=None, **options):
    train, tests = data[:2]
    model = NaiveBayes(**options).fit(*train, sample_weight=weights)
    expected = peer_scores(model, data, weights)
    close = {"atol": 1e-5, "rtol": 1e-6, "err_msg": str(options)}
    assert_allclose(model.predict_joint_log_proba(tests), expected, **close)
    assert_allclose(model.predict_proba(tests), np.exp(log_softmax(expected, axis=1)), **close)
    return model, expected


@pytest.mark.parametrize(("classes", "step"), [(2, 1), (3, 1), (70, 5)])
@pytest.mark.parametrize(("variant", "weighting"), METHODS)
def test_combinations_of_options(variant, weighting, classes, step):
    """Every combination for few classes; for many, a step that still mixes all the values."""
    train = counted(classes, 1)[0]
    random = np.random.default_rng(classes)
    priors = {label: random.uniform(0.1, 1) for label in sorted(set(train.labels))}
    fractions = random.integers(1, 24, len(train.texts)) / 8
    combinations = product(
        [1, 2],
        [None, "uniform", priors],
        [None, "balanced", {"class 01": 2.5}],
        [None, fractions],
        [{}, {"min_count": 2}, {"max_features": 40}],
    )
    for ngrams, prior, class_weight, weights, pruning in list(combinations)[::step]:
        options = {"class_prior": prior, "class_weight": class_weight, **pruning}
        data = counted(classes, ngrams)
        check(data, weights, variant=variant, weighting=weighting, ngrams=ngrams, **options)


@pytest.mark.parametrize(("alpha", "ngrams"), [(0.01, 3), (0.5, 8), (40, 4)])
@pytest.mark.parametrize(("variant", "weighting"), METHODS)
def test_smoothing_long_ngrams_and_uneven_weights(variant, weighting, alpha, ngrams):
    data = counted(5, ngrams)
    weights = np.random.default_rng(0).uniform(0.2, 30, len(data[0].texts))
    check(data, weights, variant=variant, weighting=weighting, alpha=alpha, ngrams=ngrams)


@pytest.mark.parametrize(
    "options", [{"stem": "english"}, {"negation": ("baba",)}, {"stop_words": ("baba", "beba")}]
)
@pytest.mark.parametrize(("variant", "weighting"), METHODS)
def test_prepared_text(variant, weighting, options):
    check(counted(3, 2, **options), variant=variant, weighting=weighting, ngrams=2, **options)


@pytest.mark.parametrize("classes", [2, 3, 70])
def test_every_kind_of_answer_follows_from_the_joint_scores(classes):
    data = counted(classes, 1)
    model, joint = check(data)
    tests, log_proba = data[1], log_softmax(joint, axis=1)
    assert_allclose(model.predict_log_proba(tests), log_proba, atol=1e-9)
    rivals = [logsumexp(np.delete(joint, label, 1), axis=1) for label in range(classes)]
    log_odds = joint - np.transpose(rivals)
    decisions = log_odds[:, 1] if classes == 2 else np.arcsinh(log_odds)
    assert_allclose(model.decision_function(tests), decisions, atol=1e-9)

    best = np.searchsorted(model.classes_, model.predict(tests))
    assert_allclose(joint[np.arange(len(tests)), best], joint.max(axis=1))
    assert_allclose(model.answer(tests).confidence, np.exp(log_proba.max(axis=1)))
    labels, probabilities = model.predict_top(tests, 3)
    assert_allclose(probabilities, np.exp(np.sort(log_proba)[:, ::-1][:, :3]))
    columns = np.searchsorted(model.classes_, labels)
    assert_allclose(probabilities, np.exp(np.take_along_axis(log_proba, columns, 1)))
