"""Learning, forgetting and merging are exact, and all or nothing."""

import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from corpus import TINY, Corpus, generate, word
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from safetensors.numpy import load as arrays_of

from textbayes import AutoNaiveBayes, NaiveBayes, load
from textbayes.errors import ChangeError, DataError, NotFittedError, SettingsError

WORDS = ["good", "bad", "not", "likes", "liked", "the", ",", "手", "👍", "incomprehensibilities"]
PROBES = ["", "qqq", *WORDS, " ".join(WORDS), "not good not bad"]
LABELS = st.sampled_from("abcdef")
TEXTS = st.lists(st.sampled_from(WORDS), max_size=5).map(" ".join)
ROWS = st.lists(st.tuples(TEXTS, LABELS, st.sampled_from([1, 1, 0, 0.3, 7])), max_size=5)
ANCHORS = [("good", "c", 1), ("bad", "d", 1)]  # never forgotten, so that one fit is possible
OPTIONS = st.fixed_dictionaries(
    {
        "variant": st.sampled_from(["multinomial", "complement", "bernoulli"]),
        "weighting": st.sampled_from(["count", "binary"]),
        "ngrams": st.sampled_from([1, 2, 3]),
        "negation": st.booleans(),
        "stem": st.sampled_from([None, "english"]),
        "stop_words": st.sampled_from([None, ["the"]]),
        "lexicon": st.sampled_from([None, {"good": 1, "lik*": 1, "bad": -1}]),
        "class_prior": st.sampled_from([None, "uniform"]),
        "class_weight": st.sampled_from([None, "balanced", {"c": 3}]),
    }
)
STEPS = st.sampled_from(["learn", "forget", "relabel", "merge", "merge into", "load", "pickle"])


def columns(rows):
    return [[row[column] for row in rows] for column in range(3)]


def counts_in(file):
    """All arrays but the left-out scores, which depend on when each text was scored."""
    return {name: array for name, array in arrays_of(file).items() if not name.startswith("case_")}


def history(data, new_model, path):
    """Yield a model after each random change, with the rows that it should hold."""
    model, rows = new_model().fit(*columns(ANCHORS)), []
    for step in data.draw(st.lists(STEPS, min_size=2, max_size=10)):
        if step in ("forget", "relabel"):
            rows, cut = data.draw(st.permutations(rows)), data.draw(st.integers(0, len(rows)))
            (texts, was, weights), rows = columns(rows[cut:]), rows[:cut]
            if step == "forget":
                model.forget(texts, was, weights)
            else:
                labels = [data.draw(LABELS) for _ in texts]
                model.relabel(texts, was, labels, weights)
                rows += zip(texts, labels, weights, strict=True)
        elif step == "load":
            model.save(path)
            model = load(path)
        elif step == "pickle":
            model = pickle.loads(pickle.dumps(model))
        else:
            added = data.draw(ROWS)
            rows += added
            learner = (model if step == "learn" else new_model()).partial_fit(*columns(added))
            if step != "learn":
                model = model.merge(learner) if step == "merge" else learner.merge(model)
        if data.draw(st.booleans()):  # weights also have to catch up on several changes at once
            yield model, ANCHORS + rows
    yield model, ANCHORS + rows


@settings(max_examples=150)
@given(options=OPTIONS, data=st.data())
def test_any_history_equals_one_fit(options, data, file_of, tmp_path_factory):
    path = tmp_path_factory.getbasetemp() / "history.tb"
    for model, rows in history(data, lambda: NaiveBayes(**options), path):
        expected = NaiveBayes(**options).fit(*columns(rows))
        assert file_of(model) == file_of(expected)
        assert model.vocabulary_size_ == expected.vocabulary_size_
        assert_allclose(
            model.predict_joint_log_proba(PROBES), expected.predict_joint_log_proba(PROBES), 1e-9
        )
        assert_array_equal(model.answer(PROBES).known, expected.answer(PROBES).known)
        assert model.explain(PROBES[-2]).unknown == expected.explain(PROBES[-2]).unknown


@settings(max_examples=60)
@given(data=st.data())
def test_any_history_gives_the_self_tuning_model_the_counts_of_one_fit(
    data, file_of, tmp_path_factory
):
    path = tmp_path_factory.getbasetemp() / "history.tb"
    for model, rows in history(data, AutoNaiveBayes, path):
        expected = counts_in(file_of(AutoNaiveBayes().fit(*columns(rows))))
        np.testing.assert_equal(counts_in(file_of(model)), expected)
        proba = model.predict_proba(PROBES)
        assert_allclose(proba.sum(axis=1), 1)
        # What is forgotten but still has a place in memory must not count.
        assert_allclose(pickle.loads(pickle.dumps(model)).predict_proba(PROBES), proba, atol=1e-4)


@pytest.mark.parametrize("variant", ["multinomial", "complement", "bernoulli"])
def test_a_long_stream_of_single_texts_equals_one_fit(variant):
    """Tables grow, rows widen and move, and the weights follow each step."""
    corpus, probes = generate(400, 40, words=3000), generate(30, 40, words=3000, seed=1).texts
    model = NaiveBayes(variant, ngrams=2).fit(*corpus.take([0, 1]))
    for row in range(2, 400):
        model.partial_fit(*corpus.take([row])).predict(probes[:1])
    for row in range(0, 400, 2):
        model.forget(*corpus.take([row])).predict(probes[:1])
    expected = NaiveBayes(variant, ngrams=2).fit(*corpus.take(slice(1, None, 2)))
    assert_allclose(model.predict_joint_log_proba(probes), expected.predict_joint_log_proba(probes))
    assert model.top_features(3).keys() == expected.top_features(3).keys()


def test_new_words_and_classes_may_arrive_later(file_of):
    later = Corpus(["superb", "invoice"], ["pos", "billing"])
    model = NaiveBayes().fit(*TINY).partial_fit(*later)
    assert file_of(model) == file_of(NaiveBayes().fit(*TINY.plus(later)))


def test_a_forgotten_class_is_gone(kind):
    model = kind().fit(*TINY).partial_fit(["refund"], ["sales"]).forget(["refund"], ["sales"])
    assert not model.explain("refund").known
    model.partial_fit(["refund"], ["billing"])
    assert model.classes_.tolist() == ["billing", "neg", "pos"]
    assert model.predict(["refund"]).tolist() == ["billing"]


def test_a_model_may_forget_everything_and_start_again(kind, tmp_path):
    kind().fit(*TINY).forget(*TINY).save(tmp_path / "empty.tb")
    model = load(tmp_path / "empty.tb")
    assert (model.class_documents_, model.vocabulary_size_) == ({}, 0)
    with pytest.raises(NotFittedError, match="no class"):
        model.predict(["good"])
    assert model.partial_fit(*TINY).predict(["good", "bad"]).tolist() == ["pos", "neg"]


def test_merging_leaves_the_other_model_alone_even_if_it_is_the_same(kind, file_of):
    model, other = kind().fit(*TINY), kind().fit(["invoice", "fun"], ["billing", "pos"])
    before = file_of(other)
    model.merge(other).forget(["invoice"], ["billing"])
    assert file_of(other) == before
    assert model.merge(model).class_documents_ == {"neg": 2, "pos": 4}


def broken_stream():
    yield from ["fine"] * 9000
    raise DataError("the source broke")


REFUSALS = {
    "a word of another class": (lambda m: m.forget(["good dull"], ["pos"]), "not seen 'dull'"),
    "an unknown word": (lambda m: m.forget(["good qqq"], ["pos"]), "not seen 'qqq'"),
    "an unknown class": (lambda m: m.forget(["good fun"], ["other"]), "no such class"),
    "twice": (lambda m: m.forget(["good fun"] * 2, ["pos"] * 2), "that often"),
    "half a text": (lambda m: m.forget(["good"], ["pos"]), "cannot have learnt"),
    "too many texts": (lambda m: m.forget(["good fun", ""], ["pos"] * 2), "that many texts"),
    "another weight": (lambda m: m.forget(["good fun"], ["pos"], [0.5]), "these weights"),
    "one bad row of two": (lambda m: m.forget(TINY.texts, ["pos", "pos"]), "cannot have learnt"),
    "a wrong old label": (lambda m: m.relabel(["good fun"], ["neg"], ["pos"]), "as 'neg'"),
    "a new label's type": (lambda m: m.relabel(["good fun"], ["pos"], [1]), "different types"),
    "a label's type": (lambda m: m.partial_fit(["new"], [1]), "different types"),
    "a late null": (lambda m: m.partial_fit(["new"] * 9000 + [None], ["x"] * 9001), "row 9000"),
    "a broken stream": (lambda m: m.partial_fit(broken_stream(), ["x"] * 9001), "source broke"),
    "a huge weight": (lambda m: m.partial_fit(["new"], ["x"], [1e15]), "limit"),
    "a failed fit": (lambda m: m.fit(["new"], ["x"]), "one class"),
    "other labels": (lambda m: m.merge(type(m)().fit(TINY.texts, [0, 1])), "different types"),
    "other settings": (lambda m: m.merge(type(m)(lexicon={"a": 1}).fit(*TINY)), "lexicon"),
    "other weights": (lambda m: m.merge(type(m)(class_weight=[1, 2]).fit(*TINY)), "class_weight"),
    "no model": (lambda m: m.merge("model.tb"), "one kind"),
}


@pytest.mark.parametrize(("change", "cause"), REFUSALS.values(), ids=REFUSALS)
def test_a_refused_change_changes_nothing(kind, change, cause, file_of):
    model = kind().fit(*TINY)
    before, proba = file_of(model), model.predict_proba(PROBES)
    with pytest.raises((ChangeError, DataError), match=cause):
        change(model)
    assert file_of(model) == before
    assert_allclose(model.predict_proba(PROBES), proba)


@pytest.mark.parametrize(
    "options",
    [{"alpha": 2}, {"variant": "complement"}, {"ngrams": 2}, {"stem": "english"}, {"strip": "web"}],
    ids=str,
)
def test_merging_names_the_setting_that_differs(options):
    with pytest.raises(ChangeError, match=f"differ in {next(iter(options))}"):
        NaiveBayes().fit(*TINY).merge(NaiveBayes(**options).fit(*TINY))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"weighting": "tfidf"}, "tf-idf"),
        ({"min_count": 2}, "pruned"),
        ({"max_features": 3}, "pruned"),
    ],
)
def test_what_cannot_change_exactly_says_why(options, cause, tmp_path):
    NaiveBayes(**options).fit(*TINY.plus(TINY)).save(tmp_path / "model.tb")
    model = load(tmp_path / "model.tb")
    for change in (
        lambda: model.partial_fit(*TINY),
        lambda: model.forget(*TINY),
        lambda: model.relabel(*TINY, TINY.labels[::-1]),
        lambda: NaiveBayes().fit(*TINY).merge(model),
        lambda: NaiveBayes(**options).partial_fit(*TINY),
    ):
        with pytest.raises(ChangeError, match=cause):
            change()


def test_a_parameter_that_changed_after_the_fit_stops_changes_until_it_is_set_back():
    model = NaiveBayes(class_weight={"pos": 2}).fit(*TINY).set_params(alpha=2, n_jobs=1)
    with pytest.raises(SettingsError, match="alpha has changed"):
        model.partial_fit(*TINY)
    model.set_params(alpha=1, class_weight={"pos": 2}).partial_fit(*TINY)
    assert model.class_documents_ == {"neg": 2, "pos": 2}


def test_given_priors_must_cover_a_new_class(file_of):
    model = NaiveBayes(class_prior={"pos": 0.9, "neg": 0.1}).fit(*TINY)
    before = file_of(model)
    with pytest.raises(SettingsError, match="no prior for 'billing'"):
        model.relabel(["good fun"], ["pos"], ["billing"])
    assert file_of(model) == before


def test_asking_changes_nothing(kind, file_of):
    model = kind().fit(*TINY)
    before = file_of(model)
    model.predict(["qqq"]), model.explain("zzz"), model.reasons(["xxx"]), model.score(["y"], ["y"])
    assert (file_of(model), model.explain("qqq").known) == (before, False)


def test_each_answer_comes_from_one_whole_state():
    """Each lesson brings a class and new words, so the number of classes tells the state."""
    lessons = [([f"good {word(n)} {word(n + 50)}"] * 20, [f"z{n:02}"] * 20) for n in range(30)]
    probes = [f"good {word(n)}" for n in range(30)]
    model = NaiveBayes(ngrams=2).fit(*TINY)
    states = [model.predict_proba(probes)]
    states += [model.partial_fit(*lesson).predict_proba(probes) for lesson in lessons]
    model.fit(*TINY)
    answered, done, seen = threading.Semaphore(0), threading.Event(), set()

    def predict(rows):
        while not done.is_set():
            proba = model.predict_proba(probes[:rows])
            answered.release()
            seen.add(proba.shape[1])
            assert_allclose(proba, states[proba.shape[1] - 2][:rows])

    with ThreadPoolExecutor(8) as pool:
        readers = pool.map(predict, [1, 30] * 4)
        try:
            for lesson in lessons:
                model.partial_fit(*lesson)
                assert answered.acquire(timeout=60)
            for lesson in reversed(lessons):
                model.forget(*lesson)
        finally:
            done.set()
        list(readers)
    assert len(seen) > 1


def test_threads_that_learn_at_once_lose_nothing(kind, file_of):
    corpus, model = generate(400, 5), kind()
    parts = [corpus.take(slice(start, None, 40)) for start in range(40)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda part: model.partial_fit(*part), parts))
    np.testing.assert_equal(counts_in(file_of(model)), counts_in(file_of(kind().fit(*corpus))))


MANY_CLASSES = """
import resource, sys
import textbayes
from corpus import word

texts = [" ".join(word(10 * label + n) for n in range(10)) for label in range(10_000)]
model = getattr(textbayes, sys.argv[1])().fit(texts, range(10_000))
model.partial_fit(["one more"], [10_000]).save(sys.argv[2])
model = textbayes.load(sys.argv[2])
words = [text.split()[0] for text in texts]  # short, so that very many fit in a chunk
print(model.score(texts, range(10_000)), textbayes.evaluate(model, words, range(10_000)).accuracy)
assert model.predict_top(words)[0][:, 0].tolist() == list(range(10_000))
assert model.reasons(words[:5000])[0] == words[:1]
if sys.platform == "linux":  # where ru_maxrss starts at the peak of the parent, which is pytest
    print(1024 * int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]))
else:
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""


def test_ten_thousand_classes_fit_in_a_gigabyte(kind, run_python, tmp_path):
    *accuracies, peak = run_python(MANY_CLASSES, kind.__name__, tmp_path / "model.tb")
    assert accuracies == ["1.0", "1.0"]
    assert int(peak) < 1e9
