"""Promises, thresholds, familiarity, shares and comparisons, against new rows and SciPy."""

import pickle
import re
from pathlib import Path

import numpy as np
import pytest
from corpus import TINY, generate
from scipy import stats
from sklearn import metrics

import textbayes
from textbayes import AutoNaiveBayes, NaiveBayes, compare, evaluate
from textbayes.deciding.bounds import interval, lower_bound
from textbayes.errors import DataError, DriftWarning, PrecisionWarning, SettingsError
from textbayes.scoring.familiarity import typicality
from textbayes.tuning.cases import COVERAGE, TOKENS

TRAIN, TEST = generate(2000, 3, signal=0.4), generate(20_000, 3, signal=0.4, seed=99)
TRUTH = np.array(TEST.labels, object)
FOREIGN = generate(500, 3, words=5000, seed=5).texts


def reopened(model):
    return pickle.loads(pickle.dumps(model))


def fitted(rows=slice(None), **options):
    return reopened(AutoNaiveBayes(**options).fit(*TRAIN.take(rows)))


FIRST, SECOND = slice(1000), slice(1000, None)
HISTORIES = {
    "fit": fitted,
    "learnt": lambda: fitted(FIRST).partial_fit(*TRAIN.take(SECOND)),
    "merged": lambda: fitted(FIRST).merge(fitted(SECOND)),
    "forgot a little": lambda: fitted().forget(*TRAIN.take(slice(60))),
    "forgot half": lambda: AutoNaiveBayes().fit(*TRAIN).forget(*TRAIN.take(FIRST)),
    "repeated": lambda: AutoNaiveBayes().fit(TRAIN.texts * 5, TRAIN.labels * 5),
    "class weights": lambda: fitted(class_weight={"class 02": 4}),
}


@pytest.fixture(scope="module")
def model():
    return fitted()


@pytest.fixture(scope="module", params=HISTORIES)
def changed(request):
    return reopened(HISTORIES[request.param]())


def precision_of(given, rows=None):
    rows = np.not_equal(given, None) if rows is None else rows
    return np.mean(given[rows] == TRUTH[rows]), rows.mean()


@pytest.mark.parametrize(("hits", "rows"), [(0, 1), (1, 1), (38, 40), (40, 40), (9000, 10_000)])
def test_bounds_are_scipys(hits, rows):
    two, one = (stats.binomtest(hits, rows, alternative=way) for way in ("two-sided", "greater"))
    assert interval(hits, rows) == pytest.approx(tuple(two.proportion_ci(method="wilsoncc")))
    assert lower_bound(hits / rows, rows) == pytest.approx(one.proportion_ci(0.99, "wilsoncc").low)


def test_a_promise_holds_and_answers_many_rows(changed):
    assert changed.score(*TEST) < 0.89
    precision, answered = precision_of(changed.predict(TEST.texts, precision=0.9))
    assert 0.9 <= precision < 0.96
    assert answered > 0.25


@pytest.mark.filterwarnings("ignore::textbayes.errors.PrecisionWarning")
def test_a_promise_from_few_rows_seldom_fails():
    given = [
        AutoNaiveBayes()
        .fit(*generate(400, 3, signal=0.4, seed=seed))
        .predict(TEST.texts, precision=0.8)
        for seed in range(30)
    ]
    kept = [precision_of(each)[0] >= 0.8 for each in given if np.not_equal(each, None).any()]
    assert len(kept) >= 25
    assert np.mean(kept) >= 0.9


def test_a_promise_for_one_class_leaves_the_others_alone(model):
    given, plain = model.predict(TEST.texts, precision={"class 02": 0.9}), model.predict(TEST.texts)
    assert precision_of(plain, plain == "class 02")[0] < 0.89
    assert precision_of(given, given == "class 02")[0] >= 0.9
    others = (plain != "class 02") & model.answer(TEST.texts).familiar
    assert (given[others] == plain[others]).all()
    both = model.predict(TEST.texts, precision={None: 0.85, "class 02": 0.9})
    assert precision_of(both)[0] >= 0.85
    assert precision_of(both, both == "class 02")[0] >= 0.9


def test_too_few_rows_are_told_how_many_it_takes():
    rows = generate(2000, signal=0.95)
    with pytest.warns(PrecisionWarning, match="take about") as caught:
        given = AutoNaiveBayes().fit(*rows.take(slice(100))).predict(rows.texts, precision=0.99)
    assert set(given) == {None}
    needed = int(re.search(r"about (\d+)", str(caught[0].message))[1])
    assert 459 <= needed < 1000  # 0.99 ** 459 is 1 %
    more = AutoNaiveBayes().fit(*rows.take(slice(2 * needed)))
    assert set(more.predict(rows.texts, precision=0.99)) >= set(more.classes_)


def test_noise_is_promised_nothing():
    noise = AutoNaiveBayes().fit(*generate(1000, signal=0))
    with pytest.warns(PrecisionWarning, match="Ask for less"):
        assert set(noise.predict(TEST.texts, precision=0.9)) == {None}


def test_a_change_moves_the_promise():
    model, texts = AutoNaiveBayes().fit(*TRAIN.take(slice(500))), TEST.texts[:500]
    before = model.predict(texts, precision=0.8).tolist()
    after = model.partial_fit(*TRAIN.take(slice(500, None))).predict(texts, precision=0.8).tolist()
    assert after == reopened(model).predict(texts, precision=0.8).tolist()
    assert after.count(None) < before.count(None)
    assert after[:30] == [model.predict([text], precision=0.8)[0] for text in texts[:30]]


def test_a_class_is_given_exactly_when_it_reaches_its_threshold(kind):
    model = kind().fit(*TRAIN)
    proba = model.predict_proba(TEST.texts)
    for level in (0.1, 0.9):
        given = model.predict(TEST.texts, thresholds={"class 02": level})
        expected = np.where(proba[:, 2] >= level, 2, proba[:, :2].argmax(axis=1))
        assert (given == model.classes_[expected]).all()
        point = evaluate(model, *TEST).by_threshold("class 02")[level]
        pair = TRUTH == "class 02", given == "class 02"
        assert point.precision == pytest.approx(metrics.precision_score(*pair))
        assert point.recall == pytest.approx(metrics.recall_score(*pair))
        assert point.false_positive_rate == pytest.approx(pair[1][~pair[0]].mean())
    given = model.predict(TEST.texts, thresholds=dict.fromkeys(model.classes_, 0.7))
    assert (np.equal(given, None) == (proba.max(axis=1) < 0.7)).all()


def test_thresholds_keep_the_labels_type():
    model = NaiveBayes().fit(TINY.texts, [1, 0])
    assert model.predict(["bad"], thresholds={np.int64(1): 0.1}).dtype == np.int64
    with pytest.raises(SettingsError, match="no class True"):
        model.predict(["bad"], thresholds={True: 0.1})


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"precision": 95}, "below 1"),
        ({"precision": 1}, "below 1"),
        ({"precision": [0.9]}, "below 1"),
        ({"precision": {"spam": 0.9}}, "no class 'spam'. Name one of 'class 00'"),
        ({"thresholds": 0.2}, "map labels"),
        ({"thresholds": {"class 00": float("nan")}}, "from 0 to 1"),
        ({"thresholds": {"class 00": 0.2}, "precision": 0.9}, "one of the two"),
    ],
)
def test_a_wrong_request_is_refused(model, options, words):
    with pytest.raises(SettingsError, match=words):
        model.predict(["text"], **options)


@pytest.mark.parametrize(
    "lacking",
    [
        lambda: NaiveBayes().fit(*TRAIN),
        lambda: AutoNaiveBayes().fit(*TINY),
        lambda: textbayes.load(Path(__file__).parents[1] / "models" / "format1-auto.tb"),
        lambda: fitted().forget(*TRAIN.take(FIRST)),
    ],
)
def test_a_model_without_left_out_scores_says_how_to_get_them(lacking):
    model = lacking()
    for ask in (
        lambda: model.predict(["text"], precision=0.9),
        lambda: model.answer(["text"]).familiar,
        lambda: model.shares(["text"]),
    ):
        with pytest.raises(SettingsError, match="Train the default model"):
            ask()


def test_few_usual_texts_and_most_foreign_ones_are_unfamiliar(changed):
    assert 1 - changed.answer(TEST.texts).familiar.mean() <= 0.03
    familiar = changed.answer(FOREIGN).familiar
    assert familiar.mean() < 0.2
    assert set(changed.predict(FOREIGN, precision=0.5)[~familiar]) == {None}
    texts = [TRAIN.texts[-1], "", "完全不同"]
    assert changed.answer(texts).familiar.tolist() == [True, False, False]


def test_about_two_percent_of_usual_texts_are_unfamiliar(model):
    assert 0.01 < 1 - model.answer(TEST.texts).familiar.mean() < 0.03


def test_left_out_coverage_is_that_of_a_model_without_the_text():
    rows = generate(300, longest=30)
    rest = AutoNaiveBayes().fit(*rows.take(slice(1, None)))
    whole = AutoNaiveBayes().fit(*rows)._fitted().method._cases
    with rest._fitted().scoring(1) as scorer:
        norm, known = scorer.weights.norm, rest._fitted().method._cases.fingerprints
    [facts] = whole.facts[~np.isin(whole.fingerprints, known)]
    expected = typicality(norm, facts[COVERAGE], facts[TOKENS]) - norm.least
    familiarity = rest.answer(rows.texts[:1]).familiarity[0]
    assert familiarity == pytest.approx(expected, abs=0.005 * facts[COVERAGE])


def test_shares_follow_a_changed_mix_where_counting_does_not(changed):
    random, errors, counted, covered = np.random.default_rng(0), [], [], []
    for _ in range(30):
        odds = random.dirichlet(np.ones(3))[changed.classes_.searchsorted(TRUTH)]
        batch = TEST.take(random.choice(len(odds), 1000, p=odds / odds.sum()))
        predicted = changed.predict(batch.texts)
        for label, (share, low, high) in changed.shares(batch.texts).items():
            truth = batch.labels.count(label) / 1000
            errors.append(abs(share - truth))
            counted.append(abs(np.mean(predicted == label) - truth))
            covered.append(low <= truth <= high and high - low < 0.2)
    assert np.mean(errors) < min(0.025, np.mean(counted) / 2)
    assert np.mean(covered) >= 0.9


def test_shares_stream_and_refuse_nothing_to_count(model):
    shares = model.shares(iter(TEST.texts))
    assert shares == model.shares(TEST.texts[::-1])
    assert sum(each.share for each in shares.values()) == pytest.approx(1)
    with pytest.warns(DriftWarning, match="unlike the training texts"):
        model.shares(FOREIGN)
    with pytest.raises(DataError, match="no texts"):
        model.shares([])


def test_a_model_that_knows_nothing_gives_wide_intervals():
    noise = AutoNaiveBayes().fit(*generate(300, signal=0))
    shares = noise.shares(generate(300, signal=0, seed=1).texts)
    assert all(high - low > 0.5 for _, low, high in shares.values())


def test_a_comparison_is_mcnemars(model):
    texts, labels = TEST.take(slice(3000))
    models = {"small": fitted(slice(100)), "whole": model, "nearly": fitted(slice(1990))}
    result = compare(models, iter(texts), iter(labels))
    right = {name: each.predict(texts) == labels for name, each in models.items()}
    best = right[result.best]
    assert best.sum() == max(each.sum() for each in right.values())
    for name in list(result)[1:]:
        wins, losses = (right[name] & ~best).sum(), (~right[name] & best).sum()
        p_value = min(3 * stats.binomtest(wins, wins + losses).pvalue, 1)
        assert result[name].p_value == pytest.approx(p_value, rel=1e-6, abs=0)
        assert result[name].accuracy == right[name].mean()
    assert [name for name in result if result[name].worse] == ["small"]
    assert "flatters" in str(compare([model, model], *TRAIN))
    with pytest.raises(SettingsError, match="at least two"):
        compare(model, texts, labels)


def test_tables_go_into_frames_and_labels_stay_text():
    labels = [f"<b>{label}" for label in TRAIN.labels]
    model = AutoNaiveBayes().fit(TRAIN.texts, labels)
    result = evaluate(model, TRAIN.texts, labels)
    for table, column, values in [
        (result.per_class, "support", [labels.count(each) for each in model.classes_]),
        (result.by_threshold(labels[0]), "threshold", list(result.by_threshold(labels[0]))),
        (model.top_features(1), "label", model.classes_.tolist()),
        (model.shares(TEST.texts), "label", model.classes_.tolist()),
        (found := textbayes.audit(TRAIN.texts, labels), "row", found.rows.tolist()),
        (compare({"<b>": model, "b": model}, TRAIN.texts, labels), "model", ["<b>", "b"]),
    ]:
        assert table.to_pandas()[column].tolist() == table.to_polars()[column].to_list() == values
        assert f"<th>{column}</th>" in table._repr_html_()
        assert "<b>" not in table._repr_html_()
