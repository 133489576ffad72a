"""textbayes.spark on a real cluster of two executors, against the same work on one machine."""

import datetime
import os
import shutil
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest
from corpus import TINY, generate, tagged, word_vectors, write_vectors
from letters import letter, write_maildirs

import textbayes
from textbayes import NaiveBayes
from textbayes.errors import DataError, NotFittedError, SettingsError

pytest.importorskip("pyspark", reason='PySpark is missing: pip install ".[spark]"')
if not (shutil.which("java") or os.environ.get("JAVA_HOME")):
    pytest.skip("Spark needs Java 17 or later, and there is none", allow_module_level=True)

from pyspark.sql import SparkSession, functions

from textbayes.spark import fit, fitting, predict

pytestmark = pytest.mark.filterwarnings("ignore:PySpark does not yet fully support pandas")

TRAIN, TEST = generate(600, 4), generate(200, 4, seed=1)


@pytest.fixture(scope="module")
def spark():
    settings = {
        "spark.ui.enabled": "false",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.sql.execution.arrow.maxRecordsPerBatch": "64",  # several batches in a partition
    }
    with pytest.MonkeyPatch.context() as environment:
        environment.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        environment.setenv("PYSPARK_PYTHON", sys.executable)
        builder = SparkSession.builder.master("local-cluster[2,1,1024]").config(map=settings)
        with builder.getOrCreate() as session:
            yield session


def frame(spark, corpus, **more):
    return spark.createDataFrame(pa.table({"text": corpus.texts, "label": corpus.labels, **more}))


def test_any_partitioning_gives_the_one_machine_model(spark, file_of):
    df = frame(spark, TRAIN)
    expected = file_of(NaiveBayes(ngrams=2).fit(*TRAIN))
    assert file_of(fit(NaiveBayes(ngrams=2), df.coalesce(1))) == expected
    # Each partition has one class or no row.
    assert file_of(fit(NaiveBayes(ngrams=2), df.repartition(7, "label"))) == expected


@pytest.mark.parametrize("kind", [NaiveBayes, textbayes.AutoNaiveBayes])
def test_several_labels_give_the_one_machine_model_and_its_answers(spark, file_of, kind):
    texts, lists = tagged(300, labels=5, seed=0)
    df = spark.createDataFrame(pa.table({"text": texts, "label": lists}))
    # One partition has only texts without a label.
    model = fit(kind(), df.repartition(4, functions.size("label")))
    assert file_of(model) == file_of(kind().fit(texts, lists))
    new = tagged(100, labels=5, seed=1)[0]
    rows = predict(model, spark.createDataFrame(pa.table({"text": [None, *new]}))).collect()
    assert [row.predicted for row in rows] == [None, *model.predict(new)]
    for row, top in zip(rows[1:], model.predict_top(new, 5)[1], strict=True):
        assert row.confidence == pytest.approx(top[: len(row.predicted)])


def test_vectors_give_the_one_machine_model_and_executors_need_no_file(spark, file_of, tmp_path):
    path = write_vectors(tmp_path / "vectors.txt", word_vectors(4))
    model = fit(textbayes.AutoNaiveBayes(vectors=path), frame(spark, TRAIN).repartition(3))
    assert file_of(model) == file_of(textbayes.AutoNaiveBayes(vectors=path).fit(*TRAIN))
    path.unlink()
    new = generate(100, 4, words=3000, seed=1)
    rows = predict(model, frame(spark, new)).collect()
    assert [row.confidence for row in rows] == pytest.approx(model.answer(new.texts).confidence)


def test_rows_are_read_once_and_the_driver_gets_one_tally(spark, file_of, monkeypatch):
    read, received = spark.sparkContext.accumulator(0), []

    pairs = list(zip(*TRAIN, strict=True))

    def rows(numbers):
        for number in numbers:
            read.add(1)
            yield pairs[number]

    def spy(contents, real=fitting._sum):
        received.extend(contents)
        return real(contents)

    monkeypatch.setattr(fitting, "_sum", spy)  # on the driver only
    numbers = spark.sparkContext.range(len(TRAIN.texts), numSlices=fitting.FAN_IN + 2)
    df = spark.createDataFrame(numbers.mapPartitions(rows), "text string, label string")
    assert file_of(fit(NaiveBayes(), df)) == file_of(NaiveBayes().fit(*TRAIN))
    assert read.value == len(TRAIN.texts)
    assert len(received) == 1


def test_tallies_of_many_pieces(spark, file_of):
    corpus = generate(2000, words=200_000, longest=60)
    alone = file_of(NaiveBayes(ngrams=2).fit(*corpus))
    assert len(alone) > 10 * fitting.PIECE_BYTES
    assert file_of(fit(NaiveBayes(ngrams=2), frame(spark, corpus).repartition(3))) == alone


def test_tfidf_with_weights_and_integer_labels(spark, file_of):
    labels = [int(label[-2:]) - 1 for label in TRAIN.labels]
    weights = [row % 4 / 2 for row in range(len(labels))]
    df = frame(spark, TRAIN, stars=pa.array(labels, pa.int16()), w=weights).repartition(3)
    df = df.withColumn("w", df["w"].cast("decimal(3,1)"))
    options = {"weighting": "tfidf", "min_count": 2, "stem": "english"}
    model = fit(NaiveBayes(**options), df, label="stars", weight="w")
    assert file_of(model) == file_of(NaiveBayes(**options).fit(TRAIN.texts, labels, weights))


def test_the_self_tuning_model_is_the_one_machine_model(spark):
    model = fit(textbayes.AutoNaiveBayes(), frame(spark, TRAIN).repartition(5, "label"))
    alone = textbayes.AutoNaiveBayes().fit(*TRAIN)
    rows = predict(model, frame(spark, TEST)).collect()
    assert [row.predicted for row in rows] == alone.predict(TEST.texts).tolist()
    confidence = alone.predict_proba(TEST.texts).max(axis=1)
    np.testing.assert_allclose([row.confidence for row in rows], confidence, atol=1e-6)


@pytest.mark.parametrize(
    ("bad_row", "message"),
    [
        ((None, "pos", 1.0), "Column 'text' has a null"),
        (("fine", None, 1.0), "Column 'label' has a null"),
        (("fine", "pos", -1.0), "sample_weight is -1"),
    ],
)
def test_a_bad_row_is_an_error_on_the_driver(spark, bad_row, message):
    rows = [("good", "pos", 1.0), ("bad", "neg", 1.0), bad_row]
    df = spark.createDataFrame(rows, "text string, label string, w double")
    with pytest.raises(DataError, match=message):
        fit(NaiveBayes(), df, weight="w")


def test_no_rows(spark):
    with pytest.raises(DataError, match="no texts to learn from"):
        fit(NaiveBayes(), frame(spark, TINY).limit(0))


def test_wrong_arguments_are_refused_before_any_job(spark):
    df = frame(spark, TINY, number=[1, 2], tags=[["a"], ["b"]])
    model = NaiveBayes().fit(*TINY)
    stream = spark.readStream.format("rate").load().selectExpr("'a' text", "value label")
    for call, error, message in [
        (lambda: fit(NaiveBayes(), df, text="body"), DataError, "no column 'body'.*'text'"),
        (lambda: fit(NaiveBayes(), df, text="number"), DataError, "bigint, but text= needs"),
        (lambda: fit(NaiveBayes(), df, text="tags"), DataError, "array<string>"),
        (lambda: fit(NaiveBayes(), df, weight="text"), DataError, "weight= needs numbers"),
        (lambda: fit(NaiveBayes(), df, text=df["text"]), DataError, "name of a column"),
        (lambda: fit(NaiveBayes(), df.select("*", "text")), DataError, "2 columns named"),
        (lambda: fit(NaiveBayes(), pa.table({"text": []})), DataError, "not a Spark DataFrame"),
        (lambda: fit(NaiveBayes(), stream), DataError, "foreachBatch"),
        (lambda: fit(df, NaiveBayes()), DataError, "estimator first"),
        (lambda: fit(NaiveBayes(alpha=0), df), SettingsError, "alpha"),
        (lambda: predict(df, model), DataError, "model first"),
        (lambda: predict(model, df, text="number"), DataError, "needs strings"),
        (lambda: predict(NaiveBayes(), df), NotFittedError, "not fitted"),
        (lambda: predict(model, df, min_confidence=80), SettingsError, "from 0 to 1"),
    ]:
        with pytest.raises(error, match=message):
            call()


def test_predictions_equal_the_library_s(spark):
    model = NaiveBayes().fit(*TRAIN)
    texts = [*TEST.texts, "", "unknown"]
    df = spark.createDataFrame(pa.table({"text": [None, *texts]}))
    null, *rows = predict(model, df, probabilities=True, min_confidence=0.6).collect()
    assert tuple(null) == (None, None, None, None)
    expected, matrix = model.predict(texts, 0.6).tolist(), model.predict_proba(texts)
    assert 2 < expected.count(None) < len(texts)
    assert [row.predicted for row in rows] == expected
    assert [row.confidence for row in rows] == matrix.max(axis=1).tolist()
    assert [[row.probabilities[name] for name in model.classes_] for row in rows] == matrix.tolist()


@pytest.mark.parametrize("asked", [{"precision": 0.8}, {"thresholds": {"class 03": 0.1}}])
def test_decisions_equal_the_library_s(spark, asked):
    model, texts = textbayes.AutoNaiveBayes().fit(*TRAIN), [*TEST.texts, "unknown"]
    df = spark.createDataFrame(pa.table({"text": [None, *texts]}))
    null, *rows = predict(model, df, familiar=True, **asked).collect()
    assert tuple(null) == (None, None, None, None)
    expected = model.predict(texts, **asked).tolist()
    assert [row.predicted for row in rows] == expected != model.predict(texts).tolist()
    assert [row.familiar for row in rows] == model.answer(texts).familiar.tolist()


@pytest.mark.parametrize(
    ("labels", "kind"), [([7, -1], "bigint"), ([True, False], "boolean"), ([1.0, 0.0], "double")]
)
def test_predicted_has_the_labels_type(spark, labels, kind):
    df = frame(spark, TINY._replace(labels=labels)).coalesce(1)
    result = predict(NaiveBayes().fit(TINY.texts, labels), df)
    assert dict(result.dtypes)["predicted"] == kind
    assert [row.predicted for row in result.collect()] == labels


def test_every_input_column_is_kept_as_it_was(spark):
    df = frame(spark, TINY).select(
        functions.col("text").alias("Review.Text", metadata={"comment": "as typed"}),
        functions.lit("mine").alias("Predicted"),
        functions.lit(datetime.datetime(2020, 1, 2, 3, 4, 5)).alias("twice"),
        functions.struct("label", functions.array("text")).alias("twice"),
    )
    result = predict(NaiveBayes().fit(*TINY), df, text="review.text")
    assert result.columns[4:] == ["predicted_2", "confidence"]
    assert result.schema[:4] == df.schema
    assert [row[:5] for row in result.collect()] == [
        (*row, label) for row, label in zip(df.collect(), TINY.labels, strict=True)
    ]


def test_a_missing_extra_gives_its_install_command():
    code = "import sys; sys.modules['pyspark'] = None; import textbayes.spark"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert 'pip install ".[spark]"' in done.stderr


def test_a_raw_message_is_read_as_mail(spark, tmp_path):
    model = NaiveBayes().fit(textbayes.read(write_maildirs(tmp_path / "mail")))
    texts = [letter("a free casino prize", cte=cte).as_string() for cte in ("7bit", "base64")]
    plain, encoded = predict(model, spark.createDataFrame(pa.table({"text": texts}))).collect()
    assert (plain.predicted, encoded.predicted) == ("spam", "spam")
    assert plain.confidence == encoded.confidence
