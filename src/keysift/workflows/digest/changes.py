"""Whether a theme's share of the texts rose, fell or peaked by more than chance."""

import math
from dataclasses import replace

import numpy as np

from keysift.core.arrays import Array
from keysift.workflows.digest.results import LabelDigest, Period, TrendChange

FALSE_ALARMS = 0.05  # the chance that a digest in which nothing changed claims any change
LEAST_RATIO = 1.2  # in a very large file, a change too small to matter is beyond chance too


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)


def _chance_of_as_many(found: int, drawn: int, marked: int, texts: int) -> float:
    """Fisher's exact test: that `drawn` of the `texts` hold at least `found` of the `marked` ones."""
    first = (
        _log_choose(marked, found) + _log_choose(texts - marked, drawn - found) - _log_choose(texts, drawn)
    )
    k = np.arange(found, min(drawn, marked), dtype=np.float64)
    steps = np.log((marked - k) * (drawn - k) / ((k + 1) * (texts - marked - drawn + k + 1)))
    return math.exp(first) + float(np.exp(first + np.cumsum(steps)).sum())


def _log_likelihood(found: Array, texts: Array) -> Array:
    return np.asarray(sum(n * np.log(np.maximum(n, 1) / texts) for n in (found, texts - found)))


def _change(counts: list[int], periods: list[Period], level: float) -> TrendChange | None:
    """Each period is tried as the start of a new rate and as a peak, and all the tries share the `level`."""
    filled = [number for number, period in enumerate(periods) if period.texts]
    table = np.array([(counts[number], periods[number].texts) for number in filled])  # (periods, 2)
    tries = np.concatenate([np.cumsum(table[::-1], 0)[::-1][1:], table[1:-1]])
    starts, is_peak = [*filled[1:], *filled[1:-1]], np.arange(len(tries)) >= len(filled) - 1
    (found, drawn), (marked, texts) = tries.T, table.sum(0).tolist()
    inside, outside = found / drawn, (marked - found) / (texts - drawn)
    is_up, is_down = inside > LEAST_RATIO * outside, outside > LEAST_RATIO * inside
    # What comes in early in a week or a month may differ from the rest of it.
    is_unfinished = np.array([start == filled[-1] and not periods[start].is_whole for start in starts])
    allowed = is_up | (is_down & ~is_peak & ~is_unfinished)
    if not allowed.any():
        return None
    fits = _log_likelihood(found, drawn) + _log_likelihood(marked - found, texts - drawn)
    best = int(np.argmax(np.where(allowed, fits, -np.inf)))
    higher = tries[best] if is_up[best] else table.sum(0) - tries[best]
    if 2 * len(tries) * _chance_of_as_many(int(higher[0]), int(higher[1]), marked, texts) > level:
        return None
    rates = float(inside[best]), float(outside[best])
    return TrendChange("peak" if is_peak[best] else "rise" if is_up[best] else "fall", starts[best], *rates)


def with_changes(labels: list[LabelDigest], periods: list[Period]) -> list[LabelDigest]:
    """The more themes are looked at, the surer each change must be (Bonferroni)."""
    level = FALSE_ALARMS / max(sum(len(label.themes) for label in labels), 1)
    return [
        replace(
            label, themes=[replace(one, change=_change(one.trend, periods, level)) for one in label.themes]
        )
        for label in labels
    ]
