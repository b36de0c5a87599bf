"""`Shards` on RDDs.

Each partition ends with one more element than it has shards, which after a sweep holds its result.
So one pass stores both states and result, and a retried task replaces both. Nothing is added up on the side.
"""

import gc
import math
import pickle
import re
import weakref
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial, reduce
from operator import itemgetter
from threading import Lock
from typing import Any, Generic, NamedTuple, TypeVar, cast

from py4j.protocol import Py4JError
from pyspark import RDD, Broadcast, SparkContext, StorageLevel, cloudpickle
from pyspark.errors import PySparkException
from pyspark.serializers import CPickleSerializer

from keysift.data.shards import Shards
from keysift.errors import KeysiftError

S_co = TypeVar("S_co", covariant=True)
T = TypeVar("T")
R = TypeVar("R")

MERGED_AT_ONCE, MOST_COLLECTED = 8, 2  # results: by a task, and by the driver
_REFUSAL = re.compile(r"keysift\.errors\.KeysiftError: (.*)")
_ROW = re.compile(r"^(Text|Label) [\d,]+")  # its number in a batch tells the user nothing


class _End(NamedTuple):
    result: bytes = b""  # pickled, since most readers pass over it


class _Work:
    """A function on its way to the workers. It lives as long as any shards that may have to be made again."""

    def __init__(self, broadcast: "Broadcast[bytes]") -> None:
        self.broadcast = broadcast


class Cluster:
    """Frees unused RDDs and broadcasts. A finalizer could not: it might interrupt another call to Java."""

    def __init__(self, context: SparkContext) -> None:
        self._context, self._lock = context, Lock()
        self._held: list[tuple[weakref.ref[Any], Callable[[], object]]] = []

    def hold(self, owner: T, free: Callable[[], object]) -> T:
        with self._lock:
            self._held.append((weakref.ref(owner), free))
        return owner

    def free_unused(self, everything: bool = False) -> None:
        with self._lock:
            held, self._held = self._held, []
            for owner, free in held:
                if everything or owner() is None:
                    free()
                else:
                    self._held.append((owner, free))

    def send(self, work: object) -> _Work:
        self.free_unused()
        broadcast = self._context.broadcast(cloudpickle.dumps(work))
        return self.hold(_Work(broadcast), broadcast.destroy)

    def shards(self, rdd: "RDD[T]") -> Shards[T]:
        """Each element is a shard."""
        return OnSpark(self, rdd.mapPartitions(_ended), ())


@contextmanager
def cluster_of(context: SparkContext) -> Iterator[Cluster]:
    """Raises a worker's KeysiftError on the driver, and at the end frees all that Spark has stored."""
    cluster = Cluster(context)
    try:
        yield cluster
    except (Py4JError, PySparkException) as error:
        if refusal := _REFUSAL.search(str(error)):
            raise KeysiftError(_ROW.sub(lambda row: f"A {row[1].lower()}", refusal[1])) from None
        raise
    finally:
        with suppress(Py4JError):  # if Spark is gone, the reason is the error to show
            cluster.free_unused(everything=True)


@cache
def _freeze_heap() -> None:
    """A worker collects garbage after each task. Going through numba's objects would outlast a short one."""
    gc.collect()
    gc.freeze()


def _ended(shards: Iterable[Any]) -> Iterator[Any]:
    yield from shards
    yield _End()


def _shards(elements: Iterable[Any]) -> Iterator[Any]:
    return (element for element in elements if not isinstance(element, _End))


def _map(sent: "Broadcast[bytes]", elements: Iterable[Any]) -> Iterator[Any]:
    return _ended(map(pickle.loads(sent.value), _shards(elements)))


def _fold(sent: "Broadcast[bytes]", elements: Iterable[Any]) -> list[bytes]:
    return [pickle.dumps(pickle.loads(sent.value)(_shards(elements)), pickle.HIGHEST_PROTOCOL)]


def _sweep(sent: "Broadcast[bytes]", has_states: bool, elements: Iterable[Any]) -> Iterator[Any]:
    pairs = elements if has_states else ((element, None) for element in elements)
    result = yield from pickle.loads(sent.value)(pair for pair in pairs if not isinstance(pair[0], _End))
    yield _End(pickle.dumps(result, pickle.HIGHEST_PROTOCOL))
    _freeze_heap()


def _results(elements: Iterable[Any]) -> list[bytes]:
    return [element.result for element in elements if isinstance(element, _End)]


def _numbered(number: int, results: Iterable[bytes]) -> list[tuple[int, bytes]]:
    return [(number, result) for result in results]


def _merge(merge: Callable[[R, R], R], numbered: Iterable[tuple[int, bytes]]) -> list[bytes]:
    results = (pickle.loads(result) for _, result in sorted(numbered, key=itemgetter(0)))
    return [pickle.dumps(reduce(merge, results), pickle.HIGHEST_PROTOCOL)]


def _merged(results: "RDD[bytes]", merge: Callable[[R, R], R]) -> R:
    """As `treeReduce` does, but in a fixed order, so that sums of floats repeat exactly."""
    while (count := results.getNumPartitions()) > MOST_COLLECTED:
        gathered = results.mapPartitionsWithIndex(_numbered).partitionBy(
            math.ceil(count / MERGED_AT_ONCE), lambda number: number // MERGED_AT_ONCE
        )
        results = gathered.mapPartitions(partial(_merge, merge))
    merged: R = reduce(merge, map(pickle.loads, results.collect()))
    results.cleanShuffleDependencies()  # else their files wait for Java's garbage collector
    return merged


class OnSpark(Generic[S_co]):
    """On the executors' disks. If one is lost, Spark makes its shards again."""

    def __init__(self, cluster: Cluster, rdd: "RDD[Any]", lineage: tuple[_Work, ...]) -> None:
        self._cluster, self._lineage, self.partitions = cluster, lineage, rdd.getNumPartitions()
        # Pickled one by one, or `zip` would read both sides through Python to batch them by the hundred.
        self._rdd = rdd._reserialize(CPickleSerializer()).persist(StorageLevel.DISK_ONLY)
        cluster.hold(self, self._rdd.unpersist)

    def map(self, work: Callable[[S_co], T]) -> Shards[T]:
        sent = self._cluster.send(work)
        rdd = self._rdd.mapPartitions(partial(_map, sent.broadcast))
        return cast(Shards[T], OnSpark(self._cluster, rdd, (*self._lineage, sent)))

    def fold(self, work: Callable[[Iterator[S_co]], R], merge: Callable[[R, R], R]) -> R:
        sent = self._cluster.send(work)
        return _merged(self._rdd.mapPartitions(partial(_fold, sent.broadcast)), merge)

    def sweep(
        self,
        work: Callable[[Iterator[tuple[S_co, T | None]]], Generator[T, None, R]],
        merge: Callable[[R, R], R],
        states: Shards[T] | None,
    ) -> tuple[Shards[T], R]:
        sent, rdd, lineage = self._cluster.send(work), self._rdd, self._lineage
        if states is not None:
            assert isinstance(states, OnSpark)
            rdd, lineage = rdd.zip(states._rdd), tuple({*lineage, *states._lineage})
        rdd = rdd.mapPartitions(partial(_sweep, sent.broadcast, states is not None))
        swept: OnSpark[T] = OnSpark(self._cluster, rdd, (*lineage, sent))
        result = _merged(swept._rdd.mapPartitions(_results), merge)
        sent.broadcast.unpersist()  # the executors' copies
        return cast(Shards[T], swept), result
