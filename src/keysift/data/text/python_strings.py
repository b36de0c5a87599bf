"""A list of Python strings as UTF-8, read where the strings lie: `str.encode` and a join take twice as long.

Half a surrogate pair is written like any other code point, so that offsets still count characters.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from keysift.core.arrays import Array
from keysift.core.kernels import inline, kernel_with_gil
from keysift.core.kernels.machine import BYTE, INT32, INT64, address, get, intrinsic, keep_rolled, put

FOUR_BYTES_FROM = 0x10000


def _spellings() -> Array:
    """For each shorter code point its bytes, with their count in the fourth."""
    point = np.arange(FOUR_BYTES_FROM, dtype=np.uint32)
    last, middle = 0x80 | point & 0x3F, 0x80 | point >> 6 & 0x3F
    spellings = 0xE0 | point >> 12 | middle << 8 | last << 16 | 3 << 24
    spellings[:0x800] = 0xC0 | point[:0x800] >> 6 | last[:0x800] << 8 | 2 << 24
    spellings[:0x80] = point[:0x80] | 1 << 24
    return spellings


SPELLINGS = _spellings()


@intrinsic
def _string_at(_: Any, strings: Any, row: Any) -> Any:
    """Of an item of the list with this `id`: its code points, their count, and the bytes that each takes.

    The last is 0 if all are ASCII, and -1 if the item is no string.
    """

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        python = context.get_python_api(builder)
        item = python.list_getitem(builder.inttoptr(args[0], python.pyobj), args[1])
        string_type = python.get_c_object("PyUnicode_Type")
        is_subtype = python._get_function(ir.FunctionType(INT32, [python.pyobj] * 2), name="PyType_IsSubtype")
        found = [BYTE.as_pointer()(None), INT64(0), INT64(-1)]
        slots = [cgutils.alloca_once_value(builder, value) for value in found]
        is_string = builder.call(is_subtype, [python.get_type(item), string_type])
        with builder.if_then(builder.trunc(is_string, cgutils.bool_t), likely=True):
            _, points, length, width, is_ascii, _ = python.string_as_string_size_and_kind(item)
            width = builder.select(cgutils.is_true(builder, is_ascii), INT64(0), builder.zext(width, INT64))
            for slot, value in zip(slots, (points, length, width), strict=True):
                builder.store(value, slot)
        return context.make_tuple(builder, signature.return_type, [builder.load(slot) for slot in slots])

    return types.Tuple((types.voidptr, types.int64, types.int64))(types.int64, types.int64), build


@intrinsic
def _point_at(_: Any, points: Any, place: Any, like: Any) -> Any:
    """One of the code points, if they have the type of `like`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        point = builder.load(builder.gep(builder.bitcast(args[0], args[2].type.as_pointer()), [args[1]]))
        return builder.zext(point, INT64)

    return types.int64(types.voidptr, types.int64, like), build


@intrinsic
def _copy(_: Any, data: Any, index: Any, source: Any, count: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        cgutils.raw_memcpy(builder, address(context, builder, signature, args, 1, BYTE), args[2], args[3], 1)
        return context.get_dummy_value()

    return types.none(data, types.int64, types.voidptr, types.int64), build


@intrinsic
def _put_four_bytes(_: Any, data: Any, index: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], address(context, builder, signature, args, 4, INT32), align=1)
        return context.get_dummy_value()

    return types.none(data, types.int64, types.uint32), build


@inline
def _spell(points: Any, length: int, width: int, spellings: Array, data: Array, at: int) -> int:
    """Gives where the bytes end. Without `data` they are only counted."""
    for place in range(length):
        keep_rolled()
        if width == 1:
            point = _point_at(points, place, np.uint8(0))
        elif width == 2:
            point = _point_at(points, place, np.uint16(0))
        else:
            point = _point_at(points, place, np.uint32(0))
        if point < FOUR_BYTES_FROM:
            spelt, size = get(spellings, point), np.int64(get(spellings, point) >> 24)
        else:  # its last three bytes are much like those of a shorter one
            later = get(spellings, point & 0xFFF | 0x1000) & 0xFFFF00 | point >> 12 & 0x3F | 0x80
            spelt, size = np.uint32(later << 8 | point >> 18 | 0xF0), np.int64(4)
        if len(data):
            _put_four_bytes(data, at, spelt)
        at += int(size)
    return at


@kernel_with_gil
def _write(strings: int, first: int, spellings: Array, data: Array, offsets: Array) -> bool:
    at = offsets[0]
    for row in range(len(offsets) - 1):
        points, length, width = _string_at(strings, first + row)
        if width == 0:
            if len(data):
                _copy(data, at, points, length)
            at += length
        elif width > 0:
            at = _spell(points, length, width, spellings, data, at)
        else:
            return False
        put(offsets, row + 1, at)
    return True


_NO_DATA = np.empty(0, np.uint8)


def utf8_offsets(strings: list[str]) -> Array:
    """Where each would start if they lay end to end."""
    offsets = np.zeros(len(strings) + 1, np.int64)
    if not _write(id(strings), 0, SPELLINGS, _NO_DATA, offsets):
        raise TypeError("Not all of these are strings.")
    return offsets


def utf8_bytes(strings: list[str], start: int, stop: int, size: int, padding: int) -> tuple[Array, Array]:
    """The `size` bytes of some of the strings and then four zeros or more, with each string's offset.

    Nothing is checked, so the list must not have changed since `utf8_offsets` gave that size.
    """
    data, offsets = np.empty(size + padding, np.uint8), np.zeros(stop - start + 1, np.int64)
    _write(id(strings), start, SPELLINGS, data, offsets)
    data[size:] = 0
    data.flags.writeable = False
    return data, offsets
