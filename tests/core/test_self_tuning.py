"""AutoNaiveBayes keeps its promises on generated texts. No test pins its numbers."""

import pickle
from functools import cache

import numpy as np
import pytest
from corpus import TINY, Corpus, generate, word
from numpy.testing import assert_allclose

from textbayes import AutoNaiveBayes, NaiveBayes, evaluate, load


def echoed(rows, classes, seed=0):
    """Each word comes with a companion, so that plain Naive Bayes counts its evidence twice."""
    texts, labels = generate(rows, classes, seed=seed)
    return Corpus([" ".join(f"{w} {w[::-1]}" for w in text.split()) for text in texts], labels)


@cache
def task(classes):
    """Texts to learn, texts to test on, and how one fit does on those."""
    train, test = echoed(4000, classes), echoed(6000, classes, seed=1)
    model = AutoNaiveBayes().fit(*train)
    return train, test, model, evaluate(model, *test)


def assert_as_good_as_one_fit(model, classes):
    _, test, _, expected = task(classes)
    result = evaluate(model, *test)
    assert result.accuracy > expected.accuracy - 0.01
    assert result.calibration_error < 0.05


@pytest.mark.parametrize("classes", [2, 6, 40])
def test_it_is_accurate_calibrated_and_knows_its_accuracy(classes):
    train, test, model, result = task(classes)
    classic = evaluate(NaiveBayes().fit(*train), *test)
    assert result.accuracy > classic.accuracy - 0.015
    assert result.calibration_error < 0.03 < classic.calibration_error
    assert model.tuning_.accuracy == pytest.approx(result.accuracy, abs=0.025)
    assert sum(model.tuning_.evidence.values()) == pytest.approx(1)


def test_labels_that_are_noise_give_no_confidence():
    model = AutoNaiveBayes().fit(*generate(2000, signal=0))
    result = evaluate(model, *generate(4000, signal=0, seed=1))
    assert result.calibration_error < 0.05
    assert model.tuning_.accuracy == pytest.approx(result.accuracy, abs=0.04)


def test_four_rows_train_and_claim_no_estimate():
    corpus = TINY.plus(Corpus(["great film", "awful mess"], ["pos", "neg"]))
    model = AutoNaiveBayes().fit(*corpus)
    assert model.predict(["good", "dull", "great", "mess"]).tolist() == corpus.labels
    assert model.tuning_.accuracy is None


@pytest.mark.parametrize("texts", [["same"] * 4, ["a", "", "", ""], ["!", "?", "!", "?"]], ids=str)
def test_degenerate_texts_give_probabilities(texts):
    proba = AutoNaiveBayes().fit(texts * 30, [0, 1, 0, 1] * 30).predict_proba([*texts, "", "qqq"])
    assert_allclose(proba.sum(axis=1), 1)


def test_a_hundred_rows_are_no_worse_than_the_classic_model():
    test, draws = task(2)[1], [echoed(100, 2, seed) for seed in range(2, 10)]
    auto, classic = (
        np.mean([kind().fit(*draw).score(*test) for draw in draws])
        for kind in (AutoNaiveBayes, NaiveBayes)
    )
    assert auto > classic - 0.01


@pytest.mark.parametrize("classes", [2, 6])
def test_repeated_rows_leak_no_labels(classes):
    train, _, once, _ = task(classes)
    model = AutoNaiveBayes().fit(*train.plus(train))
    assert_as_good_as_one_fit(model, classes)
    assert model.tuning_.accuracy == pytest.approx(once.tuning_.accuracy, abs=0.005)


def test_sorted_rows_give_the_same_model(file_of):
    train, _, model, _ = task(6)
    assert file_of(AutoNaiveBayes().fit(*train.take(np.argsort(train.labels)))) == file_of(model)


def test_a_text_with_no_known_word_gets_the_prior():
    texts, labels = generate(3000)
    rows = [row for row, label in enumerate(labels) if label == "class 00" or row % 6 == 0]
    model = AutoNaiveBayes().fit(*Corpus(texts, labels).take(rows))
    large, small = model.class_documents_.values()
    assert_allclose(model.decision_function(["", "qqq"]), np.log(small / large))
    assert model.explain("qqq").prior == pytest.approx(np.log(large / small))
    assert model.predict(["", "qqq"], min_confidence=0).tolist() == [None, None]


def test_a_higher_min_confidence_labels_fewer_rows_more_precisely():
    _, (texts, labels), model, _ = task(6)
    for level in (0.5, 0.7, 0.9):
        predicted = model.predict(texts, min_confidence=level)
        sure = model.predict_proba(texts).max(axis=1) >= level
        assert [label is not None for label in predicted] == sure.tolist()
        assert np.mean((predicted == labels)[sure]) > level


def test_class_weights_multiply_the_odds():
    train, test, plain, _ = task(2)
    odds, sizes = plain.decision_function(test.texts[:50]), plain.class_documents_
    for setting, factor in [({"class 01": 5}, 5), ("balanced", np.divide(*sizes.values()))]:
        model = AutoNaiveBayes(class_weight=setting).fit(*train)
        assert_allclose(model.decision_function(test.texts[:50]), odds + np.log(factor), atol=1e-6)


def test_the_scale_of_sample_weights_does_not_matter():
    train, test, plain, _ = task(2)
    for scale in (0.01, 1000):
        model = AutoNaiveBayes().fit(*train, np.full(4000, scale))
        assert_allclose(model.predict_proba(test.texts), plain.predict_proba(test.texts), atol=0.01)


def test_light_rows_count_for_little():
    noise = echoed(4000, 2, seed=2)
    corpus = task(2)[0].plus(Corpus(noise.texts, noise.labels[::-1]))
    assert_as_good_as_one_fit(AutoNaiveBayes().fit(*corpus, [1] * 4000 + [0.001] * 4000), 2)


def test_a_lexicon_helps_when_labels_are_scarce():
    lexicon = {word(number): 1 if number % 2 else -1 for number in range(3000)}
    train, test = (generate(n, words=3000, signal=0.6, seed=n) for n in (100, 2000))
    model = AutoNaiveBayes(lexicon=lexicon).fit(*train)
    assert model.score(*test) > AutoNaiveBayes().fit(*train).score(*test) + 0.1


def test_thousands_of_classes():
    train, test = (generate(n, 2000, words=8000, signal=0.5, seed=n) for n in (16_000, 2000))
    model = AutoNaiveBayes().fit(*train)
    result = evaluate(model, *test)
    assert result.accuracy > NaiveBayes().fit(*train).score(*test)
    # These texts are drawn as Naive Bayes assumes, so with light smoothing it is near the ideal.
    # It also counts how often a text repeats a word, which the default model does not.
    assert result.accuracy > NaiveBayes(alpha=0.01).fit(*train).score(*test) - 0.04
    assert result.accuracy > NaiveBayes(alpha=0.01, weighting="binary").fit(*train).score(*test)
    assert result.calibration_error < 0.05
    assert model.tuning_.accuracy == pytest.approx(result.accuracy, abs=0.05)


@pytest.mark.parametrize("classes", [2, 6, 40])
def test_it_stays_good_as_it_grows_from_a_saved_tenth(classes, tmp_path):
    train = task(classes)[0]
    AutoNaiveBayes().fit(*train.take(slice(400))).save(tmp_path / "model.tb")
    model = load(tmp_path / "model.tb").partial_fit(*train.take(slice(400, None)))
    assert_as_good_as_one_fit(model, classes)


def test_it_stays_good_as_it_grows_by_small_steps_that_are_each_saved():
    train, model, done = task(6)[0], AutoNaiveBayes(), 0
    for end in np.geomspace(200, 4000, 60).astype(int):
        model = pickle.loads(pickle.dumps(model.partial_fit(*train.take(slice(done, end)))))
        done = end
    assert_as_good_as_one_fit(model, 6)


def taught_in_small_batches(by_label, saved):
    train, model = task(6)[0], AutoNaiveBayes()
    for rows in np.array_split(np.argsort(train.labels) if by_label else np.arange(4000), 20):
        model.partial_fit(*train.take(rows))
        model = pickle.loads(pickle.dumps(model)) if saved else model
    return model


@pytest.mark.parametrize(("by_label", "saved"), [(False, False), (False, True), (True, False)])
def test_it_stays_good_when_taught_in_small_batches(by_label, saved):
    assert_as_good_as_one_fit(taught_in_small_batches(by_label, saved), 6)


def test_it_stays_accurate_when_no_batch_has_two_classes_to_calibrate_on():
    _, test, _, expected = task(6)
    result = evaluate(taught_in_small_batches(True, True), *test)
    assert result.accuracy > expected.accuracy - 0.02
    assert result.calibration_error < 0.07


@pytest.mark.parametrize("classes", [2, 6, 40])
def test_two_halves_merge_into_a_good_model(classes):
    halves = (task(classes)[0].take(slice(start, None, 2)) for start in (0, 1))
    first, second = (AutoNaiveBayes().fit(*half) for half in halves)
    assert_as_good_as_one_fit(first.merge(second), classes)


def test_models_of_different_classes_merge_into_a_good_model():
    train = task(6)[0]
    early = np.array(train.labels) < "class 03"
    first, second = (AutoNaiveBayes().fit(*train.take(np.flatnonzero(x))) for x in (early, ~early))
    assert_as_good_as_one_fit(first.merge(second), 6)


def test_learning_the_same_file_again_does_no_harm():
    train, _, model, _ = task(6)
    assert_as_good_as_one_fit(pickle.loads(pickle.dumps(model)).partial_fit(*train), 6)


def test_the_strongest_words_are_not_freaks_of_one_text():
    texts = [f"{mood} {word(number)}" for number in range(40) for mood in ("bad", "good")]
    model = AutoNaiveBayes().fit([*texts, "b" + "a" * 30 + "d"], ["neg", "pos"] * 40 + ["neg"])
    assert model.top_features(1)["neg"][0][0] == "bad"


def test_a_misspelt_word_is_explained_as_a_whole_word():
    model = AutoNaiveBayes().fit(["wonderful film", "terrible film"] * 2, ["pos", "neg"] * 2)
    explanation = model.explain("a wonderfull film")
    assert {each.feature for each in explanation.contributions} <= {"wonderfull", "film"}
    total = explanation.prior + sum(each.evidence for each in explanation.contributions)
    proba = explanation.probability
    assert total == pytest.approx(np.log(proba / (1 - proba)), abs=1e-5)
