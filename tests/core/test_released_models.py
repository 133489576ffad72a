"""Models that a release saved must open, whole, in every later one. Never write them again."""

import json
import pickle
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

from textbayes import load

MODELS = Path(__file__).parents[1] / "models"
EXPECTED = json.loads((MODELS / "expected.json").read_text("utf-8"))


@pytest.mark.parametrize("name", sorted(path.name for path in MODELS.glob("*.tb")))
def test_it_gives_the_answers_that_it_gave_then(name):
    model, expected = load(MODELS / name), EXPECTED[name]
    assert type(model).__name__ == expected["kind"]
    assert model.class_documents_ == expected["documents"]
    assert model.vocabulary_size_ == expected["features"]
    assert model.metadata["columns"]["text"] == ["text"]
    texts, probabilities = zip(*expected["probabilities"].items(), strict=True)
    assert_allclose(model.predict_proba(texts), probabilities, atol=1e-5)


def test_several_labels_are_given_as_they_were_then():
    texts, lists = zip(*EXPECTED["format2-labels.tb"]["labels"].items(), strict=True)
    model = load(MODELS / "format2-labels.tb")
    assert model.predict(texts) == list(lists)
    assert model.forget(["Rechnung für März fehlt 😡"], [["billing"]]).explain("März").unknown


@pytest.mark.parametrize(
    "name",
    [f"format1-{kind}.tb" for kind in ("classic", "auto")]
    + [f"format2-{kind}.tb" for kind in ("classic", "auto", "vectors")],
)
def test_it_can_still_forget_a_text_that_it_learnt_then(name):
    model = load(MODELS / name).forget(["Rechnung für März fehlt 😡"], ["billing"])
    assert model.explain("März").unknown


def test_a_pickle_from_format_1_opens():
    model = pickle.loads((MODELS / "format1-auto.pickle").read_bytes())
    assert model.partial_fit(["dull"], ["neg"]).predict(["good", "bad"]).tolist() == ["pos", "neg"]


def test_a_default_model_from_format_1_goes_on_from_its_blend():
    model = load(MODELS / "format1-auto.tb")
    texts, probabilities = zip(*EXPECTED["format1-auto.tb"]["probabilities"].items(), strict=True)
    assert model.partial_fit([texts[0]], ["account"]).predict([texts[0]]) == ["account"]
    model.forget([texts[0]], ["account"])
    assert_allclose(model.predict_proba(texts), probabilities, atol=1e-5)
