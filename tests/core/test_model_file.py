"""The model file gives back the model, holds no text, and is checked before it is used."""

import json
import pickle

import numpy as np
import pytest
import safetensors.numpy
from corpus import TINY, Corpus, generate
from numpy.testing import assert_allclose, assert_array_equal

from textbayes import NaiveBayes, TextBayesError, load
from textbayes.errors import ModelFileError
from textbayes.model import file

CORPUS, PROBES = generate(200, 3), generate(20, 3, words=400, seed=1).texts


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.tb"


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"variant": "bernoulli", "alpha": 0.1, "class_prior": "uniform", "max_features": 50},
        {"variant": "complement", "weighting": "tfidf", "ngrams": 3, "min_count": 2},
        {"negation": True, "stop_words": "english", "stem": "english", "strip": "web"},
        {"negation": ["baba"], "stop_words": ["beba"], "lexicon": {"biba": ["positive"]}},
        {"lowercase": False, "punctuation": True, "class_weight": {"class 01": 2.0}},
    ],
    ids=str,
)
def test_a_loaded_model_has_the_same_parameters_and_answers(options, path, file_of):
    model = NaiveBayes(**options).fit(*CORPUS)
    model.save(path)
    loaded = load(path)
    assert loaded.get_params() == model.get_params()
    assert_allclose(loaded.predict_proba(PROBES), model.predict_proba(PROBES), rtol=1e-9)
    assert file_of(loaded) == file_of(loaded.fit(*CORPUS)) == path.read_bytes()


def test_the_class_and_the_metadata_come_back(kind, path):
    model = kind(class_weight="balanced").fit(*CORPUS)
    model.metadata["source"] = {"rows": 200, "name": "配送"}
    model.save(str(path))
    loaded = load(str(path))
    assert (type(loaded), loaded.metadata) == (kind, model.metadata)
    assert_allclose(loaded.predict_proba(PROBES), model.predict_proba(PROBES), atol=1e-5)


def test_a_save_that_fails_leaves_the_old_file(path):
    model = NaiveBayes().fit(*TINY)
    model.save(path)
    before = path.read_bytes()
    model.metadata["seen"] = {1, 2}
    with pytest.raises(TextBayesError, match="metadata"):
        model.save(path)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])


def test_a_file_cut_short_or_with_any_byte_flipped_is_refused(kind, path, file_of):
    whole = file_of(kind().fit(*TINY))
    for at in [*range(0, len(whole), 7), len(whole) - 1]:
        path.write_bytes(whole[:at])
        with pytest.raises(ModelFileError, match="cut short" if at > 40 else "model"):
            load(path)
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :])
        with pytest.raises(ModelFileError, match="checksum" if at == len(whole) - 1 else "model"):
            load(path)


def test_a_newer_format_asks_for_an_upgrade(path, monkeypatch):
    with monkeypatch.context() as future:
        future.setattr(file, "FORMAT", file.FORMAT + 1)
        NaiveBayes().fit(*TINY).save(path)
    with pytest.raises(ModelFileError, match="upgrade textbayes"):
        load(path)


@pytest.mark.parametrize(
    "content",
    [b"", b"text,label\n", pickle.dumps([1] * 99), safetensors.numpy.save({"a": np.ones(3)})],
    ids=["empty", "csv", "pickle", "other safetensors"],
)
def test_another_kind_of_file_is_no_model(path, content):
    path.write_bytes(content)
    with pytest.raises(ModelFileError, match="not a textbayes model"):
        load(path)


def test_a_missing_file_and_a_folder_are_named(path):
    for wrong in (path, path.parent):
        with pytest.raises(ModelFileError, match=f"Cannot open the model .*{wrong.name}"):
            load(wrong)


# Kernels check no bounds, so this runs in a process of its own, which must survive.
CORRUPTION = """
import copy, json, sys
import numpy as np
import textbayes
from corpus import generate
from textbayes.errors import ChangeError, DataError, ModelFileError, NotFittedError
from textbayes.model import file

path, options = sys.argv[1], json.loads(sys.argv[3])
corpus, random = generate(12, options.pop("classes"), words=20), np.random.default_rng(0)
getattr(textbayes, sys.argv[2])(**options).fit(*corpus).save(path)
description, arrays = file.read(path)

def wrong_arrays():
    for name, array in arrays.items():
        shapes = array[1:], array[:0], array[::-1], array[None], np.concatenate([array, array])
        for wrong in (*shapes, array.astype(np.int64), array.astype(np.float32), array * 0):
            yield description, arrays | {name: wrong}
        yield description, {key: value for key, value in arrays.items() if key != name}
        for _ in range(25 * bool(array.size)):
            wrong = array.copy()
            values = np.array([0, 1, 2, 3, 9, 10, 11, 200, -1, 2**15, 2**31 - 1, 2**62])
            wrong.flat[random.integers(array.size)] = random.choice(values).astype(array.dtype)
            yield description, arrays | {name: wrong}

def wrong_values(value):
    yield from (None, True, -1, 0, 10**400, float("nan"), "x", [], ["x"], [[1, "x"]], {"x": 1})
    keys = value if isinstance(value, dict) else [0] if value and isinstance(value, list) else []
    for key in keys:
        for wrong in wrong_values(value[key]):
            changed = copy.copy(value)
            changed[key] = wrong
            yield changed

opened = refused = 0
for saved in [*wrong_arrays(), *((wrong, arrays) for wrong in wrong_values(description))]:
    file.write(path, *saved)
    try:
        model = textbayes.load(path)
    except ModelFileError:
        refused += 1
        continue
    opened += 1
    try:
        assert np.isfinite(model.predict_proba(corpus.texts)).all()
        model.explain(corpus.texts[0]), model.top_features(), model.reasons(corpus.texts)
        model.partial_fit(*corpus).forget(*corpus).save(path)
    except (ChangeError, DataError, NotFittedError):
        pass
    except BaseException:
        print(saved[0], file=sys.stderr)
        raise
print(opened, refused)
"""


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("NaiveBayes", {"classes": 5, "ngrams": 3, "class_weight": {"class 00": 2}}),
        ("NaiveBayes", {"classes": 2, "weighting": "tfidf", "lexicon": {"baba": 1}}),
        ("AutoNaiveBayes", {"classes": 3}),
    ],
)
def test_wrong_contents_under_a_right_checksum_are_refused_or_work(name, options, path, run_python):
    opened, refused = map(int, run_python(CORRUPTION, path, name, json.dumps(options)))
    assert min(opened, refused) > 20


def test_no_training_text_is_saved_or_pickled(kind, file_of):
    words = ["patient", "rivera", "owes", "kestrel", "clinic", "4471"]
    model = kind().fit(*TINY.plus(Corpus([" ".join(words)], ["neg"])))
    model.partial_fit([" ".join(words)], ["neg"])
    for content in (file_of(model), pickle.dumps(model)):
        assert b"rivera owes" not in content
        assert sorted(words, key=lambda word: content.index(word.encode() + b"\0")) != words


def test_forgetting_takes_words_and_labels_out_of_the_file(kind, file_of):
    model = kind().fit(*CORPUS.plus(Corpus(["kestrel clinic"] * 3, ["private"] * 3)))
    before = file_of(model)
    after = file_of(model.forget(["kestrel clinic"] * 3, ["private"] * 3))
    assert len(after) < len(before)
    for secret in (b"kestrel", b"private"):
        assert secret in before
        assert secret not in after + pickle.dumps(model)


@pytest.mark.parametrize("options", [{"min_count": 3}, {"max_features": 100}], ids=str)
def test_pruning_shrinks_the_file(options, file_of):
    whole, pruned = (file_of(NaiveBayes(ngrams=2, **each).fit(*CORPUS)) for each in ({}, options))
    assert len(pruned) < len(whole) / 2


def test_the_arrays_are_as_the_manual_describes_them(file_of):
    model = NaiveBayes(ngrams=2).fit(["good good fun", "bad fun"], ["pos", "neg"])
    arrays = safetensors.numpy.load(file_of(model))
    names = arrays["spellings"].tobytes().decode().split("\0")[:-1]
    names += [f"{names[head]} {names[tail]}" for head, tail in arrays["ngrams"]]
    cells = zip(np.repeat(names, arrays["row_sizes"]), arrays["row_classes"], strict=True)
    assert dict(zip(cells, arrays["counts"], strict=True)) == {
        **{(name, 0): 1 for name in ("bad", "fun", "bad fun")},
        **{(name, 1): 1 for name in ("fun", "good good", "good fun")},
        ("good", 1): 2,
    }
    assert_array_equal(arrays["class_sizes"], [[1, 2**24]] * 2)
