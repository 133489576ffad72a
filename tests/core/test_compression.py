"""A compressed model fits its budget, answers as its original does, and cannot change."""

import json
import pickle

import numpy as np
import pytest
import safetensors.numpy
from corpus import TINY, generate, word
from numpy.testing import assert_allclose, assert_array_equal

from textbayes import AutoNaiveBayes, NaiveBayes, evaluate, load
from textbayes.errors import ChangeError, NotFittedError, SettingsError


def corpora(classes):
    options = {"words": 6000, "longest": 30, "signal": 0.35}
    return generate(4000, classes, **options), generate(2000, classes, seed=1, **options)


@pytest.mark.parametrize("classes", [2, 3, 20])
@pytest.mark.parametrize(
    "model",
    [
        AutoNaiveBayes(),
        AutoNaiveBayes(lexicon={"baba": "up", "beba": "down"}, class_weight="balanced"),
        NaiveBayes(),
        NaiveBayes(variant="complement", ngrams=3, stem="english", negation=["biba"]),
        NaiveBayes(variant="bernoulli", alpha=0.1),
        NaiveBayes(weighting="tfidf", ngrams=2, alpha=0.1),
    ],
    ids=str,
)
def test_with_room_for_everything_it_gives_the_same_probabilities(model, classes, reopened):
    texts = [*generate(200, classes, words=400, seed=1).texts, "", "unheard of", "𠀀𠀁𠀂𠀃"]
    small = model.fit(*generate(300, classes)).compressed()
    assert small.vocabulary_size_ == model.vocabulary_size_
    assert small.class_documents_ == model.class_documents_
    assert_allclose(small.predict_proba(texts), model.predict_proba(texts), atol=0.02)
    assert_array_equal(reopened(small).predict_proba(texts), small.predict_proba(texts))


@pytest.mark.parametrize("classes", [2, 12])
def test_it_fills_its_budget_and_stays_accurate_and_calibrated(kind, classes, file_of):
    train, test = corpora(classes)
    whole = (kind(ngrams=2) if kind is NaiveBayes else kind()).fit(*train)
    budget = len(file_of(whole)) / 25
    small = whole.compressed(budget / 1e6, test.texts)
    assert 0.9 * budget < len(file_of(small)) <= budget
    assert small.vocabulary_size_ < whole.vocabulary_size_ / 2
    before, after = evaluate(whole, *test), evaluate(small, *test)
    assert after.accuracy > before.accuracy - 0.03
    assert after.calibration_error < before.calibration_error + 0.03
    assert small.agreement_ == (
        np.mean(small.predict(test.texts) == whole.predict(test.texts)),
        2000,
    )


def test_no_budget_is_exceeded(file_of):
    whole = AutoNaiveBayes().fit(*generate(300, 5))
    whole.metadata["note"] = "é" * 100
    for size in np.geomspace(4000, 60_000, 12).astype(int):
        small = whole.compressed(size / 1e6, ["baba", "beba", "biba"])
        assert len(file_of(small)) <= size
        assert small.metadata == whole.metadata


def test_agreement_is_given_only_for_new_texts_and_is_saved(tmp_path):
    corpus = generate(100)
    whole = AutoNaiveBayes().fit(*corpus)
    assert whole.compressed().agreement_ is None
    assert whole.compressed(1, corpus.texts).agreement_ is None
    whole.compressed(1, iter([*corpus.texts, "baba anew"])).save(tmp_path / "small.tb")
    assert load(tmp_path / "small.tb").agreement_ == (1, 1)


def test_its_explanations_add_up_to_its_answers(kind):
    train, test = corpora(3)
    small = kind().fit(*train).compressed(0.01)
    for text, proba in zip(test.texts[:20], small.predict_proba(test.texts[:20]), strict=True):
        explanation = small.explain(text)
        evidence = sum(each.evidence for each in explanation.contributions)
        second, first = np.log(np.sort(proba)[-2:])
        assert explanation.prior + explanation.absence + evidence == pytest.approx(first - second)
    assert all(small.reasons(test.texts[:20]))
    for label, features in small.top_features(3).items():
        assert small.predict([" ".join(name for name, _ in features)]) == [label]
    table = small.feature_table()
    assert {name.partition("(")[0] for name in table.column_names} == {"feature", "ratio", "lambda"}


def test_it_is_the_same_after_any_history_and_later_changes_leave_it_alone(file_of, reopened):
    corpus, extra = generate(200, 4), (["kestrel clinic"] * 3, ["a private class"] * 3)
    whole = NaiveBayes(ngrams=2).fit(*corpus.take(slice(100, None))).partial_fit(*extra)
    whole.merge(NaiveBayes(ngrams=2).fit(*corpus.take(slice(100)))).forget(*extra)
    small, fresh = whole.compressed(0.004), NaiveBayes(ngrams=2).fit(*corpus).compressed(0.004)
    whole.partial_fit(*extra)
    assert small.feature_table()["feature"] == fresh.feature_table()["feature"]
    assert_allclose(small.predict_proba(corpus.texts), fresh.predict_proba(corpus.texts), atol=1e-9)
    assert file_of(reopened(small)) == file_of(small)


def test_it_keeps_no_fingerprints(file_of):
    corpus = generate(50)
    whole = AutoNaiveBayes().fit(*corpus)
    small = whole.compressed()
    assert whole.answer(corpus.texts).learnt.all()
    assert not small.answer(corpus.texts).learnt.any()
    kept = file_of(small) + pickle.dumps(small)
    fingerprints = safetensors.numpy.load(file_of(whole))["fingerprints"][:, 0]
    assert not any(each.tobytes() in kept for each in fingerprints)


def test_what_it_cannot_do_is_refused_with_the_remedy(kind):
    whole = kind().fit(*generate(100))
    small = whole.compressed()
    for change in (
        lambda: small.fit(*TINY),
        lambda: small.partial_fit(*TINY),
        lambda: small.forget(*TINY),
        lambda: small.relabel(*TINY, TINY.labels),
        lambda: small.merge(whole),
        lambda: whole.merge(small),
        small.compressed,
    ):
        with pytest.raises(ChangeError, match="the original"):
            change()
    for need in (
        lambda: small.predict(["baba"], precision=0.9),
        lambda: small.shares(["baba"]),
        lambda: small.answer(["baba"]).familiar,
    ):
        with pytest.raises(SettingsError, match="compressed"):
            need()


def test_a_budget_that_cannot_be_met_names_one_that_can(file_of):
    whole = NaiveBayes().fit(*generate(200, 40))
    with pytest.raises(SettingsError, match="cannot fit") as refusal:
        whole.compressed(0.001)
    least = float(str(refusal.value).split(" MB")[0].split()[-1])
    assert len(file_of(whole.compressed(least))) <= least * 1e6
    for wrong in (0, -1, float("nan"), "1", None):
        with pytest.raises(SettingsError, match="max_mb"):
            whole.compressed(wrong)
    for empty in (NaiveBayes(), NaiveBayes().partial_fit(["", ""], ["a", "b"])):
        with pytest.raises(NotFittedError):
            empty.compressed()


# Kernels check no bounds, so this runs in a process of its own, which must survive.
CORRUPTION = """
import json, sys, zlib
import numpy as np
import textbayes
from corpus import generate
from textbayes.errors import ModelFileError, NotFittedError
from textbayes.model import file

path, corpus, random = sys.argv[1], generate(12, 5, words=20), np.random.default_rng(0)
getattr(textbayes, sys.argv[2])(**json.loads(sys.argv[3])).fit(*corpus).compressed().save(path)
description, arrays = file.read(path)

def wrong_files():
    for name, array in arrays.items():
        for wrong in (array[1:], array[:0], array[None], np.full(array.shape, np.nan)):
            yield description, arrays | {name: wrong}
        plain = bytearray(zlib.decompress(array) if name.startswith("packed") else b"")
        wrongs = [plain[4:], plain[:0], plain * 2] if plain else []
        for _ in range(30 * bool(plain)):
            wrongs.append(plain.copy())
            wrongs[-1][random.integers(len(plain))] = random.choice([0, 1, 2, 3, 12, 20, 255])
        for wrong in wrongs:
            yield description, arrays | {name: np.frombuffer(zlib.compress(wrong), np.uint8)}
    for part in ("method", "text"):
        for key in description[part]:
            for wrong in (None, 1, -1, 1e308, float("nan"), "english", [], ["x", 1], [9, -1]):
                yield description | {part: description[part] | {key: wrong}}, arrays

opened = refused = 0
for saved in wrong_files():
    file.write(path, *saved)
    try:
        model = textbayes.load(path)
    except ModelFileError:
        refused += 1
        continue
    opened += 1
    assert np.isfinite(model.predict_proba([*corpus.texts, "unheard of"])).all()
    model.explain(corpus.texts[0]), model.top_features(), model.save(path)
print(opened, refused)
"""


@pytest.mark.parametrize(
    ("name", "options"),
    [("AutoNaiveBayes", {}), ("NaiveBayes", {"weighting": "tfidf", "ngrams": 3})],
)
def test_wrong_contents_are_refused_or_work(name, options, tmp_path, run_python):
    counts = run_python(CORRUPTION, tmp_path / "small.tb", name, json.dumps(options))
    assert min(map(int, counts)) > 20


def test_it_keeps_what_vectors_say_of_words_that_it_never_learnt(tmp_path, reopened):
    random, path = np.random.default_rng(0), tmp_path / "vectors.txt"
    sides = [[word(number) for number in range(side, 200, 2)] for side in (0, 1)]
    lines = [
        f"{each} {' '.join(map(str, random.normal(2 * side - 1, 1, 8)))}"
        for side in (0, 1)
        for each in sides[side]
    ]
    path.write_text("\n".join(lines), "utf-8")
    texts = [" ".join(random.choice(sides[row % 2][:50], 3)) for row in range(40)]
    whole = AutoNaiveBayes(vectors=path).fit(texts, [row % 2 for row in range(40)])
    small, unseen = reopened(whole.compressed()), sides[0][50:] + sides[1][50:]
    assert_allclose(small.predict_proba(unseen), whole.predict_proba(unseen), atol=0.02)
    assert small.score(unseen, [0] * 50 + [1] * 50) > 0.9


def tagged(rows, seed):
    """Each text joins those of up to three classes."""
    corpus = generate(3 * rows, 8, words=1500, signal=0.6, seed=seed)
    parts = [corpus.take(slice(3 * row, 3 * row + 1 + row % 3)) for row in range(rows)]
    return [" ".join(each.texts) for each in parts], [sorted(set(each.labels)) for each in parts]


def test_several_labels(kind, reopened, file_of):
    whole, (texts, _) = kind().fit(*tagged(1500, 0)), tagged(500, 1)
    roomy = reopened(whole.compressed())
    assert (roomy.multilabel_, roomy.threshold_) == (True, whole.threshold_)
    assert roomy.vocabulary_size_ == whole.vocabulary_size_
    assert_allclose(roomy.predict_proba(texts), whole.predict_proba(texts), atol=0.02)

    budget = len(file_of(roomy)) * 0.75
    small = whole.compressed(budget / 1e6, texts)
    assert len(file_of(small)) <= budget
    pairs = zip(small.predict(texts), whole.predict(texts), strict=True)
    assert 0.8 < small.agreement_.share == np.mean([set(a) == set(b) for a, b in pairs])
    assert small.explain(texts[0], label="class 03").log_odds == pytest.approx(
        small.decision_function(texts[:1])[0, 3]
    )


def test_a_model_of_a_matrix_of_labels_still_answers_with_one():
    texts, matrix = ["good", "bad", "good bad"], np.array([[1, 0, 0], [0, 0, 1], [1, 0, 1]])
    whole = NaiveBayes().fit(texts, matrix)
    assert_array_equal(whole.compressed().predict(texts), whole.predict(texts))
