"""How long a call takes once its code is compiled and loaded."""

from collections.abc import Callable
from time import perf_counter
from typing import TypeVar

from numba.core import event

T = TypeVar("T")


def timed(call: Callable[[], T], enough_seconds: float, most_runs: int) -> tuple[T, float]:
    """The result, and the seconds of the fastest run.

    A first run also pays for imports and cold caches, so a call is repeated until the runs add up to
    `enough_seconds`, beside which that is little.
    """
    runs: list[float] = []
    while True:
        compiling: list[float] = []
        # numba holds this lock both to compile a kernel and to load one from its cache.
        with event.install_timer("numba:compiler_lock", compiling.append):
            start = perf_counter()
            result = call()
            elapsed = perf_counter() - start
        runs.append(elapsed - sum(compiling))
        if sum(runs) >= enough_seconds or len(runs) == most_runs:
            return result, min(runs)
