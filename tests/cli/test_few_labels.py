"""`train --vectors` and `suggest`, as a user goes from one to the other."""

import csv
import json
from pathlib import Path

import pytest
from corpus import generate, word_vectors, write_vectors

from textbayes import load, read
from textbayes.errors import NotFittedError

EXAMPLES = Path(__file__).parents[2] / "examples"


def write_table(path, rows):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


@pytest.fixture
def pool(cli, folder):
    """With model.tb, which has vectors and knows the columns body and team."""
    write_vectors(folder / "words.txt", word_vectors(3))
    rows = [{"body": text, "team": label} for text, label in zip(*generate(230, 3), strict=True)]
    write_table(folder / "seed.csv", rows[:30])
    cli("train seed.csv -o model.tb --vectors words.txt --text body --label team")
    return rows[30:]


def test_the_suggested_rows_are_filled_in_and_learnt(cli, folder, pool):
    write_table(folder / "pool.csv", [{"id": n, "body": row["body"]} for n, row in enumerate(pool)])
    (folder / "words.txt").unlink()
    rows = cli("suggest model.tb pool.csv --count 12").rows
    assert list(rows[0]) == ["id", "body", "predicted", "confidence", "team"]
    assert [(row["body"], row["team"]) for row in rows] == [
        (pool[int(row["id"])]["body"], "") for row in rows
    ]
    for row in rows[:10]:
        row["team"] = pool[int(row["id"])]["team"]
    write_table(folder / "next.csv", rows)
    assert "Learnt 10 texts" in cli("learn model.tb next.csv").out

    again = cli("suggest model.tb pool.csv --count 1000")
    assert len(again.rows) == 190
    assert "learnt already" in again.err
    assert cli("inspect model.tb --json").json["settings"]["vectors"] == "words.txt"


def test_a_pools_own_labels_are_kept_beside_the_empty_column(cli, folder, pool):
    write_table(folder / "pool.csv", pool)
    [row] = cli("suggest model.tb pool.csv --count 1").rows
    assert {"body": row["body"], "team": row["team_2"]} in pool
    assert row["team"] == ""
    write_table(folder / "pool.csv", [row | {"team": ""} for row in pool])
    assert "team_2" not in cli("suggest model.tb pool.csv").rows[0]


def test_plain_lines_from_a_pipe_can_be_filled_in_too(cli, folder, pool):
    rows = cli("suggest model.tb", stdin="".join(row["body"] + "\n" for row in pool)).rows
    write_table(folder / "next.csv", [row | {"team": row["predicted"]} for row in rows])
    assert "Learnt 20 texts" in cli("learn model.tb next.csv").out


def test_a_pool_that_is_all_learnt_gives_no_rows(cli, pool):
    outcome = cli("suggest model.tb seed.csv")
    assert outcome.rows == []
    assert "Chose 0 of 30 rows" in outcome.err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("-o m.tb --vectors missing.vec", "missing.vec does not exist"),
        ("-o m.tb --vectors tickets.csv", "Cannot read the vectors"),
        ("-o m.tb --vectors words.txt --classic", "takes no vectors"),
        ("-o words.txt --vectors words.txt", "would overwrite"),
    ],
)
def test_refusals(cli, pool, line, message):
    assert message in cli(f"train tiny.csv {line}", fails=True).err


def fill_in(rows, *cells):
    """Write next.csv, with these cells at the top of the last column."""
    for row, cell in zip(rows, cells, strict=False):
        row[list(row)[-1]] = cell
    write_table(Path("next.csv"), rows)


def test_suggested_mail_is_learnt_as_the_message_is(cli):
    message = str(EXAMPLES / "offer.eml")
    for name in "listed", "direct":
        cli(f"train -o {name}.tb", str(EXAMPLES / "mail"))
    outcome = cli("suggest listed.tb", message)
    assert "The rest" not in outcome.err
    fill_in(outcome.rows, "spam")
    cli("learn listed.tb next.csv")
    cli("learn direct.tb --as spam", message)
    assert load("listed.tb").feature_table() == load("direct.tb").feature_table()
    cli("forget listed.tb --as spam", message)


@pytest.mark.parametrize("kind", ["csv", "jsonl", "xlsx", "parquet"])
def test_suggested_nested_texts_are_found_again(cli, kind):
    rows = [{"data": {"text": "good fun"}, "tag": "pos"}, {"data": {"text": "bad"}, "tag": "neg"}]
    Path("seed.json").write_text(json.dumps(rows))
    Path("pool.json").write_text(json.dumps([{"id": 1, "data": {"text": "=good, new"}}]))
    cli("train seed.json -o m.tb")
    cli(f"suggest m.tb pool.json -o next.{kind}")
    assert "Fill in the label column" in cli(f"learn m.tb next.{kind}", fails=True).err
    cli(f"learn m.tb next.{kind} --as pos")
    assert load("m.tb").forget(["=good, new"], ["pos"]).class_documents_ == {"neg": 1, "pos": 1}


def test_the_scored_text_wins_over_the_columns_of_training(cli):
    Path("seed.csv").write_text("title,body,label\ngood,fun,pos\nbad,dull,neg\n")
    Path("pool.csv").write_text("title,body,note\nsome,thing,good news\n")
    cli("train seed.csv -o m.tb --text title --text body")
    assert "scored_text" not in cli("suggest m.tb pool.csv").rows[0]
    fill_in(cli("suggest m.tb pool.csv --text note").rows, "pos")
    assert "joined" not in cli("learn m.tb next.csv").err
    assert load("m.tb").forget(["good news"], ["pos"]).class_documents_ == {"neg": 1, "pos": 1}


@pytest.mark.parametrize(
    "cell", ["billing, delivery", "Billing; Delivery", "billing|delivery|", "[billing, delivery]"]
)
def test_a_half_filled_file_of_several_labels_teaches_only_what_was_typed(cli, cell):
    cli("train tagged.csv -o m.tb")
    before, rows = load("m.tb"), cli("suggest m.tb tickets-test.csv").rows
    fill_in(rows)
    assert "[] for none" in cli("learn m.tb next.csv", fails=True).err
    for cells in [cell], [cell, "[]"]:
        fill_in(rows, *cells)
        assert f"Passed over {20 - len(cells)} rows" in cli("learn m.tb next.csv").err
        texts, lists = [row["text"] for row in rows], [["billing", "delivery"], []]
        taught = load("m.tb").forget(texts[: len(cells)], lists[: len(cells)])
        cli("forget m.tb next.csv")
        for model in taught, load("m.tb"):
            assert (model.class_documents_, model._documents) == (before.class_documents_, 60)


def test_an_ordinary_file_of_several_labels(cli):
    cli("train tagged.csv -o m.tb")
    Path("more.csv").write_text("text,labels\nhello there,\n")
    assert "No row has a label" in cli("learn m.tb more.csv", fails=True).err
    Path("more.csv").write_text("text,labels\nhello there,\nmy bill,billing\n")
    assert "Learnt 2 texts" in cli("learn m.tb more.csv").out
    Path("more.csv").write_text("text,labels\nso rude,staff\nrude bill,billing;staff\n")
    assert "--label-separator ';'" in cli("learn m.tb more.csv", fails=True).err

    cli("train tagged.csv -o classic.tb --classic")
    said = cli("evaluate m.tb classic.tb tagged.csv").out
    assert "chance (p" in said
    with pytest.raises(NotFittedError, match="a text with a label"):
        load("classic.tb").forget(read("tagged.csv")).predict(["my bill"])
