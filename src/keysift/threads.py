"""Work on threads. The pieces are fixed by the caller, so no result depends on the thread count."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from numbers import Integral
from typing import TypeVar

from keysift.errors import KeysiftError

Piece = TypeVar("Piece")
Result = TypeVar("Result")


def thread_count(threads: int | None) -> int:
    """`threads`, or by default the cores that this process may use."""
    if threads is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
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
