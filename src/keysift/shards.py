"""Data in parts that each fit in memory. The same training runs on those on disk and on Spark's."""

import pickle
import shutil
import weakref
from collections.abc import Callable, Generator, Iterator, Sequence
from itertools import repeat
from pathlib import Path
from tempfile import mkdtemp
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
    """In a folder of their own inside `home`. They make one partition."""

    partitions = 1

    def __init__(self, home: Path, count: int, threads: int | None) -> None:
        self._home, self._numbers, self._threads = home, range(count), threads
        with scratch_space():
            self._folder = Path(mkdtemp(dir=home))
        weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)

    @staticmethod
    def of(work: Callable[[T], R], pieces: Sequence[T], home: Path, threads: int | None) -> Shards[R]:
        shards: OnDisk[R] = OnDisk(home, len(pieces), threads)
        run_all(lambda number: shards._write(number, work(pieces[number])), shards._numbers, threads)
        return shards

    def _write(self, number: int, shard: object) -> None:
        with scratch_space(), (self._folder / str(number)).open("wb") as file:
            pickle.dump(shard, file, pickle.HIGHEST_PROTOCOL)

    def _read(self, number: int) -> Any:
        with (self._folder / str(number)).open("rb") as file:
            return pickle.load(file)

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
