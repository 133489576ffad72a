"""Convert a kernel's arguments once, for any number of calls.

Numba converts every array on every call, which takes longer than scoring a short text.
"""

import zlib
from collections.abc import Callable
from functools import partial
from typing import Any, Protocol

import numba
import numpy as np
from numba import types
from numba.extending import NativeValue, intrinsic, models, register_model, unbox

from textbayes.arrays import Ints
from textbayes.jit.compiling import KERNELS, Kernel
from textbayes.jit.signatures import Signature, kinds_for

_WORDS = 1024  # of room for a converted value; an array takes seven or nine
_entry_points: dict[tuple[object, int], Any] = {}


class Pinned[Value]:
    """What the kernel receives: a pointer, from which `unpin` reads the value."""

    @staticmethod
    def numba_type(value: Any) -> Any:
        return _Pointer(value)


def pinned_call(function: Callable[..., Any], value: object) -> Callable[[int, int], Any]:
    """The kernel `function(pinned, int, int)`, with `value` bound as its first argument.

    The kernel sees later changes to the contents of the value's arrays.
    """
    memory = np.empty(_WORDS, np.int64)
    key = function, _pin(memory, value)
    if key not in _entry_points:
        compiled: Any = function
        signature = _Pointer(numba.typeof(value)), types.int64, types.int64
        _entry_points[key] = compiled.compile(signature)
    call = partial(_entry_points[key], memory.__array_interface__["data"][0])
    vars(call)["keeps_alive"] = memory, value
    return call


class _Pointer(types.CPointer):  # type: ignore[misc]
    """A pointer that Python passes as an integer."""


def _unbox_pointer(kind: Any, address: Any, context: Any) -> Any:
    pointer = context.pyapi.long_as_voidptr(address)
    return NativeValue(context.builder.bitcast(pointer, context.context.get_value_type(kind)))


register_model(_Pointer)(models.PointerModel)
unbox(_Pointer)(_unbox_pointer)


def _write_value(_: Any, memory: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        layout = context.get_data_type(value)
        assert context.get_abi_sizeof(layout) <= 8 * _WORDS
        data = context.make_array(memory)(context, builder, arguments[0]).data
        context.pack_value(builder, value, arguments[1], builder.bitcast(data, layout.as_pointer()))
        return context.get_constant(types.int64, zlib.crc32(str(value).encode()))

    return types.int64(memory, value), generate


def _read_value(_: Any, pointer: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.unpack_value(builder, pointer.dtype, arguments[0])

    return pointer.dtype(pointer), generate


_write: Callable[[Ints, object], int] = intrinsic(_write_value)


class _Unpin(Protocol):
    def __call__[Value](self, pinned: Pinned[Value]) -> Value: ...


unpin: _Unpin = intrinsic(_read_value)


def _write_pinned(memory: Ints, value: object) -> int:
    """Write the value as kernels hold it, and return a number that stands for its type."""
    return _write(memory, value)


class _Pin(Kernel):
    def declared(self) -> list[Signature]:
        """One signature for each type that a kernel takes pinned."""
        others = [each for each in list(KERNELS.values()) if each is not self]
        firsts = [signature[0] for each in others for signature in each.declared()]
        return [(*kinds_for(Ints), kind.dtype) for kind in firsts if isinstance(kind, _Pointer)]


_pin = _Pin(_write_pinned)
