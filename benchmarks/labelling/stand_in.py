"""A server on loopback that speaks OpenAI's chat API, with a function in the model's place."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from typing import Any, NamedTuple


class ChatRequest(NamedTuple):
    headers: dict[str, str]
    body: dict[str, Any]

    @property
    def text(self) -> str:
        return self.body["messages"][-1]["content"]


class ChatReply(NamedTuple):
    status: int
    body: Any
    headers: tuple[tuple[str, str], ...] = ()


def completion(content: Any, ending: str = "stop", **message: Any) -> ChatReply:
    """Content that is no string is sent as JSON."""
    message["content"] = content if isinstance(content, str | None) else json.dumps(content)
    usage = {"prompt_tokens": 100, "completion_tokens": 10}
    return ChatReply(200, {"choices": [{"message": message, "finish_reason": ending}], "usage": usage})


@contextmanager
def chat_server(answer: Callable[[ChatRequest], ChatReply]) -> Iterator[str]:
    """Gives its URL."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            reply = answer(ChatRequest({name.lower(): value for name, value in self.headers.items()}, body))
            content = (reply.body if isinstance(reply.body, str) else json.dumps(reply.body)).encode()
            with suppress(ConnectionError):  # the client has stopped waiting
                self.send_response(reply.status)
                for name, value in (("Content-Length", str(len(content))), *reply.headers):
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(content)

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()
