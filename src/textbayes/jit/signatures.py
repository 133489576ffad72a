"""A kernel's annotations are its signature, so it can be compiled before anything calls it."""

from collections.abc import Callable
from functools import cache
from itertools import product
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints

import numba
import numpy as np
from numba import types

from textbayes.jit.bundles import Bundle

Signature = tuple[Any, ...]  # of Numba's types

_NUMBERS = {bool: types.boolean, int: types.int64, float: types.float64}


def signatures_of(annotated: Callable[..., Any]) -> list[Signature]:
    """The types of a function's parameters, or of a named tuple's fields. Unions make several."""
    hints = get_type_hints(annotated, include_extras=True)
    return list(product(*(kinds_for(hint) for name, hint in hints.items() if name != "return")))


@cache
def kinds_for(hint: Any) -> list[Any]:
    """Numba's types for an annotation. An array is contiguous; `Annotated` gives its dimensions."""
    origin, arguments = get_origin(hint), get_args(hint)
    if hint in _NUMBERS:
        return [_NUMBERS[hint]]
    if hasattr(hint, "_fields"):
        return [Bundle(fields, hint) for fields in signatures_of(hint)]
    if origin in (Union, UnionType):
        return [kind for each in arguments for kind in kinds_for(each)]
    if origin is Annotated:
        return [kind.copy(ndim=arguments[1]) for kind in kinds_for(arguments[0])]
    if origin is not None and hasattr(origin, "numba_type"):
        return [origin.numba_type(kind) for kind in kinds_for(arguments[0])]
    if arguments:  # NDArray[item], which NumPy spells out as ndarray[shape, dtype[item]]
        return kinds_for(arguments[-1])
    if isinstance(hint, type) and issubclass(hint, np.generic):
        return [types.Array(numba.from_dtype(np.dtype(hint)), 1, "C")]
    return []


def fits(given: Any, declared: Any) -> bool:
    """Whether code that was compiled for the declared type can take the given one."""
    if isinstance(given, tuple | types.BaseTuple):
        if not isinstance(declared, tuple | types.BaseTuple) or len(given) != len(declared):
            return False
        classes = {getattr(kind, "instance_class", tuple) for kind in (given, declared)}
        return len(classes) == 1 and all(map(fits, given, declared, strict=True))
    if isinstance(given, types.CPointer) and isinstance(declared, types.CPointer):
        return fits(given.dtype, declared.dtype)
    if isinstance(given, types.Array):
        return bool(given.copy(readonly=False) == declared)
    return declared in (given, widened(given)) or (
        declared == types.float64 and isinstance(given, types.Integer | types.Float)
    )


def widened(kind: Any) -> Any:
    """One type for constants and integers of any size, or each would be compiled for."""
    kind = types.unliteral(kind)
    return types.int64 if isinstance(kind, types.Integer) and kind.bitwidth < 64 else kind
