"""An explanation speaks of a text's words as its reader sees them."""

import base64
import math
from pathlib import Path

import numpy as np
import pytest
from corpus import generate

from textbayes import AutoNaiveBayes, NaiveBayes, read
from textbayes.explain.names import plain_name


@pytest.fixture(scope="module")
def tickets():
    return AutoNaiveBayes().fit(read(Path(__file__).parents[2] / "examples/tickets.csv"))


def lines_of(model, text, **pair):
    return {line.name: line for line in model.explain(text, **pair).wording.lines}


def test_each_word_has_one_line_with_its_roles(tickets):
    why = tickets.explain("I was charged twice and I can't log in to my account")
    names = [line.name for line in why.wording.lines if line.kind == "word"]
    assert sorted(names) == sorted(set(why.text.split()))
    account = lines_of(tickets, why.text)["account"]
    assert account.detail == "after a negation, judged by its spelling"
    assert account.evidence == pytest.approx(why.segments[-1].evidence)
    for shown in str(why), why._repr_html_():
        assert f"{math.exp(why.log_odds):.1f} times as likely" in shown
        assert not any(word in shown.lower() for word in ("not_", "unknown", "prior", "log odds"))


def test_a_word_that_counts_by_its_spelling_is_not_called_ignored(tickets):
    wording = tickets.explain("passwords qqq logins").wording
    assert "goes by their spelling" in wording.warning
    assert [mark.text for mark in wording.marks if mark.ignored] == ["qqq"]
    assert wording.notes[-1] == "Ignored as unknown: qqq"
    assert "a guess" in tickets.explain("qqq").wording.warning


def test_a_word_that_counts_for_its_place_says_so():
    middles = generate(400, signal=0, longest=40).texts
    texts = [f"why {each}" if row % 2 else f"{each} why" for row, each in enumerate(middles)]
    model = AutoNaiveBayes().fit(texts, ["remark", "question"] * 200)
    filler = max(generate(9, signal=0, longest=40, seed=1).texts, key=len)
    assert "near the start" in lines_of(model, f"why {filler}")["why"].detail
    assert "near the end" in lines_of(model, f"{filler} why")["why"].detail


def test_the_head_start_goes_to_the_commoner_class():
    model = AutoNaiveBayes().fit(*generate(600, 3))
    sizes, text = model.class_documents_, generate(3, 3, seed=1).texts[0]
    line = lines_of(model, text, label="class 00", against="class 02")["Head start"]
    assert line.evidence == pytest.approx(math.log(sizes["class 00"] / sizes["class 02"]))
    assert "class 00 is" in line.detail


def test_signs_and_base64_are_no_words():
    junk = base64.b64encode(np.random.default_rng(0).bytes(57)).decode()
    model = AutoNaiveBayes().fit([f"@united e-mail, late! {junk}", "thanks a lot"], ["neg", "pos"])
    lines = lines_of(model, f"late! @united, e-mail {junk}")
    assert {name for name in lines if lines[name].kind == "word"} == {"late", "@united", "e-mail"}
    assert lines["Punctuation"].detail == "“! ,”"
    assert lines["Encoded data"].evidence > 0
    model = NaiveBayes(stop_words=["e"]).fit(["9 p.m. e-mail", "thanks"], ["neg", "pos"])
    assert list(lines_of(model, "9 p.m. e-mail")) == ["p.m", "9", "mail", "In all"]


def test_chinese_is_explained_in_its_commonest_pairs():
    texts = ["味道很好", "味道不错", "味道好", "送餐太慢", "送餐太晚", "送餐慢"]
    model = AutoNaiveBayes().fit(texts, ["pos"] * 3 + ["neg"] * 3)
    assert {"送餐", "味道"} <= lines_of(model, "送餐很快味道很好").keys()


def test_a_lexicon_and_a_learnt_text_are_named():
    lexicon = {"superb": "positive", "good": "positive"}
    model = NaiveBayes(lexicon=lexicon).fit(["good", "bad"], ["pos", "neg"])
    assert lines_of(model, "superb")["superb"].detail == "listed as positive"
    model = AutoNaiveBayes().fit(["good", "bad"], ["pos", "neg"])
    assert lines_of(model, "good")["This very text"].evidence > 0


@pytest.mark.parametrize(
    ("feature", "name"),
    [
        ("NOT_log NOT_in", "log in (after a negation)"),
        ("not NOT_good", "not good"),
        ("好 吃", "好吃"),
        ("@ united", "@united"),
        ("thanks !", "thanks!"),
        ("?", "? (punctuation)"),
        ("[ ]", "[ ] (punctuation)"),
        ("[NOT_food]", "listed as food (after a negation)"),
    ],
)
def test_features_have_plain_names(feature, name):
    assert plain_name(feature) == name


def test_base64_is_not_among_the_strongest_words():
    texts, labels = generate(2000)
    junk = base64.b64encode(np.random.default_rng(0).bytes(45), b"ab").decode().lower()
    more = [junk[at:] + junk[:at] for at in range(12)]
    model = AutoNaiveBayes().fit(texts + more, labels + ["class 01"] * len(more))
    assert max(len(name) for name, _ in model.top_features()["class 01"]) < len(junk)
