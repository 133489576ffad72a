"""The evaluation report, in Chromium."""

import csv

import numpy as np
import pytest
from browser import NARROW, overflows
from corpus import TINY, generate
from sklearn.metrics import confusion_matrix

from textbayes import NaiveBayes
from textbayes.cli.app import run


@pytest.fixture
def show_report(tab, tmp_path):
    def show_report(model, test, *flags):
        data, page, saved = (tmp_path / name for name in ("test.csv", "report.html", "model.tb"))
        with data.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([("text", "label"), *zip(*test, strict=True)])
        if model:
            model.save(saved)
        given = [saved, data] if model else [data]
        assert run(["evaluate", *map(str, given), "--report", str(page), *flags]) == 0
        tab.goto(page.as_uri())
        assert tab.requested == [page.as_uri()]

    return show_report


def test_it_shows_the_figures_words_and_surest_mistakes(show_report, tab):
    model, (texts, labels) = NaiveBayes().fit(*generate(300)), generate(200, seed=1)
    show_report(model, (texts, labels))
    predicted, confidence = model.predict(texts), model.predict_proba(texts).max(axis=1)
    assert f"{np.mean(predicted == labels):.1%}" in tab.inner_text("#summary")
    cells = tab.locator(".matrix tbody td").all_inner_texts()
    assert list(map(int, cells)) == confusion_matrix(labels, predicted).ravel().tolist()
    assert tab.locator("#confidence svg").count() == 2
    assert model.top_features()["class 00"][0][0] == tab.inner_text("#words li bdi")
    surest = np.argmax(confidence * (predicted != labels))
    assert tab.inner_text("#mistakes blockquote") == texts[surest]


@pytest.mark.parametrize("classes", [2, 77])
def test_it_fits_a_wide_and_a_narrow_screen(show_report, tab, classes):
    model = NaiveBayes().fit(*generate(2000, classes))
    show_report(model, generate(1000, classes, seed=1))
    tab.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert tab.locator(".scores tbody tr").count() == classes
    assert not overflows(tab)
    tab.set_viewport_size(NARROW)
    assert not overflows(tab)


def test_markup_stays_text_and_colour_is_not_the_only_signal(show_report, tab):
    label, text = '"><img src=x>', "good fun bad </blockquote><img src=x>"
    show_report(NaiveBayes().fit(TINY.texts, ["pos", label]), ([text, "dull"], [label, "<img>"]))
    assert tab.locator("img").count() == 0
    assert label in tab.inner_text("#classes")
    assert tab.locator("#mistakes blockquote").all_inner_texts().count(text) == 1
    words = tab.locator("#mistakes blockquote", has_text="good").locator("span")
    lines = words.evaluate_all("all => all.map(word => getComputedStyle(word).borderBottomStyle)")
    assert lines == ["solid", "solid", "dotted"]


def test_a_cross_validation_has_figures_but_no_one_models_words(show_report, tab):
    show_report(None, generate(100), "--folds", "3", "--classic")
    assert "100 texts in 2 classes, by cross-validation" in tab.inner_text("header")
    assert tab.locator("#words, #mistakes").count() == 0
