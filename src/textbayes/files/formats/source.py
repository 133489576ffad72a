"""The bytes of a file or a pipe: unpacked, and as UTF-8 in blocks of whole lines."""

import codecs
import io
import os
import re
import select
import shutil
import sys
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import chain
from pathlib import Path, PurePath
from typing import BinaryIO, NamedTuple, cast

import numpy as np
import pyarrow as pa

from textbayes.errors import DataError, SettingsError
from textbayes.files.arrow import one_string
from textbayes.files.formats.file_table import BATCH_BYTES

MAX_ROW_BYTES = 128 << 20
MAX_DOCUMENT_BYTES = 1 << 30
HEAD_BYTES = 200_000
_COMPRESSIONS = {b"\x1f\x8b": "gzip", b"\x28\xb5\x2f\xfd": "zstd"}
PACKED = tuple(_COMPRESSIONS)
# Only those that people save in: given every encoding, chardet misreads small files.
_ENCODINGS = """ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be cp1250 cp1251 cp1252 cp1253 cp1254
    cp1255 cp1256 cp1257 cp874 gb18030 big5 cp932 cp949"""


class Block(NamedTuple):
    line: int  # The number of its first line.
    data: bytes


def detect_encoding(start: bytes) -> str:
    import chardet

    # Half a character or one form feed would make chardet call ASCII cp1252, and so garble
    # the UTF-8 further down.
    if len(start) >= HEAD_BYTES:
        start = start[:HEAD_BYTES].rstrip(bytes(range(128, 256)))
    if start.isascii():
        start = re.sub(rb"[\x01-\x08\x0b\x0c\x0e-\x1f\x7f]", b" ", start)
    found = chardet.detect(start, include_encodings=_ENCODINGS.split())["encoding"]
    # An accent may come later than the start, so ASCII is read as strict UTF-8.
    return "utf-8" if found in (None, "ascii", "UTF-8-SIG") else str(found).lower()


def wrong_encoding(place: str, encoding: str) -> DataError:
    return DataError(
        f"{place} is not {encoding} text. Name the encoding with --encoding, such as "
        "--encoding cp1252, or save the file as UTF-8."
    )


def extension_of(name: str) -> str:
    """In lower case, and not counting that of a packed file."""
    return PurePath(re.sub(r"\.(gz|zst|zstd)$", "", name.lower())).suffix[1:]


def count_lines(data: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == 10)) or data.count(b"\r")


@contextmanager
def explained_read_errors(name: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise DataError(f"{name} does not exist. Check the path.") from error
    except (OSError, pa.ArrowException) as error:
        reason = getattr(error, "strerror", None) or str(error).strip().rstrip(".")
        message = f"Cannot read {name}: {reason}. Check that it is whole and readable."
        raise DataError(message) from error


class Source:
    """One input. Of a pipe, only the first line is waited for until `spool` is called."""

    def __init__(self, path: str, encoding: str | None) -> None:
        self.name = "standard input" if path == "-" else path
        self.path = Path(path)
        self.given_encoding = encoding and _checked(encoding)
        self.compression: str | None = None
        self.progress = 0.0  # The share that the current pass has read.
        self.pipe: io.BufferedReader | None = None
        self.start = b""
        with explained_read_errors(self.name):
            if path == "-":
                self._listen(sys.stdin.buffer)
            elif self.path.is_file():
                self._look()
            elif not self.path.is_dir():
                pipe = self.path.open("rb")
                weakref.finalize(self, pipe.close)
                self._listen(pipe)

    @property
    def size(self) -> int:
        return 0 if self.pipe else self.path.stat().st_size

    @cached_property
    def encoding(self) -> str:
        return self.given_encoding or detect_encoding(self.start)

    @cached_property
    def head(self) -> str:
        """The start as text, for guessing only."""
        return self.start.decode(self.encoding, "replace").removeprefix("\ufeff")

    def tracked[Item](self, items: Sequence[Item]) -> Iterator[Item]:
        """Keep `progress` for a format that goes through files or rows, and not through bytes."""
        for done, item in enumerate(items):
            self.progress = done / len(items)
            yield item

    def spool(self) -> None:
        """Copy a pipe to a private temporary file, which can be read again and again."""
        if self.pipe is None:
            return
        with explained_read_errors(f"{self.name} into a temporary file"):
            descriptor, name = tempfile.mkstemp(prefix="textbayes-")
            self.path = Path(name)
            weakref.finalize(self, self.path.unlink, missing_ok=True)
            with os.fdopen(descriptor, "wb") as copy:
                copy.write(self.start)
                shutil.copyfileobj(self.pipe, copy)
            self.pipe = None
            self._look()
        for guess in ("encoding", "head"):
            vars(self).pop(guess, None)

    @contextmanager
    def seekable(self) -> Iterator[BinaryIO]:
        """Open a binary format, whose reader jumps about in the file."""
        with explained_read_errors(self.name):
            unpacked = io.BytesIO(b"".join(self.chunks())) if self.compression else None
            with unpacked or self.path.open("rb") as file:
                yield file

    def blocks(self, size: int = BATCH_BYTES, longest: int = MAX_ROW_BYTES) -> Iterator[Block]:
        """Give valid UTF-8 that ends at line ends. A pipe's lines come as they arrive."""
        line = 1
        try:
            for data in _whole_lines(self._as_utf8(self.chunks(size)), longest):
                try:
                    one_string(data).validate(full=True)
                except pa.ArrowInvalid:
                    data.decode()  # Slower, but says where.
                yield Block(line, data.removeprefix(codecs.BOM_UTF8) if line == 1 else data)
                line += count_lines(data)
        except UnicodeDecodeError as error:
            line += error.object[: error.start].decode(self.encoding, "replace").count("\n")
            raise wrong_encoding(f"{self.name}, line {line},", self.encoding) from error
        except UnicodeError as error:
            raise wrong_encoding(self.name, self.encoding) from error
        except OverflowError as error:
            if longest == MAX_DOCUMENT_BYTES:
                raise self.too_large() from error
            raise DataError(
                f"{self.name}, line {line}, is over the limit of {MAX_ROW_BYTES >> 20} MB for "
                "one row. Split the text."
            ) from error

    def too_large(self) -> DataError:
        return DataError(f"{self.name} is a JSON document over 1 GB. Save it as JSON Lines.")

    def _listen(self, pipe: BinaryIO) -> None:
        self.pipe = cast(io.BufferedReader, pipe)
        while b"\n" not in self.start and len(self.start) < HEAD_BYTES:
            if not (arrived := self.pipe.read1(HEAD_BYTES)):
                break
            self.start += arrived
        self._unread = [self.start]
        if self.start.startswith(PACKED):
            self.spool()

    def _look(self) -> None:
        with self.path.open("rb") as file:
            magic = file.read(4)
        self.compression = _COMPRESSIONS.get(magic) or _COMPRESSIONS.get(magic[:2])
        self.start = next(self.chunks(HEAD_BYTES), b"")

    def chunks(self, size: int = BATCH_BYTES) -> Iterator[bytes]:
        with explained_read_errors(self.name):
            if pipe := self.pipe:
                if not self._unread:
                    raise DataError(f"The lines of {self.name} can be read only once.")
                yield from chain([self._unread.pop()], iter(lambda: _arrival(pipe, size), b""))
                return
            with self.path.open("rb") as file:
                stream = pa.input_stream(file, self.compression) if self.compression else file
                while chunk := stream.read(size):
                    self.progress = file.tell() / max(self.size, 1)
                    yield chunk

    def _as_utf8(self, chunks: Iterable[bytes]) -> Iterable[bytes]:
        if codecs.lookup(self.encoding).name == "utf-8":
            return chunks
        return (text.encode() for text in codecs.iterdecode(chunks, self.encoding))


def _arrival(pipe: io.BufferedReader, size: int) -> bytes:
    """Wait in short spells: Python misses a Ctrl-C that comes just before an endless read."""
    with suppress(OSError, ValueError):  # Not every stream can be watched.
        while not select.select([pipe], [], [], 0.2)[0]:
            pass
    return pipe.read1(size)


def _checked(encoding: str) -> str:
    try:
        "".encode(encoding)
    except LookupError as error:
        message = f"--encoding {encoding!r} is unknown. Try utf-8, utf-16 or cp1252."
        raise SettingsError(message) from error
    return encoding


def _whole_lines(chunks: Iterable[bytes], longest: int) -> Iterator[bytes]:
    held: list[memoryview] = []
    for chunk in chunks:
        # A final \r may be the first half of \r\n.
        end = chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r", 0, -1) + 1
        if end:
            yield b"".join([*held, memoryview(chunk)[:end]])
            held = []
        held.append(memoryview(chunk)[end:])
        if sum(map(len, held)) > longest:
            raise OverflowError
    if last := b"".join(held):
        yield last
