"""`train --vectors` and `suggest`, as a user goes from one to the other."""

import csv

import pytest
from corpus import generate, word_vectors, write_vectors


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
