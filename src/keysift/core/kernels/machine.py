"""Single processor instructions that numba has no name for. LLVM lowers each for the machine at hand."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import impl_ret_borrowed
from numba.extending import intrinsic as numba_intrinsic

from keysift.core.arrays import Array
from keysift.core.kernels import inline

intrinsic: Callable[[Callable[..., Any]], Any] = numba_intrinsic

BIT, BYTE, INT16, INT32, INT64, INT128 = (ir.IntType(bits) for bits in (1, 8, 16, 32, 64, 128))
WINDOW = 64  # bytes that `bytes_between` looks at


def address(context: Any, builder: Any, signature: Any, args: Any, count: int, as_type: Any) -> Any:
    """A pointer to `count` items of the contiguous array args[0], from the flat index args[1]."""
    array = context.make_array(signature.args[0])(context, builder, args[0])
    index = context.cast(builder, args[1], signature.args[1], types.int64)
    if count and context.enable_boundscheck:
        for offset in (0, count - 1):
            cgutils.do_boundscheck(context, builder, builder.add(index, INT64(offset)), array.nitems)
    return builder.bitcast(builder.gep(array.data, [index]), as_type.as_pointer())


def call_llvm(builder: Any, name: str, result: Any, *args: Any) -> Any:
    declared = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, declared, name), args)


def repeat(builder: Any, value: Any, count: int) -> Any:
    """A vector that holds `value` `count` times."""
    empty = ir.Constant(ir.VectorType(value.type, count), None)
    first = builder.insert_element(empty, value, INT32(0))
    return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(INT32, count), None))


@intrinsic
def get(_: Any, array: Any, index: Any) -> Any:
    """array.flat[index] of a contiguous array, without the cost of strides and negative indices."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(address(context, builder, signature, args, 1, context.get_data_type(array.dtype)))

    return array.dtype(array, types.int64), build


@intrinsic
def as_read_only(_: Any, array: Any) -> Any:
    """The same array with a read-only one's type, so that what takes both is compiled once."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return impl_ret_borrowed(context, builder, signature.return_type, args[0])

    return array.copy(readonly=True)(array), build


@intrinsic
def put(_: Any, array: Any, index: Any, value: Any) -> Any:
    """array.flat[index] = value, likewise."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        item = context.cast(builder, args[2], value, array.dtype)
        builder.store(item, address(context, builder, signature, args, 1, item.type))
        return context.get_dummy_value()

    return types.none(array, types.int64, value), build


@intrinsic
def eight_bytes(_: Any, data: Any, index: Any) -> Any:
    """data[index : index + 8] as one little-endian number."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(address(context, builder, signature, args, 8, INT64), align=1)

    return types.uint64(data, types.int64), build


@intrinsic
def bytes_between(_: Any, data: Any, index: Any, low: Any, high: Any) -> Any:
    """Bit j is set if low <= data[index + j] <= high, for the WINDOW bytes from `index`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer = address(context, builder, signature, args, WINDOW, ir.VectorType(BYTE, WINDOW))
        shifted = builder.sub(builder.load(pointer, align=1), repeat(builder, args[2], WINDOW))
        width = repeat(builder, builder.sub(args[3], args[2]), WINDOW)
        bits = builder.bitcast(builder.icmp_unsigned("<=", shifted, width), INT64)
        # An empty instruction that hides where the bits came from. Without it, LLVM turns the caller's bit
        # tricks back into vector code that is ten times as long.
        return builder.asm(ir.FunctionType(INT64, [INT64]), "", "=r,0", [bits], side_effect=False)

    return types.uint64(data, types.int64, types.uint8, types.uint8), build


@intrinsic
def copy_window(_: Any, target: Any, target_index: Any, data: Any, index: Any) -> Any:
    """target[target_index:] gets the WINDOW bytes from data[index]."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        window, of_source = ir.VectorType(BYTE, WINDOW), types.none(*signature.args[2:])
        content = builder.load(address(context, builder, of_source, args[2:], WINDOW, window), align=1)
        builder.store(content, address(context, builder, signature, args, WINDOW, window), align=1)
        return context.get_dummy_value()

    return types.none(target, types.int64, data, types.int64), build


@inline
def set_flags(flags: Array, index: int, stop: int) -> np.uint64:
    """Bit j is set if flags[index + j] is 1 and lies before `stop`. WINDOW bytes must be there to read.

    Walking these bits picks out the flagged items with neither a branch nor a wait for each one.
    """
    inside = ~np.uint64(0) >> np.uint64(WINDOW - min(stop - index, WINDOW))
    return np.uint64(bytes_between(flags, index, 1, 1) & inside)


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The place of the lowest set bit; 64 if there is none."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return call_llvm(builder, "llvm.cttz.i64", INT64, args[0], BIT(0))

    return types.int64(types.uint64), build


@intrinsic
def bit_length(_: Any, bits: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.sub(INT64(64), call_llvm(builder, "llvm.ctlz.i64", INT64, args[0], BIT(0)))

    return types.int64(types.uint64), build


@intrinsic
def bit_count(_: Any, bits: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ctpop(args[0])

    return types.int64(types.uint64), build


@intrinsic
def folded_product(_: Any, left: Any, right: Any) -> Any:
    """The two halves of the 128-bit product, XORed: every input bit reaches every output bit."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        product = builder.mul(builder.zext(args[0], INT128), builder.zext(args[1], INT128))
        return builder.trunc(builder.xor(product, builder.lshr(product, INT128(64))), INT64)

    return types.uint64(types.uint64, types.uint64), build


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start fetching the item at a flat index into the cache, without waiting for it."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer = address(context, builder, signature, args, 0, BYTE)
        call_llvm(builder, "llvm.prefetch.p0", ir.VoidType(), pointer, INT32(0), INT32(3), INT32(1))
        return context.get_dummy_value()

    return types.none(array, types.int64), build


@intrinsic
def keep_rolled(_: Any) -> Any:
    """Keep LLVM from unrolling or vectorising the loop that this stands in.

    A short loop that is unrolled ends in two wrong guesses of the processor instead of one, and a gather
    is slower than single loads. It also compiles sooner.
    """

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.asm(ir.FunctionType(ir.VoidType(), []), "", "", [], side_effect=True)
        return context.get_dummy_value()

    return types.none(), build
