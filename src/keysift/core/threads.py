"""Work on threads. The pieces are fixed by the caller, so no result depends on the thread count."""

import math
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, suppress
from functools import cache
from numbers import Integral
from pathlib import Path
from typing import TypeVar

from keysift.errors import KeysiftError

Piece = TypeVar("Piece")
Result = TypeVar("Result")


@cache
def cpu_quota(root: Path = Path("/")) -> float:
    """The cores' worth of time that Linux grants this process, as in a container; infinite with no limit.

    `joblib.cpu_count` reads a container's too, but importing it would add 40 ms to every command.
    """
    quotas, groups = [math.inf], []
    with suppress(OSError):
        groups = os.fsdecode((root / "proc/self/cgroup").read_bytes()).splitlines()
    for _, controllers, path in (line.split(":", 2) for line in groups):
        if not controllers:  # cgroup v2
            mount, files = root / "sys/fs/cgroup", ["cpu.max"]
        elif "cpu" in controllers.split(","):
            mount, files = root / "sys/fs/cgroup/cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        else:
            continue
        group = Path(path.lstrip("/"))
        for level in (group, *group.parents):  # a container sees its own group at the top
            with suppress(OSError, ValueError):  # no limit is no file, "max" or -1
                quota, period = map(int, " ".join((mount / level / n).read_text() for n in files).split())
                if quota > 0:
                    quotas.append(quota / period)
    return min(quotas)


def thread_count(threads: int | None) -> int:
    """`threads`, or by default the cores that this process may use."""
    if threads is None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        return math.ceil(min(cores, cpu_quota()))
    if not isinstance(threads, (int, Integral)) or threads < 1:
        raise KeysiftError(f"threads is {threads!r}; give a whole number from 1, or None for every core.")
    return int(threads)


def run_all(work: Callable[[Piece], Result], pieces: Sequence[Piece], threads: int | None) -> list[Result]:
    """`work` on each piece, in order. The pool lives for one call, so that it survives a fork."""
    if len(pieces) == 1 and threads is None:
        return [work(pieces[0])]
    workers = min(thread_count(threads), len(pieces))
    if workers < 2:
        return [work(piece) for piece in pieces]
    pool = ThreadPoolExecutor(workers)
    try:
        return list(pool.map(work, pieces))
    finally:
        pool.shutdown(cancel_futures=True)


def one_blas_thread() -> AbstractContextManager[object]:
    """Limit the whole process's BLAS to one thread. With more, L-BFGS and so the model round differently."""
    import scipy.optimize  # noqa: F401 (its BLAS can be limited only once it is loaded)
    from threadpoolctl import threadpool_limits

    limits: AbstractContextManager[object] = threadpool_limits(1, user_api="blas")
    return limits
