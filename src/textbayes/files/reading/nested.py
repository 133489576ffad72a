"""Texts and labels inside nested JSON, which is how labelling tools export them.

A dotted path becomes one more column of the table. A tool is known only by its paths.
"""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from textbayes.arrays import Ints
from textbayes.errors import DataError
from textbayes.files.arrow import (
    ANY_JSON,
    TEXT,
    as_flags,
    as_text,
    json_values,
    lengths,
    lists,
    positions,
    spell,
    strings,
    to_json,
)
from textbayes.files.formats.file_table import TEXT_NAMES, FileTable, Request, plain
from textbayes.files.formats.source import explained_read_errors

# Where the label is, by the keys that show a file to be that tool's.
_LABEL_PATHS: dict[tuple[str, ...], str] = {
    ("accept", "answer"): "accept",  # Prodigy's choices
    ("cats",): "cats",  # spaCy
    ("annotations", "data"): "annotations.result.value.choices",  # Label Studio
}
_PEOPLE = "annotations"  # Label Studio's list, with an item from each person


def with_paths(table: FileTable, request: Request) -> tuple[FileTable, Request]:
    """Add a column for each path that is asked for, remembered, or usual in such an export."""
    nested = {name for name in table.names if is_nested(table.sample.column(name))}
    if not nested:
        return table, request
    old_texts, old_labels = request.remembered.get("text", []), request.remembered_labels
    asked = [*request.text, *request.label, request.was, request.weight]
    data_paths = _data_paths(table) if "data" in nested else []
    tools = (keys for keys in _LABEL_PATHS if keys[0] in nested and {*keys} <= {*table.names})
    label_path = _LABEL_PATHS.get(next(tools, ()))
    paths = {
        name: steps
        for name in [*asked, *old_texts, *old_labels, *data_paths, label_path]
        if isinstance(name, str) and name not in table.names
        if (steps := name.split("."))[0] in nested
        # A mistyped path must be an error, but the first rows of an export may be unlabelled.
        if name == label_path
        or picked(table.sample.column(steps[0]), steps[1:]).null_count < len(table.sample)
    }
    label_paths = {*request.label, request.was, *old_labels, label_path} - {*request.text}

    def extended(batch: pa.RecordBatch, names: list[str]) -> pa.RecordBatch:
        for name in filter(paths.__contains__, names):
            top, *steps = paths[name]
            pick = picked if name not in label_paths else _agreed if top == _PEOPLE else _listed
            batch = batch.append_column(name, pick(batch.column(top), steps))
        return batch

    def batches(names: list[str]) -> Iterator[pa.RecordBatch]:
        tops = dict.fromkeys(paths[name][0] if name in paths else name for name in names)
        return (extended(batch, names) for batch in table.batches(list(tops)))

    names = [*table.names, *paths]
    sample = extended(table.sample, names)
    whole = replace(table, header=names, sample=sample, batches=batches, hidden=(*paths,))
    return whole, _with_usual_paths(request, names, label_path, data_paths)


def _with_usual_paths(
    request: Request, names: list[str], label_path: str | None, data_paths: list[str]
) -> Request:
    """Ask for the tool's own label and text, where nothing else says which columns they are."""
    is_remembered = bool({*request.remembered_labels} & {*names})
    has_label = is_remembered or ("label" in names and label_path != "accept")
    if request.labelled and label_path and not request.label and not has_label:
        request = replace(request, label=[label_path])
    usual = [path for path in data_paths if plain(path.removeprefix("data.")) in TEXT_NAMES]
    texts = [path for path in usual if path == "data.text"] or usual or data_paths
    old_texts = request.remembered.get("text", [])
    has_text = any(plain(name) in TEXT_NAMES or name in old_texts for name in names)
    if len(texts) == 1 and not request.text and not has_text:
        return replace(request, text=texts)
    return request


def is_nested(column: pa.Array) -> bool:
    return isinstance(column.type, pa.JsonType) or bool(pa.types.is_nested(column.type))


def picked(column: pa.Array, steps: list[str]) -> pa.Array:
    """Each cell's value at a path, as JSON: null for none, and a list if there are several."""
    found = ({to_json(value): value for value in _follow(cell, steps)} for cell in _cells(column))
    spelled = (
        to_json([*each.values()]) if len(each) > 1 else next(iter(each), None) for each in found
    )
    return ANY_JSON.wrap_array(strings(spelled))


def text_column(file: str, name: str, column: pa.Array, rows: Ints) -> pa.Array:
    """A column of any type as one text a cell."""
    if is_nested(column):
        column = picked(column, [])
        for first in positions(pc.match_substring_regex(column.storage, r"^[\[{]"))[:1].tolist():
            raise DataError(
                f"{file}, row {rows[first]}, has a list or an object in {name!r}: "
                f"{column.storage[first].as_py()[:60]}. Point to one value in it, with a path such "
                f"as {name}.0 or {name}.KEY."
            )
    if pa.types.is_binary(column.type) or pa.types.is_large_binary(column.type):
        with explained_read_errors(f"column {name!r} of {file}"):
            column = column.cast(TEXT)
    return as_text(column)


def label_column(file: str, name: str, column: pa.Array, rows: Ints) -> pa.Array:
    """A nested column as lists of texts, or as texts with its lists in JSON."""
    kind, types = column.type, pa.types
    if (types.is_list(kind) or types.is_large_list(kind)) and not is_nested(column.values):
        return lists(as_text(column.flatten()), lengths(column), as_flags(column.is_valid()))
    column = column if isinstance(kind, pa.JsonType) else json_values(_cells(column))
    coded = pc.dictionary_encode(column.storage)
    values = [_flat(json.loads(cell)) for cell in coded.dictionary.to_pylist()]
    for code, value in enumerate(values):
        if isinstance(value, list) and {dict, list} & {*map(type, value)}:
            top, dot, rest = name.partition(".")
            raise DataError(
                f"{file}, row {rows[coded.indices.to_pylist().index(code)]}, has no label or list "
                f"of labels in {name!r}, but {to_json(value)[1:-1][:80]}. Point --label at them, "
                f"with a path such as {top}.0{dot}{rest} or {name}.KEY."
            )
    return as_text(strings(map(spell, values)).take(coded.indices))


def _flat(value: Any) -> Any:
    """Lists of longer lists, such as spans of text, stay as they are, to be refused."""
    if isinstance(value, list) and any(isinstance(each, list) and each[1:] for each in value):
        return value
    return _labels(value, []) if isinstance(value, list | dict) else value


def _listed(column: pa.Array, steps: list[str]) -> pa.Array:
    """The labels at a path. An empty list is an answer, and a missing cell is none."""
    return json_values(None if cell is None else _labels(cell, steps) for cell in _cells(column))


def _agreed(column: pa.Array, steps: list[str]) -> pa.Array:
    """The labels that all people gave. Those who disagree make an object, which is refused."""
    one = bool(steps) and steps[0].isdecimal()
    chosen = slice(int(steps[0]), int(steps[0]) + 1) if one else slice(None)

    def agreed(cell: Any) -> object:
        people = cell[chosen] if isinstance(cell, list) else filter(None, [cell])
        given = [_labels(each, steps[one:]) for each in people if not _is_cancelled(each)]
        disagree = len({frozenset(map(repr, labels)) for labels in given}) > 1
        return {"people disagree": given} if disagree else next(iter(given), None)

    return json_values(map(agreed, _cells(column)))


def _labels(cell: Any, steps: list[str]) -> list[Any]:
    is_choices = isinstance(cell, dict) and not steps and [*cell] == ["choices"]  # Label Studio
    return list(_follow(cell, ["choices"] if is_choices else steps))


def _is_cancelled(value: object) -> bool:
    """Label Studio keeps the annotations that were skipped."""
    return isinstance(value, dict) and bool(value.get("was_cancelled"))


def _cells(column: pa.Array) -> list[Any]:
    if isinstance(column.type, pa.JsonType):
        return [cell and json.loads(cell) for cell in column.storage.to_pylist()]
    return list(column.to_pylist())


def _follow(value: Any, steps: list[str]) -> Iterator[Any]:
    if isinstance(value, list):
        if steps and steps[0].isdecimal():
            value, steps = value[int(steps[0]) :][:1], steps[1:]
        for item in value:
            yield from _follow(item, steps)
    elif not isinstance(value, dict):
        yield from [] if steps or value is None else [value]
    elif steps:
        if not _is_cancelled(value):
            yield from _follow(value.get(steps[0]), steps[1:])
    elif all(
        isinstance(score, int | float | None) and 0 <= (score or 0) <= 1 for score in value.values()
    ):
        chosen = [label for label, score in value.items() if (score or 0) > 0.5]
        yield from chosen or (map(negated, value) if len(value) == 1 else [])
    else:
        yield value


def negated(label: object) -> str:
    """The other class, where the only question was whether a text has this label."""
    return f"not {label}"


def _data_paths(table: FileTable) -> list[str]:
    """Label Studio keeps what was imported under `data`."""
    rows = [cell for cell in _cells(table.sample.column("data")) if isinstance(cell, dict)]
    keys = (key for row in rows for key, value in row.items() if isinstance(value, str))
    return [f"data.{key}" for key in dict.fromkeys(keys)]
