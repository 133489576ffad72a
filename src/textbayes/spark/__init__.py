"""Fit on a Spark DataFrame and add predictions to one, with classic Spark or Spark Connect."""

from importlib.util import find_spec

if find_spec("pyspark") is None:
    raise ModuleNotFoundError(
        'textbayes.spark needs PySpark. In the textbayes checkout, run: pip install ".[spark]"',
        name="pyspark",
    )

from textbayes.spark.fitting import fit
from textbayes.spark.predicting import predict

__all__ = ["fit", "predict"]
