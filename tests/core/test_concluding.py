"""The last steps of scoring, beside plain NumPy."""

import numpy as np
import pytest

from textbayes import AutoNaiveBayes
from textbayes.scoring.given import Floors
from textbayes.scoring.score_texts import probabilities_of


def test_probabilities_are_right_to_the_last_digits_however_small():
    joint = np.zeros((400, 77))
    joint[:, 1:] = -np.geomspace(1e-9, 800, 400 * 76).reshape(76, 400).T
    joint[0, 1] = -np.inf
    expected = np.exp(joint) / np.exp(joint).sum(axis=1, keepdims=True)
    np.testing.assert_allclose(probabilities_of(joint), expected, rtol=2e-15, atol=1e-323)


@pytest.mark.parametrize("labels", [1, 2, 7, 300])
def test_labels_come_likeliest_first_and_then_in_sorted_order(labels):
    random = np.random.default_rng(labels)
    log_odds = random.choice([-900, -3, -1, 0, 0.5, 2, 40, 900], (50, labels))
    floors = random.choice([0, 0.3, 0.5, 1, np.inf], labels)
    with np.errstate(over="ignore"):
        chances = 1 / (1 + np.exp(-log_odds))
    orders = np.argsort(-log_odds, axis=1, kind="stable")
    expected = [row[(each >= floors)[row]] for row, each in zip(orders, chances, strict=True)]
    lists, probabilities = Floors(floors).reached(log_odds)
    assert lists.named(range(labels)) == [row.tolist() for row in expected]
    np.testing.assert_allclose(probabilities, chances[lists.rows(), lists.numbers], rtol=1e-15)


def test_a_text_may_get_every_label_alone_or_among_others():
    names = [f"tag{number:02}" for number in range(40)]
    model = AutoNaiveBayes().fit(names, [[name] for name in names])
    texts, thresholds = ["tag03 tag17", "", "tag39 and more"], dict.fromkeys(names, 0)
    usual = model.predict(texts)
    ranked = model.predict_top(texts, len(names))[0].tolist()
    assert model.predict(texts, thresholds=thresholds) == ranked
    for text, every, own in zip(texts, ranked, usual, strict=True):
        assert model.predict([text], thresholds=thresholds) == [every]
        assert model.predict([text]) == [own]
