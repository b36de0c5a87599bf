"""Data in parts that each fit in memory. The same training runs on those on disk and on Spark's."""

import pickle
import weakref
from collections.abc import Callable, Generator, Iterator, Sequence
from functools import reduce
from itertools import repeat
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Generic, Protocol, TypeVar, cast

from keysift.errors import scratch_space
from keysift.threads import run_all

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


class OnDisk(Generic[S_co]):
    """In a temporary folder that only this user can read."""

    def __init__(self, count: int, threads: int | None, partitions: int = 1) -> None:
        self.partitions, self._count, self._threads = partitions, count, threads
        with scratch_space():
            folder = TemporaryDirectory(prefix="keysift-")
        self._folder = Path(folder.name)
        weakref.finalize(self, folder.cleanup)

    @staticmethod
    def of(
        work: Callable[[T], R], pieces: Sequence[T], threads: int | None, partitions: int = 1
    ) -> Shards[R]:
        shards: OnDisk[R] = OnDisk(len(pieces), threads, partitions)
        run_all(lambda number: shards._write(number, work(pieces[number])), range(len(pieces)), threads)
        return shards

    def _write(self, number: int, shard: object) -> None:
        with scratch_space(), (self._folder / str(number)).open("wb") as file:
            pickle.dump(shard, file, pickle.HIGHEST_PROTOCOL)

    def _read(self, number: int) -> Any:
        with (self._folder / str(number)).open("rb") as file:
            return pickle.load(file)

    def _runs(self) -> list[range]:
        return [range(first, self._count, self.partitions) for first in range(self.partitions)]

    def map(self, work: Callable[[S_co], T]) -> Shards[T]:
        numbers = range(self._count)
        return OnDisk.of(lambda number: work(self._read(number)), numbers, self._threads, self.partitions)

    def fold(self, work: Callable[[Iterator[S_co]], R], merge: Callable[[R, R], R]) -> R:
        return reduce(merge, (work(map(self._read, run)) for run in self._runs()))

    def sweep(
        self,
        work: Callable[[Iterator[tuple[S_co, T | None]]], Generator[T, None, R]],
        merge: Callable[[R, R], R],
        states: Shards[T] | None,
    ) -> tuple[Shards[T], R]:
        assert states is None or isinstance(states, OnDisk)
        new_states: OnDisk[T] = OnDisk(self._count, self._threads, self.partitions)

        def go_through(run: range) -> R:
            own_states = repeat(None) if states is None else map(states._read, run)
            steps, numbers = work(zip(map(self._read, run), own_states, strict=False)), iter(run)
            try:
                while True:
                    state = next(steps)
                    new_states._write(next(numbers), state)
            except StopIteration as end:
                return end.value  # type: ignore[no-any-return]

        return cast(Shards[T], new_states), reduce(merge, map(go_through, self._runs()))
