"""Small Arrow helpers.

`pyarrow.array`, `pyarrow.scalar` and Python values passed to `pyarrow.compute` import pandas
where it is installed, which takes longer than reading most files. These helpers do not.
"""

import itertools
import json
from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textbayes.arrays import Array, Bools, Ints

TEXT = pa.large_string()
# The type of a column whose values are nested or of mixed kinds. Each is held as JSON.
ANY_JSON = pa.json_(TEXT)


def strings(values: Iterable[str | None]) -> pa.Array:
    """Make a text array. Half an emoji, as a cut-off tweet leaves in JSON, becomes `?`."""
    cells = list(values)
    encoded = [(cell or "").encode(errors="replace") for cell in cells]
    valid = _bitmap([cell is not None for cell in cells] or [False])
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    buffers = [valid, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(TEXT, len(cells), buffers)


def text_batch(
    rows: Sequence[Sequence[str]], header: list[str], names: list[str]
) -> pa.RecordBatch:
    """Make a batch of the columns with these `names`."""
    positions = map(header.index, names)
    return pa.RecordBatch.from_arrays([strings(row[i] for row in rows) for i in positions], names)


def string(value: str) -> pa.Scalar:
    return strings([value])[0]


def one_string(data: bytes) -> pa.Array:
    """View bytes as an array of one text, without copying or checking them."""
    offsets = np.array([0, len(data)], dtype=np.int64)
    return pa.Array.from_buffers(TEXT, 1, [None, pa.py_buffer(offsets), pa.py_buffer(data)])


def numbers(values: Array, valid: Bools | None = None) -> pa.Array:
    """Make an array from a NumPy column of integers or floats, null where not `valid`."""
    data = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(
        pa.from_numpy_dtype(values.dtype), len(values), [_bitmap(valid), data]
    )


def lists(items: pa.Array, sizes: Array, valid: Bools | None = None) -> pa.LargeListArray:
    """Cut `items` into lists of these sizes, null where not `valid`."""
    offsets = pa.py_buffer(np.concatenate([[0], sizes.cumsum()]).astype(np.int64))
    kind = pa.large_list(items.type)
    return pa.Array.from_buffers(kind, len(sizes), [_bitmap(valid), offsets], children=[items])


def _bitmap(valid: Bools | list[bool] | None) -> pa.Buffer | None:
    return None if valid is None else pa.py_buffer(np.packbits(valid, bitorder="little"))


def lengths(column: pa.Array) -> Ints:
    """Of lists, with 0 for null."""
    return np.diff(np.from_dlpack(column.offsets)).astype(np.int64) * as_flags(column.is_valid())


def booleans(flags: Bools) -> pa.Array:
    return numbers(flags.astype(np.uint8)).cast(pa.bool_())


def as_flags(column: pa.BooleanArray) -> Bools:
    return np.from_dlpack(column.cast(pa.uint8())).astype(np.bool_)


def positions(flags: pa.BooleanArray) -> Ints:
    return np.from_dlpack(pc.indices_nonzero(flags)).astype(np.int64)


def label_values(labels: Sequence[object]) -> pa.Array:
    """Make an array of labels that are all strings, integers, floats or booleans."""
    return strings(map(str, labels)).cast(label_type(labels))


def label_type(labels: Sequence[object]) -> pa.DataType:
    kind = np.asarray(labels[:1] or [""]).dtype.kind
    types = {"b": pa.bool_(), "i": pa.int64(), "u": pa.int64(), "f": pa.float64()}
    return types.get(kind, pa.string())


def is_blank(texts: pa.Array) -> pa.Array:
    """Mark the texts that are empty or hold only white space."""
    return pc.or_(pc.utf8_is_space(texts), pc.equal(texts, string("")))


def joined(parts: Iterable[pa.Array | str], separator: str = "") -> pa.Array:
    """Join columns and constants row by row."""
    values = [string(part) if isinstance(part, str) else part for part in parts]
    return pc.binary_join_element_wise(*values, string(separator))


def as_text(column: pa.Array) -> pa.Array:
    """Spell a column of any type as text, with an empty text for a missing value."""
    if isinstance(column.type, pa.JsonType):
        cells = column.storage.to_pylist()
        column = strings(cell and spell(json.loads(cell)) for cell in cells)
    elif isinstance(column.type, pa.UuidType):
        column = strings(map(spell, column.to_pylist()))
    elif pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column), pa.nulls(1, column.type)[0], column)
    try:
        texts = column.cast(TEXT)
    except pa.ArrowInvalid, pa.ArrowNotImplementedError:
        texts = strings(map(spell, column.to_pylist()))
    return pc.fill_null(texts, string("")) if texts.null_count else texts


def added_names(existing: Iterable[str], wanted: Iterable[str]) -> list[str]:
    """Name new columns as wanted, with `_2`, `_3` and so on where a name is taken in any case."""
    taken = {name.lower() for name in existing}
    names = []
    for name in wanted:
        spellings = (f"{name}_{number}" if number > 1 else name for number in itertools.count(1))
        names.append(next(free for free in spellings if free.lower() not in taken))
        taken.add(names[-1].lower())
    return names


def to_json(value: object) -> str:
    try:
        return json.dumps(value, ensure_ascii=False, default=str, allow_nan=False)
    except ValueError:  # JSON has no NaN and no infinity, so they become null.
        return to_json(json.loads(json.dumps(value, default=str), parse_constant=lambda _: None))


def json_values(values: Iterable[object]) -> pa.Array:
    """Make a column of type `ANY_JSON`, with null for None."""
    return ANY_JSON.wrap_array(strings(None if each is None else to_json(each) for each in values))


def spell(value: object) -> str | None:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, bool | list | dict):
        return to_json(value)
    return None if value is None else str(value)


def end_to_end(texts: pa.Array) -> pa.Buffer:
    """The texts end to end, without a copy."""
    offsets, data = offsets_of(texts), texts.buffers()[2]
    return data[offsets[0] : offsets[-1]] if data else pa.py_buffer(b"")


def offsets_of(texts: pa.Array) -> Ints:
    return np.frombuffer(texts.buffers()[1], np.int64, len(texts) + 1, 8 * texts.offset)
