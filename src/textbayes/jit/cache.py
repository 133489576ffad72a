"""Compiled kernels on disk: a file for each, named by all that its machine code depends on.

Numba's own cache ignores a folder that it cannot write to, runs whatever a damaged file holds,
and looks for changes only in a kernel's own module.
"""

import pickle
import re
import secrets
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import numba
from numba.core import compiler, serialize
from numba.core.registry import cpu_target
from numba.misc.appdirs import user_cache_dir
from xxhash import xxh3_64_digest, xxh3_64_hexdigest

from textbayes.jit.signatures import Signature

PACKAGE = Path(__file__).parents[1]
ANY_CPU = "generic", ""  # LLVM's name for the least processor of an architecture, and its features

_IMPORT = re.compile(r"^from textbayes\.([\w.]+) import (\([^)]*|.*)", re.MULTILINE)
_CHECKSUM_BYTES = 8

Processor = tuple[str, str]


def this_cpu() -> Processor:
    _, name, features = cpu_target.target_context.codegen().magic_tuple()
    return name, features


def folders() -> list[Path]:
    """All are read, and the first that allows it is written.

    The files hold code, so a shared temporary folder is never among them.
    """
    chosen = numba.config.CACHE_DIR
    first = Path(chosen, "textbayes") if chosen else PACKAGE / "__pycache__" / "kernels"
    users = Path(user_cache_dir("textbayes", False))
    return [first, users] if users.is_absolute() else [first]  # a user may have no home


def writable_folder() -> Path | None:
    for folder in folders():
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            return folder
    return None


@cache
def _digest(module: str) -> bytes:
    """A checksum of a module of this package, and of all that it imports from it."""
    source = _path(module).with_suffix(".py").read_bytes()
    imports: list[bytes] = []
    for origin, names in _IMPORT.findall(source.decode()):
        modules = [f"{origin}.{name}" for name in re.findall(r"(\w+)(?: as \w+)?", names)]
        imports += map(_digest, modules if _path(origin).is_dir() else [origin])
    return xxh3_64_digest(b"".join([source, *imports]))


@cache
def _path(module: str) -> Path:
    return PACKAGE.joinpath(*module.split("."))


class Shelf:
    """The files of one kernel."""

    def __init__(self, function: Callable[..., Any]) -> None:
        module = function.__module__.partition(".")[2]
        self.name = f"{module}.{function.__name__}"
        self._source = _digest(module)  # now, since an upgrade may replace the files later

    def _file_name(self, signature: Signature, cpu: Processor) -> str:
        triple = cpu_target.target_context.codegen().magic_tuple()[0]
        tools = sys.implementation.cache_tag, numba.__version__, llvmlite.__version__
        key = self._source, str(signature), triple, cpu, tools, numba.config.BOUNDSCHECK
        return f"{self.name}-{xxh3_64_hexdigest(repr(key).encode())}"

    def read(self, signature: Signature, cpus: list[Processor]) -> bytes | None:
        """The first whole file for one of these processors."""
        for cpu in cpus:
            for folder in folders():
                with suppress(OSError):
                    data = (folder / self._file_name(signature, cpu)).read_bytes()
                    if xxh3_64_digest(data[_CHECKSUM_BYTES:]) == data[:_CHECKSUM_BYTES]:
                        return data[_CHECKSUM_BYTES:]
        return None

    def load(self, signature: Signature) -> Any:
        """The compiled kernel or None. The compiler, which is slow to set up, is not needed."""
        data = self.read(signature, [this_cpu(), ANY_CPU])
        if data is None:
            return None
        return compiler.CompileResult._rebuild(cpu_target.target_context, *pickle.loads(data))

    def save(self, signature: Signature, compiled: Any, folder: Path) -> None:
        assert not compiled.library.has_dynamic_globals, "an address is good for one process only"
        data = serialize.dumps(compiled._reduce())
        draft = folder / f"{secrets.token_hex(8)}.tmp"
        try:
            draft.write_bytes(xxh3_64_digest(data) + data)
            draft.replace(folder / self._file_name(signature, this_cpu()))
        finally:
            draft.unlink(missing_ok=True)
