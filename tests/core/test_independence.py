"""Threads, batches and the order of rows change nothing, on a corpus of many chunks."""

from functools import cache
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pytest
from corpus import generate
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB

from textbayes import NaiveBayes

ROWS = 18_000
WEIGHTS = np.random.default_rng(0).uniform(0.1, 3, ROWS)


@cache
def large(classes):
    return generate(ROWS, classes, words=30_000, longest=14)


def batches(corpus, size):
    for start in range(0, ROWS, size):
        texts, labels = corpus.take(slice(start, start + size))
        yield SimpleNamespace(texts=texts, labels=labels, weights=WEIGHTS[start : start + size])


@pytest.mark.parametrize(
    ("classes", "options"),
    [
        (2, {"ngrams": 2}),
        (70, {"variant": "bernoulli"}),
        (3, {"weighting": "tfidf", "min_count": 2, "variant": "complement"}),
        (5, {"ngrams": 2, "max_features": 5000, "stem": "english", "negation": ["baba"]}),
    ],
    ids=str,
)
def test_the_same_rows_give_the_same_file(classes, options, file_of):
    corpus = large(classes)
    expected = file_of(NaiveBayes(**options, n_jobs=1).fit(*corpus, WEIGHTS))
    model = NaiveBayes(**options, n_jobs=4)
    assert file_of(model.fit(batches(corpus, 777))) == expected
    for order in (np.random.default_rng(0).permutation(ROWS), np.argsort(corpus.labels)):
        texts, labels = map(pa.array, corpus.take(order))
        assert file_of(model.fit(texts, labels, WEIGHTS[order])) == expected


def test_tuning_does_not_depend_on_threads_batches_or_order(file_of):
    from textbayes import AutoNaiveBayes

    corpus = large(3)
    expected = file_of(AutoNaiveBayes(n_jobs=1).fit(*corpus, WEIGHTS))
    assert file_of(AutoNaiveBayes(n_jobs=4).fit(batches(corpus, 777))) == expected
    backwards = corpus.take(slice(None, None, -1))
    assert file_of(AutoNaiveBayes().fit(*backwards, WEIGHTS[::-1])) == expected


@pytest.mark.parametrize("classes", [2, 9])
def test_growing_tables_lose_no_count(classes):
    texts, labels = large(classes)
    matrix = CountVectorizer(ngram_range=(1, 2)).fit_transform(texts)
    model = NaiveBayes(ngrams=2, n_jobs=3).fit(texts, labels)
    assert model.vocabulary_size_ == matrix.shape[1]
    expected = MultinomialNB().fit(matrix, labels).predict_joint_log_proba(matrix)
    assert_allclose(model.predict_joint_log_proba(texts), expected)


@pytest.mark.parametrize("classes", [2, 70])
def test_a_text_gets_the_same_answer_in_any_company(kind, classes):
    texts = [*large(classes).texts[:10_000], "", "ǅ 手 👍🏽", "baba " * 3000]
    model = kind(n_jobs=1).fit(*large(classes).take(slice(1500)))
    expected = model.predict_proba(texts)
    model.set_params(n_jobs=4)
    assert_array_equal(model.predict_proba(pa.array(texts[::-1])), expected[::-1])
    assert_array_equal([model.predict_proba([text])[0] for text in texts[-50:]], expected[-50:])
    assert model.reasons(texts)[-50:] == [model.reasons([text])[0] for text in texts[-50:]]
