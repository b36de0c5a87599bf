"""Clocks, and fresh processes to measure in."""

import multiprocessing
import os
import resource
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from typing import TypeVar

T = TypeVar("T")


def timed(work: Callable[[], T]) -> tuple[T, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def best_seconds(work: Callable[[], object], repeats: int) -> float:
    return min(timed(work)[1] for _ in range(repeats))


def best_interleaved(works: Mapping[str, Callable[[], object]], repeats: int) -> dict[str, float]:
    """The works take turns, so that a busy moment slows all of them alike."""
    rounds = [{name: timed(work)[1] for name, work in works.items()} for _ in range(repeats)]
    return {name: min(seconds[name] for seconds in rounds) for name in works}


def peak_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


def _limit_libraries(threads: int) -> None:
    for name in ("POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ[name] = str(threads)


def in_own_process(work: Callable[[], T], threads: int) -> T:
    """Run `work` in a process whose libraries start with that many threads."""
    # A spawned process would inherit this one's peak memory; a child of the fork server does not.
    context = multiprocessing.get_context("forkserver")
    with ProcessPoolExecutor(1, context, _limit_libraries, (threads,)) as pool:
        return pool.submit(work).result()
