"""Slow work takes turns on a thread, and is dropped when nobody waits for it any more."""

import asyncio
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from typing import TypeVar

from starlette.requests import ClientDisconnect
from starlette.types import Receive

T = TypeVar("T")


async def _until_all_leave(clients: Iterable[Receive]) -> None:
    for receive in clients:
        while (await receive())["type"] != "http.disconnect":
            pass


class WorkQueue:
    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1)

    async def run(self, work: Callable[[Event], T], clients: Iterable[Receive]) -> T:
        """`work` gets an event that is set if it is abandoned. The clients' bodies must have been read."""
        # A cancelled job stays in the thread's queue until its turn, so it must let go of the body.
        held, abandoned = [work], Event()
        result = asyncio.get_running_loop().run_in_executor(self._thread, lambda: held[0](abandoned))
        leaving = asyncio.create_task(_until_all_leave(clients))
        try:
            await asyncio.wait((result, leaving), return_when=asyncio.FIRST_COMPLETED)
            if not result.done():
                raise ClientDisconnect
            return result.result()
        finally:
            result.cancel()
            leaving.cancel()
            held.clear()
            abandoned.set()
            del result  # with an error in it, it would hold this frame and the body in a cycle
