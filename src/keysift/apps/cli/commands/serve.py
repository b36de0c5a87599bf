"""keysift serve."""

import os
from pathlib import Path
from typing import Annotated

from typer import Option

from keysift.apps.cli import flags
from keysift.apps.cli.messages import say, working
from keysift.core.extras import require


def serve(
    model_path: flags.ModelPath,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Where to listen. Any but loopback needs a token.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="0 picks a free one.")] = 8000,
    token_file: Annotated[
        Path | None, flags.input_path("FILE", "Holds the token.  [default: $KEYSIFT_TOKEN, if set]")
    ] = None,
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="A name that clients reach it by; may be repeated.")
    ] = None,
    threads: flags.Threads = None,
) -> None:
    """Serve a model: an HTTP API, and a page to try it."""
    from keysift.apps.server.access import TOKEN_VARIABLE, Access
    from keysift.core.text_file import open_text

    token = os.environ.get(TOKEN_VARIABLE)
    if token_file:
        with open_text(token_file, "utf-8") as file:
            token = "".join(file.lines())
    access = Access.of(host, token and token.strip(), allow_host or [])
    require("serve", "Serving")
    from keysift.apps.server import running

    with working(bar=False):
        running.serve(
            model_path, host, port, access, threads, lambda url: say(f"Serving {model_path} at {url}")
        )
