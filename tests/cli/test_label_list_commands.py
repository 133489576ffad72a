"""The commands, with several labels for one text."""

import csv
import json

import numpy as np
import pytest
from corpus import tagged

import textbayes

TEXTS, LABELS = tagged(300, 4, seed=0)


def save(name, texts, labels, write="#".join):
    with open(name, "w", newline="") as file:  # noqa: PTH123
        csv.writer(file).writerows(
            [["text", "label"], *zip(texts, map(write, labels), strict=True)]
        )


@pytest.fixture(params=["--classic", ""], ids=["classic", "default"])
def model(request, cli):
    save("tags.csv", TEXTS, LABELS)
    assert "300 texts, 4 labels" in cli(f"train tags.csv -o m.tb {request.param}").out
    return textbayes.load("m.tb")


def test_predictions_read_back(cli, model):
    texts = tagged(50, 4, seed=1)[0]
    for kind in "csv", "tsv", "jsonl", "parquet", "xlsx":
        cli(f"predict m.tb -o out.{kind}", stdin="\n".join(texts))
        assert textbayes.read(f"out.{kind}", label="predicted").labels == model.predict(texts)


def test_the_columns_of_predictions(cli, model):
    texts = [*tagged(30, 4, seed=1)[0], "zzz"]
    line = "predict m.tb --json --probabilities --top-k 2 --explain 1 --threshold tag1=0.01"
    rows = list(map(json.loads, cli(line, stdin="\n".join(texts)).out.splitlines()))
    assert [row["predicted"] for row in rows] == model.predict(texts, thresholds={"tag1": 0.01})
    proba = [[row[f"probability_{label}"] for label in model.classes_] for row in rows]
    assert np.allclose(proba, model.predict_proba(texts))
    assert [row["top_1"] for row in rows] == model.predict_top(texts, 1)[0][:, 0].tolist()
    for row in rows:
        own = [row[f"probability_{label}"] for label in row["predicted"]]
        assert row["confidence"] == pytest.approx(own)
    unsure = cli("predict m.tb --min-confidence 0.9", stdin="zzz\nt1w1 t1w2 t1w3 t1w4")
    assert [row["predicted"] for row in unsure.rows] == ["[]", '["tag1"]']
    assert "Left 1 of 2 rows" in unsure.err


def test_learning_forgetting_and_merging(cli, model):
    before = cli("inspect m.tb --json").json
    assert (before["documents"], before["multilabel"]) == (300, True)
    plain = "text,label\nfirst thing,tag1\nsecond thing,\n"
    assert "302 texts" in cli("learn m.tb -", stdin=plain).out
    cli("learn m.tb - --as tag0 --as new", stdin="third thing")
    cli("learn m.tb - --was old", stdin="text,label,old\nthird thing,tag2,new#tag0\n")
    after = cli("inspect m.tb --json").json["classes"]
    assert after == {name: n + (name in ("tag1", "tag2")) for name, n in before["classes"].items()}
    cli("forget m.tb -", stdin=plain + "third thing,tag2\n")
    assert cli("inspect m.tb --json").json["features"] == before["features"]
    kind = "--classic" * isinstance(model, textbayes.NaiveBayes)
    cli(f"train tiny.csv -o one.tb {kind}")
    assert "list of labels" in cli("merge m.tb one.tb -o all.tb", fails=True).err
    for command in "learn", "evaluate":
        assert "--multilabel" in cli(f"{command} one.tb tags.csv", fails=True).err
    cli(f"train tiny.csv -o two.tb --multilabel {kind}")
    assert "302 texts, 6 labels" in cli("merge m.tb two.tb -o all.tb").out


def test_evaluate(cli, model):
    test = tagged(100, 4, seed=1)
    save("test.csv", *test, write=repr)
    expected = textbayes.evaluate(model, *test)
    assert cli("evaluate m.tb test.csv --json").json == expected.to_dict()
    assert cli("evaluate m.tb test.csv --class tag1").out.startswith(str(expected))
    cli("train test.csv -o other.tb --classic")
    assert "Micro-F1" in cli("evaluate m.tb other.tb test.csv").out


def test_what_only_the_default_model_tells(cli):
    texts, labels = tagged(2000, 4, seed=0)
    save("tags.csv", [*texts, "t1w0 t1w1 t1w2 t1w3"], [*labels, ["tag2"]])
    summary, model = cli("train tags.csv -o m.tb").out, textbayes.load("m.tb")
    assert f"Estimated micro-F1 on new texts: {model.tuning_.micro_f1:.1%}" in summary
    shares = {row["label"]: float(row["share"]) for row in cli("shares m.tb tags.csv").rows}
    true = {label: np.mean([label in each for each in labels]) for label in model.classes_}
    assert shares == pytest.approx(true, abs=0.05)
    (row,) = [row for row in cli("audit tags.csv").rows if row["row"] == "2001"]
    assert (row["label"], row["suggested"]) == ("tag2", '["tag1"]')
    save("clean.csv", ["aa bb", "aa cc", "dd bb"], [["a", "b"], ["a"], ["b"]], write=repr)
    assert "0 rows of 3" in cli("audit clean.csv -o none.parquet").err


def test_filter_adds_headers_for_each_label(cli, model):
    for body in "t0w0 t0w1 t0w2 t0w3 t1w0 t1w1 t1w2 t1w3", "common1 common2":
        headers = cli("filter m.tb", stdin=f"\n{body}").out.partition("\n\n")[0].splitlines()
        labels = [line.split()[1] for line in headers if line.startswith("X-Textbayes-Label")]
        assert sorted(labels) == (["tag0", "tag1"] if "t0" in body else [])


def test_a_late_list_gives_the_model_of_all_rows(cli):
    rows = sorted(zip(*tagged(2000, 3, seed=0), strict=True), key=lambda row: len(row[1]) != 1)
    rows.sort(key=lambda row: len(row[1]) > 1)
    save("late.csv", *zip(*rows, strict=True))
    assert not textbayes.read("late.csv").multilabel
    assert "2,000 texts, 3 labels" in cli("train late.csv -o m.tb --classic").out
    assert cli("evaluate late.csv --folds 2 --classic").out.startswith("Micro-F1")


def test_lists_of_one_give_an_ordinary_model(cli):
    save("one.csv", ["good", "bad"], [["pos"], ["neg"]], write=repr)
    assert "2 classes" in cli("train one.csv -o m.tb").out
