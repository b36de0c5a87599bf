"""Accuracy against the share of texts kept, and the confidence to cut at for each share."""

from dataclasses import dataclass
from itertools import count

import numpy as np

from keysift.core.arrays import Array

_LEAST_GAP = 1e-12  # a spreadsheet keeps 15 digits, so it may not tell closer confidences apart


@dataclass(frozen=True, slots=True)
class CoveragePoint:
    confidence: float  # keep the texts with at least this much
    share: float  # of all texts
    accuracy: float  # among those kept


def _roundest_between(low: float, high: float) -> float:
    """The number of fewest digits that is well clear of both."""
    middle = (low + high) / 2
    rounded = (round(middle, digits) for digits in count(1))
    return next(cut for cut in rounded if abs(cut - middle) <= 0.4 * (high - low))


def coverage(confidences: Array, is_right: Array, steps: int) -> list[CoveragePoint]:
    """Up to `steps` points, the most confident texts first. Texts of equal confidence stay together.

    A cut lies between two texts' confidences, never on one. It then parts them alike whether a file holds
    their exact values or their shortest spellings, and whether it is read in single or double precision.
    """
    order = np.argsort(-confidences, kind="stable")
    ranked, right, rows = confidences[order], np.cumsum(is_right[order]), len(order)
    # For the place after each text: all that could be read as the next text's confidence is under `lows`.
    lows = ranked[1:].astype(np.float64) + np.spacing(ranked[1:]) / 2
    ends = np.append(np.flatnonzero(ranked[:-1] - lows > _LEAST_GAP) + 1, rows)
    wanted = -(-rows * np.arange(1, steps + 1) // steps)
    points = []
    for kept in np.unique(ends[np.searchsorted(ends, wanted)]).tolist():
        cut = 0.0
        if kept < rows:
            low, high = float(lows[kept - 1]), min(float(ranked[kept - 1]), float(str(ranked[kept - 1])))
            if high - low < _LEAST_GAP:
                continue
            cut = _roundest_between(low, high)
        points.append(CoveragePoint(cut, kept / rows, int(right[kept - 1]) / kept))
    return points
