"""Python objects as DataFrame rows, so that a shuffle can carry them between executors."""

import pickle
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import Any

import pyarrow as pa

SCHEMA = "sender long, piece long, data binary"

# Spark holds at most 2 GB in a cell or in a batch's column, and a batch has 10,000 rows by default.
PIECE_BYTES = 1 << 17


def pack(sender: int, content: bytes) -> Iterator[pa.RecordBatch]:
    for piece, start in enumerate(range(0, len(content), PIECE_BYTES)):
        data = content[start : start + PIECE_BYTES]
        yield pa.record_batch({"sender": [sender], "piece": [piece], "data": [data]})


def unpack(rows: Iterable[Mapping[str, Any]]) -> Iterator[tuple[int, bytes]]:
    """Each sender and its content, from rows in the order of sender and piece."""
    for sender, pieces in groupby(rows, lambda row: row["sender"]):
        yield sender, b"".join(row["data"] for row in pieces)


def dumps(value: object) -> bytes:
    return pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
