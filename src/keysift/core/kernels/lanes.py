"""SIMD: eight numbers in one processor register, with the usual operators, for use inside kernels.

numba vectorises long loops well, but not the short ones over labels or hidden units that keysift has.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import models, overload, register_model
from numpy.typing import NDArray

from keysift.core.kernels import inline, python_or_kernel
from keysift.core.kernels.machine import INT16, INT32, INT64, address, call_llvm, intrinsic, repeat

LANES = 8
_CACHE_LINE = 64
_NARROW, _WIDE = ir.VectorType(INT32, LANES), ir.VectorType(INT64, LANES)


class Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), LANES))


register_model(Lanes)(_LanesModel)


@python_or_kernel
def padded(count: int) -> int:
    """`count`, rounded up to whole registers."""
    return -(-count // LANES) * LANES


def aligned_zeros(shape: tuple[int, ...]) -> NDArray[np.float32]:
    """Zeros that start on a cache line, so that fetching one row costs one miss and not two."""
    size = int(np.prod(shape))
    room = np.zeros(size + _CACHE_LINE, np.float32)
    skip = -room.ctypes.data % _CACHE_LINE // room.itemsize
    return room[skip : skip + size].reshape(shape)


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """The eight items from a flat index of a contiguous array."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = context.get_value_type(signature.return_type)
        return builder.load(address(context, builder, signature, args, LANES, vector), align=4)

    return Lanes(array.dtype)(array, types.int64), build


@intrinsic
def load_halves(_: Any, array: Any, index: Any, half: Any) -> Any:
    """The low (0) or high (1) 32 bits of eight uint64 items."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        wide = builder.load(address(context, builder, signature, args, LANES, _WIDE), align=8)
        return builder.trunc(
            builder.lshr(wide, repeat(builder, builder.mul(args[2], INT64(32)), LANES)), _NARROW
        )

    return Lanes(types.uint32)(array, types.int64, types.int64), build


def _from_float16(context: Any, builder: Any, bits: Any) -> Any:
    """A vector of the bits of finite float16 numbers, as float32."""
    count, (triple, _, features) = bits.type.count, context.codegen().magic_tuple()
    floats, integers = ir.VectorType(ir.FloatType(), count), ir.VectorType(INT32, count)
    if triple.startswith(("aarch64", "arm64")) or {"+avx", "+f16c"} <= set(features.split(",")):
        return builder.fpext(builder.bitcast(bits, ir.VectorType(ir.HalfType(), count)), floats)
    # Without the instruction, LLVM would call a library that numba does not have.
    moved = builder.shl(builder.sext(bits, integers), integers([13] * count))
    small = builder.bitcast(builder.and_(moved, integers([0x8FFFE000] * count)), floats)
    return builder.fmul(small, floats([2.0**112] * count))


@intrinsic
def load_float16(_: Any, array: Any, index: Any) -> Any:
    """`load` for float16 numbers, which numba can hold only as uint16. They come as float32."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer = address(context, builder, signature, args, LANES, ir.VectorType(INT16, LANES))
        return _from_float16(context, builder, builder.load(pointer, align=2))

    return Lanes(types.float32)(array, types.int64), build


@intrinsic
def get_float16(_: Any, array: Any, index: Any) -> Any:
    """One such number."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer = address(context, builder, signature, args, 1, ir.VectorType(INT16, 1))
        return builder.extract_element(_from_float16(context, builder, builder.load(pointer)), INT32(0))

    return types.float32(array, types.int64), build


@intrinsic
def load_records(_: Any, table: Any, rows: Any, first: Any, last: Any) -> Any:
    """The first four columns of a table, at the eight rows from rows[first]. rows[last] fills up."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        record, row_type = (
            ir.VectorType(context.get_data_type(table.dtype), 4),
            context.get_data_type(rows.dtype),
        )
        width = builder.extract_value(context.make_array(table)(context, builder, args[0]).shape, 1)
        pieces = []
        for number in range(LANES):
            place = builder.add(args[2], INT64(number))
            place = builder.select(builder.icmp_signed("<", place, args[3]), place, args[3])
            pointer = address(context, builder, types.none(rows, types.int64), (args[1], place), 1, row_type)
            start = (
                args[0],
                builder.mul(context.cast(builder, builder.load(pointer), rows.dtype, types.int64), width),
            )
            pieces.append(
                builder.load(
                    address(context, builder, types.none(table, types.int64), start, 4, record), align=4
                )
            )
        while len(pieces) > 2:
            pairs = zip(pieces[::2], pieces[1::2], strict=True)
            pieces = [_picked(builder, one, other, range(2 * one.type.count)) for one, other in pairs]
        columns = [_picked(builder, pieces[0], pieces[1], range(column, 4 * LANES, 4)) for column in range(4)]
        return context.make_tuple(builder, signature.return_type, columns)

    return types.UniTuple(Lanes(table.dtype), 4)(table, rows, types.int64, types.int64), build


def _picked(builder: Any, one: Any, other: Any, places: Sequence[int]) -> Any:
    return builder.shuffle_vector(one, other, ir.VectorType(INT32, len(places))(list(places)))


@intrinsic
def dealt(_: Any, lanes: Any) -> Any:
    """The even lanes and the odd ones, each twice over. Three rounds of joining them join all eight."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        hands = [_picked(builder, args[0], args[0], range(first, 2 * LANES, 2)) for first in (0, 1)]
        return context.make_tuple(builder, signature.return_type, hands)

    return types.UniTuple(lanes, 2)(lanes), build


@intrinsic
def magnitude(_: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return call_llvm(builder, f"llvm.fabs.v{LANES}f{lanes.dtype.bitwidth}", args[0].type, args[0])

    return lanes(lanes), build


@intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], address(context, builder, signature, args, LANES, args[2].type), align=4)
        return context.get_dummy_value()

    return types.none(array, types.int64, Lanes(array.dtype)), build


@intrinsic
def splat(_: Any, number: Any) -> Any:
    """One number in every lane."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return repeat(builder, args[0], LANES)

    return Lanes(number)(number), build


@intrinsic
def lane(_: Any, lanes: Any, number: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.extract_element(*args)

    return lanes.dtype(lanes, types.int64), build


@intrinsic
def widen(_: Any, lanes: Any) -> Any:
    """float32 lanes as float64 ones."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.fpext(args[0], ir.VectorType(ir.DoubleType(), LANES))

    return Lanes(types.float64)(Lanes(types.float32)), build


@intrinsic
def root(_: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return call_llvm(builder, f"llvm.sqrt.v{LANES}f{lanes.dtype.bitwidth}", args[0].type, args[0])

    return lanes(lanes), build


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    """The sum of the lanes, in a fixed order."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        sums = [builder.extract_element(args[0], INT32(lane)) for lane in range(LANES)]
        while len(sums) > 1:
            half = len(sums) // 2
            sums = [builder.fadd(a, b) for a, b in zip(sums[:half], sums[half:], strict=True)]
        return sums[0]

    return lanes.dtype(lanes), build


def _binary(emit: Callable[[Any, Any, Any, bool], Any]) -> Any:
    """An intrinsic on two operands. A plain number beside lanes counts for every lane."""

    def typed(_: Any, left: Any, right: Any) -> Any:
        result = right if isinstance(right, Lanes) else left
        number = result.dtype if isinstance(result, Lanes) else result

        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            operands = [
                value if kind == result else repeat(builder, value, LANES)
                for value, kind in zip(args, signature.args, strict=True)
            ]
            return emit(builder, operands[0], operands[1], isinstance(number, types.Float))

        return result(*(result if isinstance(side, Lanes) else number for side in (left, right))), build

    return intrinsic(typed)


def _pick(comparison: str) -> Any:
    def emit(builder: Any, left: Any, right: Any, is_float: bool) -> Any:
        compare = builder.fcmp_ordered if is_float else builder.icmp_unsigned
        return builder.select(compare(comparison, left, right), left, right)

    return _binary(emit)


# These also take two plain floats, where they are one instruction; Python's min and max look for NaN.
larger, smaller = _pick(">"), _pick("<")


@inline
def largest(lanes: Any) -> Any:
    for _ in range(3):
        even, odd = dealt(lanes)
        lanes = larger(even, odd)
    return lane(lanes, 0)


def _scale(builder: Any, fraction: Any, limit: Any, _: bool) -> Any:
    product = builder.mul(builder.zext(fraction, _WIDE), builder.zext(limit, _WIDE))
    return builder.trunc(builder.lshr(product, repeat(builder, INT64(32), LANES)), _NARROW)


scaled = _binary(_scale)  # uint32 lanes, from their full range down to below a limit


def _define(operators: tuple[Callable[..., Any], ...], instruction: str) -> None:
    def emit(builder: Any, left: Any, right: Any, is_float: bool) -> Any:
        if is_float:  # "contract" lets a product and a sum fuse into one instruction
            return getattr(builder, f"f{instruction}")(left, right, flags=("contract",))
        return getattr(builder, instruction)(left, right)

    operation = _binary(emit)

    def choose(left, right):  # type: ignore[no-untyped-def]  # numba wants the two signatures alike
        if isinstance(left, Lanes) or isinstance(right, Lanes):
            return lambda left, right: operation(left, right)
        return None

    for function in operators:
        overload(function, jit_options={"forceinline": True})(choose)


_define((operator.add, operator.iadd), "add")
_define((operator.sub, operator.isub), "sub")
_define((operator.mul, operator.imul), "mul")
_define((operator.truediv,), "div")
_define((operator.xor,), "xor")
