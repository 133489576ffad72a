"""Word vectors: their files, what they add, and that all else works as it does without them."""

import gzip
import json
import sys

import numpy as np
import pytest
import safetensors.numpy
from corpus import TINY, generate, word, word_vectors, write_vectors
from numpy.testing import assert_allclose
from sklearn.base import clone

import textbayes
from textbayes import AutoNaiveBayes
from textbayes.errors import ChangeError, DataError, ModelFileError, SettingsError
from textbayes.model import file
from textbayes.vectors import table
from textbayes.vectors.reading import read_vectors
from textbayes.vocabulary.pieces import list_word_pieces
from textbayes.vocabulary.vocabulary import Vocabulary

FEW, TEST = (generate(rows, 3, words=3000, signal=0.7, seed=rows) for rows in (30, 1000))


@pytest.fixture(scope="module")
def vectors(tmp_path_factory):
    return write_vectors(tmp_path_factory.mktemp("vectors") / "made-up.txt", word_vectors(3))


@pytest.fixture(scope="module")
def model(vectors):
    return AutoNaiveBayes(vectors=vectors).fit(*FEW)


def write_folder(folder, tokenizer, rows, **more):
    folder.mkdir(exist_ok=True)
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    embeddings = np.random.default_rng(0).normal(size=(rows, 8)).astype(np.float16)
    safetensors.numpy.save_file({"embeddings": embeddings, **more}, folder / "model.safetensors")
    return folder


def numbered(pieces):
    return {piece: number for number, piece in enumerate(pieces.split())}


def test_vectors_help_where_there_are_few_texts(model):
    assert model.score(*TEST) > AutoNaiveBayes().fit(*FEW).score(*TEST) + 0.3
    assert next(iter(model.tuning_.evidence)) == "word vectors"


def test_vectors_that_say_nothing_are_not_trusted(tmp_path):
    noise = write_vectors(tmp_path / "noise.txt", word_vectors(3, signal=0))
    train, test = (generate(rows, 3, signal=0.5, seed=rows) for rows in (600, 3000))
    model = AutoNaiveBayes(vectors=noise).fit(*train)
    assert model.score(*test) > AutoNaiveBayes().fit(*train).score(*test) - 0.01
    assert model.tuning_.evidence.get("word vectors", 0) < 0.1


def test_an_unseen_word_scores_as_its_vector_points_to_the_centroid(tmp_path):
    """The formula of docs/auto.md, in plain NumPy. Letters alone have no fragments."""
    path = write_vectors(
        tmp_path / "v.txt", dict(zip("abcdez", word_vectors(3).values(), strict=False))
    )
    texts, labels = ["a b", "a", "c d e", "d", "e b"], [0, 0, 1, 1, 2]
    model = AutoNaiveBayes(vectors=path).fit(texts, labels)
    method, held = model._model.method, read_vectors(path)
    rows = held.table / held.usual_length
    counts = np.array([[(c in t) / len(t.split()) ** 0.5 for c in "abcdez"] for t in texts])
    by_class = np.eye(3)[labels].T @ counts
    centre = counts.sum(axis=0) @ rows / counts.sum()
    away = by_class @ rows / by_class.sum(axis=1, keepdims=True) - centre
    cosines = away @ (rows[-1] - centre) / np.linalg.norm(away, axis=1)
    evidence = model.predict_joint_log_proba(["z"])[0] - list(dict(method.blend.bias).values())
    assert method.blend.compression == 0
    assert_allclose(evidence, method.blend.mix[-1, 0] * cosines, rtol=1e-3)


def test_vectors_that_know_few_of_the_words_do_no_harm(tmp_path):
    """As English vectors know only the punctuation of Chinese texts."""
    few = write_vectors(tmp_path / "few.txt", word_vectors(3, words=5, signal=0))
    draws = [generate(15, 3, words=60, signal=0.5, seed=seed) for seed in range(10)]
    test = generate(1000, 3, words=60, signal=0.5, seed=10)
    ours, plain = (
        np.mean([AutoNaiveBayes(vectors=each).fit(*train).score(*test) for train in draws])
        for each in (few, None)
    )
    assert ours > plain - 0.01


def test_a_stray_letter_of_another_script_has_no_meaning(tmp_path):
    vectors = word_vectors(3)
    path = write_vectors(tmp_path / "v.txt", vectors | {"م": vectors[word(0)]})
    assert AutoNaiveBayes(vectors=path).fit(*FEW).explain("م").contributions == ()


def test_an_explanation_adds_up_and_says_which_words_count_by_their_vectors(model):
    seen, unseen = FEW.texts[0].split()[0], word(2997)
    explanation = model.explain(f"{seen} {unseen} {unseen} qqqq")
    parts = sum(each.evidence for each in explanation.contributions)
    assert explanation.prior + parts == pytest.approx(explanation.log_odds)
    details = {line.name: line.detail for line in explanation.wording.lines}
    assert "its meaning" in details[unseen]
    assert "its meaning" not in details[seen]
    assert "qqqq" not in details


def test_the_model_file_alone_predicts_and_learns(tmp_path):
    path = write_vectors(tmp_path / "gone.txt", word_vectors(3))
    model = AutoNaiveBayes(vectors=str(path)).fit(*FEW)
    model.save(tmp_path / "model.tb")
    path.unlink()
    loaded = textbayes.load(tmp_path / "model.tb")
    assert str(tmp_path).encode() not in (tmp_path / "model.tb").read_bytes()
    assert_allclose(loaded.predict_proba(TEST.texts), model.predict_proba(TEST.texts), atol=1e-9)
    assert_allclose(
        clone(loaded).fit(*FEW).predict_proba(TEST.texts), model.predict_proba(TEST.texts)
    )
    loaded.partial_fit([word(2998)] * 3, ["new"] * 3)
    assert loaded.predict([word(2998)]) == ["new"]


def test_order_threads_learning_forgetting_and_merging_give_one_fit(vectors, file_of):
    corpus = generate(300, 3, words=3000)
    first, second = corpus.take(slice(150)), corpus.take(slice(150, None))

    def fit(rows, n_jobs=None):
        return AutoNaiveBayes(vectors=vectors, n_jobs=n_jobs).fit(*rows)

    assert file_of(fit(second.plus(first), 1)) == file_of(fit(corpus, 2))
    expected = fit(corpus).predict_proba(TEST.texts)
    for changed in (
        fit(first).partial_fit(*second),
        fit(first).merge(fit(second)),
        fit(corpus.plus(TEST)).forget(*TEST),
    ):
        assert_allclose(changed.predict_proba(TEST.texts), expected, atol=1e-6)


def test_vectors_help_with_several_labels_too(vectors, reopened):
    def in_pairs(corpus):
        texts, labels = (zip(each[::2], each[1::2], strict=True) for each in corpus)
        return list(map(" ".join, texts)), [sorted(set(pair)) for pair in labels]

    train, (texts, lists) = (
        in_pairs(FEW.plus(TEST.take(slice(50)))),
        in_pairs(TEST.take(slice(50, None))),
    )
    plain, model = AutoNaiveBayes().fit(*train), AutoNaiveBayes(vectors=vectors).fit(*train)
    assert model.score(texts, lists) > plain.score(texts, lists) + 0.05
    assert_allclose(reopened(model).predict_proba(texts), model.predict_proba(texts), atol=1e-9)
    explanation = model.explain(texts[0])
    parts = sum(each.evidence for each in explanation.contributions)
    assert explanation.prior + parts == pytest.approx(explanation.log_odds)


def test_only_models_with_the_same_vectors_merge(model, vectors, tmp_path, reopened):
    renamed = write_vectors(tmp_path / "renamed.vec", word_vectors(3), header=True)
    merged = reopened(model).merge(AutoNaiveBayes(vectors=renamed).fit(*TINY))
    assert len(merged.classes_) == 5
    for other in (None, write_vectors(tmp_path / "other.txt", word_vectors(4))):
        with pytest.raises(ChangeError, match="differ in vectors"):
            merged.merge(AutoNaiveBayes(vectors=other).fit(*TINY))


def test_a_compressed_model_keeps_the_weights_of_unseen_words_but_no_vectors(model, file_of):
    small = model.compressed(max_mb=0.03)
    assert b"piece_vectors" not in file_of(small)
    assert small.score(*TEST) > model.score(*TEST) - 0.02


def test_junk_does_not_outvote_the_known_words(tmp_path):
    letters = " ".join(f"{letter} ##{letter}" for letter in "abcdefghijklmnopqrstuvwxyz")
    folder = write_folder(tmp_path, {"model": {"vocab": numbered(letters)}}, 52)
    model = AutoNaiveBayes(vectors=folder).fit(*TINY)
    junk = np.random.default_rng(0).choice(list("hjkqvwxz"), (3000, 4))
    junk = " ".join(map("".join, junk))
    assert model.predict([f"{text} {junk}" for text in TINY.texts]).tolist() == TINY.labels


@pytest.mark.parametrize(
    "tokenizer",
    [
        {"model": {"vocab": numbered("[UNK] re refund ##fund ##ed Café 好 x")}},
        {"model": {"vocab": [[p, 0] for p in numbered("<unk> ▁re ▁refund fund ed ▁Café 好 ▁x")]}},
        {
            "model": {"vocab": numbered("å Ġre Ġrefund fund ed ĠCafÃ© å¥½ Ġx")},
            "pre_tokenizer": {"type": "ByteLevel"},
        },
    ],
    ids=["WordPiece", "Unigram", "byte-level BPE"],
)
def test_words_are_cut_into_their_longest_pieces(tokenizer, tmp_path):
    pieces, words = read_vectors(write_folder(tmp_path, tokenizer, 8)).pieces, Vocabulary()
    expected = {
        "refunded": ["refund", "ed"],
        "cafefund": ["cafe", "fund"],
        "好": ["好"],
        "refundz": [],
        "x" + "ed" * 5: [],
        "y" * 70_000: [],
    }
    offsets, ids = list_word_pieces(words, words.add_words(list(expected)), pieces)
    found = [[p.strip() for p in pieces.words(each)] for each in np.split(ids, offsets[1:-1])]
    assert found == list(expected.values())


def test_pieces_may_share_vectors_and_have_weights(tmp_path):
    more = {"mapping": np.array([0, 1, 1, 0]), "weights": np.array([1, 1, 1, 9.0])}
    folder = write_folder(tmp_path, {"model": {"vocab": numbered("a b c d")}}, 2, **more)
    a, b, c, d = read_vectors(folder).table.astype(float)
    assert (b == c).all()
    assert np.linalg.norm(d - b) > np.linalg.norm(a - b) > 0


def test_text_files_may_be_packed_and_have_odd_words(vectors, tmp_path):
    odd = b". . . " + b" ".join([b"1"] * 16) + b" \r\n"
    (tmp_path / "v.vec.gz").write_bytes(gzip.compress(vectors.read_bytes() + odd))
    assert read_vectors(tmp_path / "v.vec.gz") == read_vectors(vectors)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "it is empty"),
        (b"3 2\na 1 2\nb 3 4\n", "has 2 of its 3 words"),
        (b"a 1\nb 3", "line 1 is not a word and two or more numbers"),
        (b"a 1 2 3\nb 3 4 5\nc 1", "line 3 is not a word and 3 numbers"),
        (b"a 1 2\nb 3 x\n", "could not convert"),
        (b"a 1 2\nb nan 2\n", "finite"),
        (b"text,label\ngood,pos\n", "line 1 is not a word"),
        (np.random.default_rng(0).bytes(5000), "Cannot read the vectors"),
    ],
    ids=range(8),
)
def test_a_bad_text_file_is_refused(content, message, tmp_path):
    (tmp_path / "bad.vec").write_bytes(content)
    with pytest.raises(DataError, match=message):
        AutoNaiveBayes(vectors=tmp_path / "bad.vec").fit(*TINY)


def test_a_bad_folder_is_refused(tmp_path):
    def refused(message):
        with pytest.raises(DataError, match=message):
            AutoNaiveBayes(vectors=tmp_path).fit(*TINY)

    refused("model.safetensors does not exist")
    write_folder(tmp_path, {"model": {"vocab": numbered("a b c")}}, 4)
    refused("3 pieces for 4 vectors")
    (tmp_path / "tokenizer.json").write_text('{"model": {"voc')
    refused("tokenizer.json is cut short")
    tensors = tmp_path / "model.safetensors"
    tensors.write_bytes(tensors.read_bytes()[:-9])
    refused("Check that they are whole")
    safetensors.numpy.save_file({"encoder": np.ones((3, 3))}, tensors)
    refused("no table named")


def test_only_a_hub_name_goes_to_the_hub(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)  # as if it were not installed
    monkeypatch.chdir(tmp_path)
    (tmp_path / "models").mkdir()
    for path in ("potion", "./a/b", "a/glove.txt", "models/potion", tmp_path / "a"):
        with pytest.raises(DataError, match="does not exist"):
            read_vectors(path)
    with pytest.raises(DataError, match=r"pip install \"\.\[vectors\]"):
        read_vectors("someone/potion")
    with pytest.raises(SettingsError, match="vectors is True"):
        read_vectors(True)


def test_too_many_classes_are_refused_and_change_nothing(model, monkeypatch, reopened):
    model = reopened(model)
    monkeypatch.setattr(table, "MOST_WEIGHTS", 4 * 3003)
    with pytest.raises(SettingsError, match="up to 4 classes, and there are 5"):
        model.partial_fit(*TINY)
    assert len(model.classes_) == 3


@pytest.mark.parametrize(
    "damage",
    [
        lambda a: a | {"piece_vectors": a["piece_vectors"][1:]},
        lambda a: a | {"piece_vectors": a["piece_vectors"].astype(np.int32)},
        lambda a: a | {"pieces": np.where(a["pieces"], 97, 0).astype(np.uint8)},
        lambda a: a | {"case_leads": a["case_leads"][:, :, :36]},
    ],
)
def test_a_file_whose_vectors_do_not_fit_is_refused(model, damage, tmp_path):
    description, arrays = model._saved()
    file.write(tmp_path / "bad.tb", description, damage(arrays))
    with pytest.raises(ModelFileError, match="do not fit together"):
        textbayes.load(tmp_path / "bad.tb")
