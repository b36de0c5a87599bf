"""Up to eight ASCII bytes in one number, so that a kernel compares short names in one step."""

import numpy as np

from keysift.core.arrays import Array
from keysift.core.kernels import inline

LOWER_CASE = np.uint64(0x2020202020202020)
FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)  # masks, by their length


def packed(names: str) -> Array:
    return np.array([int.from_bytes(name.encode()[:8], "little") for name in names.split()], np.uint64)


@inline
def among(names: Array, name: np.uint64) -> bool:
    for known in names:  # noqa: SIM110 (numba has no generator expressions)
        if known == name:
            return True
    return False
