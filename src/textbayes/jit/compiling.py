"""All policy on how kernels are compiled and cached."""

import logging
import re
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, event

from textbayes.jit.indexing import Compiler

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Without the runtime (_nrt) Numba counts no references to arrays, which costs atomic operations
# inside the hot loops. The price is that kernels cannot allocate.
_OPTIONS = {
    "_nrt": False,
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "pipeline_class": Compiler,
}
# Lets sums be reordered, and so vectorised. A given machine still always gives the same result.
_REORDER = {"reassoc", "contract", "arcp", "nsz", "nnan", "ninf"}

_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(rb"^from textbayes\.([\w.]+) import (\w*)", re.MULTILINE)


@cache
def _digest(module: str, first_name: str = "") -> int:
    """A checksum of a module of this package, and of all that it imports from it.

    Numba checks only a kernel's own file, so a cached kernel would go stale when a function that
    it calls changes. This digest in the cache file's name prevents that.
    """
    path = _PACKAGE.joinpath(*module.split("."))
    source = (path / first_name if path.is_dir() else path).with_suffix(".py").read_bytes()
    imports = [_digest(each.decode(), name.decode()) for each, name in _IMPORT.findall(source)]
    return zlib.crc32(source + repr(imports).encode())


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """Loads machine code without first setting the compiler up, which takes a quarter second.

    Only code that uses Numba's runtime would need that.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def kernel(function: _Function) -> _Function:
    """Compile a function that Python calls, on first use, and keep it on disk."""
    function.__qualname__ += f"_{_digest(function.__module__.partition('.')[2]):08x}"
    compiled = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # no cache folder is writable
        compiled._cache = _Cache(function)
    return cast(_Function, compiled)


def _internal(function: _Function, **options: object) -> _Function:
    return cast(_Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS, **options)(function))


def helper(function: _Function) -> _Function:
    """Compile a function that only kernels call."""
    return _internal(function)


def inline(function: _Function) -> _Function:
    """Compile a helper into each of its callers."""
    return _internal(function, forceinline=True)


def vectorised(function: _Function) -> _Function:
    """Compile a helper whose floating-point sums may run in any order."""
    return _internal(function, fastmath=_REORDER)


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Explains the pause, once, when a kernel is not in the cache."""

    given = False

    def on_start(self, compilation: Any) -> None:
        module = getattr(compilation.data["dispatcher"].py_func, "__module__", None) or ""
        if not self.given and module.startswith("textbayes."):
            self.given = True
            logging.getLogger("textbayes").warning(
                "textbayes is compiling its kernels for this machine. Later runs skip this."
            )

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
