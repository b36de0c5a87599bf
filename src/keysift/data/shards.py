"""Data in parts that each fit in memory. The same training runs on those on disk and on Spark's."""

import os
import pickle
import threading
import weakref
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, suppress
from itertools import repeat
from tempfile import TemporaryFile
from typing import IO, Any, Generic, Protocol, TypeVar, cast

from keysift.core.threads import run_all
from keysift.errors import scratch_space

S_co = TypeVar("S_co", covariant=True)
T = TypeVar("T")
R = TypeVar("R")


class Shards(Protocol[S_co]):
    """A partition is a run of shards that one worker goes through in order.

    Work may be pickled, and may run twice, so it changes nothing that it was given. Only `merge` may change
    its first argument. Stored shards are freed when nothing refers to them.
    """

    @property
    def partitions(self) -> int: ...

    def map(self, work: Callable[[S_co], T]) -> "Shards[T]":
        """`work` on each shard, stored."""

    def fold(self, work: Callable[[Iterator[S_co]], R], merge: Callable[[R, R], R]) -> R:
        """`work` on each partition, which may be empty, and the results merged."""

    def sweep(
        self,
        work: Callable[[Iterator[tuple[S_co, T | None]]], Generator[T, None, R]],
        merge: Callable[[R, R], R],
        states: "Shards[T] | None",
    ) -> "tuple[Shards[T], R]":
        """A fold in which each shard has a state. `work` yields the new ones, which are stored."""


def _discard(file: IO[bytes]) -> None:
    with suppress(OSError):  # the disk is full, which is being reported already
        file.close()


class OnDisk(Generic[S_co]):
    """In a temporary file with no name, which is gone when the process ends in any way, or `home` closes.

    They make one partition.
    """

    partitions = 1

    def __init__(self, home: ExitStack, count: int, threads: int | None) -> None:
        self._home, self._numbers, self._threads = home, range(count), threads
        self._starts, self._lock = [0] * count, threading.Lock()
        with scratch_space():
            self._file = TemporaryFile()  # noqa: SIM115
        home.callback(weakref.finalize(self, _discard, self._file))

    @staticmethod
    def of(work: Callable[[T], R], pieces: Sequence[T], home: ExitStack, threads: int | None) -> Shards[R]:
        shards: OnDisk[R] = OnDisk(home, len(pieces), threads)
        run_all(lambda number: shards._write(number, work(pieces[number])), shards._numbers, threads)
        return shards

    def _write(self, number: int, shard: object) -> None:
        with self._lock, scratch_space():
            self._starts[number] = self._file.seek(0, os.SEEK_END)
            pickle.dump(shard, self._file, pickle.HIGHEST_PROTOCOL)
            self._file.flush()

    def _read(self, number: int) -> Any:
        with self._lock:
            self._file.seek(self._starts[number])
            return pickle.load(self._file)

    def map(self, work: Callable[[S_co], T]) -> Shards[T]:
        return OnDisk.of(lambda number: work(self._read(number)), self._numbers, self._home, self._threads)

    def fold(self, work: Callable[[Iterator[S_co]], R], merge: Callable[[R, R], R]) -> R:
        return work(map(self._read, self._numbers))

    def sweep(
        self,
        work: Callable[[Iterator[tuple[S_co, T | None]]], Generator[T, None, R]],
        merge: Callable[[R, R], R],
        states: Shards[T] | None,
    ) -> tuple[Shards[T], R]:
        assert states is None or isinstance(states, OnDisk)
        new_states: OnDisk[T] = OnDisk(self._home, len(self._numbers), self._threads)
        own_states = repeat(None) if states is None else map(states._read, self._numbers)
        steps, numbers = (
            work(zip(map(self._read, self._numbers), own_states, strict=False)),
            iter(self._numbers),
        )
        try:
            while True:
                state = next(steps)
                new_states._write(next(numbers), state)
        except StopIteration as end:
            return cast(Shards[T], new_states), end.value
