"""SIMD: eight numbers in one processor register, with the usual operators, for use inside kernels.

numba vectorises long loops well, but not the short ones over labels or hidden units that keysift has.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import models, overload, register_model
from numpy.typing import NDArray

from keysift.core.kernels.machine import INT32, INT64, address, call_llvm, intrinsic, repeat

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
