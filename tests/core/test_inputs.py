"""Every kind of column gives the same model, and what is no column of texts is refused."""

import enum

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from corpus import TINY, Corpus, generate
from numpy.testing import assert_array_equal

from textbayes import NaiveBayes, load
from textbayes.errors import DataError

CORPUS = generate(150, 3).plus(Corpus(["", "手机 👍", "a\0b"], ["class 00"] * 3))
COLUMNS = {
    "tuple": tuple,
    "generator": lambda values: (value for value in values),
    "dict values": lambda values: dict(enumerate(values)).values(),
    "numpy": np.array,
    "numpy objects": lambda values: np.array(values, object),
    "numpy strings": lambda values: np.array(values, np.dtypes.StringDType()),
    "numpy strided": lambda values: np.repeat(values, 2)[::2],
    "pandas shuffled index": lambda values: pd.Series(values, range(len(values))[::-1]),
    "pandas objects": lambda values: pd.Series(values, dtype=object),
    "pandas category": lambda values: pd.Series(values, dtype="category"),
    "pandas arrow": lambda values: pd.Series(values, dtype=pd.ArrowDtype(pa.string())),
    "pandas index": pd.Index,
    "polars": pl.Series,
    "polars category": lambda values: pl.Series(values, dtype=pl.Categorical),
    "arrow": pa.array,
    "arrow large": lambda values: pa.array(values, pa.large_string()),
    "arrow view": lambda values: pa.array(values, pa.string_view()),
    "arrow sliced": lambda values: pa.array([None, "x", *values, "y"])[2:-1],
    "arrow chunked": lambda values: pa.chunked_array([values[:7], [], values[7:]], pa.string()),
    "arrow dictionary": lambda values: pa.array(["x", *values]).dictionary_encode()[1:],
    "arrow dictionaries": lambda values: pa.chunked_array(
        [pa.array(part).dictionary_encode() for part in (values[:2], values[2:])]
    ),
}


@pytest.mark.parametrize("column", COLUMNS.values(), ids=COLUMNS)
def test_any_column_is_as_good_as_a_list(kind, column, file_of):
    texts, labels = CORPUS
    expected, model = kind().fit(texts, labels), kind().fit(column(texts), column(labels))
    assert file_of(model) == file_of(expected)
    assert_array_equal(model.predict_proba(column(texts)), expected.predict_proba(texts))
    assert model.score(column(texts), column(labels)) == expected.score(texts, labels)


@pytest.mark.parametrize("column", [iter, np.array, pd.Series, pl.Series, pa.array])
def test_any_column_of_weights_and_integer_labels_serves_two_passes(column, file_of):
    labels, weights = [row % 3 for row in range(153)], [row / 4 for row in range(153)]
    model = NaiveBayes(weighting="tfidf")
    expected = file_of(model.fit(CORPUS.texts, labels, weights))
    assert file_of(model.fit(CORPUS.texts, column(labels), column(weights))) == expected


@pytest.mark.parametrize("texts", [[], iter([]), pa.array([], pa.string()), pd.Series([])])
def test_no_texts_give_no_answers(texts):
    model = NaiveBayes().fit(*TINY)
    assert model.predict(texts).shape == (0,)
    assert model.predict_proba(texts).shape == (0, 2)
    assert model.reasons(texts) == []


def test_blank_texts_keep_their_rows(kind):
    model = kind().fit(*TINY)
    assert model.predict(["good", "", "bad"], min_confidence=0).tolist() == ["pos", None, "neg"]


@pytest.mark.parametrize("value", [None, float("nan"), pd.NA, 7, b"bytes", ["good"]], ids=repr)
def test_what_is_no_text_is_refused_with_its_row(kind, value):
    with pytest.raises(DataError, match=r"row 1\b"):
        kind().fit(["good", value], ["pos", "neg"])
    model = kind().fit(*TINY)
    for row in (0, 9000):
        with pytest.raises(DataError, match=rf"row {row}\b"):
            model.predict(["good"] * row + [value])


@pytest.mark.parametrize(
    "name", ["pandas category", "pandas shuffled index", "polars", "arrow view", "arrow chunked"]
)
def test_a_null_in_a_column_is_refused_with_its_row(name):
    whole, holed = COLUMNS[name](["a", "b"] * 5), COLUMNS[name](["a", "b"] * 4 + [None, "b"])
    with pytest.raises(DataError, match=r"text in row 8\b"):
        NaiveBayes().fit(holed, whole)
    with pytest.raises(DataError, match=r"label in row 8\b"):
        NaiveBayes().fit(whole, holed)


def test_one_string_is_never_read_letter_by_letter(kind):
    with pytest.raises(DataError, match=r"\['good'\]"):
        kind().fit(*TINY).predict("good")
    with pytest.raises(DataError, match="one string"):
        kind().fit(["good", "bad"], "pn")


@pytest.mark.parametrize(
    ("texts", "labels", "cause"),
    [
        (["", " "], ["a", "b"], "empty"),
        ([], [], "no texts"),
        (["a", "b"], None, "labels are missing"),
        (["a", "b", "c"], ["a", "b"], "more texts"),
        (["a", "b"], ["a", "b", "c"], "more labels"),
        ({"a", "b"}, ["a", "b"], "not set"),
        (pd.DataFrame({"text": ["a", "b"]}), ["a", "b"], "one column"),
        (pa.array([1, 2]), ["a", "b"], "not strings"),
        (pa.array([b"a", b"\xff"]).view(pa.string()), ["a", "b"], "row 1 .*UTF-8"),
        (["a", "b"], [1, "1"], "different types"),
        (["a", "b"], [1, True], "different types"),
        (["a", "b"], [1.0, np.nan], "row 1"),
        (["a", "b"], [{"a": 1}, {"b": 1}], "row 0"),
    ],
)
def test_unusable_data_is_refused_with_the_cause(kind, texts, labels, cause):
    with pytest.raises(DataError, match=cause):
        kind().fit(texts, labels)


@pytest.mark.parametrize(
    ("labels", "label_type"),
    [
        (["Billing / refunds", "配送", "2.1", "2.10", "007", "NA", "a ", "a", "a\0", ""], str),
        (list(enum.StrEnum("Mood", ["SAD", "GLAD"])), str),
        (list(enum.IntEnum("Stars", ["ONE", "TWO"])), int),
        (np.array([10, -1, 2], np.int8), int),
        (np.array([2**63 + 1, 2**63 + 2, 1], np.uint64), int),
        (np.array([True, False]), bool),
        (pa.array([True, False]), bool),
        ([1.5, 0.1], float),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_labels_come_back_sorted_and_unchanged(kind, labels, label_type, tmp_path):
    texts = list("abcdefghij"[: len(labels)])
    kind().fit(texts, labels).save(tmp_path / "model.tb")
    model = load(tmp_path / "model.tb")
    plain = labels if isinstance(labels, list) else labels.tolist()
    assert model.predict(texts).tolist() == plain
    assert model.classes_.tolist() == sorted(plain)
    assert set(map(type, model.predict(texts).tolist())) == {label_type}


def test_ids_given_as_labels_are_refused():
    with pytest.raises(DataError, match="50,000 different labels"):
        NaiveBayes().fit(["a"] * 60_000, np.arange(60_000))
