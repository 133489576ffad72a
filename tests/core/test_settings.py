"""A wrong setting is refused by name."""

import numpy as np
import pytest
from corpus import TINY

from textbayes import NaiveBayes
from textbayes.errors import NotFittedError, SettingsError

WRONG = {
    "alpha": [0, -1, np.nan, np.inf, "1", None, True],
    "variant": ["gaussian", None],
    "weighting": ["damped", "tf-idf", 1],
    "ngrams": [0, 9, 1.5, (1, 2)],
    "negation": ["not", 3, [1]],
    "stop_words": [True, [None]],
    "lowercase": ["no"],
    "punctuation": [None],
    "fold_spelling": ["yes"],
    "strip": [True, "html"],
    "min_count": [0, 0.5, 100],
    "max_features": [0, 0.5],
    "class_prior": ["balanced", [1], [1, -1], {"pos": 1}, {"pos": 1, "neg": 1, "typo": 1}],
    "class_weight": ["uniform", 2, {"pos": np.nan}, {"typo": 2}],
    "n_jobs": [0, 1.5, "all"],
}


@pytest.mark.parametrize(
    ("name", "value"), [(name, value) for name in WRONG for value in WRONG[name]], ids=str
)
def test_a_wrong_value_is_named(name, value):
    with pytest.raises(SettingsError, match=name):
        NaiveBayes(**{name: value}).fit(*TINY)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"stem": "klingon"}, "klingon.*english"),
        ({"stop_words": "klingon"}, "klingon.*en,"),
        ({"lexicon": "no-such-file.txt"}, "no-such-file"),
        ({"variant": "bernoulli", "weighting": "tfidf"}, "bernoulli.*tfidf"),
    ],
)
def test_the_cause_is_named(options, cause):
    with pytest.raises(SettingsError, match=cause):
        NaiveBayes(**options).fit(*TINY)


@pytest.mark.parametrize("count", [0, -1, 1.5, "3", None])
def test_a_wrong_count_is_refused(count):
    model = NaiveBayes().fit(*TINY)
    with pytest.raises(SettingsError):
        model.predict_top(["good"], count)
    with pytest.raises(SettingsError):
        model.reasons(["good"], count)
    with pytest.raises(SettingsError):
        model.top_features(count)


def test_numpy_values_are_as_good_as_plain_ones(file_of):
    plain = {"alpha": 0.5, "ngrams": 2, "negation": True, "max_features": 3, "variant": "bernoulli"}
    boxed = {name: np.array(value)[()] for name, value in plain.items()}
    assert file_of(NaiveBayes(**boxed).fit(*TINY)) == file_of(NaiveBayes(**plain).fit(*TINY))


def test_an_unfitted_model_says_so(kind, tmp_path):
    assert not hasattr(kind(), "classes_")
    for use in (lambda m: m.predict(["a"]), lambda m: m.explain("a"), lambda m: m.save(tmp_path)):
        with pytest.raises(NotFittedError, match="`fit`"):
            use(kind())
