"""An endpoint that is served as keysift's is, parses the body as keysift does, and does nothing with it."""

import argparse

from fastapi import FastAPI, Request, Response
from starlette.types import Receive

from keysift.apps.server.running import listen, run_app
from keysift.apps.server.schemas import PredictRequest
from keysift.apps.server.shortcut import Shortcut


async def _nothing(content: bytes, _: Receive) -> bytes:
    PredictRequest.model_validate_json(content)
    return b"{}"


async def _predict(request: Request) -> Response:
    return Response(await _nothing(await request.body(), request.receive), media_type="application/json")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, required=True)
    parser.add_argument("--bare", action="store_true", help="go past FastAPI's layers, as keysift does")
    options, app = parser.parse_args(), FastAPI()
    app.add_route("/predict", _predict, methods=["POST"])
    served = Shortcut(app, "/predict", _nothing) if options.bare else app
    run_app(served, listen("127.0.0.1", options.port), 1)
