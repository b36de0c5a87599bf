"""Hand a kernel many arrays for the price of one argument.

On every call numba takes each array apart anew, and a model has dozens. For one short text that costs more
than the work.
"""

import struct
from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np
from llvmlite import ir
from numba import typeof, types
from numba.extending import NativeValue, models, register_model, unbox

from keysift.core.kernels.machine import INT64, intrinsic


class _BoundType(types.Type):  # type: ignore[misc]
    def __init__(self, held: Any) -> None:
        self.held = held
        super().__init__(f"Bound({held.name})")


register_model(_BoundType)(models.OpaqueModel)


def _fields(value: Any) -> Iterator[bytes]:
    """Eight bytes each, in the order in which `_loaded` reads them."""
    if isinstance(value, tuple):
        for item in value:
            yield from _fields(item)
    elif isinstance(value, np.ndarray):
        yield from _fields((value.ctypes.data, value.shape, value.strides))
    else:
        yield struct.pack("d" if isinstance(value, float) else "q", value)


class Bound:
    """A tuple of arrays, numbers and more tuples, laid out once. A kernel gets it back by `values_of`."""

    def __init__(self, values: tuple[Any, ...]) -> None:
        self._values = values  # the fields hold their addresses
        self._numba_type_, self.fields = _BoundType(typeof(values)), b"".join(_fields(values))

    def __reduce__(self) -> tuple[Any, ...]:
        return Bound, (self._values,)  # a copy has other addresses


@unbox(_BoundType)  # type: ignore[untyped-decorator]
def _unbox(_: Any, bound: Any, call: Any) -> Any:
    fields = call.pyapi.object_getattr_string(bound, "fields")
    start = call.pyapi.bytes_as_string(fields)
    call.pyapi.decref(fields)  # the Bound keeps it for the length of the call
    return NativeValue(start)


def _loaded(context: Any, builder: Any, kind: Any, fields: Iterator[Any]) -> Any:
    if isinstance(kind, types.BaseTuple):
        return context.make_tuple(builder, kind, [_loaded(context, builder, item, fields) for item in kind])
    if isinstance(kind, types.Array):
        array, item = context.make_array(kind)(context, builder), context.get_data_type(kind.dtype)
        data = builder.inttoptr(next(fields), item.as_pointer())
        shape, strides = ([next(fields) for _ in range(kind.ndim)] for _ in range(2))
        size = context.get_abi_sizeof(item)
        context.populate_array(array, data=data, shape=shape, strides=strides, itemsize=size, meminfo=None)
        return array._getvalue()
    if isinstance(kind, types.Float):
        return builder.bitcast(next(fields), ir.DoubleType())
    return context.cast(builder, next(fields), types.int64, kind)


@intrinsic
def values_of(_: Any, bound: Any) -> Any:
    """In a kernel, the tuple that a Bound was made of."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = builder.bitcast(args[0], INT64.as_pointer())
        fields = (builder.load(builder.gep(first, [INT64(place)]), align=1) for place in count())
        return _loaded(context, builder, bound.held, fields)

    return bound.held(bound), build
