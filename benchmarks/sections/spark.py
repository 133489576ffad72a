"""`textbayes.spark` against MLlib on ten copies of imdb, with two executors of one core and 1 GB.

MLlib is `RegexTokenizer`, `CountVectorizer` and `NaiveBayes`. Both sides read the same ten Parquet
files, whose labels are already the numbers that MLlib needs, and both warm up on one copy.
"""

import os
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from pyarrow.parquet import write_table
from pyspark.ml import Pipeline, classification, feature
from pyspark.sql import DataFrame, SparkSession

import textbayes
import textbayes.spark
from benchmarks.data import Data, Split
from benchmarks.measure import timed
from benchmarks.results import Goal, Row, race


def run(data: Data) -> Iterator[Row]:
    corpus = data.corpus("imdb")
    with _session() as spark:
        sample = spark.read.parquet(_write(corpus.train, data.scratch / "sample", copies=1))
        train = spark.read.parquet(_write(corpus.train, data.scratch / "train", copies=10))
        test = spark.read.parquet(_write(corpus.test, data.scratch / "test", copies=10))
        sample = sample.repartition(2)  # so that both executors warm up
        times = []
        for fit, predict in (_fit_ours, _predict_ours), (_fit_mllib, _predict_mllib):
            predict(fit(sample), sample)
            seconds, model = timed(partial(fit, train))
            times.append((seconds, timed(partial(predict, model, test)).seconds))
        fits, predictions = zip(*times, strict=True)
        yield race("NaiveBayes on Spark", "fit", *fits, Goal(5, 20))
        yield race("NaiveBayes on Spark", "predict, and count by label", *predictions)

        train, test = data.corpus("sst2")
        df = spark.createDataFrame(train.table()).repartition(4)
        spread = 100 * textbayes.spark.fit(textbayes.AutoNaiveBayes(), df).score(*test)
        alone = 100 * textbayes.AutoNaiveBayes().fit(*train).score(*test)
        cells = {
            "Corpus": "sst2",
            "Spark": spread,
            "One machine": alone,
            "Gap": abs(spread - alone),
        }
        yield Row("Accuracy of AutoNaiveBayes (%)", cells, Goal(0.5, at_most=True))


def _session() -> SparkSession:
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    settings = {
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
    }
    return SparkSession.builder.master("local-cluster[2,1,1024]").config(map=settings).getOrCreate()


def _write(split: Split, folder: Path, copies: int) -> str:
    numbers = np.unique(split.labels, return_inverse=True)[1]
    table = split._replace(labels=numbers.tolist()).table()
    folder.mkdir()
    for copy in range(copies):
        write_table(table, folder / f"{copy}.parquet")
    return str(folder)


def _fit_ours(df: DataFrame) -> Any:
    model = textbayes.spark.fit(textbayes.NaiveBayes(), df)
    model.predict(["A first text"])
    return model


def _predict_ours(model: Any, df: DataFrame) -> list:
    return textbayes.spark.predict(model, df).groupBy("predicted").count().collect()


def _fit_mllib(df: DataFrame) -> Any:
    """Its fit leaves no work for a first prediction."""
    stages = [
        feature.RegexTokenizer(inputCol="text", outputCol="words", pattern=r"\w+", gaps=False),
        feature.CountVectorizer(inputCol="words", outputCol="features"),
        classification.NaiveBayes(),
    ]
    return Pipeline(stages=stages).fit(df)


def _predict_mllib(model: Any, df: DataFrame) -> list:
    return model.transform(df).groupBy("prediction").count().collect()
