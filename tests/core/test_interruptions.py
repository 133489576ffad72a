"""An interrupt leaves the old model or the new, and no use of a model can wedge it."""

import signal
import sys
import threading
import time
from contextlib import suppress
from itertools import count

import numpy as np
import pytest
from corpus import TINY, Corpus, generate
from numpy.testing import assert_allclose, assert_array_equal

from textbayes import NaiveBayes
from textbayes.errors import ChangeError

MOMENTS = 40
PROBES = generate(10, 4, seed=2).texts


def with_lists(corpus):
    return Corpus(corpus.texts, [[label, label[-1]] for label in corpus.labels])


def change_of(name, kind, old, new):
    some, other = old.take(slice(30)), kind().fit(*new)
    return {
        "fit": lambda model: model.fit(*new),
        "partial_fit": lambda model: model.partial_fit(*new),
        "forget": lambda model: model.forget(*some),
        "relabel": lambda model: model.relabel(*some, new.labels[:30]),
        "merge": lambda model: model.merge(other),
    }[name]


def interrupted(work, moment):
    """Raise where Python looks for signals: as a function starts, or a built-in one returns.

    Returns how many such moments passed.
    """
    moments = count()

    def watch(_, event, __):
        if event in ("call", "c_return") and next(moments) == moment:
            raise KeyboardInterrupt

    with suppress(KeyboardInterrupt):
        try:
            sys.setprofile(watch)
            work()
        finally:
            sys.setprofile(None)
    return next(moments)


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")  # in a finaliser
@pytest.mark.parametrize("labelled", [lambda corpus: corpus, with_lists], ids=["one", "several"])
@pytest.mark.parametrize("name", ["fit", "partial_fit", "forget", "relabel", "merge"])
def test_a_change_and_the_tuning_after_it_may_stop_at_any_moment(kind, name, labelled, file_of):
    old, new = labelled(generate(60, 3)), labelled(generate(50, 4, words=500, seed=1))
    change = change_of(name, kind, old, new)
    states = [kind().fit(*old), change(kind().fit(*old))]
    files, answers = list(map(file_of, states)), [each.predict_proba(PROBES) for each in states]
    applied = set()
    for work in (change, lambda model: change(model).predict(PROBES)):
        total = interrupted(lambda: work(states[0]), None)  # noqa: B023
        for moment in np.linspace(0, total, MOMENTS // 2, dtype=int):
            model = kind().fit(*old)
            interrupted(lambda: work(model), moment)  # noqa: B023
            applied.add(is_new := model.revision_ - 1)
            assert file_of(model) == files[is_new]
            assert_allclose(model.predict_proba(PROBES), answers[is_new])
        states[0] = kind().fit(*old)
    assert applied == {0, 1}


def test_real_signals_in_the_middle_of_a_large_merge(file_of, reopened):
    options = {"words": 50_000, "longest": 30}
    old, other = (NaiveBayes(ngrams=2).fit(*generate(3000, 5, seed=s, **options)) for s in (0, 1))
    model = reopened(old).merge(other)
    files, model, start = [file_of(old), file_of(model)], reopened(old), time.perf_counter()
    model.merge(other)
    seconds, interrupts = time.perf_counter() - start, 0
    usual = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        for delay in np.linspace(1e-5, seconds, MOMENTS):
            model = reopened(old)
            try:
                signal.setitimer(signal.ITIMER_REAL, delay)
                model.merge(other)
                signal.setitimer(signal.ITIMER_REAL, 0)
            except KeyboardInterrupt:
                interrupts += 1
            assert file_of(model) == files[model.revision_ - 1]
    finally:
        signal.signal(signal.SIGALRM, usual)
    assert interrupts


def test_learning_inside_a_generator_that_is_being_predicted_is_refused(kind):
    model, unfitted = kind().fit(*TINY), kind()

    def texts(learner):
        learner.partial_fit(*TINY)
        yield from TINY.texts

    for use in (model.predict, model.predict_proba, model.reasons):
        with pytest.raises(ChangeError, match="learn between them"):
            use(texts(model))
    with pytest.raises(ChangeError, match="first texts"):
        unfitted.partial_fit(texts(unfitted), TINY.labels)
    assert model.partial_fit(texts(model), TINY.labels).class_documents_ == {"neg": 3, "pos": 3}


def test_a_generator_may_predict_while_another_thread_waits_to_learn():
    model = NaiveBayes().fit(*TINY)
    learner = threading.Thread(target=model.partial_fit, args=[["good"] * 9, ["neg"] * 9])

    def texts():
        learner.start()
        while not model._model.guard._waiting_changes:
            time.sleep(0.001)
        assert [*model.predict(["good"]), *model.predict(["good"] * 2)] == ["pos"] * 3
        yield "good"

    assert model.predict(texts()) == ["pos"]
    learner.join()
    assert model.predict(["good"]) == ["neg"]


@pytest.mark.parametrize("texts", [["good"], ["good", "bad"]])
def test_editing_an_answer_changes_no_later_one(kind, texts):
    model = kind().fit(*TINY)
    expected = model.predict_proba(texts)
    arrays = *model.answer(texts, "proba")[:-1], *model.predict_top(texts), model.predict(texts)
    for array in (*arrays, model.classes_, model.predict_proba(texts)):
        array[...] = 0
    assert model.predict(texts)[0] == "pos"
    assert_array_equal(model.predict_proba(texts), expected)
