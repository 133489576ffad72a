"""A model reads its own words the same after textbayes or a dependency has changed."""

import warnings
from pathlib import Path

import pytest
from corpus import TINY

from textbayes import AutoNaiveBayes, NaiveBayes, load
from textbayes.errors import ChangeError, ModelFileError, StemmerWarning
from textbayes.model import file

MODELS = Path(__file__).parents[1] / "models"
# What the format1-*-unicode*.tb files learnt. Under Unicode 16 ★ was an emoji, and under 17 a sign.
TEXTS = [
    *("★★★★★ café superb", "lovely ♡ stay", "not ★ worthy at all"),
    *("Rechnung für März fehlt 😡", "dull, no fun", "superb stay"),
]
LABELS = ["pos", "pos", "neg", "billing", "neg", "pos"]
OPTIONS = {"ngrams": 2, "negation": True}


def released(kind, unicode):
    return load(MODELS / f"format1-{kind}-unicode{unicode}.tb")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.tb"


@pytest.fixture
def as_format_1(path, monkeypatch):
    def as_format_1(model):
        model.save(path)
        description, arrays = file.read(path)
        for name in ("fold_spelling", "pictographs", "stemmer_release"):
            del description["text"][name]
        with monkeypatch.context() as past:
            past.setattr(file, "FORMAT", 1)
            file.write(path, description, arrays)
        return load(path)

    return as_format_1


@pytest.mark.parametrize("unicode", [16, 17])
@pytest.mark.parametrize("name", ["classic", "auto"])
def test_an_old_model_saved_again_forgets_exactly_what_it_learnt(name, unicode, path):
    released(name, unicode).partial_fit(["no ♪ é"], ["neg"]).save(path)
    model = load(path).forget([*TEXTS, "no ♪ é"], [*LABELS, "neg"])
    assert (model.vocabulary_size_, model.class_documents_) == (0, {})


@pytest.mark.parametrize("old_first", [True, False])
@pytest.mark.parametrize(("unicode", "text"), [(16, "no ★ here"), (17, "no star here")])
def test_old_and_new_classic_models_merge_as_one_fit(unicode, text, old_first, file_of):
    old, new = released("classic", unicode), NaiveBayes(**OPTIONS).fit([text, "ok"], ["neg", "pos"])
    new.metadata = old.metadata
    new.predict(["★"])  # nothing that it prepares for this may outlive the merge
    merged = old.merge(new) if old_first else new.merge(old)
    expected = released("classic", unicode).partial_fit([text, "ok"], ["neg", "pos"])
    assert file_of(merged) == file_of(expected)
    assert (merged.predict_proba(["not ★ fun"]) == expected.predict_proba(["not ★ fun"])).all()


@pytest.mark.parametrize("negation", [True, False])
def test_an_old_model_that_shows_it_met_no_pictograph_merges_with_any(
    negation, as_format_1, file_of
):
    options = {"punctuation": True, "negation": negation}
    old = as_format_1(NaiveBayes(**options).fit(*TINY))
    expected = NaiveBayes(**options).fit(*TINY).partial_fit(TEXTS, LABELS)
    assert file_of(old.merge(NaiveBayes(**options).fit(TEXTS, LABELS))) == file_of(expected)


@pytest.mark.parametrize(
    ("name", "new", "cause"),
    [("classic", NaiveBayes(**OPTIONS), "★"), ("auto", AutoNaiveBayes(), "café and cafe")],
)
def test_models_that_read_differently_say_why_they_cannot_merge(name, new, cause, file_of):
    old, new = released(name, 17), new.fit(TEXTS, LABELS)
    before = file_of(old), file_of(new)
    for first, second in ((old, new), (new, old)):
        with pytest.raises(ChangeError, match=f"format 1.*{cause}.*Train that one again"):
            first.merge(second)
    assert (file_of(old), file_of(new)) == before


def test_a_chosen_difference_in_spelling_is_named():
    with pytest.raises(ChangeError, match="differ in fold_spelling"):
        NaiveBayes().fit(*TINY).merge(NaiveBayes(fold_spelling=True).fit(*TINY))


def save_stemmed(path, **settings):
    NaiveBayes(stem="english").fit(*TINY).save(path)
    description, arrays = file.read(path)
    file.write(path, description | {"text": description["text"] | settings}, arrays)


def test_another_stemmer_is_named_and_cannot_spoil_the_counts(path):
    save_stemmed(path, stemmer_release="2.2")
    for _ in range(2):  # saving must not hide it
        with pytest.warns(StemmerWarning, match=r"pystemmer==2\.2\.\*"):
            model = load(path)
        model.save(path)
    assert model.score(*TINY) == 1
    for change in (model.partial_fit, model.forget):
        with pytest.raises(ChangeError, match=r"PyStemmer 2\.2"):
            change(*TINY)
    model.fit(*TINY).partial_fit(*TINY)


def test_a_stemmer_that_is_not_installed_is_named(path):
    save_stemmed(path, stem="klingon", stemmer_release="9.0")
    with pytest.raises(ModelFileError, match=r"no stemmer for 'klingon'.*pystemmer==9\.0"):
        load(path)


def test_an_old_model_says_until_it_is_saved_that_its_stemmer_is_unknown(as_format_1, path):
    with pytest.warns(StemmerWarning, match="does not record.*English"):
        model = as_format_1(NaiveBayes(stem="english").fit(*TINY))
    with warnings.catch_warnings(action="error"):
        model.save(path)
        load(path).partial_fit(*TINY)
        as_format_1(NaiveBayes(stem="spanish").fit(*TINY))
