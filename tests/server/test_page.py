"""The page at /, in Chromium."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from browser import NARROW, overflows
from corpus import TINY
from playwright.sync_api import expect

from textbayes import NaiveBayes, load

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def server(serve):
    return serve(NaiveBayes().fit(TINY.texts, ["pos", MARKUP]))


def test_it_answers_as_one_types(server, tab):
    tab.goto(str(server.base_url))
    tab.locator("#text").press_sequentially("good fun, qqq bad")
    expect(tab.locator("#marked")).to_have_text("good fun, qqq bad")
    expect(tab.locator("#verdict")).to_have_text("pos 66.7%")
    expect(tab.locator("#marked .for")).to_have_text(["good", "fun"])
    expect(tab.locator("#marked .unknown")).to_have_text(["qqq"])
    expect(tab.locator("#evidence")).to_contain_text("bad−0.69")
    expect(tab.locator("#correction")).to_be_hidden()
    assert all(address.startswith(str(server.base_url)) for address in tab.requested)

    # The two sides differ in more than colour.
    line = "node => getComputedStyle(node).borderBottomStyle"
    styles = [tab.locator(f"#marked .{side}").first.evaluate(line) for side in ("for", "against")]
    assert len({*styles, "none"}) == 3


def test_markup_stays_text_and_a_phone_needs_no_sideways_scroll(server, tab):
    tab.set_viewport_size(NARROW)
    tab.goto(str(server.base_url))
    text = f"bad {MARKUP} {'long' * 40}"
    tab.fill("#text", text)
    expect(tab.locator("#marked")).to_have_text(text)
    expect(tab.locator("#predicted")).to_have_text(MARKUP)
    assert tab.locator("img").count() == 0
    assert not overflows(tab)


def test_a_correction_needs_the_token_and_can_be_undone(serve, tab):
    client = serve(NaiveBayes().fit(*TINY), token="right")
    tab.goto(str(client.base_url))
    tab.fill("#text", "superb")
    tab.get_by_label("This should be…").select_option("pos")
    for token, outcome in ("wrong", "token is missing or wrong"), ("right", "Learnt as “pos”"):
        tab.fill("#token", token)
        tab.click("#teach")
        expect(tab.locator("#outcome")).to_contain_text(outcome)
    expect(tab.locator("#marked .for")).to_have_text("superb")
    assert load(client.path).class_documents_ == {"neg": 1, "pos": 2}
    tab.click("#undo")
    expect(tab.locator("#outcome")).to_contain_text("Undone")
    assert load(client.path).class_documents_ == {"neg": 1, "pos": 1}


def test_a_page_of_another_site_gets_no_answer(server, tab, tmp_path):
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        tab.goto(f"http://127.0.0.1:{site.server_port}")
        site.shutdown()
    ask = "to => fetch(to, {method: 'POST', mode: 'no-cors', body: '{}'}).catch(() => {})"
    with tab.expect_response("**/predict") as answer:
        tab.evaluate(ask, f"{server.base_url}/predict")
    assert answer.value.status == 403
