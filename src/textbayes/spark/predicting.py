"""Add a model's answers to a DataFrame."""

import pickle
import warnings
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, types

from textbayes.arrays import Bools
from textbayes.deciding.policy import Decisions, Policy, Precision, Thresholds, policy_of
from textbayes.errors import DataError, PrecisionWarning
from textbayes.estimators.estimator import Estimator
from textbayes.files.arrow import added_names
from textbayes.spark import schema

_LABEL_TYPES: dict[type, types.DataType] = {
    str: types.StringType(),
    int: types.LongType(),
    bool: types.BooleanType(),
    float: types.DoubleType(),
}
_MOST_CELLS = 1 << 22  # of probabilities in one batch, however many classes there are


def predict(
    model: Estimator,
    df: DataFrame,
    text: str = "text",
    *,
    probabilities: bool = False,
    min_confidence: float | None = None,
    precision: Precision = None,
    thresholds: Thresholds = None,
    familiar: bool = False,
) -> DataFrame:
    """`df` with the columns `predicted` and `confidence` added. A null text gets nulls.

    If `df` has such a column already, the new one ends in `_2`, or the next free number. Where
    a text can have several labels, both columns hold arrays, likeliest first.

    Args:
        model: A fitted model. Later changes to it do not affect the result.
        df: A table or a stream.
        text: The column of texts.
        probabilities: Add a column `probabilities` too, a map from label to probability.
        min_confidence: Predict null for a text that is less sure, or has no known word.
        precision, thresholds: As in the model's own `predict`.
        familiar: Add a column `familiar` too: whether the text is like the training texts.
    """
    if not isinstance(model, Estimator):
        raise DataError("Give the model first, as in `predict(textbayes.load(path), df)`.")
    position = schema.position(df, text, schema.TEXT)
    # An unfitted model or a wrong threshold is refused now, not when the query runs.
    policy = policy_of(min_confidence, precision, thresholds)
    for note in model._rehearse(policy, familiar).notes:
        warnings.warn(note, PrecisionWarning, stacklevel=2)

    label_type = _LABEL_TYPES[type(next(iter(model.class_documents_)))]
    added = {"predicted": label_type, "confidence": types.DoubleType()}
    if model.multilabel_:
        added = {name: types.ArrayType(kind) for name, kind in added.items()}
    if familiar:
        added["familiar"] = types.BooleanType()
    if probabilities:
        added["probabilities"] = types.MapType(label_type, types.DoubleType())
    renamed = schema.numbered(df)
    fields = [types.StructField(name, kind) for name, kind in added.items()]
    task = partial(_answer, pickle.dumps(model), position, probabilities, familiar, policy)
    answered = renamed.mapInArrow(task, types.StructType([*renamed.schema, *fields]))
    return answered.toDF(*df.columns, *added_names(df.columns, added))


@lru_cache(maxsize=1)
def _restored(pickled: bytes) -> Estimator:
    """Spark reuses its Python workers, so each opens a model once for all its tasks."""
    model: Estimator = pickle.loads(pickled)
    return model.set_params(n_jobs=1)


def _answer(
    pickled: bytes,
    position: int,
    probabilities: bool,
    familiar: bool,
    policy: Policy,
    batches: Iterable[pa.RecordBatch],
) -> Iterator[pa.RecordBatch]:
    model = _restored(pickled)
    classes = pa.array(list(model.class_documents_))
    most_rows = _MOST_CELLS // (len(classes) if probabilities or policy.thresholds else 1)
    parts = (b.slice(row, most_rows) for b in batches for row in range(0, len(b), most_rows))
    for batch in parts:
        texts = batch.column(position)
        missing = texts.is_null().to_numpy(zero_copy_only=False)
        decisions = model._decide(texts.fill_null(""), policy, "proba" if probabilities else None)
        answers = decisions.answers
        predicted, confidence = _decided(decisions, classes, missing)
        batch = batch.append_column("predicted", predicted).append_column("confidence", confidence)
        if familiar:
            batch = batch.append_column("familiar", pa.array(answers.familiar, mask=missing))
        if probabilities:
            present = answers.matrix[~missing]
            offsets = np.cumsum([0, *~missing]) * len(classes)
            keys = classes.take(np.tile(np.arange(len(classes)), len(present)))
            maps = pa.MapArray.from_arrays(offsets, keys, present.ravel(), mask=pa.array(missing))
            batch = batch.append_column("probabilities", maps)
        yield batch


def _decided(decisions: Decisions, classes: pa.Array, missing: Bools) -> list[pa.Array]:
    if (given := decisions.answers.given) is None:
        chosen = pa.array(decisions.chosen, mask=missing | ~decisions.labelled)
        return [classes.take(chosen), pa.array(decisions.confidence, mask=missing)]
    (offsets, numbers), probabilities = given.where(~missing[given.lists.rows()])
    columns = classes.take(numbers), probabilities
    return [pa.ListArray.from_arrays(offsets, each, mask=pa.array(missing)) for each in columns]
