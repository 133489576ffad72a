"""The default model on data as people have it: tiny classes, copies, and junk."""

import base64

import numpy as np
import pytest
from corpus import Corpus, generate, word
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from textbayes import AutoNaiveBayes, audit, cross_validate, evaluate

TRAIN, TEST = (
    generate(rows, 3, words=4000, longest=30, signal=0.5, seed=rows) for rows in (2000, 4000)
)
PAYEES = {
    "City Parking": "car",
    "Corner Garage": "car",
    "City Water": "bills",
    "Village Phone": "bills",
    "Corner Market": "food",
    "Village Bakery": "food",
    "Monthly Salary": "income",
}
REPEATS = Corpus(list(PAYEES) * 9, list(PAYEES.values()) * 9)


@pytest.mark.parametrize("classes", [20, 300])
def test_texts_that_are_each_their_own_class(classes):
    texts = generate(classes, words=4000, longest=30).texts
    model = AutoNaiveBayes().fit(texts, range(classes))
    assert model.score(texts, range(classes)) == 1
    assert model.score([f"{text} please" for text in texts], range(classes)) > 0.98
    assert model.tuning_.accuracy is None


@pytest.mark.parametrize("each", [1, 2, 3, 5])
def test_a_few_texts_a_class_do_as_well_as_logistic_regression(each):
    drawn = (generate(3000, 40, words=400, signal=0.6, seed=seed) for seed in (0, 1))
    # As in real queries, a word is not said twice.
    pool, test = (Corpus([" ".join(dict.fromkeys(t.split())) for t in x], y) for x, y in drawn)
    labels = np.array(pool.labels)
    train = pool.take(np.concatenate([np.flatnonzero(labels == x)[:each] for x in set(labels)]))
    peer = make_pipeline(TfidfVectorizer(ngram_range=(1, 2)), LogisticRegression(alpha=0.1))
    assert AutoNaiveBayes().fit(*train).score(*test) > peer.fit(*train).score(*test) - 0.01


@pytest.mark.parametrize("copy", ["{} ref{}", "Re: > {}", "thanks, see below {1} > {0}"])
@pytest.mark.parametrize("later", [False, True])
def test_near_copies_leak_no_labels(copy, later, reopened):
    copies = Corpus([copy.format(text, row) for row, text in enumerate(TRAIN.texts)], TRAIN.labels)
    plain, both = AutoNaiveBayes().fit(*TRAIN), TRAIN.plus(copies)
    model = reopened(plain).partial_fit(*copies) if later else AutoNaiveBayes().fit(*both)
    result = evaluate(model, *TEST)
    assert result.accuracy > plain.score(*TEST) - 0.015
    assert result.calibration_error < 0.05
    if not later:
        folds = cross_validate(AutoNaiveBayes(), *both, folds=10)
        assert [model.tuning_.accuracy, folds.accuracy] == pytest.approx(
            [result.accuracy] * 2, abs=0.03
        )
        assert min(model.tuning_.accuracy_with_copies, folds.accuracy_with_copies) > 0.9


def test_the_estimate_from_templates_is_for_new_templates():
    random, (texts, labels) = np.random.default_rng(0), TRAIN.take(slice(600))
    filled = [
        f"{word(int(a))} {text} {b}"
        for text in texts
        for a, b in random.integers(9999, size=(10, 2))
    ]
    model = AutoNaiveBayes().fit(filled, np.repeat(labels, 10))
    assert model.tuning_.accuracy == pytest.approx(model.score(*TEST), abs=0.04)


def test_boilerplate_makes_no_copies():
    footer = " ".join(word(number) for number in range(5000, 5060))
    train, test = (Corpus([f"{text} {footer}" for text in x], y) for x, y in (TRAIN, TEST))
    model = AutoNaiveBayes().fit(*train)
    assert model.score(*test) > AutoNaiveBayes().fit(*TRAIN).score(*TEST) - 0.02
    assert model.tuning_.accuracy == pytest.approx(model.score(*test), abs=0.03)


def test_copies_in_capitals_are_exact_copies(kind):
    texts, labels = generate(500, words=4000, signal=0)
    twice, shouted = (
        Corpus(texts + more, labels * 2) for more in (texts, [t.upper() for t in texts])
    )
    assert (
        cross_validate(kind(), *shouted).accuracy == cross_validate(kind(), *twice).accuracy < 0.7
    )
    assert audit(*shouted).rows.tolist() == audit(*twice).rows.tolist()


def test_a_file_of_repeats_gets_no_suspects_and_both_figures():
    assert len(audit(*REPEATS)) == 0
    tuning, folds = (
        AutoNaiveBayes().fit(*REPEATS).tuning_,
        cross_validate(AutoNaiveBayes(), *REPEATS),
    )
    assert (tuning.accuracy, tuning.accuracy_with_copies) == (None, 1)
    assert (folds.copied_rows, folds.accuracy_with_copies) == (63, 1)
    assert "unseen texts" in str(folds)


def test_the_audit_lists_no_row_for_being_unlike_the_others():
    odd = Corpus([f"{word(9000 + row)}x {row}q" for row in range(20)], ["class 02"] * 20)
    assert (audit(*TRAIN.plus(odd)).rows < 2000).all()


def junk(random, size):
    return base64.encodebytes(random.bytes(size)).decode()


@pytest.mark.parametrize("size", [1000, 3000, 30_000])
def test_an_attachment_does_not_outvote_the_words(size):
    random, (texts, labels) = np.random.default_rng(0), TRAIN
    marked = [
        f"{x}\n{junk(random, 3000)}" if y == "class 02" and row % 9 == 0 else x
        for row, (x, y) in enumerate(zip(texts, labels, strict=True))
    ]
    model, probes = AutoNaiveBayes().fit(marked, labels), TEST.take(slice(200))
    attached = [f"{text}\n{junk(random, size)}" for text in probes.texts]
    assert model.score(attached, probes.labels) > model.score(*probes) - 0.03
    why = model.explain(attached[0])
    assert why.prior + sum(each.evidence for each in why.contributions) == pytest.approx(
        why.log_odds
    )


def test_no_number_of_lookalike_words_outvotes_the_known_ones():
    model = AutoNaiveBayes().fit(["wonderful film", "terrible film"] * 9, ["pos", "neg"] * 9)
    assert model.predict(["terriblee"]) == ["neg"]
    for count in (100, 10_000):
        assert model.predict(["wonderful " + " ".join(f"terrible{n}" for n in range(count))]) == [
            "pos"
        ]


@pytest.mark.parametrize("size", [500_000, 8_000_000])
def test_one_huge_row_leaves_the_tuning_alone(size):
    huge = Corpus([(" ".join(TEST.texts) * 20)[:size]], ["class 00"])
    plain, model = AutoNaiveBayes().fit(*TRAIN), AutoNaiveBayes().fit(*TRAIN.plus(huge))
    assert model.tuning_.texts >= plain.tuning_.texts
    others = generate(4000, 3, words=4000, longest=30, signal=0.5, seed=9)
    assert model.score(*others) > plain.score(*others) - 0.01


def test_the_estimate_holds_with_class_weights_and_tiny_sample_weights():
    weighted = AutoNaiveBayes(class_weight={"class 02": 3000}).fit(*TRAIN)
    light = AutoNaiveBayes().fit(*TRAIN, np.full(2000, 1 / 20_000))
    assert weighted.score(*TEST) < light.score(*TEST) - 0.1
    for model in (weighted, light):
        assert model.tuning_.accuracy == pytest.approx(model.score(*TEST), abs=0.03)
