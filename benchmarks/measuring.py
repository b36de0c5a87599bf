"""Clocks, and fresh processes to measure in."""

import importlib
import multiprocessing
import os
import resource
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

T = TypeVar("T")
Works = dict[str, Callable[[], object]]
_prepared: Works = {}  # in a child of `best_across_checkouts`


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


@contextmanager
def temporary_folder() -> Iterator[Path]:
    """For files that no later part needs. `bench.scratch` may last, and other runs may share it."""
    with TemporaryDirectory(prefix="keysift-bench-") as folder:
        yield Path(folder)


def checkout_environment(checkout: Path | None) -> dict[str, str]:
    """Variables under which `python -m keysift` is that checkout's."""
    return {"PYTHONPATH": str(checkout / "src")} if checkout else {}


def _set_up(threads: int, checkout: Path | None) -> None:
    for name in ("POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ[name] = str(threads)
    if checkout:
        sys.path.insert(0, str(checkout / "src"))
        os.environ.update(checkout_environment(checkout))
        # Importing this package has imported this checkout's keysift already.
        for name in [name for name in sys.modules if name.partition(".")[0] == "keysift"]:
            del sys.modules[name]
        importlib.reload(sys.modules["benchmarks"])


def _own_process(threads: int, checkout: Path | None) -> ProcessPoolExecutor:
    # A spawned process would inherit this one's peak memory; a child of the fork server does not.
    return ProcessPoolExecutor(1, multiprocessing.get_context("forkserver"), _set_up, (threads, checkout))


def in_own_process(work: Callable[[], T], threads: int, checkout: Path | None = None) -> T:
    """Run `work` in a process whose libraries start with that many threads.

    With `checkout`, keysift is that checkout's, so the module of `work` may import only what both have.
    """
    with _own_process(threads, checkout) as pool:
        return pool.submit(work).result()


def _prepare(make_works: Callable[[], Works]) -> list[str]:
    _prepared.update(make_works())
    return list(_prepared)


def _cpu_seconds(name: str, runs: int) -> float:
    for _ in range(runs - 1):  # the other side's turn has emptied the processor's caches
        _prepared[name]()
    start = time.process_time()
    _prepared[name]()
    return time.process_time() - start


def best_across_checkouts(
    sides: list[tuple[Callable[[], Works], Path | None]], repeats: int, runs: int = 2
) -> list[dict[str, float]]:
    """Each side's least CPU seconds for each work. A side makes its works in a process on its checkout.

    Of the `runs` that a work gets in a turn, the last is timed.
    """
    with ExitStack() as stack:
        pools = [stack.enter_context(_own_process(1, checkout)) for _, checkout in sides]
        names = [pool.submit(_prepare, make).result() for pool, (make, _) in zip(pools, sides, strict=True)]
        best = [dict.fromkeys(its_names, float("inf")) for its_names in names]
        for _ in range(repeats):
            for pool, seconds in zip(pools, best, strict=True):
                for name in seconds:
                    seconds[name] = min(seconds[name], pool.submit(_cpu_seconds, name, runs).result())
        return best
