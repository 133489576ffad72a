"""The model file: safetensors arrays with one JSON header. docs/model-format.md describes it."""

import json
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
import xxhash

from textbayes.arrays import Array
from textbayes.errors import ModelFileError
from textbayes.files.atomic import atomic_write

FORMAT = 1
_KEY = "textbayes"
# What using a JSON value of the wrong type, size or depth can raise.
MISFITS = ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError

FilePath = str | PathLike[str]


def write(path: FilePath, description: dict[str, Any], arrays: dict[str, Array]) -> None:
    arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    try:
        checksum = _checksum(description, arrays)
    except (TypeError, ValueError) as error:
        raise ModelFileError(
            f"Cannot save {path}: {error}. Put only JSON values in the model's metadata."
        ) from None
    header = {"format": FORMAT, "checksum": checksum, "model": description}
    content = safetensors.numpy.save(arrays, {_KEY: json.dumps(header)})
    with atomic_write(path) as file:
        file.write(content)


def read(path: FilePath) -> tuple[dict[str, Any], dict[str, Array]]:
    """A file's description and arrays, exactly as they were written."""
    try:
        with Path(path).open("rb") as file:
            start = file.read(64)
    except OSError as error:
        raise ModelFileError(
            f"Cannot open the model {path}: {error.strerror}. "
            "Check the path, or make a model with `textbayes train`."
        ) from None
    if not start[8:].startswith(b'{"__metadata__":{"%b"' % _KEY.encode()):
        raise ModelFileError(
            f"{path} is not a textbayes model. Give a file made by `textbayes train` or `save`."
        )
    try:
        with safetensors.safe_open(path, "numpy") as content:
            header = json.loads(content.metadata()[_KEY])
            version = int(header["format"])
            names = content.keys() if version <= FORMAT else []
            arrays = {name: content.get_tensor(name) for name in names}
    except (safetensors.SafetensorError, *MISFITS):
        raise damaged(path, "it is cut short, or its header is broken") from None
    if version > FORMAT:
        raise ModelFileError(
            f"{path} has model format {version}, and this textbayes reads formats up to {FORMAT}. "
            "It was saved by a newer release: upgrade textbayes."
        )
    if version < 1 or header.get("checksum") != _checksum(header.get("model"), arrays):
        raise damaged(path, "its checksum does not match")
    return header["model"], arrays


def damaged(path: FilePath, how: str) -> ModelFileError:
    return ModelFileError(f"The model {path} is damaged: {how}. Restore a copy, or train it again.")


def _checksum(description: object, arrays: dict[str, Array]) -> str:
    digest = xxhash.xxh3_64(json.dumps(description).encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.name} {array.shape}".encode())
        digest.update(array.reshape(-1).data)
    return digest.hexdigest()
