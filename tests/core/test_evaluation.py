"""`evaluate` and `cross_validate` on real models. test_metrics.py checks the arithmetic."""

import numpy as np
import pytest
from corpus import TINY, Corpus, generate, word
from scipy.stats import binomtest
from sklearn import metrics

from textbayes import NaiveBayes, cross_validate, evaluate, read
from textbayes.errors import DataError, NotFittedError, SettingsError

TRAIN = generate(300, 4)


class ReadOnce:
    """Iterable, but only once, as a progress bar around a generator is."""

    def __init__(self, values):
        self._values = iter(values)

    def __iter__(self):
        yield from self._values


def test_the_figures_are_those_of_the_models_predictions(kind):
    model, (texts, labels) = kind().fit(*TRAIN), generate(20_000, 4, seed=1)
    result, predicted = evaluate(model, texts, labels, beta=2), model.predict(texts)
    assert result.accuracy == model.score(texts, labels) == np.mean(predicted == labels)
    assert result.confusion_matrix.tolist() == metrics.confusion_matrix(labels, predicted).tolist()
    f_score = metrics.fbeta_score(labels, predicted, beta=2, average="macro")
    assert result.macro.f_score == pytest.approx(f_score)
    assert result.log_loss == pytest.approx(metrics.log_loss(labels, model.predict_proba(texts)))
    assert result.routing[0].rows
    for route in (each for each in result.routing if each.rows):
        routed = model.predict(texts, min_confidence=route.min_confidence)
        assert len(texts) - routed.tolist().count(None) == route.rows
        assert np.sum(routed == labels) / route.rows == route.precision >= route.target


def test_a_label_that_the_model_never_saw_is_an_error_and_is_named(kind):
    model = kind().fit(*TINY)
    result = evaluate(model, ["good", "bad", "qqq", "fun"], ["pos", "neg", "meh", "meh"])
    assert (result.rows, result.accuracy, result.unseen_labels) == (4, 0.5, {"meh": 2})
    assert result.rows_without_known_words == 1
    assert "meh (2)" in str(result)
    assert model.classes_.tolist() == ["neg", "pos"]


def test_score_weighs_its_rows():
    assert NaiveBayes().fit(*TINY).score(["good", "good"], ["pos", "neg"], [3, 1]) == 0.75


@pytest.mark.parametrize(
    ("texts", "labels", "cause"),
    [([], [], "no rows"), (["good"], [1], "types"), (["good"], ["pos", "neg"], "more labels")],
)
def test_unusable_rows_are_refused(texts, labels, cause):
    with pytest.raises(DataError, match=cause):
        evaluate(NaiveBayes().fit(*TINY), texts, labels)


def test_as_many_folds_as_texts_leave_each_one_out():
    corpus, estimator = generate(30, 3, words=40), NaiveBayes(alpha=0.5)
    proba = [
        NaiveBayes(alpha=0.5)
        .fit(*corpus.take(set(range(30)) - {row}))
        .predict_proba(corpus.texts[row : row + 1])[0]
        for row in range(30)
    ]
    result = cross_validate(estimator, *corpus, folds=30)
    assert result.log_loss == pytest.approx(metrics.log_loss(corpus.labels, proba))
    with pytest.raises(NotFittedError):
        estimator.predict(["good"])


def test_no_text_is_tested_on_its_twin(kind):
    texts = [word(number) for number in range(40)]
    result = cross_validate(kind(), texts * 2 + [f" {t}\n" for t in texts], ["a", "b"] * 60)
    assert result.rows_without_known_words == result.rows == 120


def test_folds_do_not_depend_on_the_order_of_rows():
    expected = cross_validate(NaiveBayes(), *TRAIN, folds=7)
    for order in (np.argsort(TRAIN.labels), np.argsort(TRAIN.labels)[::-1]):
        result = cross_validate(NaiveBayes(), *TRAIN.take(order), folds=7)
        assert result.confusions == expected.confusions


@pytest.mark.parametrize(
    "options",
    [{}, {"class_weight": {"rare": 2}}, {"class_weight": [1] * 5}, {"class_prior": [0.2] * 5}],
    ids=str,
)
def test_a_class_of_one_text_is_an_error_in_its_fold(options):
    result = cross_validate(NaiveBayes(**options), *TRAIN.plus(Corpus(["qqq"], ["rare"])))
    assert (result.rows, result.unseen_labels) == (301, {"rare": 1})


def test_streams_and_files_give_what_lists_give(tmp_path):
    rows = "".join(f"{text},{label}\n" for text, label in zip(*TRAIN, strict=True))
    (tmp_path / "data.csv").write_text(f"text,label\n{rows}", "utf-8")
    model, data = NaiveBayes(weighting="tfidf").fit(*TRAIN), read(tmp_path / "data.csv")
    for measure in (evaluate, cross_validate):
        expected = measure(model, *TRAIN).confusions
        for source in ([data], [iter(data)], map(iter, TRAIN), map(ReadOnce, TRAIN)):
            assert measure(model, *source).confusions == expected


@pytest.mark.parametrize("folds", [1, 0, 2.5, "5"])
def test_a_wrong_number_of_folds_is_refused(folds):
    with pytest.raises(SettingsError, match="folds"):
        cross_validate(NaiveBayes(), *TRAIN, folds=folds)


def test_too_few_texts_for_the_folds_are_refused():
    with pytest.raises(DataError, match="2 different texts for 5 folds"):
        cross_validate(NaiveBayes(), *TINY.take([0, 1] * 5))
    with pytest.raises(DataError, match=r"fold 1 of 2.*one class"):
        cross_validate(NaiveBayes(), *TINY, folds=2)


def test_copies_do_not_narrow_the_interval_of_a_cross_validation():
    texts, labels = (list(each) for each in generate(12, 2))
    result = cross_validate(NaiveBayes(), texts * 30, labels * 30, folds=3)
    truth = binomtest(round(result.accuracy * 12), 12).proportion_ci(method="wilsoncc")
    assert result.accuracy_interval == pytest.approx(tuple(truth))

    # With smoothing in step, the answers do not depend on the copies.
    lists = [[label, f"extra{row % 2}"] for row, label in enumerate(labels)]
    once, often = (
        cross_validate(NaiveBayes(alpha=times), texts * times, lists * times, folds=3)
        for times in (1, 30)
    )
    assert often.micro.f_score == pytest.approx(once.micro.f_score)
    assert often.micro_interval == pytest.approx(once.micro_interval)
