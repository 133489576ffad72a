"""The default tokens, against golden examples and a slow reference written from the rules."""

import unicodedata
from collections import Counter

import pyarrow as pa
import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

from textbayes import NaiveBayes

EMOJI = r"\p{Extended_Pictographic}\p{Emoji_Modifier}*"
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]"
WORD = rf"(?:(?!{UNSPACED})[\p{{L}}\p{{N}}]\p{{M}}*)+"
TOKEN = regex.compile(
    rf"\p{{Regional_Indicator}}{{1,2}}|{EMOJI}(?:\u200d{EMOJI})*|{UNSPACED}\p{{M}}*"
    rf"|{WORD}(?:'{WORD})*|(?P<sign>[\p{{P}}\p{{S}}])"
)


def reference(text, lowercase=True, punctuation=False):
    text = unicodedata.normalize("NFKD", regex.sub("[\u00ad\u200b\ufe0f\ufeff]", "", text))
    if lowercase:
        text = regex.sub("i\u0307+", "i", unicodedata.normalize("NFKD", text.casefold()))
    tokens = TOKEN.finditer(text.replace("’", "'"))
    return [unicodedata.normalize("NFKC", t[0]) for t in tokens if punctuation or not t["sign"]]


# Runs of these lengths put every piece on each side of the 8-, 16- and 64-byte edges.
RUNS = st.builds(
    str.__mul__, st.sampled_from("aZ é."), st.sampled_from([6, 7, 8, 15, 16, 17, 31, 62, 63, 64])
)
PIECES = st.sampled_from(
    [
        *"abzAZ019 '’.,-_@[`{/:\n\t\0\x7f\u00a0\u2028\u00ad\u200b\ufeff",
        *"éÉßẞſİıΣςЖжǅﬁＡ½²№…—«€。手机のカがｶ한글ก",
        *("e\u0301", "a\u0323\u0302", "a\u0302\u0323", "कि", "च्छी", "ที่", "مَرْ", "𝐀", "𐐀"),
        *("😡", "❤", "❤\ufe0f", "👍🏽", "👨\u200d👩\u200d👧", "🇩🇪"),
    ]
)
TEXTS = st.lists(PIECES | PIECES | RUNS, max_size=25).map("".join)
ANY_TEXT = st.text(st.characters(exclude_categories=["Cs", "Cn", "Co"]), max_size=20)
OPTIONS = [
    {"lowercase": lowercase, "punctuation": punctuation}
    for lowercase in (True, False)
    for punctuation in (False, True)
]
tokenize = NaiveBayes().tokenize


def counted(texts, **options):
    """The tokens that training finds, which takes the fast path over a shared buffer."""
    column = pa.array([*texts, "the", "very", "end"])
    model = NaiveBayes(**options).fit(column, ["a"] * len(texts) + ["b"] * 3)
    table = model.feature_table().to_pydict()
    return +Counter(dict(zip(table["feature"], table["count(a)"], strict=True)))


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("The economy is recovering.", "the economy is recovering"),
        ("1 star, 5 stars; a b", "1 star 5 stars a b"),
        ("don't don’t 'quoted' rock'n'roll dogs' a''b", "don't don't quoted rock'n'roll dogs a b"),
        ("e-mail snake_case 3.14 $5", "e mail snake case 3 14 5"),
        ("good\nfun\r\n\tnow\0then\u00a0so", "good fun now then so"),
        ("GOOD Straße İSTANBUL ΟΔΟΣ", "good strasse istanbul οδοσ"),
        ("café cafe\u0301 ﬁne Ｆｕｌｌ x²", "café café fine full x2"),
        ("co\u00adoperate \ufeffstart", "cooperate start"),
        ("किताब अच्छी है", "किताब अच्छी है"),
        ("Очень ХОРОШО 좋은 영화", "очень хорошо 좋은 영화"),
        ("手机很好用。iPhone很好", "手 机 很 好 用 iphone 很 好"),
        ("ｶﾞすき ดีมาก", "ガ す き ดี ม า ก"),
        ("ok😡😡 ❤ ❤\ufe0f", "ok 😡 😡 ❤ ❤"),
        ("👍🏽👨\u200d👩\u200d👧🇩🇪🇫🇷", "👍🏽 👨\u200d👩\u200d👧 🇩🇪 🇫🇷"),
        ("top1\ufe0f\u20e3 #\ufe0f\u20e3", "top 1\u20e3 #\u20e3"),
        ("half\ud83dpair \udc00", "half pair"),
        ("", ""),
        (" \n…!", ""),
    ],
)
def test_golden_tokens(text, tokens):
    """Saved models depend on these, so a change here needs a new model format."""
    assert tokenize(text) == tokens.split()


@pytest.mark.parametrize("options", OPTIONS, ids=str)
@given(texts=st.lists(TEXTS, min_size=1, max_size=4))
def test_tokens_match_the_reference(options, texts):
    expected = [reference(text, **options) for text in texts]
    assert list(map(NaiveBayes(**options).tokenize, texts)) == expected
    assert counted(texts, **options) == Counter(token for each in expected for token in each)


@pytest.mark.parametrize("options", OPTIONS, ids=str)
@pytest.mark.parametrize(
    "piece", ["it's", "x'", "é'é", "a—b", "—€", "手", "👍🏽", "a\u0302\u0323", "Q"]
)
def test_a_piece_at_every_offset(piece, options):
    texts = [fill * n + piece + end for fill in "a " for n in range(135) for end in ("", "b")]
    expected = Counter(token for text in texts for token in reference(text, **options))
    assert counted(texts, **options) == expected


@settings(max_examples=300)
@given(ANY_TEXT | TEXTS)
def test_equivalent_spellings_give_the_same_tokens(text):
    forms = [unicodedata.normalize(form, text) for form in ("NFC", "NFD", "NFKC", "NFKD")]
    for form in [*forms, forms[-1].casefold()]:
        assert tokenize(form) == tokenize(text)


@given(st.lists(ANY_TEXT, min_size=1, max_size=4))
def test_training_and_tokenize_agree_on_any_text(texts):
    assert counted(texts) == Counter(token for text in texts for token in tokenize(text))


@pytest.mark.parametrize("base", ["a", "ж", "手"])
@given(marks=st.permutations("\u0301\u0323\u0327\u05b0\u0334"))
def test_the_order_of_marks_does_not_matter(base, marks):
    text = base + "".join(marks)
    assert tokenize(text) == [unicodedata.normalize("NFKC", text)]
    assert counted([text, unicodedata.normalize("NFC", text)]) == {tokenize(text)[0]: 2}


@pytest.mark.parametrize("size", [7, 8, 9, 15, 16, 17, 24, 25, 64, 65, 1000, 60_000])
def test_words_that_differ_in_one_byte_stay_apart(size):
    places = {0, 1, size // 2, size - 2, size - 1}
    words = ["a" * size, "a" * (size - 1), *("a" * i + "b" + "a" * (size - i - 1) for i in places)]
    assert counted([" ".join(words), *words]) == dict.fromkeys(words, 2)


@pytest.mark.parametrize("letter", ["a", "ж", "क", "𐐨"])
def test_a_giant_word_is_one_token_and_spares_its_neighbours(letter):
    before, giant, after = tokenize(f"before {letter * 100_000} after")
    assert (before, set(giant), after) == ("before", {letter}, "after")


def test_text_that_normalising_makes_much_longer():
    text = "ﷺ " * 3000
    assert tokenize(text) == reference(text)
    assert counted([text]) == Counter(reference(text))


@given(TEXTS)
def test_spans_point_at_the_characters_that_gave_each_token(text):
    explanation = NaiveBayes().fit([text, "end"], ["a", "b"]).explain(text)
    assert "".join(segment.text for segment in explanation.segments) == text
    assert {each.feature for each in explanation.contributions} == set(tokenize(text))
    for each in explanation.contributions:
        for start, end in each.spans:
            assert each.feature in tokenize(text[start:end])
            assert text[start:end] == text[start:end].strip()


def test_spans_count_characters_of_the_original_text():
    text = "ﬁne, Cafe\u0301\0👍🏽 \ud83d 手 STRAẞE ❤\ufe0f 1\ufe0f\u20e3"
    explanation = NaiveBayes().fit([text, "end"], ["a", "b"]).explain(text)
    spans = sorted(span for each in explanation.contributions for span in each.spans)
    expected = ["ﬁne", "Cafe\u0301", "👍🏽", "手", "STRAẞE", "❤\ufe0f", "1\ufe0f\u20e3"]
    assert [text[start:end] for start, end in spans] == expected
