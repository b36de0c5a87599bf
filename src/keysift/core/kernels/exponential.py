"""The exponential function in plain arithmetic. A loop over it is vectorised; one over np.exp is not."""

import math

import numpy as np

from keysift.core.kernels import inline

LEAST = -708.0  # below this the result is too small for a float64, and counts as 0
LOG2_E, LN2_HIGH, LN2_LOW = 1 / math.log(2), 6.93147180369123816490e-01, 1.90821492927058770002e-10
ROUNDER = 1.5 * 2**52 + 1023  # a sum with this is a whole number, and its last bits are a float's exponent
SERIES = tuple(1 / math.factorial(power) for power in range(13, -1, -1))


@inline
def exp_up_to_zero(x: float) -> float:
    """exp(x) = 2**n * exp(rest), right but for the last bit."""
    rounded = np.float64(x * LOG2_E + ROUNDER)
    n = rounded - ROUNDER
    rest, series = x - n * LN2_HIGH - n * LN2_LOW, np.float64(0)
    for factor in SERIES:
        series = series * rest + factor
    power_of_two = np.uint64(rounded.view(np.uint64) << np.uint64(52)).view(np.float64)
    return 0.0 if x < LEAST else float(series * power_of_two)
