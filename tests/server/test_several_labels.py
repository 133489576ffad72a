"""Several labels for a text, over HTTP and on the page."""

import numpy as np
import pytest
from browser import NARROW, overflows
from corpus import tagged
from playwright.sync_api import expect

from textbayes import AutoNaiveBayes, NaiveBayes, load

TRAIN = tagged(600, 8, seed=0)
TEXT = "t1w0 t1w1 t1w2 t1w3 t4w0 t4w1 t4w2"


@pytest.fixture(scope="module")
def model():
    return AutoNaiveBayes().fit(*TRAIN)


@pytest.fixture(scope="module")
def server(serve, model):
    return serve(model, token="t")


@pytest.mark.parametrize("rows", [1, 2000])
@pytest.mark.parametrize("asked", [{}, {"min_confidence": 0.9}, {"thresholds": {"tag2": 0.01}}])
def test_predictions_are_the_librarys(server, model, rows, asked):
    texts = tagged(rows, 8, seed=1)[0]
    results = server.post("/predict", json={"texts": texts, **asked}).json()["results"]
    assert [each["predicted"] for each in results] == model.predict(texts, **asked)
    for each, row in zip(results, model.predict_proba(texts).tolist(), strict=True):
        assert each["probabilities"] == dict(zip(model.classes_, row, strict=True))
        assert each["confidence"] == [each["probabilities"][label] for label in each["predicted"]]


def test_a_label_is_explained_against_its_absence(server, model):
    (result,) = server.post("/explain", json={"texts": [TEXT], "label": "tag2"}).json()["results"]
    assert (sorted(result["predicted"]), result["against"]) == (["tag1", "tag4"], None)
    assert result["log_odds"] == model.explain(TEXT, label="tag2").log_odds
    assert result["wording"]["lines"][-1]["detail"].endswith("to 1 against")
    assert result["wording"]["notes"][1].endswith(", ".join(result["predicted"]) + ".")


def test_corrections_give_the_counts_of_one_fit(serve):
    def counts(model):
        table = model.feature_table()
        return table.select([name for name in table.column_names if name.startswith("count")])

    # From a 0/1 matrix, so that the list [0, 1] could be taken for one of its rows.
    texts, matrix = ["a b", "b c", "c"], [[1, 1, 0], [0, 1, 1], [0, 0, 1]]
    client = serve(NaiveBayes().fit(texts, np.array(matrix)), token="t")
    for path, body, rows in [
        ("/learn", {"labels": [[0, 1]], "replace": True}, [[1, 1, 0]]),
        ("/learn", {"labels": [1]}, [[1, 1, 0], [0, 1, 0]]),
        ("/learn", {"labels": [[2]], "was": [[1]]}, [[1, 1, 0], [0, 0, 1]]),
        ("/learn", {"labels": [[]], "replace": True}, [[0, 0, 0]] * 2),
        ("/learn", {"labels": [["2", 0]], "replace": True}, [[1, 0, 1]] * 2),
        ("/forget", {}, []),
    ]:
        answer = client.post(path, json={"texts": ["a d"], **body}).json()
        assert answer == {"rows": 1, "documents": 3 + len(rows), "new_classes": []}
        expected = NaiveBayes().fit(texts + ["a d"] * len(rows), np.array(matrix + rows))
        assert counts(load(client.path)) == counts(expected)


def test_a_string_is_cut_as_a_cell_of_a_file_is(serve):
    model = NaiveBayes().fit(["aa", "bb"], [["billing"], ["delivery"]])
    model.metadata["columns"] = {"label_separator": "#"}
    client = serve(model, token="t")
    body = {"texts": ["cc"] * 4, "labels": ["billing#delivery", "Billing, delivery", "a#b", "[]"]}
    assert client.post("/learn", json=body).json()["new_classes"] == ["a", "b"]
    assert load(client.path).class_documents_ == {"a": 1, "b": 1, "billing": 3, "delivery": 3}
    client.post("/forget", json=body)
    assert load(client.path).class_documents_ == model.class_documents_


def test_the_page_shows_teaches_changes_and_forgets_labels(server, model, tab):
    tab.set_viewport_size(NARROW)
    tab.goto(str(server.base_url))
    expect(tab.locator("#about")).to_have_text("8 labels, learnt from 600 texts")
    tab.fill("#text", "common1 common2")
    expect(tab.locator("#verdict")).to_have_text("No label")
    tab.fill("#text", TEXT)
    expect(tab.locator("#verdict bdi")).to_have_text(model.predict([TEXT])[0])
    tab.get_by_role("button", name="tag4").click()
    expect(tab.locator("#legend bdi")).to_have_text(["for tag4", "against tag4"])
    expect(tab.locator("#marked .for")).to_have_text(["t4w0", "t4w1", "t4w2"])
    assert not overflows(tab)

    tab.fill("#token", "t")
    tab.press("#token", "Enter")  # the ticks are still the model's own
    tab.get_by_label("tag4").uncheck()
    assert not any(address.endswith("learn") for address in tab.requested)
    tab.fill("#search", "urgent")
    tab.press("#search", "Enter")
    tab.once("dialog", lambda question: question.accept())
    tab.click("#teach")
    expect(tab.locator("#taught")).to_contain_text("as “tag1” and “urgent”.")

    tab.reload()
    tab.fill("#text", TEXT)
    expect(tab.locator("#choices :checked")).to_have_count(2)
    for label in "tag1", "urgent":
        tab.get_by_label(label).click()
    tab.fill("#token", "t")
    tab.click("#teach")
    expect(tab.locator("#taught")).to_contain_text("as having no label.")
    expect(tab.locator("#about")).to_have_text("8 labels, learnt from 601 texts")
    tab.click("#remove")
    expect(tab.locator("#about")).to_have_text("8 labels, learnt from 600 texts")
    assert load(server.path).class_documents_ == model.class_documents_
