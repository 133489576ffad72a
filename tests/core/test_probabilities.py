"""Edge cases of the arithmetic: no evidence, too much of it, weights, priors and odd classes."""

import numpy as np
import pytest
from corpus import TINY, Corpus, generate
from numpy.testing import assert_allclose

from textbayes import NaiveBayes
from textbayes.errors import DataError, NotFittedError, SettingsError, TinyClassWarning

VARIANTS = ["multinomial", "complement", "bernoulli"]


def second_class(model, text):
    return pytest.approx(model.predict_proba([text])[0, 1], rel=1e-6)


@pytest.mark.parametrize("text", ["", "  ", "qqq zzz", "\0", "?!"])
def test_no_known_word_gives_the_prior(text):
    model = NaiveBayes().fit(*TINY)
    assert second_class(model, text) == 0.5
    assert "knows none of these words" in str(model.explain(text))


def test_unknown_words_do_not_favour_the_small_class():
    texts = ["meeting notes attached today"] * 9 + ["win cash"]
    assert second_class(NaiveBayes().fit(texts, ["ham"] * 9 + ["spam"]), "q w x y z") == 0.1


def test_a_long_text_does_not_underflow():
    model = NaiveBayes().fit(*TINY)
    assert second_class(model, "good " * 5000 + "bad " * 4999) == 2 / 3
    assert_allclose(model.predict_log_proba(["good " * 5000])[0], [-5000 * np.log(2), 0])


def test_bernoulli_counts_absent_words():
    model = NaiveBayes("bernoulli").fit(*TINY)
    assert second_class(model, "good fun") == 16 / 17
    assert second_class(model, "good good") == 4 / 5


@pytest.mark.parametrize("alpha", [5e-324, 1e-300, 1e-10, 1e300, 1.7e308])
@pytest.mark.parametrize("variant", VARIANTS)
def test_extreme_smoothing_stays_finite(variant, alpha):
    model = NaiveBayes(variant, alpha).fit([*TINY.texts, ""], [*TINY.labels, "void"])
    proba = model.predict_proba(["good bad fun", "", "dull"])
    assert np.isfinite(model.predict_joint_log_proba(["good bad fun", ""])).all()
    assert_allclose(proba.sum(axis=1), 1)


def test_a_weight_of_three_is_three_copies():
    copies = NaiveBayes().fit(*TINY.take([0, 0, 0, 1]))
    assert second_class(NaiveBayes().fit(*TINY, sample_weight=[3, 1]), "good") == 36 / 41
    assert second_class(copies, "good") == 36 / 41


def test_a_row_of_weight_zero_leaves_no_trace(kind, file_of):
    weighted = kind().fit([*TINY.texts, "secret"], [*TINY.labels, "other"], [1, 1, 0])
    assert file_of(weighted) == file_of(kind().fit(*TINY))


@pytest.mark.parametrize("scale", [1e-9, 1e-6, 1e-3, 1e6])
def test_the_prior_follows_the_weights_at_any_scale_or_they_are_refused(scale):
    try:
        model = NaiveBayes().fit(*TINY, sample_weight=[3 * scale, scale])
    except DataError:
        assert not 1e-4 < scale < 1e7
    else:
        assert model.predict_proba([""])[0, 1] == pytest.approx(0.75, abs=1e-3)


@pytest.mark.parametrize(
    "weights", [[1, -1], [1, np.nan], [1, np.inf], [1, None], [1, "x"], [1], [1, 1, 1], [1e300, 1]]
)
def test_bad_sample_weights_are_refused(kind, weights):
    with pytest.raises(DataError, match=r"sample.weight"):
        kind().fit(*TINY, sample_weight=weights)


@pytest.mark.parametrize("options", [{"class_weight": "balanced"}, {"class_prior": "uniform"}])
def test_a_rare_class_can_be_given_an_equal_chance(options):
    model = NaiveBayes(**options).fit(["ok"] * 99 + ["refund"], ["a"] * 99 + ["b"])
    assert model.predict(["refund"]).tolist() == ["b"]
    assert second_class(model, "") == 0.5


@pytest.mark.parametrize("prior", [{"pos": 0.99, "neg": 0.01}, [0.01, 0.99], {"pos": 99, "neg": 1}])
@pytest.mark.parametrize("variant", VARIANTS)
def test_a_given_prior_is_used(variant, prior):
    assert second_class(NaiveBayes(variant, class_prior=prior).fit(*TINY), "") == 0.99


def test_one_class_is_refused_at_fit_but_may_open_a_stream(kind):
    with pytest.raises(DataError, match=r"only one class.*'pos'"):
        kind().fit(TINY.texts, ["pos", "pos"])
    model = kind().partial_fit(["good fun"], ["pos"])
    with pytest.raises(NotFittedError, match="one class"):
        model.predict(["good"])
    model.partial_fit(["bad dull"], ["neg"])
    assert model.predict(["good", "bad"]).tolist() == ["pos", "neg"]


def test_a_stray_class_is_named_and_does_little_harm(kind):
    train, test = generate(2000), generate(1000, seed=1)
    with pytest.warns(TinyClassWarning, match="'stray'") as warned:
        model = kind().fit(*train.plus(Corpus(train.texts[:1], ["stray"])))
    assert warned[0].filename == __file__
    assert model.score(*test) > kind().fit(*train).score(*test) - 0.01


def test_doubtful_texts_and_those_with_no_known_word_get_no_label():
    model = NaiveBayes().fit(*TINY)
    texts = ["good fun", "good", "qqq", "bad dull"]  # 4/5, 2/3, 1/2 and 4/5 sure
    assert model.predict(texts, min_confidence=0.7).tolist() == ["pos", None, None, "neg"]
    assert model.predict(texts, min_confidence=0).tolist() == ["pos", "pos", None, "neg"]
    with pytest.raises(SettingsError, match="min_confidence"):
        model.predict(texts, min_confidence=70)


@pytest.mark.parametrize("k", [3, 100, 5000])
def test_the_top_classes_are_those_of_a_full_sort_however_many_there_are(k):
    model = NaiveBayes().fit(*generate(6000, 3000, words=6000))
    texts = ["", *generate(1500, 3000, words=6000, seed=1).texts]
    labels, chances = model.predict_top(texts, k)
    log_proba = model.predict_log_proba(texts)
    order = np.argsort(-log_proba, axis=1, kind="stable")[:, :k]
    assert (labels == model.classes_[order]).all()
    assert (chances == np.exp(np.take_along_axis(log_proba, order, 1))).all()
