"""The evaluation report, in Chromium."""

import csv
import io
import shlex
from pathlib import Path

import numpy as np
import pytest
from browser import NARROW, overflows
from corpus import TINY, generate, tagged
from scipy.stats import binomtest
from sklearn.metrics import confusion_matrix, f1_score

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
        assert set(tab.requested) == {page.as_uri()}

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
    assert "in 3 folds\n\nCross-validated on" in tab.inner_text("header")
    assert tab.locator("#words, #mistakes").count() == 0


def test_it_names_its_model_its_files_and_the_rows_of_its_mistakes(tab, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    NaiveBayes(negation=True).fit(["not bad 好吃", "bad dull"], ["pos", "neg"]).save("films.tb")
    Path("a.csv").write_text("text,label\ndull,neg\nno label,\nnot bad,neg\n")
    Path("b.csv").write_text("text,label\ndull dull dull,pos\n")
    assert run(["evaluate", "films.tb", "a.csv", "b.csv", "--report", "r.html"]) == 0
    tab.goto((tmp_path / "r.html").as_uri())
    assert tab.title() == "films.tb on a.csv, b.csv"
    assert "films.tb\n\nTested on a.csv, b.csv" in tab.inner_text("header")
    assert tab.locator("#mistakes .row").all_inner_texts() == ["1 of b.csv", "3 of a.csv"]
    for part in "#words", "#mistakes":
        assert "bad (after a negation)" in tab.inner_text(part)
    assert "NOT_" not in tab.content()


def test_chinese_pairs_have_no_space(show_report, tab):
    show_report(NaiveBayes(ngrams=2).fit(["好吃", "太慢"], ["pos", "neg"]), (["好吃"], ["neg"]))
    assert "好吃" in tab.locator("#words li bdi").all_inner_texts()
    assert tab.inner_text(".reasons bdi") == "好吃"


def test_a_phone_shows_the_mix_ups_first_and_whole_labels(show_report, tab):
    def renamed(texts, labels):
        return texts, [f"card_payment_not_recognised_{label[-2:]}" for label in labels]

    tab.set_viewport_size(NARROW)
    show_report(NaiveBayes().fit(*renamed(*generate(500, 8))), renamed(*generate(300, 8, seed=1)))
    heading = tab.get_by_role("heading", name="The commonest mix-ups")
    parts = heading, tab.locator("#commonest"), tab.locator(".matrix")
    tops = [part.bounding_box()["y"] for part in parts]
    assert tops == sorted(tops)
    cut = "all => all.filter(each => each.scrollWidth > each.clientWidth + 1).length"
    assert tab.locator(".matrix th, .matrix th *").evaluate_all(cut) == 0
    assert tab.locator(".matrix thead th").all_inner_texts() == list("12345678")
    assert not overflows(tab)


def test_a_threshold_is_a_flag_that_does_what_its_row_says(show_report, tab, tmp_path, capsys):
    show_report(NaiveBayes().fit(*generate(2000)), generate(2000, seed=1))

    def predicted(row):
        capsys.readouterr()
        files = [str(tmp_path / name) for name in ("model.tb", "test.csv")]
        assert run(["predict", *files, *shlex.split(row.locator("code").inner_text())]) == 0
        return [each["predicted"] for each in csv.DictReader(io.StringIO(capsys.readouterr().out))]

    route, point = tab.locator("#routing tbody tr").first, tab.locator(".points tbody tr").nth(4)
    assert route.inner_text().endswith(f"{np.mean(np.array(predicted(route)) != ''):.1%}")
    assert point.locator("td").first.inner_text() == f"{predicted(point).count('class 01'):,}"


def test_a_class_has_intervals(show_report, tab):
    show_report(
        NaiveBayes().fit(*TINY), (["good"] * 40 + ["bad"] * 60, ["pos"] * 50 + ["neg"] * 50)
    )
    shown = tab.locator(".scores tbody small").all_inner_texts()
    for text, counts in zip(shown, [(50, 60), (50, 50), (40, 40), (40, 50)], strict=True):
        expected = binomtest(*counts).proportion_ci(method="wilson")
        ends = [int(end) / 100 for end in text.removesuffix("%").split("–")]
        assert ends == pytest.approx(expected, abs=0.025)


def test_copies_do_not_narrow_the_intervals_of_a_class(show_report, tab):
    texts = ["good fun", "good film", "good cast", "bad mess", "bad plot", "bad sound"]
    show_report(None, (texts * 30, (["pos"] * 3 + ["neg"] * 3) * 30), "--folds", "3")
    expected = binomtest(3, 3).proportion_ci(method="wilsoncc")
    shown = tab.locator(".scores tbody small").all_inner_texts()
    assert shown == [f"{int(100 * expected.low)}–100%"] * 4


def test_models_are_compared_and_the_best_is_described(tab, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    NaiveBayes().fit(TINY.texts, TINY.labels[::-1]).save("old.tb")
    NaiveBayes().fit(*TINY).save("new.tb")
    Path("test.csv").write_text("text,label\n" + "good,pos\nbad,neg\n" * 5)
    assert run(["evaluate", "old.tb", "new.tb", "test.csv", "--report", "r.html"]) == 0
    tab.set_viewport_size(NARROW)
    tab.goto((tmp_path / "r.html").as_uri())
    best, other = tab.locator("#standings tbody tr").all_inner_texts()
    assert best.split()[:2] == ["new.tb", "100.0%"]
    assert "worse, by more than chance (0 won, 10 lost, p = 0.002)" in other
    assert tab.inner_text("h1") == "new.tb"
    assert not overflows(tab)


def test_several_labels_have_their_own_figures_and_both_kinds_of_mistake(show_report, tab):
    model, (texts, lists) = NaiveBayes().fit(*tagged(600, 8, seed=0)), tagged(400, 8, seed=1)
    tab.set_viewport_size(NARROW)
    show_report(model, (texts, lists))
    truth = np.array([[label in each for label in model.classes_] for each in lists])
    log_odds = model.decision_function(texts)
    assert f"Micro F1\n{f1_score(truth, log_odds >= 0, average='micro'):.1%}" in tab.inner_text(
        "#summary"
    )
    assert tab.locator("#ranking tbody tr").count() == 3
    assert tab.locator(".matrix").count() == 0
    for kind, astray in ("Wrongly got", log_odds * ~truth), ("Missed", -log_odds * truth):
        row, column = np.unravel_index(astray.argmax(), astray.shape)
        surest = tab.locator("article", has_text=kind).first
        assert surest.locator("blockquote").inner_text() == texts[row]
        assert surest.locator(".row").inner_text() == str(row + 1)
        assert surest.locator("dd .for").inner_text() == model.classes_[column]
    assert not overflows(tab)


def test_several_labels_may_be_cross_validated_or_never_given(show_report, tab):
    show_report(None, tagged(100, 4, seed=0), "--folds", "3", "--classic")
    assert "100 texts with 4 labels" in tab.inner_text("header")
    show_report(NaiveBayes().fit(*tagged(100, 8, seed=0)), (["qqq", "zzz"], [[], ["new", "odd"]]))
    assert "2 texts got no label" in tab.inner_text("#ranking")
