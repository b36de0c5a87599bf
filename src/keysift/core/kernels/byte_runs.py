"""Find runs of equal bytes with vector instructions."""

from typing import Any

from llvmlite import ir
from numba import types

from keysift.core.kernels.machine import BYTE, INT64, WINDOW, address, intrinsic


@intrinsic
def repeated_bytes(_: Any, data: Any, index: Any) -> Any:
    """Bit j is set if data[index + j] equals the byte after it, for the WINDOW bytes from `index`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        window, following = ir.VectorType(BYTE, WINDOW), (args[0], builder.add(args[1], INT64(1)))
        here, after = (
            builder.load(address(context, builder, signature, at, WINDOW, window), align=1)
            for at in (args, following)
        )
        return builder.bitcast(builder.icmp_unsigned("==", here, after), INT64)

    return types.uint64(data, types.int64), build
