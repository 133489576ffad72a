"""Count each partition on its executor, and sum the tallies in a tree of shuffles."""

import pickle
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, groupby
from typing import Any

import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql import DataFrame
from pyspark.sql.functions import col, floor

from textbayes.counts.counting import Job, Tally
from textbayes.errors import DataError, TextBayesError
from textbayes.estimators.estimator import Estimator
from textbayes.inputs.examples import Columns
from textbayes.spark import schema

_Batches = Iterable[pa.RecordBatch]

# The depth is fixed, since Spark Connect cannot tell the number of partitions without running the
# query. The driver gets one tally for every FAN_IN ** LEVELS partitions.
FAN_IN = 32
LEVELS = 2

# A pickled tally travels in pieces, a row each. Spark holds at most 2 GB in a cell or in a batch's
# column, and a batch has 10,000 rows by default.
PIECE_BYTES = 1 << 17
_PIECES = "sender long, piece long, data binary"


def fit[Fitted: Estimator](
    estimator: Fitted,
    df: DataFrame,
    text: str = "text",
    label: str = "label",
    weight: str | None = None,
) -> Fitted:
    """Fit `estimator` on the rows of `df` and return it, as its own `fit` would.

    Args:
        estimator: A `NaiveBayes` or an `AutoNaiveBayes`.
        df: It is read once, or twice for tf-idf.
        text: The column of texts.
        label: The column of labels, or of arrays of them.
        weight: The column of sample weights, if there is one.
    """
    if not isinstance(estimator, Estimator):
        raise DataError("Give the estimator first, as in `fit(NaiveBayes(), df)`.")
    chosen = [(text, schema.TEXT), (label, schema.LABEL)]
    chosen += [] if weight is None else [(weight, schema.WEIGHT)]
    positions = [schema.position(df, name, role) for name, role in chosen]
    if df.isStreaming:
        raise DataError("A stream has no end to fit to. Call `partial_fit` in `foreachBatch`.")
    renamed = schema.numbered(df)
    examples = renamed.select(*(renamed[position] for position in positions))
    return estimator._fit(partial(_run, examples, [name for name, _ in chosen]))


def _run(examples: DataFrame, names: list[str], job: Job) -> Tally:
    tallies = examples.mapInArrow(partial(_count, job, names), _PIECES)
    for _ in range(LEVELS):
        grouped = tallies.repartition(floor(col("sender") / FAN_IN))
        tallies = grouped.sortWithinPartitions("sender", "piece").mapInArrow(_merge, _PIECES)
    rows = sorted(tallies.collect(), key=lambda row: (row.sender, row.piece))
    contents = [content for _, content in _unpack(row.asDict() for row in rows)]
    outcome = _sum(contents) if contents else job.run([], threads=1)
    if isinstance(outcome, TextBayesError):
        raise outcome
    return outcome


def _count(job: Job, names: list[str], batches: _Batches) -> Iterator[pa.RecordBatch]:
    """An error travels in place of the tally. Raised here, it would be retried and then buried."""
    context = TaskContext.get()
    assert context is not None
    batches = iter(batches)
    if (first := next(batches, None)) is None:
        return
    outcome: Tally | TextBayesError
    try:
        outcome = job.run((_checked(batch, names) for batch in chain([first], batches)), threads=1)
    except TextBayesError as error:
        outcome = type(error)(f"In partition {context.partitionId()}: {error}")
    yield from _pack(context.partitionId(), pickle.dumps(outcome))


def _checked(batch: pa.RecordBatch, names: list[str]) -> Columns:
    for name, column in zip(names, batch.columns, strict=True):
        if column.null_count:
            raise DataError(
                f"Column {name!r} has a null. Fill those rows, or drop them with "
                f"`df.dropna(subset={[name]!r})`."
            )
    return Columns(*batch.columns)


def _merge(batches: _Batches) -> Iterator[pa.RecordBatch]:
    """Sum the tallies of every FAN_IN neighbouring senders."""
    received = _unpack(row for batch in batches for row in batch.to_pylist())
    for group, members in groupby(received, lambda parcel: parcel[0] // FAN_IN):
        contents = (content for _, content in members)
        total = next(contents)
        if second := next(contents, None):  # a lone tally is passed on unopened
            total = pickle.dumps(_sum(chain([total, second], contents)))
        yield from _pack(group, total)


def _sum(contents: Iterable[bytes]) -> Tally | TextBayesError:
    """The sum of one or more pickled tallies, or the first error. Two are held at a time."""
    outcomes: Iterator[Tally | TextBayesError] = map(pickle.loads, contents)
    total = next(outcomes)
    if isinstance(total, TextBayesError):
        return total
    for outcome in outcomes:
        if isinstance(outcome, TextBayesError):
            return outcome
        try:
            total.add(outcome)
        except TextBayesError as error:
            return error
    return total


def _pack(sender: int, content: bytes) -> Iterator[pa.RecordBatch]:
    for piece, start in enumerate(range(0, len(content), PIECE_BYTES)):
        data = content[start : start + PIECE_BYTES]
        yield pa.record_batch({"sender": [sender], "piece": [piece], "data": [data]})


def _unpack(rows: Iterable[dict[str, Any]]) -> Iterator[tuple[int, bytes]]:
    """Each sender and its content, from rows in the order of sender and piece."""
    for sender, pieces in groupby(rows, lambda row: row["sender"]):
        yield sender, b"".join(row["data"] for row in pieces)
