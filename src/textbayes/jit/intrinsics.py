"""Single machine operations that Numba has no name for. LLVM lowers each for any processor."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_I8, _I32, _I64 = ir.IntType(8), ir.IntType(32), ir.IntType(64)
_BLOCK, _FOUR = ir.VectorType(_I8, 64), ir.VectorType(ir.DoubleType(), 4)


def _operation(result: Any, emit: Callable[..., Any], *kinds: Any) -> tuple[Any, Any]:
    """Type a call, and hand `emit` its arguments, with each array as a pointer to its data."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        operands = [
            context.make_array(kind)(context, builder, value).data
            if isinstance(kind, types.Array)
            else value
            for kind, value in zip(signature.args, arguments, strict=True)
        ]
        value = emit(builder, *operands)
        return context.get_dummy_value() if result is types.void else value

    return result(*kinds), generate


def _address(builder: Any, data: Any, at: Any, kind: Any) -> Any:
    return builder.bitcast(builder.gep(data, [at]), kind.as_pointer())


def _repeated(builder: Any, value: Any, kind: Any) -> Any:
    first = builder.insert_element(kind(None), value, _I32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_I32, kind.count)(None))


def _load8(_: Any, buffer: Any, at: Any) -> Any:
    """The eight bytes from `buffer[at]` on, as a little-endian integer."""

    def emit(builder: Any, data: Any, at: Any) -> Any:
        return builder.load(_address(builder, data, at, _I64), align=1)

    return _operation(types.int64, emit, buffer, types.int64)


def _store8(_: Any, buffer: Any, at: Any, value: Any) -> Any:
    """Write an integer as the eight bytes from `buffer[at]` on."""

    def emit(builder: Any, data: Any, at: Any, value: Any) -> None:
        builder.store(value, _address(builder, data, at, _I64), align=1)

    return _operation(types.void, emit, buffer, types.int64, types.int64)


def _bytes_between(_: Any, buffer: Any, at: Any, lowest: Any, highest: Any) -> Any:
    """One bit for each of the 64 bytes from `buffer[at]` on, set if it lies in the range."""

    def emit(builder: Any, data: Any, at: Any, lowest: Any, highest: Any) -> Any:
        block = builder.load(_address(builder, data, at, _BLOCK), align=1)
        above = builder.sub(block, _repeated(builder, lowest, _BLOCK))
        width = _repeated(builder, builder.sub(highest, lowest), _BLOCK)
        inside = builder.icmp_unsigned("<=", above, width)
        return builder.bitcast(inside, _I64)

    return _operation(types.int64, emit, buffer, types.int64, types.uint8, types.uint8)


def _lowest_bit(_: Any, bits: Any) -> Any:
    """The position of the lowest set bit, or 64 if there is none."""

    def emit(builder: Any, bits: Any) -> Any:
        return builder.cttz(bits, cgutils.false_bit)

    return _operation(types.int64, emit, types.int64)


def _count_bits(_: Any, bits: Any) -> Any:
    def emit(builder: Any, bits: Any) -> Any:
        return builder.ctpop(bits)

    return _operation(types.int64, emit, types.int64)


def _add_four(_: Any, source: Any, at: Any, factor: Any, out: Any) -> Any:
    """Add `factor` times the four doubles from `source[at]` on to those from `out[at]` on."""

    def emit(builder: Any, source: Any, at: Any, factor: Any, out: Any) -> None:
        target = _address(builder, out, at, _FOUR)
        terms = builder.load(_address(builder, source, at, _FOUR), align=8)
        terms = builder.fmul(terms, _repeated(builder, factor, _FOUR))
        builder.store(builder.fadd(builder.load(target, align=8), terms), target, align=8)

    return _operation(types.void, emit, source, types.int64, types.float64, out)


def _prefetch(_: Any, array: Any, at: Any) -> Any:
    """Start loading item `at` of an array into the cache. Any `at` is safe."""

    def emit(builder: Any, data: Any, at: Any) -> None:
        kind = ir.FunctionType(ir.VoidType(), [_I8.as_pointer(), _I32, _I32, _I32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [_address(builder, data, at, _I8), _I32(0), _I32(3), _I32(1)])

    return _operation(types.void, emit, array, types.int64)


load8: Callable[[Any, int], int] = intrinsic(_load8)
store8: Callable[[Any, int, int], None] = intrinsic(_store8)
bytes_between: Callable[[Any, int, int, int], int] = intrinsic(_bytes_between)
lowest_bit: Callable[[int], int] = intrinsic(_lowest_bit)
count_bits: Callable[[int], int] = intrinsic(_count_bits)
add_four: Callable[[Any, int, float, Any], None] = intrinsic(_add_four)
prefetch: Callable[[Any, int], None] = intrinsic(_prefetch)
