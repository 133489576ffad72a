"""Read vectors from a model2vec folder, the Hugging Face hub, or a fastText or GloVe text file."""

import gzip
import json
import os
import re
import zlib
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from textbayes.arrays import Array
from textbayes.errors import DataError, SettingsError
from textbayes.vectors.table import Vectors

MOST_WORDS = 100_000  # of a text file, which lists the commonest first
_FOLDER = "model.safetensors", "tokenizer.json"
_KINDS = "a model2vec folder, its name on the Hugging Face hub, or a fastText or GloVe text file"
_DAMAGE = OSError, EOFError, zlib.error, safetensors.SafetensorError
_MISFITS = ValueError, LookupError, TypeError, AttributeError


def read_vectors(source: object) -> Vectors:
    if not isinstance(source, str | os.PathLike) or not os.fspath(source):
        raise SettingsError(f"vectors is {source!r:.60}. Give {_KINDS}.")
    path = Path(source).expanduser()
    try:
        if _is_hub_name(source):
            name, files = str(source), _download(str(source))
        else:
            name = path.absolute().name
            files = [path / each for each in _FOLDER] if path.is_dir() else [path]
        return _read(
            name, *((file, file.stat().st_mtime_ns, file.stat().st_size) for file in files)
        )
    except DataError:
        raise
    except FileNotFoundError as error:
        raise DataError(f"{error.filename} does not exist. As vectors, give {_KINDS}.") from None
    except (*_DAMAGE, *_MISFITS) as error:
        raise DataError(
            f"Cannot read the vectors in {source}: {str(error).rstrip('.'):.200}. "
            f"Check that they are whole, and that this is {_KINDS}."
        ) from None


def _is_hub_name(source: object) -> bool:
    """A mistyped path must not be sent to the hub."""
    return (
        isinstance(source, str)
        and re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", source, re.ASCII) is not None
        and not Path(source).parent.exists()
        and Path(source).suffix not in (".txt", ".vec", ".gz", ".bin", ".zip", ".safetensors")
    )


def _download(name: str) -> list[Path]:
    try:
        from huggingface_hub import hf_hub_download
    except ModuleNotFoundError:
        raise DataError(
            f"There is no folder {name}, and fetching it from the Hugging Face hub needs the extra "
            """'vectors'. In the textbayes checkout, run: pip install ".[vectors]\""""
        ) from None
    try:
        return [Path(hf_hub_download(name, file)) for file in _FOLDER]
    except Exception as error:  # its HTTP client's errors have no common base
        raise DataError(
            f"There is no folder {name}, and the Hugging Face hub did not give its "
            f"{' and '.join(_FOLDER)} ({type(error).__name__}). Check the name and the connection."
        ) from error


@lru_cache(maxsize=1)  # cross-validation and searches fit many times
def _read(name: str, *stamped: tuple[Path, int, int]) -> Vectors:
    files = [file for file, _, _ in stamped]
    if len(files) == 1:
        return Vectors.of_pieces(name, *_read_text(files[0]), power=0)
    # Here a length says how much a piece matters. Its root lets small words such as "who" be heard.
    return Vectors.of_pieces(name, *_read_folder(*files), power=0.5)


def _read_text(path: Path) -> tuple[list[str], Array]:
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
        lines = [line.rstrip() for line in islice(file, MOST_WORDS + 1) if line.strip()]
    if header := lines and re.fullmatch(rb"(?:\xef\xbb\xbf)?(\d+) (\d+)", lines[0]):
        del lines[0]
        if len(lines) < min(int(header[1]), MOST_WORDS):
            raise ValueError(f"it has {len(lines):,} of its {int(header[1]):,} words")
    dimensions = int(header[2]) if header else lines[0].count(b" ") if lines else 0
    words, numbers = [], []
    for number, line in enumerate(lines[:MOST_WORDS], 1 + bool(header)):
        if line.count(b" ") < max(dimensions, 2):
            wanted = dimensions if dimensions > 1 else "two or more"
            raise ValueError(f"line {number:,} is not a word and {wanted} numbers")
        word, *_ = (
            line.split(b" ", 1) if line.count(b" ") == dimensions else line.rsplit(b" ", dimensions)
        )
        words.append(" " + word.decode(errors="replace").removeprefix("\ufeff"))
        numbers.append(line[len(word) + 1 :])
    if not words:
        raise ValueError("it is empty")
    return words, np.loadtxt(numbers, np.float32, comments=None, ndmin=2)


def _read_folder(tensors_file: Path, tokenizer_file: Path) -> tuple[list[str], Array]:
    tensors = safetensors.numpy.load_file(tensors_file)
    vectors = tensors.get("embeddings", tensors.get("embedding.weight"))
    if vectors is None or vectors.ndim != 2:
        raise ValueError(f"{_FOLDER[0]} has no table named `embeddings`")
    if "mapping" in tensors:  # pieces share vectors
        vectors = vectors[tensors["mapping"]]
    if "weights" in tensors:
        vectors = vectors * tensors["weights"].astype(np.float32)[:, None]
    try:
        pieces = _pieces_of(json.loads(tokenizer_file.read_bytes()))
    except _MISFITS:
        raise ValueError(f"{_FOLDER[1]} is cut short, or has no vocabulary") from None
    if len(pieces) != len(vectors):
        raise ValueError(f"its tokenizer has {len(pieces):,} pieces for {len(vectors):,} vectors")
    return pieces, vectors


def _pieces_of(tokenizer: dict[str, Any]) -> list[str]:
    """By row. Each kind of tokenizer has its own sign for where a word starts."""
    model = tokenizer["model"]
    vocabulary = model["vocab"]
    if isinstance(vocabulary, list):
        vocabulary = {piece: row for row, (piece, _) in enumerate(vocabulary)}
    rows = {row: piece for piece, row in vocabulary.items()}
    rows |= {each["id"]: each["content"] for each in tokenizer.get("added_tokens") or []}
    pieces = [rows.get(row, "") for row in range(min(max(rows) + 1, 2 * len(rows)))]
    if '"ByteLevel"' in json.dumps(tokenizer.get("pre_tokenizer")):
        return [_from_bytes(piece) for piece in pieces]
    if any(piece.startswith("▁") and len(piece) > 1 for piece in pieces):
        return [piece.replace("▁", " ") for piece in pieces]
    inner = model.get("continuing_subword_prefix") or "##"
    return [piece[len(inner) :] if piece.startswith(inner) else " " + piece for piece in pieces]


# A byte-level tokenizer writes the bytes that do not print as the characters from 256 on.
_BYTES = dict(enumerate([*range(33), *range(127, 161), 173], 256))


def _from_bytes(piece: str) -> str:
    try:
        return piece.translate(_BYTES).encode("latin-1").decode()
    except UnicodeError:
        return ""  # part of a character
