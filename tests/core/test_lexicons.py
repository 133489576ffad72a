"""A word found in a lexicon adds a feature for its category."""

import pytest
from corpus import TINY

from textbayes import NaiveBayes, load

LEXICON = {
    "good": "positive",
    "superb": 3,
    "bad": "negative",
    "awful": -2.5,
    "okay": 0,
    "not bad": "positive",
    "well-made": "positive",
    "Café": "food",
    "sharp": ["positive", "negative"],
    "happ*": "positive",
    "happen*": "event",
    "happens": "present",
    "überraschungsei*": "food",
    ":)": "positive",
    "😡": "negative",
    "好用": "positive",
}


def categories(text, **options):
    features = NaiveBayes(lexicon=LEXICON, **options).features(text)
    return " ".join(name[1:-1] for name in features if name.startswith("["))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("GOOD, awful and good", "positive negative positive"),
        ("okay goods", ""),
        ("sharp", "negative positive"),
        ("cafe\u0301", "food"),
        ("not bad", "positive"),
        ("not, bad", "negative"),
        ("well-made well", "positive"),
        ("happ happily unhappy hap", "positive positive"),
        ("happened happens", "event present"),
        ("Überraschungseier", "food"),
        ("yes :) no😡", "positive negative"),
        ("手机很好用", "positive"),
    ],
)
def test_the_longest_entry_matches(text, expected):
    assert categories(text) == expected


def test_categories_stand_beside_the_words_and_join_no_ngram():
    features = NaiveBayes(lexicon=LEXICON, ngrams=2).features("so good")
    assert features == ["so", "good", "so good", "[positive]"]


def test_negation_swaps_polarities_and_marks_other_categories():
    text = "never good or awful café, good"
    assert categories(text, negation=True) == "negative positive NOT_food positive"
    assert categories(text) == "positive negative food positive"
    assert categories("not bad", negation=True) == "positive"


@pytest.mark.parametrize(
    "options", [{"stem": "english"}, {"stop_words": ["good"]}, {"lowercase": False}], ids=str
)
def test_other_options_do_not_hide_a_match(options):
    assert categories("Good AWFUL Happily", **options) == "positive negative positive"


def test_a_category_is_a_feature_like_any_other():
    model = NaiveBayes(lexicon=LEXICON).fit(*TINY)
    assert model.vocabulary_size_ == 6
    assert model.predict_proba(["superb", "awful awful"])[:, 1] == pytest.approx([2 / 3, 1 / 5])
    (reason,) = model.explain("so superb").contributions
    assert (reason.feature, reason.spans) == ("[positive]", ((3, 9),))


def test_more_matches_than_bytes():
    lexicon = [{"a": f"category {number}"} for number in range(30)]
    assert len(NaiveBayes(lexicon=lexicon).features("a " * 3000)) == 31 * 3000


def test_the_model_file_holds_the_lexicon(kind, tmp_path):
    paths = [tmp_path / "positive.txt", tmp_path / "negative.txt"]
    paths[0].write_text("good\nsuperb\n")
    paths[1].write_text("bad\nawful\n")
    kind(lexicon=paths).fit(*TINY).save(tmp_path / "model.tb")
    for path in paths:
        path.unlink()
    model = load(tmp_path / "model.tb").partial_fit(["fine"], ["pos"])
    assert model.predict(["superb", "awful awful"]).tolist() == ["pos", "neg"]
