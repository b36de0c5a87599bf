"""Take in requests' bodies, within limits on the size of each, on their sum, and on the time they take."""

import asyncio
from dataclasses import dataclass, field
from time import monotonic
from typing import Any

from starlette.exceptions import HTTPException
from starlette.types import Message, Receive

from keysift.errors import MAX_REQUEST_BYTES

QUEUE_BYTES = 8 * MAX_REQUEST_BYTES
SMALL_BYTES = 300_000
STALL_SECONDS, LEAST_BYTES_A_SECOND = 30, 5000

TOO_LARGE = f"The body is over the limit of {MAX_REQUEST_BYTES // 10**6} MB. Send it in parts."
CLOSE = {"Connection": "close"}  # or the rest of the body would be read after all
RETRY = {"Retry-After": "5"}
_BUSY = "The server is busy. Try again in a few seconds."


@dataclass(slots=True)
class Queue:
    """The bytes of one kind of request that are held, from their first until the answer is sent."""

    most_requests: int
    held: int = 0
    deadlines: dict[asyncio.Task[Any], float] = field(default_factory=dict)  # of those that wait for bytes
    _is_watching: bool = False

    def watch(self, task: asyncio.Task[Any], deadline: float) -> None:
        """Cancel the task if it is in `deadlines` by then. A timer for each would slow small requests."""
        self.deadlines[task] = deadline
        if not self._is_watching:
            self._is_watching = True
            task.get_loop().call_later(1, self._cancel_overdue)

    def _cancel_overdue(self) -> None:
        self._is_watching = False
        for task, deadline in self.deadlines.items():
            if deadline <= monotonic():
                task.cancel()
            else:
                self.watch(task, deadline)


class Queues:
    """One for each kind of request, so that a crowd of one kind shuts out no other."""

    def __init__(self) -> None:
        self._uploads, self._large, self._small = Queue(32), Queue(400), Queue(4000)

    def of(self, path: str, stated_size: int | None) -> Queue:
        if path in ("/label-file", "/preview-file"):
            return self._uploads
        return self._large if stated_size is None or stated_size > SMALL_BYTES else self._small


class Intake:
    """One request's body. It takes a place in its queue only once a route asks for it."""

    def __init__(self, receive: Receive, queue: Queue, stated_size: int, expects_continue: bool) -> None:
        self._receive, self._queue, self._expects_continue = receive, queue, expects_continue
        self._least_share = max(stated_size, QUEUE_BYTES // queue.most_requests)
        self._share, self._received, self._is_whole = 0, 0, False
        self._seconds_left: float = STALL_SECONDS

    async def receive(self) -> Message:
        if self._is_whole:
            return await self._receive()  # says when the client leaves
        if not self._take_share():
            raise await self._refusal()
        message = await self._next_part()
        if self._received > self._share and not self._take_share():  # a body of no stated size grows
            raise await self._refusal()
        return message

    def release(self) -> None:
        self._queue.held -= self._share
        self._share = 0

    def _take_share(self) -> bool:
        more = max(self._least_share, self._received) - self._share
        if self._queue.held + more > QUEUE_BYTES:
            return False
        self._queue.held += more
        self._share += more
        return True

    async def _refusal(self) -> HTTPException:
        if self._expects_continue and not self._received:
            return HTTPException(503, _BUSY, RETRY | CLOSE)
        while not self._is_whole:  # a client that is cut off while it sends never sees the answer
            await self._next_part()
        return HTTPException(503, _BUSY, RETRY)

    async def _next_part(self) -> Message:
        task: Any = asyncio.current_task()
        deadline = monotonic() + self._seconds_left
        self._queue.watch(task, deadline)
        try:
            message = await self._receive()
        except asyncio.CancelledError:
            if monotonic() < deadline:
                raise  # the server is stopping
            task.uncancel()
            raise HTTPException(408, "The body stopped coming, or came too slowly.", CLOSE) from None
        finally:
            del self._queue.deadlines[task]
        size = len(message.get("body", b""))
        # Bytes earn time, so that a trickle cannot hold its place for ever.
        self._seconds_left = min(deadline - monotonic() + size / LEAST_BYTES_A_SECOND, STALL_SECONDS)
        self._received += size
        self._is_whole = not message.get("more_body")
        if self._received > MAX_REQUEST_BYTES:
            raise HTTPException(413, TOO_LARGE, CLOSE)
        return message
