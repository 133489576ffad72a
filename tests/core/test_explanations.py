"""An explanation is the model's own sum, taken apart."""

import json
import math

import numpy as np
import pytest
from corpus import TINY, generate
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.console import Console

import textbayes
from textbayes import NaiveBayes
from textbayes.errors import SettingsError

WORDS = ["good", "Good", "bad", "not", "the", "liked", "likes", "so", "!", ",", "手", "½", "@me"]
LEXICON = {"good": "positive", "bad": "negative", "lik*": "liking", "so so": "dull", "new": 1}
TEXTS = st.lists(st.sampled_from([*WORDS, "new", "goodish", "qqq"]), max_size=12).map(" ".join)
CHOICES = {
    "alpha": [1, 0.05],
    "ngrams": [1, 2, 3],
    "negation": [False, True],
    "stop_words": [None, ["the", "good"]],
    "stem": [None, "english"],
    "lexicon": [None, LEXICON],
    "class_prior": [None, "uniform"],
    "class_weight": [None, "balanced", {0: 3}],
    "lowercase": [True, False],
    "punctuation": [False, True],
    "strip": [None, "web"],
    "min_count": [1, 3],
    "max_features": [None, 8],
}
OPTIONS = st.fixed_dictionaries({name: st.sampled_from(CHOICES[name]) for name in CHOICES})


def fit(model, classes):
    random = np.random.default_rng(classes)
    texts = [" ".join(random.choice(WORDS, random.integers(1, 9))) for _ in range(31)]
    return model.fit(texts, np.arange(31) % classes)


def check_sum(model, text, **pair):
    explanation = model.explain(text, **pair)
    log_proba = model.predict_log_proba([text])[0]
    log_odds = pytest.approx(
        log_proba[explanation.label] - log_proba[explanation.against], abs=1e-5
    )
    base = explanation.prior + explanation.absence
    assert explanation.log_odds == log_odds
    assert base + sum(each.evidence for each in explanation.contributions) == log_odds
    base += sum(x.evidence for x in explanation.contributions if x.feature == "[learnt text]")
    assert base + sum(each.evidence for each in explanation.segments) == log_odds
    assert "".join(each.text for each in explanation.segments) == text
    *lines, total = explanation.wording.lines
    assert total.evidence == log_odds
    assert sum(line.evidence for line in lines) == pytest.approx(total.evidence, abs=0.05)
    assert "".join(each.text for each in explanation.wording.marks) == text
    assert list(explanation.probabilities.values()) == pytest.approx(np.exp(log_proba))
    return explanation


def check_reasons(model, text):
    """Features may tie, so they are compared by their evidence."""
    why = model.explain(text)
    evidence = {each.feature: each.evidence for each in why.contributions}
    for name in ("[learnt text]", *why.unknown):  # only known features are given as reasons
        evidence.pop(name, None)
    expected = sorted((value for value in evidence.values() if value > 1e-6), reverse=True)
    found = [evidence[name] for name in model.reasons([text], 3)[0] if evidence[name] > 1e-6]
    assert found == pytest.approx(expected[:3], abs=1e-5)


@pytest.mark.parametrize(
    ("variant", "weighting"),
    [
        ("bernoulli", "binary"),
        *((v, w) for v in ("multinomial", "complement") for w in ("count", "binary", "tfidf")),
    ],
)
@settings(max_examples=30)
@given(options=OPTIONS, classes=st.sampled_from([2, 3, 6]), text=TEXTS)
def test_the_parts_add_up_under_any_options(variant, weighting, options, classes, text):
    model = fit(NaiveBayes(variant, weighting=weighting, **options), classes)
    assert check_sum(model, text).label == model.predict([text])[0]
    check_sum(model, text, label=1, against=0)
    check_reasons(model, text)


@pytest.mark.parametrize("lexicon", [None, LEXICON], ids=["plain", "lexicon"])
@pytest.mark.parametrize("classes", [2, 5])
def test_the_self_tuning_model_adds_up_in_whole_words(classes, lexicon):
    model = fit(textbayes.AutoNaiveBayes(lexicon=lexicon), classes)

    @settings(max_examples=40)
    @given(TEXTS)
    def check(text):
        shown = {each.feature for each in check_sum(model, text).contributions}
        assert shown <= {*model.features(text), "[learnt text]"}
        check_reasons(model, text)

    check()


def test_contributions_are_lambdas_with_their_places():
    explanation = NaiveBayes().fit(*TINY).explain("Good, so GOOD, so bad")
    assert (explanation.label, explanation.against) == ("pos", "neg")
    assert [(each.feature, each.evidence, each.spans) for each in explanation.contributions] == [
        ("good", pytest.approx(2 * math.log(2)), ((0, 4), (9, 13))),
        ("bad", pytest.approx(-math.log(2)), ((18, 21),)),
    ]
    assert explanation.unknown == ("so",)
    assert json.loads(json.dumps(explanation.to_dict()))["unknown"] == ["so"]


def test_the_rival_is_the_runner_up_unless_one_is_named():
    model = NaiveBayes().fit(["a", "b", "c"], ["x", "y", "z"])
    assert model.explain("c c b").against == "y"
    assert model.explain("c c b", against="x").log_odds == pytest.approx(math.log(4))
    with pytest.raises(SettingsError, match="no class 'w'"):
        model.explain("a", against="w")
    with pytest.raises(SettingsError, match="itself"):
        model.explain("a", against="x", label="x")


def test_text_stays_text_in_a_terminal_and_a_notebook():
    model = NaiveBayes().fit(TINY.texts, ["<img>\x1b[2J", "[/bold]"])
    explanation = model.explain("good <script> \x1b[2J [/red]")
    assert not any(tag in explanation._repr_html_() for tag in ("<script", "<img"))
    console = Console(color_system=None)
    with console.capture() as shown:
        console.print(explanation)
    assert "[/red]" in shown.get()
    assert "\x1b" not in shown.get() + str(explanation)


@pytest.mark.parametrize("classes", [2, 4])
def test_top_features_and_the_table_follow_from_the_counts(classes):
    texts, labels = generate(200, classes, words=60)
    model = NaiveBayes().fit(texts, labels)
    table, top = model.feature_table().to_pydict(), model.top_features(5)
    counts = np.zeros((classes, len(table["feature"])))
    for text, label in zip(texts, labels, strict=True):
        for word in text.split():
            counts[int(label[-2:]), table["feature"].index(word)] += 1
    likelihoods = (counts + 1) / (counts + 1).sum(axis=1, keepdims=True)
    for row, label in enumerate(model.classes_):
        assert table[f"count({label})"] == counts[row].tolist()
        assert table[f"P(feature|{label})"] == pytest.approx(likelihoods[row])
        strengths = np.log(likelihoods[row] / np.delete(likelihoods, row, 0)).mean(axis=0)
        if classes > 2 or row == 1:
            assert table[f"lambda({label})"] == pytest.approx(strengths)
        names, values = zip(*top[label], strict=True)
        assert values == pytest.approx(np.sort(strengths)[::-1][:5])
        assert values == pytest.approx(strengths[list(map(table["feature"].index, names))])


def test_top_features_belong_to_their_class(kind):
    top = kind().fit(*TINY).top_features(1)
    assert top["pos"][0][0] in ("good", "fun", "good fun")
    assert top["neg"][0][0] in ("bad", "dull", "bad dull")
