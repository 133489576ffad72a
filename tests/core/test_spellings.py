"""Spellings that readers take for one word."""

import unicodedata
from collections import Counter

import pytest
import Stemmer
from hypothesis import given
from hypothesis import strategies as st

from textbayes import AutoNaiveBayes, NaiveBayes, load

ALIKE = [
    "pesimo pésimo PÉSIMO pe\u0301simo",
    "viet Việt",
    "lodz Łódź",
    "smorrebrod smørrebrød",
    "dakovo Đakovo",
    "coeur cœur CŒUR",
    "isik ışık IŞIK İŞİK",
    "don't donʼt don’t ʼdon'tʼ",
    "οδοσ οδός ΟΔΟΣ ὁδὸς",
    "еще ещё ЕЩЁ",
    "замок за\u0301мок замо\u0301к",
    "جميل جَمِيل جميـــل جمیل ـجَـمِـيلٌ",
    "كتاب کتاب",
    "احمد أحمد أَحْمَد إحمد آحمد ٱحمد",
    "خدمه خدمة",
    "في فى فی",
    "2024 ٢٠٢٤ ۲۰۲۴ २०२४",
    "שלום שָׁלוֹם",
    "ـ ـــ",
]
APART = [
    *("か が", "ハ バ パ", "कल काल किल कुल", "ดี ดู ด", "ไม่ ไม้", "가 각 거"),
    *("мой мои", "її іі", "ўсе усе", "ѓ г", "سئل سيل", "god good"),
]
folding = NaiveBayes(fold_spelling=True)


def tokens(text, **options):
    return " ".join(NaiveBayes(fold_spelling=True, **options).tokenize(text))


@pytest.mark.parametrize("spellings", ALIKE)
def test_golden_spellings(spellings):
    """Saved models depend on these, so a change here needs a new model format."""
    words = spellings.split()
    for model in (AutoNaiveBayes(), folding):
        assert model.tokenize(spellings) == words[:1] * len(words)
    assert len(set(NaiveBayes().tokenize(spellings))) > 1


@pytest.mark.parametrize("words", APART)
def test_marks_that_make_another_word_stay(words):
    assert AutoNaiveBayes().tokenize(words) == NaiveBayes().tokenize(words)


@pytest.mark.parametrize(
    ("positive", "negative", "spellings"),
    [
        (["خدمة ممتازة", "منتج جميل"], ["خدمة سيئة", "منتج رديء"], ["جميل", "جَمِيل", "جميـــل"]),
        (["súper rápido", "muy cómodo"], ["está pésimo", "muy frío"], ["rápido", "rapido"]),
    ],
)
def test_every_spelling_gets_one_answer_after_a_save(positive, negative, spellings, tmp_path):
    for model in (AutoNaiveBayes(), NaiveBayes(fold_spelling=True)):
        model.fit(positive + negative, [1, 1, 0, 0]).save(tmp_path / "model.tb")
        loaded = load(tmp_path / "model.tb")
        assert loaded.get_params() == model.get_params()
        (answer,) = set(loaded.predict_proba(spellings)[:, 1])
        assert answer > 0.6


PIECES = st.sampled_from([*"aZ '.—éÅñǖΆώ手😡", "e\u0301", "é" * 7, "a" * 15, "ậ" * 30, " " * 61])


@given(st.lists(st.lists(PIECES, max_size=20).map("".join), min_size=1, max_size=4))
def test_training_counts_the_words_that_are_left_when_accents_are_taken_out(texts):
    bare = [
        c for c in unicodedata.normalize("NFD", " ".join(texts)) if not unicodedata.combining(c)
    ]
    model = NaiveBayes(fold_spelling=True).fit([*texts, "end"], ["a"] * len(texts) + ["b"])
    table = model.feature_table().to_pydict()
    counted = +Counter(dict(zip(table["feature"], table["count(a)"], strict=True)))
    assert counted == Counter(NaiveBayes().tokenize("".join(bare)))


def test_no_character_spills_into_the_next_word():
    characters = [chr(point) for point in range(0x80, 0x2000)]
    found = folding.tokenize(" ".join(f"x{character * 3}x end" for character in characters))
    assert found.count("end") == len(characters)
    assert not any("\ufffd" in token or " " in token for token in found)


def test_spans_cover_the_words_as_they_were_written():
    words = ["e\u0301", "Łódź", "جَمِيـــلٌ", "œ", "ok", "cafe\u0301"]
    text = ", ".join(words)
    explanation = NaiveBayes(fold_spelling=True).fit([text, "end"], [1, 0]).explain(text)
    found = {each.feature: text[slice(*each.spans[0])] for each in explanation.contributions}
    assert found == dict(zip(["e", "lodz", "جميل", "oe", "ok", "cafe"], words, strict=True))


@pytest.mark.parametrize("stem", [None, "english"])
@pytest.mark.parametrize("text", ["él jamás fácil, pésimo día", "el jamas facil, pesimo dia"])
@pytest.mark.parametrize(
    "words",
    [("él", "jamás", "fácil", "pési*", "pésimo día"), ("el", "jamas", "facil", "pesi*", "")],
)
def test_rules_match_whichever_side_has_the_accents(text, words, stem):
    stop, negator, good, wildcard, phrase = words
    lexicon = {good: "positive", wildcard: "wild"} | ({phrase: "phrase"} if phrase else {})
    model = NaiveBayes(
        fold_spelling=True, stop_words=[stop], negation=[negator], lexicon=lexicon, stem=stem
    )
    assert model.features(text) == [
        *("jama" if stem else "jamas", "NOT_facil", "pesimo", "dia"),
        *("[negative]", "[phrase]" if phrase else "[wild]"),
    ]


@pytest.mark.parametrize("wildcard", ["جَمِي*", "جمی*", "pe\u0301si*", "PÉSI*"])
def test_a_wildcard_may_have_marks(wildcard):
    model = NaiveBayes(fold_spelling=True, lexicon={wildcard: "wild"})
    assert model.features("جميـلة pésimo").count("[wild]") == 1


def test_a_stemmer_that_needs_accents_gets_them():
    words = ["comería", "comió", "comer", "internacionalizaríamos"]
    stems = Stemmer.Stemmer("spanish").stemWords(words)
    assert stems[:3] == ["com"] * 3 != Stemmer.Stemmer("spanish").stemWords(["comeria"]) * 3
    text = " ".join(words) + " http://a.example/é niños"
    assert tokens(text, stem="spanish", strip="urls") == " ".join(stems) + " nin"


@pytest.mark.parametrize(
    ("stem", "text"),
    [("english", "résumés resumes"), ("russian", "руки руки\u0301"), ("arabic", "كتابي کتابی")],
)
def test_other_stemmers_get_the_plain_word(stem, text):
    first, second = tokens(text, stem=stem).split()
    assert first == second


def test_case_can_be_kept():
    assert tokens("Été Łódź ŒUF Straße", lowercase=False) == "Ete Lodz OEUF Strasse"
