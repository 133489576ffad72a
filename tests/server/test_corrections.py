"""Corrections need the token and are never lost, and a replaced file is picked up."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from corpus import TINY, Corpus, generate
from letters import letter, write_maildirs

from textbayes import AutoNaiveBayes, NaiveBayes, load, read

LESSON = {"texts": ["refund"], "labels": ["sales"]}


def predicted(client, text):
    return client.post("/predict", json={"texts": [text]}).json()["results"][0]["predicted"]


def test_corrections_are_off_without_a_token(serve):
    client = serve(NaiveBayes().fit(*TINY))
    for path in ("/learn", "/forget"):
        response = client.post(path, json=LESSON, headers={"Authorization": "Bearer"})
        assert response.status_code == 403
        assert "--token" in response.json()["detail"]


def test_a_refused_correction_changes_nothing(serve):
    client = serve(NaiveBayes().fit(*TINY), token="right")
    before = client.path.read_bytes()
    for wrong in ("", "Bearer wrong", "Basic right"):
        response = client.post("/learn", json=LESSON, headers={"Authorization": wrong})
        assert response.status_code == 401
    for path, body, status in [
        ("/learn", {"texts": ["a", "b"], "labels": ["pos"]}, 422),
        ("/learn", {"texts": ["a"], "labels": [1]}, 422),
        ("/learn", {"texts": ["a"], "labels": [["pos", "neg"]]}, 422),
        ("/learn", LESSON | {"was": ["pos"], "replace": True}, 422),
        ("/learn", LESSON | {"was": ["pos"]}, 409),
        ("/forget", {"texts": ["good dull"], "labels": ["pos"]}, 409),
        ("/forget", {"texts": ["good fun"], "labels": ["pos"]}, 409),  # one class would be left
    ]:
        assert client.post(path, json=body).status_code == status
    assert client.path.read_bytes() == before


def test_learn_move_and_forget_are_exact(serve, file_of):
    client = serve(NaiveBayes().fit(*TINY), token="t")
    assert client.post("/learn", json=LESSON).json() == {
        "rows": 1,
        "documents": 3,
        "new_classes": ["sales"],
    }
    moved = LESSON | {"labels": ["billing"]}
    client.post("/learn", json=moved | {"was": ["sales"]}).raise_for_status()
    assert predicted(client, "refund") == "billing"
    expected = NaiveBayes().fit(*TINY.plus(Corpus(**moved)))
    assert client.path.read_bytes() == file_of(expected)
    client.post("/forget", json=moved).raise_for_status()
    assert client.path.read_bytes() == file_of(NaiveBayes().fit(*TINY))


def test_an_acknowledged_correction_survives_a_kill(serve):
    client = serve(AutoNaiveBayes().fit(*TINY), token="t")
    client.post("/learn", json=LESSON).raise_for_status()
    client.process.kill()
    assert predicted(serve(client.path), "refund") == "sales"


def test_predicts_learns_and_a_command_at_once_lose_nothing(serve, file_of, tmp_path):
    client, more = serve(NaiveBayes().fit(*TINY), token="t"), generate(60, 3)
    (tmp_path / "more.csv").write_text("text,label\nrefund,sales\n")
    learn = [sys.executable, "-m", "textbayes", "learn", client.path, tmp_path / "more.csv"]

    def teach_and_ask(text, label):
        client.post("/learn", json={"texts": [text], "labels": [label]}).raise_for_status()
        client.post("/predict", json={"texts": [text] * 500}).raise_for_status()

    with ThreadPoolExecutor(8) as pool, subprocess.Popen(learn) as command:
        taught = Corpus([], [])
        while command.poll() is None:
            list(pool.map(teach_and_ask, *more))
            taught = taught.plus(more)
    assert command.returncode == 0
    expected = NaiveBayes().fit(*TINY.plus(taught).plus(Corpus(**LESSON)))
    assert file_of(load(client.path)) == file_of(expected)


def test_a_replaced_file_is_served_and_a_damaged_one_is_not(serve):
    client = serve(NaiveBayes().fit(*TINY))
    NaiveBayes().fit(TINY.texts, ["new", "other"]).save(client.path)
    deadline = time.monotonic() + 60
    while (label := predicted(client, "good")) != "new":
        assert label == "pos"
        if time.monotonic() > deadline:
            pytest.fail("The new model was not picked up.")
    client.path.write_bytes(b"no model")
    assert any(b"previous model is still served" in line for line in client.process.stdout)
    assert predicted(client, "good") == "new"


def test_a_label_is_matched_to_its_class_as_in_a_file(serve):
    client = serve(NaiveBayes().fit(["my card", "a fee"], ["card_arrival", "1"]), token="t")
    lesson = {"texts": ["a", "b", "c", "d"], "labels": ["Card_Arrival", "1.0", "New", "NEW"]}
    assert client.post("/learn", json=lesson).json()["new_classes"] == ["New"]
    assert load(client.path).class_documents_ == {"1": 2, "New": 2, "card_arrival": 2}


def test_a_raw_message_is_read_as_mail(serve, tmp_path):
    client = serve(NaiveBayes().fit(read(write_maildirs(tmp_path / "mail"))), token="t")
    texts = [letter("a free casino prize", cte=cte).as_string() for cte in ("7bit", "base64")]
    for path in "/predict", "/explain":
        plain, encoded = client.post(path, json={"texts": texts}).json()["results"]
        assert plain == encoded
        assert plain["predicted"] == "spam"
    client.post("/learn", json={"texts": texts[:1], "labels": ["ham"]}).raise_for_status()
    client.post("/forget", json={"texts": texts[1:], "labels": ["ham"]}).raise_for_status()


def taught(client, text):
    return client.post("/explain", json={"texts": [text]}).json()["results"][0]["taught"]


def test_a_retry_with_its_key_counts_once_even_on_another_server(serve):
    client = serve(NaiveBayes().fit(*TINY), token="t")
    first = client.post("/learn", json=LESSON, headers={"Idempotency-Key": "a"}).json()
    client.process.kill()
    client = serve(client.path, token="t")
    assert client.post("/learn", json=LESSON, headers={"Idempotency-Key": "a"}).json() == first
    assert client.post("/forget", json=LESSON, headers={"Idempotency-Key": "a"}).status_code == 422
    for path, key, documents in ("/learn", "b", 4), ("/forget", "c", 3):
        with ThreadPoolExecutor(4) as pool:
            retry = partial(client.post, json=LESSON, headers={"Idempotency-Key": key})
            assert all(answer.is_success for answer in pool.map(retry, [path] * 4))
        assert sum(load(client.path).class_documents_.values()) == documents


def test_replace_moves_every_copy_with_its_weight_and_can_be_repeated(serve):
    texts, labels = [*TINY.texts, *["So so"] * 3], [*TINY.labels, "pos", "pos", "neg"]
    weights = [1, 1, 2.5, 2.5, 2.5]
    client = serve(AutoNaiveBayes().fit(texts, labels, weights), token="t")
    assert taught(client, "so  SO") == {"labels": ["neg", "pos"], "times": 3}
    assert taught(client, "so") is None
    for path, body, expected in [
        ("/learn", {"labels": ["x", "new"], "replace": True}, [*TINY.labels, *["new"] * 3]),
        ("/forget", {}, TINY.labels),
    ]:
        rows = slice(len(expected))
        counts = AutoNaiveBayes().fit(texts[rows], expected, weights[rows]).feature_table()
        for _ in range(2):
            client.post(path, json={"texts": ["so so", "SO SO"], **body}).raise_for_status()
            columns = [name for name in counts.column_names if name.startswith("count")]
            assert load(client.path).feature_table().select(columns) == counts.select(columns)


def test_a_classic_model_remembers_only_to_take_back(serve, file_of):
    client = serve(NaiveBayes().fit(*TINY), token="t")
    for label in "pos", "sales", "sales":
        client.post("/learn", json=LESSON | {"labels": [label], "replace": True}).raise_for_status()
    assert taught(client, "refund") == {"labels": ["sales"], "times": 1}
    expected = NaiveBayes().fit(*TINY.plus(Corpus(**LESSON))).predict_proba(["refund"])
    assert load(client.path).predict_proba(["refund"]).tolist() == expected.tolist()
    untaught = file_of(NaiveBayes().fit(*TINY))
    assert file_of(load(client.path).forget(**LESSON)) == untaught
    client.post("/forget", json={"texts": ["refund"]}).raise_for_status()
    assert client.path.read_bytes() == untaught
