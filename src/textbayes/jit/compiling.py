"""The decorators for kernels and their helpers, and when a kernel is compiled."""

import logging
from collections.abc import Callable
from functools import cache, wraps
from typing import Any, cast

from numba import types
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher
from numba.extending import lower_builtin, type_callable

from textbayes.jit.cache import Shelf, writable_folder
from textbayes.jit.hooks import on_first_miss
from textbayes.jit.pipeline import compile_helper, compile_kernel
from textbayes.jit.signatures import Signature, fits, signatures_of, widened

# Lets sums be reordered, and so vectorised. A given machine still always gives the same result.
_REORDER = {"reassoc", "contract", "arcp", "nsz", "nnan", "ninf"}

KERNELS: dict[str, Kernel] = {}  # of the modules imported so far


class Kernel(CPUDispatcher):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self.shelf = Shelf(function)
        self._served: dict[Signature, Any] = {}
        KERNELS[self.shelf.name] = self

    def declared(self) -> list[Signature]:
        return signatures_of(self.py_func)

    def compile(self, given: Signature) -> Any:
        """Numba calls this for each new mix of argument types, and then calls the result.

        Types that the annotations do not allow for still work, but `textbayes compile` cannot
        foresee them, so the tests fail on any.
        """
        with global_compiler_lock:
            if given not in self._served:
                signature = next((each for each in self.declared() if fits(given, each)), given)
                if signature not in self.overloads:
                    self.overloads[signature] = self._load(signature) or self._build(signature)
                self._served[given] = self.overloads[signature].entry_point
                self._insert([kind._code for kind in given], self._served[given], False)
            return self._served[given]

    def _load(self, signature: Signature) -> Any:
        while not (compiled := self.shelf.load(signature)) and on_first_miss:
            on_first_miss.pop()()
        return compiled

    def _build(self, signature: Signature) -> Any:
        if not (folder := writable_folder()):
            _warn_once(
                "textbayes is compiling kernels, and will at every start, as it cannot write to "
                "its cache. Run `textbayes compile` as the user who installed it, or set "
                "NUMBA_CACHE_DIR to a folder of your own."
            )
            return compile_kernel(self.py_func, signature)
        _warn_once(
            "textbayes is compiling each kernel as it is first needed. `textbayes compile` builds "
            "them all at once."
        )
        compiled = compile_kernel(self.py_func, signature)
        try:
            self.shelf.save(signature, compiled, folder)
        except OSError as error:
            _warn_once(f"textbayes cannot keep its kernels in {folder}: {error.strerror}.")
        return compiled


@cache
def _warn_once(message: str) -> None:
    logging.getLogger("textbayes").warning(message)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls, for the types of its annotations, and keep it."""
    return cast(Function, Kernel(function))


def _internal[Function: Callable[..., Any]](function: Function, **options: object) -> Function:
    """Teach the compiler to call the function. To Python it stays what it was."""

    @cache
    def compiled(signature: Signature) -> Any:
        return compile_helper(function, signature, **options)

    @wraps(function)
    def typed(*kinds: Any) -> Any:
        return compiled(tuple(map(widened, kinds))).signature

    def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        callee = compiled(signature.args)
        context.add_linking_libs([callee.library])
        return context.call_internal(builder, callee.fndesc, signature, arguments)

    type_callable(function)(lambda _: typed)
    lower_builtin(function, types.VarArg(types.Any))(call)
    return function


def helper[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only kernels call."""
    return _internal(function)


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a helper into each of its callers."""
    return _internal(function, forceinline=True)


def vectorised[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a helper whose floating-point sums may run in any order."""
    return _internal(function, fastmath=_REORDER)
