"""Case, punctuation, markup, stop words, stemming and negation."""

import pytest
import Stemmer
from corpus import TINY
from hypothesis import given
from hypothesis import strategies as st

from textbayes import NaiveBayes


def tokens(text, **options):
    return " ".join(NaiveBayes(**options).tokenize(text))


@pytest.mark.parametrize(
    ("positive", "negative", "text"),
    [
        ("5 star", "1 star", "5"),
        ("手机很好用", "手机太差了", "电脑很好用"),
        ("👍", "👎", "ok👍"),
        ("❤\ufe0f", "💔", "❤"),
        ("café", "tea", "CAFE\u0301"),
        ("don’t", "do", "don't"),
    ],
)
def test_short_and_foreign_texts_are_told_apart(kind, positive, negative, text):
    model = kind().fit([positive, negative], ["pos", "neg"])
    assert model.predict([text, negative]).tolist() == ["pos", "neg"]


def test_line_breaks_are_spaces(kind):
    rows = kind().fit(*TINY).predict_proba(["good fun", "good\nfun", "good fun\n", " good\r\nfun"])
    assert (rows == rows[0]).all()


def test_case_and_punctuation_can_be_kept():
    assert tokens("Good, GOOD… it's!", lowercase=False) == "Good GOOD it's"
    assert tokens("Good, «GOOD»!! it's $5", punctuation=True) == "good , « good » ! ! it's $ 5"


@pytest.mark.parametrize(
    ("text", "urls", "web"),
    [
        ("see https://a.example/x?y=1&z=2 now", "see now", "see now"),
        ("(HTTP://A.EXAMPLE), WWW.a.example.", "", ""),
        ("awww. so www cute", "awww so www cute", "awww so www cute"),
        ("@some_one hi me@a.example", "some one hi me a example", "hi me a example"),
        ("a<br />b <a href='x'>c</a>", "a br b a href x c a", "a b c"),
        ("1 < 2 and 3 > 2 <3", "1 2 and 3 2 3", "1 2 and 3 2 3"),
        ("R&D &amp; co&#33; <open", "r d amp co 33 open", "r d co open"),
        ("看https://a.example/x很好", "看 很 好", "看 很 好"),
    ],
)
def test_markup_is_stripped_at_every_offset(text, urls, web):
    for strip, expected in {"urls": urls, "web": web}.items():
        tokenize = NaiveBayes(strip=strip).tokenize
        assert {" ".join(tokenize(" " * offset + text)) for offset in range(70)} == {expected}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I am not happy about it.", "i am not NOT_happy NOT_about NOT_it"),
        ("I don't like it", "i don't NOT_like NOT_it"),
        ("I don’t like it", "i don't NOT_like NOT_it"),
        ("I do n't like it", "i do n't NOT_like NOT_it"),
        ("I know it works", "i know it works"),
        ("nothingness notes", "nothingness notes"),
        ("NOT cheap, but great", "not NOT_cheap but great"),
        ("never dull… fun", "never NOT_dull fun"),
        ("no fun — sad", "no NOT_fun sad"),
        ("not bad nor dull", "not NOT_bad nor NOT_dull"),
        ("not. good", "not good"),
        ("not incomprehensibilities", "not NOT_incomprehensibilities"),
    ],
)
def test_negation_runs_to_the_next_punctuation_mark(text, expected):
    assert tokens(text, negation=True) == expected


def test_negation_ends_with_its_text():
    model = NaiveBayes(negation=True).fit(["it is not", "good"], ["a", "b"])
    assert model.feature_table()["feature"].to_pylist() == ["good", "is", "it", "not"]


def test_negators_of_ones_own():
    negators = ["Nicht", "auf keinen Fall", "不"]
    assert tokens("nicht gut, not bad", negation=negators) == "nicht NOT_gut not bad"
    assert tokens("auf keinen Fall gut", negation=negators) == "auf keinen fall NOT_gut"
    assert tokens("auf keinen gut", negation=negators) == "auf keinen gut"
    assert tokens("不好。好", negation=negators) == "不 NOT_好 好"
    assert tokens("Not Good", negation=True, lowercase=False) == "Not NOT_Good"


def test_stop_words(tmp_path):
    (tmp_path / "stop.txt").write_text("the\nof course\n")
    for stop_words in (["The", "of course"], {"the", "of course"}, tmp_path / "stop.txt"):
        assert tokens("Of course THE end of it", stop_words=stop_words) == "end of it"
    assert tokens("the film was a bore", stop_words="english") == "film bore"
    assert tokens("der Film und die Musik", stop_words="de") == "film musik"
    assert tokens("The Film", stop_words="English", lowercase=False) == "Film"


@pytest.mark.parametrize("stop_words", ["english", ["not", "the"]])
def test_negation_survives_stop_words(stop_words):
    assert tokens("not good", negation=True, stop_words=stop_words) == "not NOT_good"


def test_ngrams_are_made_of_the_tokens_that_are_left():
    features = NaiveBayes(ngrams=3, stop_words=["the"], negation=True).features("not the best, ok")
    assert features == [
        *("not", "NOT_best", "ok"),
        *("not NOT_best", "NOT_best ok", "not NOT_best ok"),
    ]


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("english", "running ponies generously internationalizations 42 手"),
        ("french", "continuellement élevées créées"),
        ("german", "häuser aufeinanderfolgenden"),
        ("russian", "красивейший войной достопримечательностями"),
    ],
)
def test_stems_are_snowballs(language, text):
    stems = Stemmer.Stemmer(language).stemWords(text.split())
    model = NaiveBayes(stem=language)
    assert model.tokenize(text.upper()) == stems
    table = model.fit([text, text], ["a", "b"]).feature_table()
    assert set(table["feature"].to_pylist()) == set(stems)


@given(
    st.lists(st.sampled_from(["not", "never", "the", "cats", "liked", ",", "…", "é"]), max_size=40),
    st.booleans(),
    st.booleans(),
)
def test_the_options_compose(words, punctuation, stem):
    expected, negated = [], False
    for word in " ".join(words).replace("…", ". . .").split():
        if word in ",.":
            negated = False
            expected += [word] * punctuation
        elif word in ("not", "never"):
            negated = True
            expected.append(word)
        elif word != "the":
            stems = {"cats": "cat", "liked": "like"} if stem else {}
            expected.append("NOT_" * negated + stems.get(word, word))
    model = NaiveBayes(
        negation=True, stop_words=["the"], punctuation=punctuation, stem="en" if stem else None
    )
    assert model.tokenize(" ".join(words)) == expected


def test_tokenize_follows_the_parameters_until_the_model_is_fitted():
    model = NaiveBayes()
    assert model.tokenize("Cats") == ["cats"]
    assert model.set_params(stem="english").tokenize("Cats") == ["cat"]
