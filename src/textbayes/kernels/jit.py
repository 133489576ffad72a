"""All policy on how kernels are compiled and cached."""

import logging
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, event

from textbayes.kernels.indexing import Compiler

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

# Numba checks only a kernel's own file, so a cached kernel would go stale when a function that it
# calls changes. A digest of the whole folder in the cache file's name prevents that.
_SOURCES = sorted(Path(__file__).parent.glob("*.py"))
_DIGEST = f"{zlib.crc32(b''.join(path.read_bytes() for path in _SOURCES)):08x}"


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """Loads machine code without first setting the compiler up, which takes a quarter second.

    Only code that uses Numba's runtime would need that.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def kernel(function: _Function) -> _Function:
    """Compile a function that Python calls, on first use, and keep it on disk."""
    function.__qualname__ += f"_{_DIGEST}"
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
        if not self.given and module.startswith(__package__):
            self.given = True
            logging.getLogger("textbayes").warning(
                "textbayes is compiling its kernels for this machine. Later runs skip this."
            )

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
