"""Distribution-free tolerance bounds: what a sample of a label's texts says about those to come."""

import math

import numpy as np

from keysift.core.arrays import Array

CONFIDENCE = 0.9
_ROUNDING = 1e-4  # of a sum of shares


def allowed_misses(rows: int, wanted: float) -> int:
    """The most that may be missed among `rows` that are to show the share `wanted`; -1 if they cannot."""
    from scipy.special import bdtr  # slow to import, and prediction never needs it

    return int(np.count_nonzero(bdtr(np.arange(rows), rows, 1 - wanted) <= 1 - CONFIDENCE)) - 1


def promised_share(rows: int, found: int) -> float:
    """Clopper and Pearson's lower bound."""
    from scipy.special import betaincinv

    return float(betaincinv(found, rows - found + 1, 1 - CONFIDENCE)) if found else 0.0


def rows_needed(wanted: float) -> int:
    """To show this share, if none of them is missed."""
    return math.ceil(math.log(1 - CONFIDENCE) / math.log(wanted))


def least_kept(scores: Array, shares: Array, misses: float) -> float:
    """The highest cut that leaves at most `misses` below it; infinite if all may be left."""
    order = np.argsort(scores, kind="stable")
    left = int(np.searchsorted(np.cumsum(shares[order], dtype=np.float64), misses + _ROUNDING))
    return float(scores[order[left]]) if left < len(order) else math.inf
