"""The commands decide as the library does."""

import csv

import pytest
from corpus import generate

import textbayes

TEST = generate(600, signal=0.4, seed=1)
DAYS = ["=1+1", "月曜", ""] * 200


def write(name, **columns):
    with open(name, "w", newline="", encoding="utf-8") as file:  # noqa: PTH123
        csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])


@pytest.fixture
def model(cli):
    train = generate(1500, signal=0.4)
    write("train.csv", text=train.texts, label=train.labels)
    write("test.csv", text=TEST.texts, label=TEST.labels, day=DAYS)
    cli("train train.csv -o m.tb")
    cli("train train.csv -o classic.tb --classic --max-features 5")
    return textbayes.load("m.tb")


def test_predict_takes_a_precision_and_thresholds(cli, model):
    done = cli("predict m.tb test.csv --familiar --precision 0.9 --precision", "CLASS 01=0.92")
    expected = model.predict(TEST.texts, precision={None: 0.9, "class 01": 0.92}).tolist()
    assert [row["predicted"] or None for row in done.rows] == expected
    assert f"Left {expected.count(None)} of 600" in done.err
    assert "drifted" not in done.err
    familiar = model.answer(TEST.texts).familiar.tolist()
    assert [row["familiar"].lower() == "true" for row in done.rows] == familiar

    rows = cli("predict m.tb test.csv --probabilities --threshold", "class 01=0.1").rows
    expected = model.predict(TEST.texts, thresholds={"class 01": 0.1}).tolist()
    assert [row["predicted"] for row in rows] == expected
    assert all(row["confidence"] == row[f"probability_{row['predicted']}"] for row in rows)
    assert "cannot be promised" in cli("predict m.tb test.csv --precision 0.9999").err
    assert "drifted" in cli("predict m.tb tickets.csv").err


def test_shares_by_a_column(cli, model):
    rows = cli("shares m.tb test.csv --by DAY").rows
    assert [row["day"] for row in rows[::2]] == ["", "'=1+1", "月曜"]
    for first, row in zip((2, 0, 1), rows[::2], strict=True):
        figures = [float(row[name]) for name in ("share", "low", "high", "rows")]
        expected = model.shares(TEST.texts[first::3])["class 00"]
        assert figures == pytest.approx([*expected, 200], abs=1e-4)
    assert cli("shares m.tb", stdin="\n".join(TEST.texts)).rows[0]["rows"] == "600"


def test_evaluate_compares_and_shows_thresholds(cli, model):
    result = cli("evaluate classic.tb m.tb test.csv --json").json
    assert result["best"] == "m.tb"
    assert result["models"][0]["accuracy"] == model.score(*TEST)
    assert "worse, by more than chance" in cli("evaluate classic.tb m.tb test.csv").out
    assert "class 01=0.2" in cli("evaluate m.tb test.csv").out
    points = cli("evaluate m.tb test.csv --json --class", "class 00").json["by_threshold"]
    assert points[4]["rows"] == (model.predict_proba(TEST.texts)[:, 0] >= 0.2).sum()


def test_wrong_requests_are_refused_with_a_remedy(cli, model):
    for line, words in {
        "predict classic.tb test.csv --precision 0.9": "Train the default model",
        "predict classic.tb test.csv --familiar": "Train the default model",
        "shares classic.tb test.csv": "Train the default model",
        "predict m.tb test.csv --precision 95%": "such as 0.95",
        "predict m.tb test.csv --precision 0.9 --precision 0.8": "Give it once",
        "predict m.tb test.csv --threshold 0.2": "LABEL=P",
        "predict m.tb test.csv --threshold spam=0.2": "Name one of",
        "shares m.tb test.csv --by week": "Give --by one of",
        "evaluate m.tb classic.tb": "all models",
        "evaluate m.tb classic.tb test.csv --beta 2": "for one model",
        "evaluate m.tb test.csv --class spam": "Name one of",
    }.items():
        done = cli(line, fails=True)
        assert (words in done.err, done.out) == (True, ""), done.err
