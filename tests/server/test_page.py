"""The page at /, in Chromium."""

import os
import shutil
import signal
import socket
import subprocess
import threading
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from browser import NARROW, overflows
from corpus import TINY, generate
from playwright.sync_api import expect

from textbayes import AutoNaiveBayes, NaiveBayes, load, read
from textbayes.files.locking import locked

TICKET = "I was charged twice and I can't log in to my account"
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def server(serve):
    return serve(NaiveBayes().fit(TINY.texts, ["pos", MARKUP]))


@pytest.fixture(scope="module")
def tickets_model():
    return AutoNaiveBayes().fit(read(Path(__file__).parents[2] / "examples/tickets.csv"))


@pytest.fixture(scope="module")
def tickets_server(serve, tickets_model):
    return serve(tickets_model, token="right")


@pytest.fixture
def tickets(tickets_server, tickets_model, tab):
    """The server, with its model as trained, and its page open."""

    def edition():
        return tickets_server.get("/health").json()["edition"]

    before = edition()
    tickets_model.save(tickets_server.path)
    while edition() == before:
        time.sleep(0.05)
    tab.goto(str(tickets_server.base_url))
    return tickets_server


def ask(tab, text):
    tab.fill("#text", text)
    expect(tab.locator("#marked")).to_have_text(text)


def teach(tab, label, token="right"):
    tab.fill("#search", label)
    tab.locator("#choices input").first.check()
    tab.fill("#token", token)
    tab.click("#teach")


def documents(client):
    return load(client.path).class_documents_


def test_it_answers_as_one_types(server, tab):
    tab.goto(str(server.base_url))
    tab.locator("#text").press_sequentially("good fun, qqq bad")
    expect(tab.locator("#marked")).to_have_text("good fun, qqq bad")
    expect(tab.locator("#verdict")).to_have_text("pos 66.7%")
    expect(tab.locator("#marked .for")).to_have_text(["good", "fun"])
    expect(tab.locator("#marked .ignored")).to_have_text(["qqq"])
    expect(tab.locator("#evidence")).to_contain_text("bad −0.69")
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
    expect(tab.locator("#verdict bdi")).to_have_text(MARKUP)
    assert tab.locator("img").count() == 0
    assert not overflows(tab)


def test_the_evidence_is_the_librarys_wording(tickets, tickets_model, tab):
    ask(tab, TICKET)
    lines = tickets_model.explain(TICKET).wording.lines
    expect(tab.locator("#evidence bdi")).to_have_text([line.name for line in lines])
    expect(tab.locator("#evidence")).to_contain_text("account (after a negation, judged by its")
    expect(tab.locator("#notes")).to_contain_text("Each 0.7 doubles the odds")
    assert not any(each in tab.inner_text("main") for each in ("NOT_", "unknown", "Prior", "0.00"))
    tab.get_by_role("button", name="delivery").click()
    expect(tab.locator("#legend bdi")).to_have_text(["for delivery", "for account"])
    expect(tab.locator("#verdict bdi")).to_have_text("account")


def test_signs_base64_and_chinese_are_shown_as_a_reader_sees_them(serve, tab):
    junk = "PGEgaHJlZj1odHRwOi8vaGxjLm5vLWlwLm9yZy9mbGFzaD4NCjxpbWcgc3Jj"
    texts = [f"@united 太慢 {junk}", "@united late", "@united 太慢", "@delta hello"]
    tab.goto(str(serve(AutoNaiveBayes().fit(texts, ["negative"] * 3 + ["neutral"])).base_url))
    ask(tab, f"太慢 {junk} @united")
    assert sorted(tab.locator("#evidence .word bdi").all_inner_texts()) == ["@united", "太慢"]
    expect(tab.locator("#evidence")).to_contain_text("Encoded data")
    expect(tab.locator("#evidence")).to_contain_text("negative is 3.0 times as likely as neutral")


def test_it_says_when_an_answer_deserves_little_trust(tickets, tab):
    for text, warning, ignored in [
        ("passwords logins", "goes by their spelling", []),
        ("qqq", "so this is a guess", ["qqq"]),
        (
            "the zzz qqq xxx jjj",
            "unlike those that the model has learnt",
            ["zzz", "qqq", "xxx", "jjj"],
        ),
    ]:
        ask(tab, text)
        expect(tab.locator("#warning")).to_contain_text(warning)
        expect(tab.locator("#marked .ignored")).to_have_text(ignored)
    ask(tab, "I was charged twice")
    expect(tab.locator("#warning")).to_be_hidden()


def test_a_phone_shows_the_evidence_on_its_first_screen(tickets, tab):
    tab.set_viewport_size(NARROW)
    ask(tab, "I want a refund for my invoice")
    for part in "#verdict", "#marked", "#evidence tr >> nth=2":
        expect(tab.locator(part)).to_be_in_viewport(ratio=1)
    expect(tab.locator("#probabilities li")).to_have_count(4)  # not three and "the other 1"
    assert not overflows(tab)


def test_classes_are_searched_and_a_new_one_needs_a_confirmation(serve, tab):
    model, text = NaiveBayes().fit(*generate(2000, 77)), generate(77, 77, seed=1).texts[0]
    client, (ranked,) = serve(model, token="right"), model.predict_top([text], 77)[0].tolist()
    tab.goto(str(client.base_url))
    ask(tab, text)
    expect(tab.locator("#choices label")).to_have_text(ranked[:5])
    tab.fill("#search", "CLASS_7")
    found = [label for label in ranked if "7" in label]
    expect(tab.locator("#choices label")).to_have_text([*found[:5], "New class: CLASS_7"])
    tab.fill("#search", "Class 07")
    expect(tab.locator("#choices label")).to_have_text(["class 07"])

    tab.once("dialog", lambda question: question.dismiss())
    teach(tab, "sales")
    expect(tab.locator("#outcome")).to_be_empty()
    tab.once("dialog", lambda question: question.accept())
    tab.click("#teach")
    expect(tab.locator("#about")).to_have_text("78 classes, learnt from 2,001 texts")
    expect(tab.locator("#taught")).to_contain_text("“sales”")


def test_a_choice_does_not_carry_over_to_the_next_text(tickets, tab):
    ask(tab, "first text")
    tab.get_by_label("billing").check()
    tab.fill("#token", "right")
    ask(tab, "second text")
    expect(tab.locator("#choices :checked")).to_have_count(0)
    tab.press("#token", "Enter")
    expect(tab.locator("#teach")).to_be_disabled()
    assert not any(address.endswith("learn") for address in tab.requested)


def test_what_was_taught_can_be_changed_or_forgotten_at_any_time(tickets, tab):
    before = documents(tickets)
    for text in "first text", "second text":
        ask(tab, text)
        teach(tab, "billing")
        expect(tab.locator("#outcome.saved")).to_have_text("Saved as “billing”.")
    tab.reload()
    ask(tab, "First text")
    expect(tab.locator("#taught")).to_have_text("The model has learnt this text as “billing”.")
    teach(tab, "delivery")
    expect(tab.locator("#taught")).to_contain_text("“delivery”")
    assert documents(tickets) == before | {"billing": 51, "delivery": 51}
    for text in "first text", "second text":
        ask(tab, text)
        tab.click("#remove")
        expect(tab.locator("#taught")).to_be_hidden()
    assert documents(tickets) == before


def test_a_retry_after_a_lost_answer_counts_once(tickets, tab):
    tab.route("**/learn", lambda route: (route.fetch(), route.abort()), times=1)
    ask(tab, "some text")
    teach(tab, "billing")
    expect(tab.locator("#outcome.failed")).to_contain_text("No answer came")
    tab.click("#teach")
    expect(tab.locator("#outcome.saved")).to_be_visible()
    assert documents(tickets)["billing"] == 51


def test_a_wrong_token_is_plainly_a_failure(tickets, tab):
    def colour():
        return tab.locator("#outcome").evaluate("node => getComputedStyle(node).color")

    for token in "пароль", "wrong":
        ask(tab, f"some text {token}")
        teach(tab, "billing", token)
        expect(tab.locator("#outcome")).to_contain_text("not this server’s token")
    failed = colour()
    teach(tab, "billing")
    expect(tab.locator("#outcome")).to_contain_text("Saved")
    assert colour() != failed


def test_saving_shows_and_its_message_stays_with_its_text(tickets, tab):
    ask(tab, "first text")
    with locked(tickets.path):
        teach(tab, "billing")
        expect(tab.locator("#outcome")).to_have_text("Saving…")
        expect(tab.locator("#teach")).to_be_disabled()
        ask(tab, "second text")
    expect(tab.locator("#about")).to_contain_text("201 texts")
    expect(tab.locator("#outcome")).to_be_empty()
    ask(tab, "first text")
    expect(tab.locator("#outcome")).to_have_text("Saved as “billing”.")


def test_a_paused_server_gives_a_wait_then_an_error_then_an_answer(tickets, tab):
    ask(tab, "I was charged twice")
    tickets.process.send_signal(signal.SIGSTOP)
    try:
        tab.fill("#text", "Where is my parcel?")
        expect(tab.locator("#waiting")).to_be_visible()
        for part in "#verdict", "#evidence", "#probabilities":
            expect(tab.locator(part)).to_be_hidden()
        expect(tab.get_by_role("alert")).to_contain_text("does not answer")
    finally:
        tickets.process.send_signal(signal.SIGCONT)
    expect(tab.locator("#verdict bdi")).to_have_text("delivery")
    expect(tab.locator("#verdict")).to_be_visible()
    expect(tab.locator("#problem")).to_be_hidden()


def test_a_refused_text_leaves_no_old_answer(tickets, tab):
    ask(tab, "I was charged twice")
    tab.fill("#text", "a" * 1_000_001)
    expect(tab.get_by_role("alert")).to_contain_text("over the limit")
    expect(tab.locator("#verdict")).to_be_hidden()
    ask(tab, "Where is my parcel?")
    expect(tab.locator("#problem")).to_be_hidden()


def test_it_follows_the_back_button_and_other_clients(tickets, tab):
    ask(tab, "Where is my parcel?")
    tab.click("text=OpenAPI")
    tab.go_back()
    expect(tab.locator("#verdict bdi")).to_have_text("delivery")
    tickets.post("/learn", json={"texts": ["Where is my parcel?"], "labels": ["lost"]})
    expect(tab.locator("#about")).to_contain_text("5 classes")
    expect(tab.locator("#taught")).to_contain_text("“lost”")


def test_the_form_appears_when_the_server_returns_with_a_token(serve, tab):
    client = serve(NaiveBayes().fit(TINY.texts, [1.0, 2.5]))
    tab.goto(str(client.base_url))
    ask(tab, "good")
    client.process.kill()
    expect(tab.get_by_role("alert")).to_contain_text("does not answer")
    serve(client.path, token="right", port=client.base_url.port)
    expect(tab.locator("#choices label")).to_have_text(["1.0", "2.5"])
    teach(tab, "1.0")
    expect(tab.locator("#taught")).to_contain_text("“1.0”")


def test_a_model_that_cannot_learn_is_served_and_says_why(serve, tickets_model, tab):
    client = serve(tickets_model.compressed(0.05), token="right")
    tab.goto(str(client.base_url))
    ask(tab, "I was charged twice")
    expect(tab.locator("#evidence bdi").first).to_have_text("charged")
    expect(tab.locator("#fixed")).to_contain_text("compressed")
    expect(tab.locator("#correction")).to_be_hidden()
    for body in {}, {"labels": ["billing"]}:
        assert client.post("/forget", json={"texts": ["a"], **body}).status_code == 409


def test_the_keyboard_alone_is_enough(tickets, tab):
    def tab_to(selector):
        for _ in range(20):
            tab.keyboard.press("Tab")
            if tab.evaluate("wanted => document.activeElement.matches(wanted)", selector):
                return
        pytest.fail(f"Tab does not reach {selector}")

    expect(tab.locator("#text")).to_be_focused()
    tab.keyboard.type(TICKET)
    expect(tab.locator("#marked")).to_have_text(TICKET)
    tab_to("button[value=billing]")
    tab.keyboard.press("Space")
    expect(tab.locator("#for-label")).to_have_text("for billing")
    expect(tab.locator("button[value=billing]")).to_be_focused()
    tab_to("#search")
    tab.keyboard.type("deliv\n")
    tab_to("#token")
    tab.keyboard.type("right\n")
    expect(tab.locator("#taught")).to_contain_text("“delivery”")
    tab.keyboard.press("Shift+Tab")
    for _ in range(2):
        tab.keyboard.press("ArrowDown")
    label = tab.locator("#choices :checked:focus").input_value()
    tab_to("#teach")
    tab.keyboard.press("Enter")
    expect(tab.locator("#taught")).to_contain_text(f"“{label}”")
    assert label != "delivery"
    tab_to("#remove")
    tab.keyboard.press("Enter")
    expect(tab.locator("#outcome")).to_contain_text("Forgotten")
    expect(tab.locator("#search")).to_be_focused()


@pytest.fixture
def nginx(tmp_path):
    """Put a server behind nginx under a prefix, as the manual does, and give the address."""
    program = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
    if program is None:
        pytest.skip("There is no nginx. On Debian: apt-get install nginx-light")
    processes = []

    def nginx(client):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
        (tmp_path / "nginx.conf").write_text(
            "daemon off; master_process off; pid nginx.pid; events {} http { access_log off;"
            + "client_max_body_size 1k;"
            + "".join(f"{kind}_temp_path {kind};" for kind in kinds)
            + f"server {{ listen 127.0.0.1:{port};"
            f"location /tools/tickets/ {{ proxy_pass {client.base_url}/; }} }} }}"
        )
        flags = "-p", tmp_path, "-c", "nginx.conf", "-e", "errors.log"
        processes.append(subprocess.Popen([program, *flags]))
        while not (tmp_path / "nginx.pid").exists():
            assert processes[-1].poll() is None
            time.sleep(0.02)
        return f"http://127.0.0.1:{port}/tools/tickets"

    yield nginx
    for process in processes:
        process.kill()
        process.wait()


def test_it_works_behind_nginx_under_a_prefix(serve, nginx, tab):
    client = serve(AutoNaiveBayes().fit(*TINY), token="right")
    tab.goto(address := nginx(client))
    ask(tab, "superb")
    teach(tab, "pos")
    expect(tab.locator("#taught")).to_contain_text("“pos”")
    tab.click("#remove")
    expect(tab.locator("#outcome")).to_contain_text("Forgotten")
    tab.fill("#text", "long " * 300)  # over nginx's own limit
    expect(tab.get_by_role("alert")).to_contain_text("A proxy refused this: 413")
    client.process.kill()
    tab.fill("#text", "good")
    expect(tab.get_by_role("alert")).to_contain_text("does not answer")
    tab.click("text=OpenAPI")
    assert all(each.startswith(address) for each in tab.requested if "favicon" not in each)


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
