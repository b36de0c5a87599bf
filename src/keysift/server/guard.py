"""What every request passes first: who sent it, and how large it is. It is also counted here."""

import time

from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from keysift.errors import MAX_REQUEST_BYTES
from keysift.server.access import Access
from keysift.server.metrics import Metrics

_OPEN_PATHS = frozenset(["/", "/health", "/openapi.json"])  # they say nothing of the model
_TOO_LARGE = f"The body is over the limit of {MAX_REQUEST_BYTES // 10**6} MB. Send it in parts."
_CLOSE = {"Connection": "close"}  # or the rest of the body would be read after all


class Guard:
    """Plain ASGI: Starlette's middleware class would cost more than a prediction."""

    def __init__(self, app: ASGIApp, access: Access, metrics: Metrics) -> None:
        self._app, self._access, self._metrics = app, access, metrics

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        headers: dict[bytes, bytes] = dict(scope["headers"])
        host, origin = headers.get(b"host", b"").decode("latin-1"), headers.get(b"origin")
        if not self._access.takes_host(host):
            detail = "The Host header names another server. If it is this one, start it with --allow-host."
            return JSONResponse({"detail": detail}, 403, _CLOSE)
        if origin is not None and not self._access.takes_origin(origin.decode("latin-1"), host):
            return JSONResponse({"detail": "The Origin header names another site."}, 403, _CLOSE)
        is_open = scope["path"] in _OPEN_PATHS
        if not is_open and not self._access.takes_authorization(headers.get(b"authorization", b"")):
            detail = "Send the header 'Authorization: Bearer TOKEN'."
            return JSONResponse({"detail": detail}, 401, _CLOSE | {"WWW-Authenticate": "Bearer"})
        if int(headers.get(b"content-length", 0)) > MAX_REQUEST_BYTES:
            return JSONResponse({"detail": _TOO_LARGE}, 413, _CLOSE)
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start, received, status = time.perf_counter(), 0, 500

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > MAX_REQUEST_BYTES:
                raise HTTPException(413, _TOO_LARGE, _CLOSE)
            return message

        async def send_noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await (self._refusal(scope) or self._app)(scope, receive_within_limit, send_noting_status)
        finally:
            self._metrics.count_request(scope["path"], status, time.perf_counter() - start)
