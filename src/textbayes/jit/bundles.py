"""A named tuple that comes from Python lies in memory once, and kernels pass its address.

Numba would spread it over hundreds of arguments and keep all in registers, which makes calls slow,
and compiling slower. Kernels can take a bundle's fields by name or unpack it, but not change it.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, imputils
from numba.extending import NativeValue, lower_builtin, models, register_model, unbox


class Bundle(types.NamedTuple):  # type: ignore[misc]
    pass


class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        layout = ir.LiteralStructType([manager.lookup(field).get_data_type() for field in kind])
        super().__init__(manager, kind, layout.as_pointer())

    def get_data_type(self) -> Any:
        return self.be_type.pointee

    def as_data(self, builder: Any, address: Any) -> Any:
        return builder.load(address)

    def load_from_data_pointer(self, builder: Any, address: Any, align: Any = None) -> Any:
        return address


def _field(context: Any, builder: Any, kind: Any, address: Any, place: int) -> Any:
    at = cgutils.gep_inbounds(builder, address, 0, place % len(kind))
    return context.unpack_value(builder, kind[place], at)


def _by_name(context: Any, builder: Any, kind: Any, address: Any, name: str) -> Any:
    return _field(context, builder, kind, address, kind.fields.index(name))


def _by_place(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return _field(context, builder, signature.args[0], *arguments)


def _fill(kind: Any, value: Any, address: Any, boxing: Any) -> None:
    """Numba has checked the types before it calls a kernel."""
    builder, python = boxing.builder, boxing.pyapi
    if isinstance(kind, Bundle):
        for place, field in enumerate(kind):
            at = cgutils.gep_inbounds(builder, address, 0, place)
            _fill(field, python.tuple_getitem(value, place), at, boxing)
    elif isinstance(kind, types.Array):
        python.numba_array_adaptor(value, builder.bitcast(address, python.voidptr))
    else:
        boxing.context.pack_value(builder, kind, boxing.unbox(kind, value).value, address)


def _unbox(kind: Any, value: Any, boxing: Any) -> Any:
    with boxing.builder.goto_entry_block():
        address = boxing.builder.alloca(boxing.context.get_data_type(kind))
    _fill(kind, value, address, boxing)
    return NativeValue(address, is_error=boxing.pyapi.c_api_error())  # a number may be too large


register_model(Bundle)(_Model)
unbox(Bundle)(_unbox)
imputils.lower_getattr_generic(Bundle)(_by_name)
lower_builtin("static_getitem", Bundle, types.IntegerLiteral)(_by_place)
