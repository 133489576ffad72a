"""Each command gives what the library gives."""

import json
from pathlib import Path

import openpyxl
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose

import textbayes
from textbayes import AutoNaiveBayes, NaiveBayes, load, read
from textbayes.explain.names import plain_name


def assert_same_model(path, expected, file_of):
    model = load(path)
    model.metadata = {}
    assert file_of(model) == file_of(expected)


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("", AutoNaiveBayes()),
        ("--class-weight Billing=2", AutoNaiveBayes(class_weight={"billing": 2})),
        ("--lexicon money.txt", AutoNaiveBayes(lexicon={"refund": "money", "invoice": "money"})),
        ("--classic", NaiveBayes()),
        ("--classic --variant complement --alpha 0.5", NaiveBayes("complement", 0.5)),
        ("--classic --ngrams 2 --weighting tfidf", NaiveBayes(ngrams=2, weighting="tfidf")),
        ("--classic --negation --stop-words en", NaiveBayes(negation=True, stop_words="en")),
        ("--classic --negators no,never", NaiveBayes(negation=["no", "never"])),
        ("--classic --stop-words money.txt", NaiveBayes(stop_words=["refund", "invoice"])),
        ("--classic --stem english --strip web", NaiveBayes(stem="english", strip="web")),
        ("--classic --keep-case --punctuation", NaiveBayes(lowercase=False, punctuation=True)),
        ("--classic --min-count 2 --max-features 50", NaiveBayes(min_count=2, max_features=50)),
        ("--classic --class-prior uniform", NaiveBayes(class_prior="uniform")),
        ("--classic --class-weight balanced", NaiveBayes(class_weight="balanced")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_train_saves_the_librarys_model(cli, file_of, flags, expected):
    Path("money.txt").write_text("refund\ninvoice\n")
    assert "200 texts, 4 classes" in cli(f"train tickets.csv -o m.tb {flags}").out
    assert_same_model("m.tb", expected.fit(read("tickets.csv")), file_of)


def test_train_says_what_it_read_chose_and_expects(cli):
    done = cli("train tickets.csv -o m.tb")
    assert "text from 'text', label from 'label'" in done.err
    assert "Evidence chosen: " in done.out
    assert f"accuracy on new texts: {load('m.tb').tuning_.accuracy:.1%}" in done.out


def test_a_column_of_weights(cli):
    stdin = "text,label,n\ngood fun,pos,3\nbad dull,neg,1\n"
    cli("train - -o m.tb --classic --weight n", stdin=stdin)
    assert float(cli("predict m.tb", stdin="good").rows[0]["confidence"]) == pytest.approx(36 / 41)


def test_predict_adds_the_librarys_numbers_to_every_row(cli):
    cli("train tickets.csv -o m.tb")
    rows = cli("predict m.tb tickets-test.csv --probabilities --scores --top-k 2 --explain 3").rows
    model, data = load("m.tb"), read("tickets-test.csv")

    def column(name, kind=str):
        return [kind(row[name]) for row in rows]

    assert (column("text"), column("label")) == (data.texts, data.labels)
    assert column("predicted") == model.predict(data.texts).tolist()
    proba, joint = model.predict_proba(data.texts), model.predict_joint_log_proba(data.texts)
    assert column("confidence", float) == proba.max(axis=1).tolist()
    assert column("probability_billing", float) == proba[:, 1].tolist()
    assert column("score_billing", float) == joint[:, 1].tolist()
    labels, chances = model.predict_top(data.texts, 2)
    assert column("top_2") == labels[:, 1].tolist()
    assert_allclose(column("top_2_probability", float), chances[:, 1])
    assert column("reason_1") == [plain_name(each[0]) for each in model.reasons(data.texts)]


def test_blank_doubtful_and_unknown_lines_keep_their_rows(cli):
    cli("train tiny.csv -o m.tb --classic")
    done = cli("predict m.tb --min-confidence 0.7", stdin="good fun\n\ngood\nqqq\nbad dull\n")
    assert [row["predicted"] for row in done.rows] == ["pos", "", "", "", "neg"]
    assert "Left 3 of 5 rows" in done.err


def test_labels_come_back_as_typed(cli):
    labels = ["Billing / refunds", "配送", "2.1", "2.10", "007", "NA", "-1"]
    rows = "".join(f"word{number},{label}\n" for number, label in enumerate(labels))
    Path("odd.csv").write_text(f"text,label\n{rows}", "utf-8")
    cli("train odd.csv -o m.tb --classic")
    assert [row["predicted"] for row in cli("predict m.tb odd.csv").rows] == labels
    assert cli("inspect m.tb --json").json["classes"] == dict.fromkeys(labels, 1)


def test_the_model_remembers_its_columns(cli):
    Path("a.csv").write_text("id,head,rest,queue\n1,good,fun,pos\n2,bad,dull,neg\n")
    Path("b.csv").write_text("Queue;Rest;Head\nPOS;fun;good\n")
    cli("train a.csv -o m.tb --classic --text head --text rest --label queue")
    assert float(cli("predict m.tb b.csv").rows[0]["confidence"]) == pytest.approx(0.8)
    assert cli("evaluate m.tb b.csv --json").json["accuracy"] == 1


def test_each_output_format_holds_the_rows_and_runs_no_formula(cli):
    cli("train tiny.csv -o m.tb --classic")
    Path("in.csv").write_text("text,predicted\n=good(),old\n")
    for name in ("o.csv", "o.jsonl", "o.parquet", "o.xlsx"):
        cli(f"predict m.tb in.csv -o {name}")
    row = {"text": "=good()", "predicted": "old", "predicted_2": "pos"}
    row["confidence"] = pytest.approx(2 / 3)
    assert json.loads(Path("o.jsonl").read_text()) == row
    assert pq.read_table("o.parquet").to_pylist() == [row]
    cell = openpyxl.load_workbook("o.xlsx").active["A2"]
    assert (cell.value, cell.data_type) == ("=good()", "s")
    assert "\n'=good(),old,pos," in Path("o.csv").read_text()
    assert cli("predict m.tb in.csv --raw").rows[0]["text"] == "=good()"


def test_evaluate_gives_the_librarys_figures(cli):
    cli("train tickets.csv -o m.tb")
    expected = textbayes.evaluate(load("m.tb"), read("tickets-test.csv"), beta=2)
    assert cli("evaluate m.tb tickets-test.csv --json --beta 2").json == expected.to_dict()
    assert str(expected) in cli("evaluate m.tb tickets-test.csv --beta 2").out
    folded = textbayes.cross_validate(NaiveBayes(ngrams=2), read("tickets.csv"), folds=4)
    found = cli("evaluate tickets.csv --folds 4 --classic --ngrams 2 --json").json
    assert (found["rows"], found["accuracy"]) == (200, folded.accuracy)


def test_a_label_that_the_model_never_saw_is_named(cli):
    cli("train tiny.csv -o m.tb")
    done = cli("evaluate m.tb -", stdin="text,label\ngood,pos\nfun,other\n")
    assert "Accuracy 50.00% on 2 rows" in done.out
    assert "never saw, counted as errors: other (1)" in done.out


def test_explain_and_inspect(cli):
    cli("train tiny.csv -o m.tb --classic")
    why = cli("explain m.tb --json --label NEG", "good qqq").json
    assert (why["label"], why["unknown"]) == ("neg", ["qqq"])
    assert why["contributions"] == [
        {"feature": "good", "evidence": pytest.approx(-0.693147), "spans": [[0, 4]]}
    ]
    assert "+0.69  good" in cli("explain m.tb -", stdin="good\n").out
    assert cli("inspect m.tb --json").json["documents"] == 2
    assert "fun (0.7), good (0.7)" in cli("inspect m.tb").out
    good = next(row for row in cli("inspect m.tb --export -").rows if row["feature"] == "good")
    assert float(good["P(feature|pos)"]) == pytest.approx(2 / 6)
    assert float(good["ratio(pos)"]) == pytest.approx(2)


def test_no_text_or_label_steers_the_terminal(cli):
    Path("odd.csv").write_text("text,label\ngood,\x1b[2Jpos\nbad,[red]neg\n")
    cli("train odd.csv -o m.tb --classic")
    for done in cli("inspect m.tb"), cli("evaluate m.tb odd.csv"), cli("explain m.tb", "\x1b[2J"):
        assert "\x1b" not in done.out + done.err
        assert "[red]neg" in done.out


def test_learn_forget_and_merge_equal_one_fit(cli, file_of):
    both = NaiveBayes().fit(read(["tickets.csv", "tiny.csv"]))
    cli("train tickets.csv -o a.tb --classic")
    cli("train tiny.csv -o b.tb --classic")
    cli("merge a.tb b.tb -o both.tb")
    assert "New classes: 'neg', 'pos'" in cli("learn a.tb tiny.csv").err
    for path in ("a.tb", "both.tb"):
        assert_same_model(path, both, file_of)
    cli("forget a.tb tickets.csv")
    assert Path("a.tb").read_bytes() == Path("b.tb").read_bytes()


def test_learn_moves_rows_from_a_wrong_label(cli, file_of):
    cli("train tiny.csv - -o m.tb --classic", stdin="text,label\nrefund,sales\n")
    done = cli("learn m.tb - --was old", stdin="text,label,old\nrefund,billing,Sales\nfine,pos,\n")
    assert "Corrected 1 label and learnt 1 text" in done.out
    texts, labels = ["good fun", "bad dull", "refund", "fine"], ["pos", "neg", "billing", "pos"]
    assert_same_model("m.tb", NaiveBayes().fit(texts, labels), file_of)


def test_audit_lists_a_planted_slip_first(cli):
    slip = "Please refund the payment that you charged on my invoice"
    with Path("tickets.csv").open("a") as file:
        file.write(f"{slip},technical\n")
    first = cli("audit tickets.csv").rows[0]
    assert float(first.pop("confidence")) > 0.9
    cells = {"row": "201", "text": slip, "label": "technical", "suggested": "billing"}
    assert first == cells | {"conflicting": "false"}


def test_reasons_are_in_plain_words_and_never_bare_punctuation(cli):
    model = NaiveBayes(negation=True, punctuation=True)
    model.fit(["@ @ @ ! ! not good", "not so fine"], ["neg", "pos"]).save("m.tb")
    assert model.reasons(["@ ! not good"], 2) == [["@", "!"]]
    (row,) = cli("predict m.tb --explain 1", stdin="! @ not good\n").rows
    assert row["reason_1"] == "good (after a negation)"
