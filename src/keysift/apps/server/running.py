"""Listen, warm up, and serve until a signal comes."""

import gc
import hashlib
import os
import socket
import sys
import threading
import warnings
from collections.abc import Callable
from pathlib import Path
from types import FrameType

import uvicorn
from starlette.types import ASGIApp

from keysift.apps.server.access import Access
from keysift.apps.server.guard import Guard
from keysift.errors import KeysiftError, KeysiftWarning

# After SIGTERM, open requests get the first of these, and the process is gone within a minute.
SECONDS_TO_FINISH, SECONDS_TO_EXIT = 55, 58
UNREAD_SECONDS = 60  # for which a client may leave its answer unread
_OPEN_PATHS = frozenset(["/", "/health", "/openapi.json"])  # they say nothing of the model


class _Server(uvicorn.Server):
    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        if not self.should_exit:
            # Python waits for its threads, and one in the middle of a long text cannot be stopped.
            last_resort = threading.Timer(SECONDS_TO_EXIT, os._exit, [128 + sig])
            last_resort.daemon = True
            last_resort.start()
        super().handle_exit(sig, frame)


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, UnicodeError) as error:
        number = getattr(error, "errno", None) or 0  # negative if the name was not found
        reason = os.strerror(number) if number > 0 else "no such host"
        raise KeysiftError(f"Cannot listen on {host}, port {port}: {reason}. Pick another.") from None
    # Connections inherit this. Without it an answer waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if sys.platform == "linux":
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, 1000 * UNREAD_SECONDS)
    return listener


def run_app(app: ASGIApp, listener: socket.socket, seconds_to_finish: int) -> None:
    config = uvicorn.Config(
        app,
        lifespan="off",
        ws="none",
        access_log=False,
        log_level="error",
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=seconds_to_finish,
    )
    _Server(config).run([listener])


def serve(
    model_path: Path,
    host: str,
    port: int,
    access: Access,
    threads: int | None,
    on_ready: Callable[[str], None],
) -> None:
    """`on_ready` gets the address."""
    # The labelling page runs without the extra that these need.
    from keysift.api import load
    from keysift.apps.server.app import create_app
    from keysift.apps.server.prometheus import Metrics

    model, metrics = load(model_path), Metrics()
    model_id = hashlib.sha256(model_path.read_bytes()).hexdigest()[:12]
    warnings.simplefilter("ignore", KeysiftWarning)  # they would be about clients' texts
    app = Guard(create_app(model, model_id, metrics, threads), access, _OPEN_PATHS, metrics.count_request)
    gc.freeze()  # the model and the compiler's objects stay, so no collection need pause to look at them
    with listen(host, port) as listener:
        on_ready(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/")
        run_app(app, listener, SECONDS_TO_FINISH)
