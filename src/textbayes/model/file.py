"""The model file: safetensors arrays with one JSON header. docs/model-format.md describes it."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import xxhash

from textbayes.arrays import Array, Bytes
from textbayes.errors import ModelFileError
from textbayes.files.atomic import FilePath, atomic_write
from textbayes.model.migrations import from_format_1

FORMAT = 2
_KEY = "textbayes"
_TYPES = {
    "U8": "u1",
    "I8": "i1",
    "U16": "<u2",
    "U32": "<u4",
    "I32": "<i4",
    "I64": "<i8",
    "F16": "<f2",
    "F64": "<f8",
}
# What using a JSON value of the wrong type, size or depth can raise.
MISFITS = ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError


def write(path: FilePath, description: dict[str, Any], arrays: dict[str, Array]) -> None:
    content = encode(path, description, arrays)
    with atomic_write(path) as file:
        file.write(content)


def encode(path: FilePath, description: dict[str, Any], arrays: dict[str, Array]) -> bytes:
    arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    try:
        checksum = _checksum(description, arrays)
    except (TypeError, ValueError) as error:
        raise ModelFileError(
            f"Cannot save {path}: {error}. Put only JSON values in the model's metadata."
        ) from None
    header = {"format": FORMAT, "checksum": checksum, "model": description}
    return safetensors.numpy.save(arrays, {_KEY: json.dumps(header)})


def content_of(path: FilePath, count: int = -1) -> Bytes:
    """The first `count` bytes of a file that starts as a model does; by default all."""
    try:
        with Path(path).open("rb") as file:
            is_model = file.read(64)[8:].startswith(b'{"__metadata__":{"%b"' % _KEY.encode())
            file.seek(0)
            content = np.fromfile(file, np.uint8, count if is_model else 0)
    except OSError as error:
        raise ModelFileError(
            f"Cannot open the model {path}: {error.strerror or 'it is no regular file'}. "
            "Check the path, or make a model with `textbayes train`."
        ) from None
    if not is_model:
        raise ModelFileError(
            f"{path} is not a textbayes model. Give a file made by `textbayes train` or `save`."
        )
    return content


def read(path: FilePath) -> tuple[dict[str, Any], dict[str, Array]]:
    """A file's description and arrays, in the current format."""
    content = content_of(path)
    try:
        data_start = 8 + int.from_bytes(content[:8].data, "little")
        layout = json.loads(content[8:data_start].tobytes())
        header = json.loads(layout.pop("__metadata__")[_KEY])
        version = int(header["format"])
        arrays = _arrays(layout, content[data_start:]) if version <= FORMAT else {}
    except MISFITS:
        raise damaged(path, "it is cut short, or its header is broken") from None
    if version > FORMAT:
        raise ModelFileError(
            f"{path} has model format {version}, and this textbayes reads formats up to {FORMAT}. "
            "It was saved by a newer release: upgrade textbayes."
        )
    if version < 1 or header.get("checksum") != _checksum(header.get("model"), arrays):
        raise damaged(path, "its checksum does not match")
    try:
        return from_format_1(header["model"], arrays) if version == 1 else (header["model"], arrays)
    except MISFITS as error:
        raise misfit(path, error) from None


def _arrays(layout: dict[str, Any], data: Bytes) -> dict[str, Array]:
    """Views of the data. The copies that safetensors makes would take a third of a load's time."""
    arrays = {
        name: data[slice(*each["data_offsets"])].view(_TYPES[each["dtype"]]).reshape(each["shape"])
        for name, each in layout.items()
    }
    spans = sorted(each["data_offsets"] for each in layout.values())
    if [0, *(end for _, end in spans)] != [*(start for start, _ in spans), len(data)]:
        raise ValueError("size")
    return arrays


def damaged(path: FilePath, how: str) -> ModelFileError:
    return ModelFileError(f"The model {path} is damaged: {how}. Restore a copy, or train it again.")


def misfit(path: FilePath, error: Exception) -> ModelFileError:
    return damaged(path, f"its contents do not fit together ({error})")


def _checksum(description: object, arrays: dict[str, Array]) -> str:
    digest = xxhash.xxh3_64(json.dumps(description).encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.name} {array.shape}".encode())
        digest.update(array.reshape(-1).data)
    return digest.hexdigest()
