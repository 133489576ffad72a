"""Spark

`textbayes.spark` against MLlib on ten copies of imdb, with two executors of one core and 1 GB.
MLlib is `RegexTokenizer`, `CountVectorizer` and `NaiveBayes`. Both sides read the same ten Parquet
files, whose labels are already the numbers that MLlib needs, and both warm up on one copy. Here a
fit is repeated until it has run for 10 s.
"""

import os
import sys
from collections.abc import Callable, Iterator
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
    imdb = data.split("imdb", "train")
    with _session() as spark:
        one = spark.read.parquet(_write(imdb, data.scratch / "one", copies=1))
        ten = spark.read.parquet(_write(imdb, data.scratch / "ten", copies=10))

        def seconds(fit: Callable[[DataFrame], Any]) -> float:
            fit(one.repartition(2))  # so that both executors warm up
            return timed(partial(fit, ten), enough=10).seconds

        ours, peer = seconds(_fit_ours), seconds(_fit_mllib)
        yield race("NaiveBayes on Spark", "fit", ours, peer, Goal(12, 20))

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
        yield Row("Accuracy of AutoNaiveBayes on Spark (%)", cells, Goal(0.5, at_most=True))


def _session() -> SparkSession:
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    settings: dict[str, Any] = {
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


def _fit_mllib(df: DataFrame) -> Any:
    """Its fit leaves no work for a first prediction."""
    stages: list[Any] = [
        feature.RegexTokenizer(inputCol="text", outputCol="words", pattern=r"\w+", gaps=False),
        feature.CountVectorizer(inputCol="words", outputCol="features"),
        classification.NaiveBayes(),
    ]
    return Pipeline(stages=stages).fit(df)
