"""The default model knows which texts it has learnt."""

import numpy as np
import pytest
from corpus import Corpus, generate
from numpy.testing import assert_allclose

from textbayes import AutoNaiveBayes, evaluate
from textbayes.counts import fingerprints, sample
from textbayes.errors import ChangeError

TRAIN, TEST = generate(1500, 5, longest=20), generate(300, 5, longest=20, seed=1)


def test_every_correction_takes_effect(reopened):
    model = AutoNaiveBayes().fit(*TRAIN)
    mistakes = TEST.take(np.flatnonzero(model.predict(TEST.texts) != TEST.labels))
    assert len(mistakes.texts) > 50
    for text, label in zip(*mistakes, strict=True):
        assert model.partial_fit([text], [label]).predict([text]) == [label]
    assert reopened(model).score([text.upper() for text in mistakes.texts], mistakes.labels) == 1


def test_a_repeated_text_gets_what_it_was_taught_most():
    model, text = AutoNaiveBayes().fit(*TRAIN), TEST.texts[0]
    unlikely, likely = model.classes_[model.predict_proba([text])[0].argsort()[[0, -1]]]
    answer = model.partial_fit([text] * 5, [unlikely] * 5).answer([text])
    assert (answer.labels(), answer.learnt) == ([unlikely], [True])
    assert answer.confidence >= 0.95
    assert model.partial_fit([text] * 4, [likely] * 4).answer([text]).confidence == pytest.approx(
        5 / 9, abs=0.01
    )
    assert model.predict([text]) == [unlikely]


def test_the_explanation_shows_what_remembering_adds():
    model, text = AutoNaiveBayes().fit(*TRAIN), TEST.texts[0]
    unlikely = model.classes_[model.predict_proba([text]).argmin()]
    why = model.partial_fit([text], [unlikely]).explain(text)
    assert (why.label, why.contributions[0].feature) == (unlikely, "[learnt text]")
    assert why.prior + sum(each.evidence for each in why.contributions) == pytest.approx(
        why.log_odds
    )


def test_a_text_made_of_learnt_words_cannot_be_forgotten(file_of, reopened):
    texts = ["a a b a", "a b a a a", "a a a a a b a a", "c"]
    model = reopened(AutoNaiveBayes().fit(texts * 9, ["x", "x", "x", "y"] * 9))
    before = file_of(model)
    with pytest.raises(ChangeError, match="never learnt"):
        model.forget(["a a b a a"], ["x"])
    with pytest.raises(ChangeError, match="never learnt"):
        model.relabel(["a a b a a"], ["x"], ["y"])
    assert file_of(model) == before


@pytest.mark.parametrize("saved", [False, True])
@pytest.mark.parametrize("rows", [6, 40, 1500])
def test_learning_and_forgetting_a_text_leaves_the_model_as_it_was(rows, saved, reopened):
    model = AutoNaiveBayes().fit(*TRAIN.take(slice(rows)))
    model, before = reopened(model) if saved else model, model.predict_proba(TEST.texts)
    for row in range(12):
        for change in (AutoNaiveBayes.partial_fit, AutoNaiveBayes.forget):
            change(model, *TEST.take([row])).predict(["baba"])
            model = reopened(model) if saved else model
    assert_allclose(model.predict_proba(TEST.texts), before, atol=1e-4)


def test_evaluate_counts_the_rows_that_were_in_training():
    model = AutoNaiveBayes().fit(*TRAIN)
    result = evaluate(model, *TEST.plus(TRAIN.take(slice(100))))
    assert (result.learnt_rows, result.accuracy_unseen) == (100, model.score(*TEST))
    assert "in training: 100" in str(result)
    assert evaluate(model, *TRAIN).accuracy_unseen is None


def test_past_the_limit_rows_go_unremembered_but_corrections_do_not(monkeypatch, file_of):
    monkeypatch.setattr(fingerprints, "MOST_ENTRIES", 2000)
    monkeypatch.setattr(sample, "MOST_TEXTS", 1000)
    corpus = generate(20_000, 3, longest=20)
    model = AutoNaiveBayes().fit(*corpus)
    assert file_of(AutoNaiveBayes(n_jobs=1).fit(*corpus.take(slice(None, None, -1)))) == file_of(
        model
    )
    assert (model.answer(corpus.texts).learnt.sum(), model.tuning_.texts) == (2000, 1000)
    assert model.partial_fit(["baba baba"], ["class 02"]).answer(["baba baba"]).learnt
    model.forget(*corpus.plus(Corpus(["baba baba"], ["class 02"])))
    assert model.class_documents_ == {}
