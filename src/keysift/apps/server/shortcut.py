"""Take one route's requests past FastAPI's layers, which cost more than a prediction."""

from collections.abc import Awaitable, Callable
from typing import Any

from fastapi import FastAPI, Request
from starlette.requests import ClientDisconnect
from starlette.types import Receive, Scope, Send

_JSON = b"content-type", b"application/json"


async def _whole_body(receive: Receive) -> bytes:
    parts = []
    while True:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        parts.append(message.get("body", b""))
        if not message.get("more_body"):
            return b"".join(parts)


class Shortcut:
    """The app, but for a POST to `path`. The app still describes that route, and answers its errors."""

    def __init__(self, app: FastAPI, path: str, answer: Callable[[bytes, Receive], Awaitable[bytes]]) -> None:
        """`answer` gives the JSON for a request's body."""
        self._app, self._path, self._answer = app, path, answer

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["path"] != self._path or scope["method"] != "POST":
            await self._app(scope, receive, send)
            return
        try:
            content = await self._answer(await _whole_body(receive), receive)
        except Exception as error:
            handlers: dict[Any, Any] = self._app.exception_handlers
            handler = next((handlers[kind] for kind in type(error).__mro__ if kind in handlers), None)
            if handler is None:
                raise
            refusal = await handler(Request(scope), error)
        else:
            headers = [(b"content-length", b"%d" % len(content)), _JSON]
            await send({"type": "http.response.start", "status": 200, "headers": headers})
            await send({"type": "http.response.body", "body": content})
            return
        await refusal(scope, receive, send)
