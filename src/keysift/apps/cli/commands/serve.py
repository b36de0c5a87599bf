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
        str,
        Option(
            metavar="ADDRESS",
            help="The address to listen on. One that other machines can reach needs a token.",
        ),
    ] = "127.0.0.1",
    port: Annotated[
        int, Option(metavar="N", min=0, max=65535, help="The port to listen on. 0 picks a free one.")
    ] = 8000,
    token_file: Annotated[
        Path | None,
        flags.input_path(
            "FILE",
            "A file that holds the token, of 16 characters or more. Clients send it as "
            "'Authorization: Bearer TOKEN'.  [default: the variable KEYSIFT_TOKEN, if it is set]",
        ),
    ] = None,
    allow_host: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="A name by which clients reach the server, such as a proxy's. It needs a token. Repeat "
            "the option for more names.",
        ),
    ] = None,
    threads: flags.Threads = None,
) -> None:
    """Serve a model as an HTTP API, with a page to try it.

    Send texts to POST /predict, or open the address in a browser. GET /openapi.json describes every route.
    Texts are neither logged nor kept.

    The server speaks plain HTTP, so across a network put a proxy with TLS in front of it. The command needs
    the extra keysift[serve].

    Examples:
        keysift serve reviews.keysift
        curl http://127.0.0.1:8000/predict -d '{"texts": ["The box came late."]}'
    """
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
