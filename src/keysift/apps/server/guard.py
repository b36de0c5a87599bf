"""What every request passes first: who sent it, and how large it is. It is also counted here."""

import asyncio
import time
from collections.abc import Callable

from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from keysift.apps.server.access import Access
from keysift.apps.server.intake import CLOSE, RETRY, SMALL_BYTES, TOO_LARGE, Intake, Queues
from keysift.errors import MAX_REQUEST_BYTES


class Guard:
    """Plain ASGI: Starlette's middleware class would cost more than a prediction."""

    def __init__(
        self,
        app: ASGIApp,
        access: Access,
        open_paths: frozenset[str],
        count: Callable[[str, int, float], None] | None = None,
    ) -> None:
        """`open_paths` need no token. `count` gets each request's path, status and seconds."""
        self._app, self._access, self._open_paths, self._count = app, access, open_paths, count
        self._queues = Queues()

    def _refusal(self, path: str, headers: dict[bytes, bytes], size: int) -> JSONResponse | None:
        host, origin = headers.get(b"host", b"").decode("latin-1"), headers.get(b"origin")
        if not self._access.takes_host(host):
            detail = "The Host header names another server. If it is this one, start it with --allow-host."
            return JSONResponse({"detail": detail}, 403, CLOSE)
        if origin is not None and not self._access.takes_origin(origin.decode("latin-1"), host):
            return JSONResponse({"detail": "The Origin header names another site."}, 403, CLOSE)
        is_open = path in self._open_paths
        if not is_open and not self._access.takes_authorization(headers.get(b"authorization", b"")):
            detail = "Send the header 'Authorization: Bearer TOKEN'."
            return JSONResponse({"detail": detail}, 401, CLOSE | {"WWW-Authenticate": "Bearer"})
        if size > MAX_REQUEST_BYTES:
            return JSONResponse({"detail": TOO_LARGE}, 413, CLOSE)
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start, status = time.perf_counter(), 0
        path, headers = scope["path"], dict(scope["headers"])
        size = int(headers.get(b"content-length", 0))
        queue = self._queues.of(path, None if b"transfer-encoding" in headers else size)
        intake = Intake(receive, queue, size, expects_continue=b"expect" in headers)

        async def send_noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            if len(message.get("body", b"")) > SMALL_BYTES and not message.get("more_body"):
                # Sending an empty end waits for the client to read, so an unread answer keeps its place.
                await send({**message, "more_body": True})
                message = {"type": "http.response.body"}
            await send(message)

        try:
            await (self._refusal(path, headers, size) or self._app)(scope, intake.receive, send_noting_status)
        except asyncio.CancelledError:  # the time to finish is up; uvicorn would print a traceback
            if not status:
                stopping = JSONResponse({"detail": "The server is stopping. Try again."}, 503, RETRY | CLOSE)
                await stopping(scope, receive, send_noting_status)
        finally:
            intake.release()
            if self._count:
                self._count(path, status or 500, time.perf_counter() - start)
