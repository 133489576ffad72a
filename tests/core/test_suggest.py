"""Which texts `suggest` picks, and that learning them leaves a model honest."""

import numpy as np
import pyarrow as pa
import pytest
from corpus import TINY, generate, tagged

from textbayes import AutoNaiveBayes, NaiveBayes
from textbayes.errors import SettingsError

SEED, POOL, TEST = (generate(rows, 3, signal=0.5, seed=rows) for rows in (150, 20_000, 3000))


@pytest.fixture(scope="module")
def model():
    return AutoNaiveBayes().fit(*SEED)


@pytest.mark.parametrize("kind", [AutoNaiveBayes, NaiveBayes])
def test_the_picks_are_doubtful(kind):
    model = kind().fit(*SEED)
    picks, proba = model.suggest(POOL.texts, 50), np.sort(model.predict_proba(POOL.texts))
    leads = proba[:, -1] / proba[:, -2]
    assert len(set(picks)) == 50
    assert leads[picks].max() < np.quantile(leads, 0.05)


def test_the_picks_do_not_depend_on_how_the_pool_comes(model):
    picks = model.suggest(POOL.texts, 30).tolist()
    assert model.suggest(iter(POOL.texts), 30).tolist() == picks
    parts = [POOL.texts[start : start + 700] for start in range(0, len(POOL.texts), 700)]
    assert model.suggest(pa.chunked_array(parts), 30).tolist() == picks


def test_a_long_list_is_chosen_block_by_block(model):
    assert len(set(model.suggest(POOL.texts, 401))) == 401


def test_empty_texts_learnt_ones_and_copies_are_never_picked(model):
    new, long = POOL.texts[:40], " ".join(POOL.texts[40:44])
    pool = ["", " ", *SEED.texts, *new, *map(str.upper, new), long, f"Re: {long}", f"{long} id7"]
    picks = [pool[row].lower() for row in model.suggest(pool, 1000)]
    assert sorted(pick for pick in picks if long not in pick) == sorted(new)
    assert len(picks) == 41
    assert model.suggest([]).tolist() == model.suggest(SEED.texts).tolist() == []


def test_neither_one_template_nor_junk_crowds_out_the_rest(model):
    doubtful = POOL.texts[model.suggest(POOL.texts, 1)[0]].split()
    fillings = [" ".join([*doubtful[:2], str(number), *doubtful[2:]]) for number in range(5000)]
    junk = [f"zz{number} qq{number}" for number in range(5000)]
    picks = model.suggest([*POOL.texts[:1000], *fillings, *junk], 20)
    assert np.count_nonzero(picks >= 1000) <= 1


def test_each_kind_of_doubtful_text_gets_a_pick():
    model = AutoNaiveBayes().fit(["good fun", "bad dull", "the a of", "the a of"], [1, 0, 1, 0])
    topics = [f"{t}ish {t}ery {t}ling {t}ness".split() for t in ("cat", "tax", "sky")]
    pool = [
        f"{start} {' '.join(np.roll(words, turn)[:3])}"
        for words, start in zip(topics, ("the", "a", "of"), strict=True)
        for turn in range(4)
    ]
    assert sorted(model.suggest(pool, 3) // 4) == [0, 1, 2]


@pytest.mark.parametrize("count", [0, 1.5, None, 10**9])
def test_a_bad_count_is_refused(count):
    with pytest.raises(SettingsError, match="count is"):
        AutoNaiveBayes().fit(*TINY).suggest(["good"], count)


@pytest.mark.parametrize("saved", [False, True])
@pytest.mark.parametrize(("rounds", "count"), [(1, 600), (6, 100), (80, 2)])
def test_picked_texts_give_no_false_estimate_and_no_timid_model(rounds, count, saved, reopened):
    model = AutoNaiveBayes().fit(*SEED)
    for _ in range(rounds):
        pool = POOL.take(slice(min(100 * count, 20_000) + 1000))
        model.partial_fit(*pool.take(model.suggest(pool.texts, count)))
        model = reopened(model) if saved else model
    assert model.tuning_.accuracy is None
    assert model.answer(TEST.texts).confidence.mean() == pytest.approx(model.score(*TEST), abs=0.05)


def test_with_several_labels_picks_lie_at_the_threshold_and_give_no_estimate():
    (texts, lists), seed = tagged(8000, labels=5, seed=1), tagged(400, labels=5, seed=0)
    model = AutoNaiveBayes().fit(*seed)
    assert model.tuning_.micro_f1 is not None
    picks = model.suggest(texts, 150)
    distances = abs(model.predict_proba(texts) - model.threshold_).min(axis=1)
    assert distances[picks].max() < np.quantile(distances, 0.25)
    model.partial_fit([texts[row] for row in picks], [lists[row] for row in picks])
    assert model.tuning_.micro_f1 is None


def test_texts_that_nobody_picked_still_give_an_estimate():
    model = AutoNaiveBayes().fit(*SEED)
    for rows in np.split(np.arange(900), [*range(1, 200), 500]):
        model.partial_fit(*POOL.take(rows)).predict(["baba"])
    assert model.tuning_.accuracy == pytest.approx(model.score(*TEST), abs=0.03)
