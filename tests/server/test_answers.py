"""The server answers as the library does, and refuses what it should."""

import json
import socket

import pytest
from corpus import TINY, generate

from textbayes import AutoNaiveBayes, NaiveBayes
from textbayes.server.limits import MOST_BODY_BYTES, MOST_TEXTS

JSON = {"Content-Type": "application/json"}


@pytest.fixture(scope="module")
def model():
    return AutoNaiveBayes().fit(*generate(600, 3))


@pytest.fixture(scope="module")
def server(serve, model):
    return serve(model)


@pytest.mark.parametrize("rows", [0, 1, 5, 3000])
def test_predictions_are_the_librarys(server, model, rows):
    texts = [*generate(3000, 3, seed=1).texts, ""][::-1][:rows]
    results = server.post("/predict", json={"texts": texts}).json()["results"]
    assert results == [
        {
            "predicted": label,
            "confidence": max(row),
            "probabilities": dict(zip(model.classes_, row, strict=True)),
        }
        for label, row in zip(
            model.predict(texts), model.predict_proba(texts).tolist(), strict=True
        )
    ]


def test_a_doubtful_text_gets_null(server):
    answer = server.post("/predict", json={"texts": ["qqq"], "min_confidence": 0.1}).json()
    assert answer["results"][0]["predicted"] is None


def test_explanations_are_the_librarys(server, model):
    text = generate(3, 3, seed=1).texts[0] + " qqq 👍"
    (result,) = server.post("/explain", json={"texts": [text]}).json()["results"]
    why = model.explain(text)
    assert (result["predicted"], result["log_odds"]) == (why.label, why.log_odds)
    assert [c["evidence"] for c in result["contributions"]] == [
        c.evidence for c in why.contributions
    ]
    assert "".join(segment["text"] for segment in result["segments"]) == text
    assert result["wording"] == json.loads(json.dumps(why.to_dict()["wording"]))
    asked = {"texts": [text], "label": why.against}
    (other,) = server.post("/explain", json=asked).json()["results"]
    assert (other["predicted"], other["label"]) == (why.label, why.against)
    assert other["log_odds"] == -why.log_odds


@pytest.mark.parametrize("labels", [["配送", 'a "%s" 2.10'], [7, -1], [True, False]], ids=str)
def test_labels_keep_their_spelling_and_type(serve, labels):
    client = serve(NaiveBayes().fit(TINY.texts, labels))
    results = client.post("/predict", json={"texts": TINY.texts}).json()["results"]
    assert repr([result["predicted"] for result in results]) == repr(labels)


def test_it_describes_itself_and_listens_on_loopback(server):
    assert server.base_url.host == "127.0.0.1"
    classes = ["class 00", "class 01", "class 02"]
    health = {"status": "ok", "documents": 600, "classes": classes, "corrections": False}
    assert server.get("/health").json().items() >= health.items()
    paths = server.get("/openapi.json").json()["paths"]
    assert set(paths) == {"/predict", "/shares", "/explain", "/health", "/learn", "/forget"}


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b'{"texts": ["secret"', 400, "not valid JSON"),
        (b'{"texts": ["\xff"]}', 400, "UTF-8"),
        (b"[" * 100_000, 400, "JSON"),
        (b"", 422, "must be a JSON object"),
        (b'{"texts": "secret"}', 422, "texts: "),
        (b'{"texts": ["secret", null]}', 422, "texts[1]: "),
        (b'{"texts": [], "min_confidense": 1}', 422, "unknown field"),
        (b'{"texts": [], "min_confidence": 90}', 422, "min_confidence: "),
        (b'{"texts": [%b""]}' % (b'"",' * MOST_TEXTS), 413, "limit of 100,000"),
        (b'{"texts": [%b0]}' % (b"0," * 5_000_000), 413, "limit of 100,000"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_request_is_refused_and_the_server_goes_on(server, body, status, cause):
    response = server.post("/predict", content=body, headers=JSON)
    assert response.status_code == status
    assert cause in response.json()["detail"]
    assert "secret" not in response.text
    assert server.post("/predict", json={"texts": ["a"]}).is_success


def test_an_oversized_request_is_refused_before_it_is_sent(server):
    head = f"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: {MOST_BODY_BYTES + 1}"
    with socket.create_connection((server.base_url.host, server.base_url.port), 30) as connection:
        connection.sendall(f"{head}\r\n\r\n".encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_an_oversized_request_of_no_stated_length_is_refused(server):
    parts = (b" " * (1 << 20) for _ in range((MOST_BODY_BYTES >> 20) + 1))
    assert server.post("/predict", content=parts, headers=JSON).status_code == 413


def test_a_text_of_16_mb_is_answered_and_a_longer_one_refused(server):
    assert server.post("/predict", json={"texts": ["baba " * 3_200_000]}).is_success
    refusal = server.post("/predict", json={"texts": ["baba " * 3_400_000]})
    assert (refusal.status_code, "limit is 16 MB" in refusal.text) == (422, True)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Host": "other.example", "Sec-Fetch-Site": "same-origin"}, 403),
        ({"Content-Type": "text/plain"}, 415),
        ({"Sec-Fetch-Site": "same-origin"}, 200),
        ({"Host": "localhost:80", "Origin": "http://localhost:80"}, 200),
    ],
    ids=str,
)
def test_only_its_own_page_may_use_it_through_a_browser(server, headers, status):
    assert server.post("/predict", json={"texts": ["a"]}, headers=headers).status_code == status


def test_texts_are_not_logged(serve):
    client = serve(NaiveBayes().fit(*TINY), token="t")
    client.post("/predict?kestrel", json={"texts": ["kestrel"]})
    client.post("/explain", json={"texts": "kestrel"})
    client.post("/learn", json={"texts": ["kestrel"], "labels": ["pos"]})
    client.post("/forget", json={"texts": ["kestrel"], "labels": ["neg"]})
    client.process.terminate()
    assert b"kestrel" not in client.process.stdout.read()


@pytest.mark.parametrize("rows", [1, 3000])
@pytest.mark.parametrize(
    "asked",
    [{"precision": 0.7}, {"precision": {"class 00": 0.7}}, {"thresholds": {"class 02": 0.1}}],
)
def test_decisions_are_the_librarys(server, model, rows, asked):
    texts = generate(3000, 3, seed=1).texts[:rows]
    answer = server.post("/predict", json={"texts": texts, "familiar": True, **asked}).json()
    assert "notes" not in answer
    assert [each["predicted"] for each in answer["results"]] == model.predict(
        texts, **asked
    ).tolist()
    assert [each["familiar"] for each in answer["results"]] == model.answer(texts).familiar.tolist()


def test_shares_are_the_librarys(server, model):
    texts = generate(400, 3, seed=1).texts
    results = server.post("/shares", json={"texts": texts, "by": [7, 3] * 200}).json()["results"]
    assert results == [
        {"group": group, "label": label, **share._asdict(), "rows": 200}
        for first, group in enumerate([7, 3])
        for label, share in model.shares(texts[first::2]).items()
    ]


def test_what_cannot_be_decided_is_said(server):
    answer = server.post("/predict", json={"texts": ["a"], "precision": 0.9999}).json()
    assert "cannot be promised" in answer["notes"][0]
    for path, body, words in [
        ("/predict", {"precision": 95}, "below 1"),
        ("/predict", {"precision": "high"}, "from 0 to 1"),
        ("/predict", {"thresholds": {"spam": 0.2}}, "Name one of"),
        ("/shares", {"by": [1, 2]}, "Give one a text"),
        ("/shares", {"texts": []}, "no texts"),
    ]:
        response = server.post(path, json={"texts": ["a"], **body})
        assert (response.status_code, words in response.text) == (422, True), response.text
