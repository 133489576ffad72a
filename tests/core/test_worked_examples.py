"""Two textbook examples, against values worked out in exact fractions."""

import math
from fractions import Fraction

import pytest

from textbayes import NaiveBayes

# From G. S. Rodrigues's lecture.
SENTIMENT = {
    "We are afraid of the economy recession.": "neg",
    "People are afraid of losing their jobs.": "neg",
    "The economy is recovering.": "pos",
    "People are getting new jobs.": "pos",
}
# B. Stecanella's example, as retold by O. Huang.
TOPICS = {
    "A great game": "Sports",
    "The election was over": "Not sports",
    "Very clean match": "Sports",
    "A clean but forgettable game": "Sports",
    "It was a close election": "Not sports",
}


def exactly(value):
    return pytest.approx(float(value), rel=1e-12, abs=0)


def fit(example):
    return NaiveBayes().fit(list(example), list(example.values()))


def rows_of(model):
    return {row["feature"]: row for row in model.feature_table().to_pylist()}


def test_sentiment_counts():
    model = fit(SENTIMENT)
    table = model.feature_table().to_pydict()
    assert (sum(table["count(neg)"]), sum(table["count(pos)"])) == (14, 9)
    assert model.vocabulary_size_ == 15
    assert model.class_documents_ == {"neg": 2, "pos": 2}


@pytest.mark.parametrize(
    ("word", "negative", "positive", "rounded"),
    [
        ("we", "2/29", "1/24", -0.5039),
        ("are", "3/29", "1/12", -0.2162),
        ("afraid", "3/29", "1/24", -0.9094),
        ("economy", "2/29", "1/12", 0.1892),
        ("recovering", "1/29", "1/12", 0.8824),
    ],
)
def test_sentiment_table(word, negative, positive, rounded):
    row, ratio = rows_of(fit(SENTIMENT))[word], Fraction(positive) / Fraction(negative)
    assert row["P(feature|neg)"] == exactly(Fraction(negative))
    assert row["P(feature|pos)"] == exactly(Fraction(positive))
    assert row["ratio(pos)"] == exactly(ratio)
    assert row["lambda(pos)"] == exactly(math.log(ratio))
    assert round(row["lambda(pos)"], 4) == rounded


@pytest.mark.parametrize(
    ("text", "counts", "rounded"),
    [
        ("The economy is recovering.", [(1, 1), (1, 1), (1, 0), (1, 0)], 0.895037),
        (
            "People are afraid of losing their jobs.",
            [(1, 1), (1, 2), (0, 2), (0, 2), (0, 1), (0, 1), (1, 1)],
            0.065114,
        ),
        ("We are recovering from recession.", [(0, 1), (1, 2), (1, 0), (0, 1)], 0.415410),
    ],
)
def test_sentiment_predictions(text, counts, rounded):
    odds = math.prod(Fraction(pos + 1, 24) / Fraction(neg + 1, 29) for pos, neg in counts)
    model = fit(SENTIMENT)
    assert model.decision_function([text])[0] == exactly(math.log(odds))
    assert model.predict_proba([text])[0, 1] == exactly(odds / (1 + odds))
    assert round(model.predict_proba([text])[0, 1], 6) == rounded
    assert model.predict([text])[0] == ("pos" if odds > 1 else "neg")
    explanation = model.explain(text, label="pos")
    assert explanation.prior == 0
    assert sum(each.evidence for each in explanation.contributions) == exactly(math.log(odds))
    assert explanation.unknown == (("from",) if "from" in text else ())


def test_topics():
    model = fit(TOPICS)
    assert model.classes_.tolist() == ["Not sports", "Sports"]
    assert model.vocabulary_size_ == 14
    assert rows_of(model)["close"]["P(feature|Sports)"] == exactly(Fraction(1, 25))
    other, sports = Fraction(8, 1399205), Fraction(54, 1953125)
    joint = model.predict_joint_log_proba(["A very close game"])[0]
    assert [math.exp(score) for score in joint] == [exactly(other), exactly(sports)]
    probability = model.predict_proba(["A very close game"])[0, 1]
    assert probability == exactly(sports / (sports + other))
    assert round(probability, 6) == 0.828640
