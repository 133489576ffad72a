"""The tuning maths against independent truth: real refits, and finite differences."""

import numpy as np
import pytest
from corpus import Corpus, generate, word, word_vectors, write_vectors
from numpy.testing import assert_allclose

from textbayes import AutoNaiveBayes
from textbayes.inputs.chunks import pack_strings
from textbayes.text.copies import identities_of
from textbayes.tuning import newton
from textbayes.tuning.blend import Blend
from textbayes.tuning.families import PARAMETERS, VECTORS_MIX

RANDOM_MIX = np.random.default_rng(0).random(VECTORS_MIX.shape) * [*[[1]] * 6, [10]]


def assert_as_a_refit(corpus, weights, left_out, **options):
    """The saved scores of the first text in `left_out`, against a model that had none of them."""
    method = AutoNaiveBayes(**options).fit(*corpus, weights)._model.method
    text = corpus.texts[left_out[0]]
    fingerprint = identities_of(method.analyzer.extractor(), pack_strings([text])).fingerprints
    case = method._cases.take(method._cases.fingerprints == fingerprint)

    rest = np.setdiff1d(np.arange(len(weights)), left_out)
    refit = AutoNaiveBayes(**options).fit(*corpus.take(rest), weights[rest])
    blend = Blend(RANDOM_MIX[: len(method.blend.mix)], [], method.blend.scale)
    refit._model.change(lambda changed: setattr(changed, "blend", blend))
    joint = dict(zip(refit.classes_, refit.predict_joint_log_proba([text])[0], strict=True))
    own, *rivals = (joint[method.counts.classes.labels[each]] for each in case.candidates[0])
    # Each class's share is padded by half an average text, which a refit measures afresh.
    assert_allclose(case.scores(RANDOM_MIX)[0], np.array(rivals) - own, atol=0.004 * abs(own))


@pytest.mark.parametrize("classes", [2, 5, 30])
@pytest.mark.parametrize("row", [3, 40, 77])
def test_a_left_out_text_scores_as_in_a_refit_without_it(classes, row):
    corpus = generate(600, classes, words=3000, longest=20)
    weights = np.random.default_rng(row).uniform(0.5, 2, 600)
    assert_as_a_refit(corpus, weights, [row], lexicon={word(n): n % 2 - 0.5 for n in range(99)})


@pytest.mark.parametrize("weight", [1, 1e-4])
def test_copies_and_near_copies_leave_together_whatever_their_labels(weight):
    corpus = generate(600, 4, words=3000, longest=20)
    text, label = max(zip(*corpus, strict=True), key=lambda row: len(row[0]))
    copies = Corpus(
        [f"{text} id7", text.upper(), text, f"Re: > {text}"], [label] * 3 + ["class 03"]
    )
    rows = [600, 601, 602, 603, corpus.texts.index(text)]
    assert_as_a_refit(corpus.plus(copies), np.full(604, weight), rows)


@pytest.mark.parametrize("classes", [2, 30])
def test_with_vectors_a_text_and_its_copies_score_as_in_a_refit(classes, tmp_path):
    vectors = write_vectors(tmp_path / "vectors.txt", word_vectors(classes))
    corpus = generate(600, classes, words=3000, longest=20)
    weights = np.random.default_rng(0).uniform(0.5, 2, 602)
    assert_as_a_refit(corpus, weights[:600], [3], vectors=vectors)
    text, label = max(zip(*corpus, strict=True), key=lambda row: len(row[0]))
    copies = Corpus([f"{text} id7", f"Re: > {text}"], [label, "class 01"])
    rows = [600, 601, corpus.texts.index(text)]
    assert_as_a_refit(corpus.plus(copies), weights, rows, vectors=vectors)


def test_a_text_of_mostly_unknown_words_fades_as_in_a_refit():
    strange = " ".join(word(number) for number in range(5000, 5040))
    corpus = generate(600, 3, words=3000).plus(Corpus([f"baba beba {strange}"], ["class 00"]))
    assert_as_a_refit(corpus, np.ones(601), [600])


@pytest.fixture
def problem():
    random = np.random.default_rng(0)
    candidates = np.array([random.permutation(6)[:4] for _ in range(300)], np.int32)
    leads = random.normal(-0.05, 0.3, (300, 3 * PARAMETERS)).astype(np.float32)
    return newton.Regression(candidates, leads, random.normal(size=(300, 3)), random.random(300))


def test_the_loss_and_its_derivatives_match_finite_differences(problem):
    def derive(point):
        return newton.loss_and_derivatives(problem, point[:PARAMETERS], point[PARAMETERS:])

    point = np.random.default_rng(1).normal(0, 0.3, PARAMETERS + 6)
    loss, found = derive(point)
    biases = point[PARAMETERS:][problem.candidates]
    scores = problem.leads.reshape(300, 3, -1) @ point[:PARAMETERS] + problem.offsets
    scores += biases[:, 1:] - biases[:, :1]
    assert loss == pytest.approx(problem.weights @ np.log1p(np.exp(scores).sum(axis=1)))

    pairs = [(derive(point + step), derive(point - step)) for step in 1e-5 * np.eye(len(point))]
    slopes = np.array([(up[0] - down[0]) / 2e-5 for up, down in pairs])
    assert_allclose(np.append(found.gradient, found.bias_gradient), slopes, atol=1e-5)
    bends = np.array([(up[1].gradient - down[1].gradient) / 2e-5 for up, down in pairs])
    assert_allclose(np.vstack([found.hessian, found.coupling]), bends, atol=1e-3)


def test_one_newton_step_gives_the_scores_of_a_fit_without_the_case(problem):
    prior = newton.Gaussian(np.zeros(PARAMETERS), np.eye(PARAMETERS), np.zeros(6), np.full(6, 1e6))
    fitted = newton.fit(problem, prior)
    held_out = newton.held_out_scores(problem, fitted, problem.weights)
    errors = np.zeros(2)
    for case in np.argsort(-problem.weights)[:10]:
        without = problem._replace(weights=problem.weights * (np.arange(300) != case))
        leads = problem.leads[case].reshape(3, -1)
        truth = leads @ newton.fit(without, prior).mix
        errors += abs(held_out[case] - truth).sum(), abs(leads @ fitted.mix - truth).sum()
    assert errors[0] < errors[1] / 3
