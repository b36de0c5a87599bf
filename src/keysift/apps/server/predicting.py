"""Answer /predict. A few texts are done one by one; otherwise requests that come together share one call."""

import asyncio
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from threading import Event, Lock
from typing import Any, NamedTuple, TypeVar

from pydantic_core import to_json
from starlette.types import Receive

from keysift.apps.server.json_rows import json_rows
from keysift.apps.server.prometheus import Metrics
from keysift.apps.server.schemas import Count, PredictRequest
from keysift.apps.server.work_queue import WorkQueue
from keysift.data.labels import Label
from keysift.errors import KeysiftError
from keysift.model.explain.explanation import columns_of
from keysift.model.model import Model

T = TypeVar("T")

# A request's work is counted in characters. Up to the first of these a fast model takes a few milliseconds.
QUICK_WORK, SLOW_METHODS_QUICK_WORK, WORK_OF_A_TEXT = 300_000, 10_000, 100
MANY_SPANS, MOST_BYTES_FOR_MANY = 100, 500_000  # with every word, an answer is 15 times its request
FEW_TEXTS = 12  # for more, a batch is worth its fixed cost
PIECE_WORK = 1_000_000  # a large request is done in pieces, between which others get the interpreter


def _are_many(count: Count | None) -> bool:
    return count == "all" or (count or 0) > MANY_SPANS


class _WaitingRequest(NamedTuple):
    texts: list[str | None]
    answer: "asyncio.Future[bytes]"
    client: Receive


class _SharedCall:
    """Requests may join until it starts. The longer the queue, the more texts an encoder gets at once."""

    def __init__(self, first: _WaitingRequest, room: int) -> None:
        self.requests, self._room = [first], room
        self._lock = Lock()  # it starts on another thread

    def join(self, request: _WaitingRequest, size: int) -> bool:
        with self._lock:
            if size > self._room:
                return False
            self._room -= size
            self.requests.append(request)
            return True

    def close(self) -> None:
        with self._lock:
            self._room = -1

    def clients(self) -> Iterator[Receive]:
        """A queue asks for the next when one has left, and drops the call after the last."""
        for request in self.requests:
            yield request.client
        self.close()


class Predictor:
    def __init__(self, model: Model, metrics: Metrics, threads: int | None) -> None:
        self._model, self._metrics, self._threads = model, metrics, threads
        self._quick_work = QUICK_WORK if model.is_fast else SLOW_METHODS_QUICK_WORK
        # Large requests wait for each other, and never in front of a small one.
        self._small_lane, self._large_lane = WorkQueue(), WorkQueue()
        self._never_abandoned = Event()
        self._latest_calls: dict[tuple[Any, ...], _SharedCall] = {}  # by their options

    async def run(self, size: int, work: Callable[[Event], T], clients: Iterable[Receive]) -> T:
        """Do `work` on so many characters where it holds up nothing smaller."""
        if self._model.is_fast and size <= self._quick_work:
            return work(self._never_abandoned)  # handing it to a thread would take longer
        lane = self._small_lane if size <= self._quick_work else self._large_lane
        return await lane.run(work, clients)

    def _count(self, are_unsure: Any) -> None:
        self._metrics.texts.inc(len(are_unsure))
        if unsure := sum(are_unsure):
            self._metrics.unsure.inc(unsure)

    def _rows(self, texts: list[str | None], options: tuple[Any, ...], threads: int | None) -> list[bytes]:
        sentences, keywords, label, why_not, top = options
        found = self._model.explain(
            texts,
            sentences=sentences,
            keywords=keywords,
            label=label,
            why_not=why_not,
            top=top,
            threads=threads,
        )
        columns = columns_of(found)
        self._count(columns["unsure"])
        return json_rows(texts, columns)

    async def results(
        self, request: PredictRequest, label: Label | None, why_not: Label | None, size: int, client: Receive
    ) -> bytes:
        """The results, parted by commas. The labels are spelt as the model's. `size` is that of the body."""
        texts, sentences, keywords = request.texts, request.sentences, request.keywords
        options = sentences, keywords, label, why_not, request.top
        wants_many = _are_many(sentences) or _are_many(keywords)
        if wants_many and size > MOST_BYTES_FOR_MANY:
            raise KeysiftError(
                f"sentences, keywords: for over {MANY_SPANS} or 'all', the body may have "
                f"{MOST_BYTES_FOR_MANY // 1000:,} kB. Send it in parts."
            )
        size = (size + WORK_OF_A_TEXT * len(texts) * (1 + (request.top or 0))) * (10 if wants_many else 1)
        if size > self._quick_work:
            step = max(len(texts) * PIECE_WORK // size, 1)
            return await self.run(size, partial(self._in_pieces, texts, step, options), [client])
        if len(texts) <= FEW_TEXTS and (rows := self._model.rows_one_by_one(texts, *options)) is not None:
            self._count([row["unsure"] for row in rows])
            return to_json(rows)[1:-1]
        return await self._answer_with_others(texts, options, size, client)

    def _in_pieces(
        self, texts: list[str | None], step: int, options: tuple[Any, ...], abandoned: Event
    ) -> bytes:
        return b",".join(
            b",".join(self._rows(texts[start : start + step], options, self._threads))
            for start in range(0, len(texts), step)
            if not abandoned.is_set()
        )

    async def _answer_with_others(
        self, texts: list[str | None], options: tuple[Any, ...], size: int, client: Receive
    ) -> bytes:
        request = _WaitingRequest(texts, asyncio.get_running_loop().create_future(), client)
        if (call := self._latest_calls.get(options)) and call.join(request, size):
            return await request.answer
        call = self._latest_calls[options] = _SharedCall(request, self._quick_work - size)
        try:
            await asyncio.sleep(0)  # the first to come waits one turn of the loop, and then works for all
            await self._answer_all(call, options)
        except BaseException as error:
            for other in call.requests[1:]:
                if isinstance(error, Exception) and not other.answer.done():
                    other.answer.set_exception(error)
                else:
                    other.answer.cancel()
            raise
        finally:
            if self._latest_calls.get(options) is call:
                del self._latest_calls[options]
        return await request.answer

    async def _answer_all(self, call: _SharedCall, options: tuple[Any, ...]) -> None:
        def work(_: Event) -> list[bytes]:
            call.close()
            return self._rows([text for request in call.requests for text in request.texts], options, 1)

        rows, start = await self.run(0, work, call.clients()), 0
        for texts, answer, _ in call.requests:
            if not answer.cancelled():
                answer.set_result(b",".join(rows[start : start + len(texts)]))
            start += len(texts)
