"""The routes."""

import json
from functools import partial
from typing import Annotated, Any, TypeVar
from urllib.parse import quote

from fastapi import FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST
from pydantic import BaseModel, ValidationError
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Receive

from keysift.apps.page_wording import without_options
from keysift.apps.server import schemas
from keysift.apps.server.json_rows import json_rows
from keysift.apps.server.predicting import Predictor
from keysift.apps.server.prometheus import Metrics
from keysift.apps.server.shortcut import Shortcut
from keysift.apps.server.uploads import TooLarge, Upload, label_upload, preview_upload
from keysift.apps.server.work_queue import WorkQueue
from keysift.core.phrasing import unsure_sentence
from keysift.data.labels import Label, find_label
from keysift.errors import MAX_REQUEST_BYTES, KeysiftError
from keysift.files.html.highlight import render_result
from keysift.files.html.page import render_page
from keysift.files.table import ReadOptions
from keysift.model.explain.explanation import columns_of
from keysift.model.explain.to_html import result_of
from keysift.model.model import Model
from keysift.version import __version__

Body = TypeVar("Body", bound=BaseModel)

_SHOWN_LABELS = 8
_PROBLEMS: dict[int | str, dict[str, Any]] = {
    status: {"model": schemas.Problem, "description": meaning}
    for status, meaning in {
        401: "The token is missing or wrong.",
        403: "The Host or Origin is foreign.",
        408: "The body stalled.",
        413: "The body is too large.",
        422: "The request is malformed.",
        503: "The server is busy or stopping. Try again.",
    }.items()
}
_FILE = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
_PAGE_HEADERS = {"Content-Security-Policy": "frame-ancestors 'none'", "X-Content-Type-Options": "nosniff"}


def _parsed(content: bytes, kind: type[Body]) -> Body:
    """FastAPI's own parsing costs more than a prediction."""
    try:
        return kind.model_validate_json(content.removeprefix(b"\xef\xbb\xbf"))
    except ValidationError as error:
        raise RequestValidationError(error.errors(include_input=False)[:3]) from None


async def _refuse(request: Request, error: Exception) -> Response:
    """FastAPI's own answer would repeat the input."""
    detail = without_options(error) if request.query_params.get("for_page") == "true" else str(error)
    if isinstance(error, RequestValidationError):
        places = [[str(part)[:50] for part in one["loc"] if part != "query"] for one in error.errors()]
        fields = [".".join(place[:2] if place[:1] == ["texts"] else place[:1]) or "body" for place in places]
        detail = "; ".join(f"{name}: {one['msg']}" for name, one in zip(fields, error.errors(), strict=True))
    return JSONResponse({"detail": detail}, 413 if isinstance(error, TooLarge) else 422)


async def _note_departure(_: Request, error: Exception) -> Response:
    return Response(status_code=499)  # nginx's code for a client that has left; only /metrics sees it


def create_app(model: Model, model_id: str, metrics: Metrics, threads: int | None) -> ASGIApp:
    """The model is warm when this returns."""
    app = FastAPI(title="keysift", version=__version__, docs_url=None, redoc_url=None, responses=_PROBLEMS)
    for kind in (KeysiftError, RequestValidationError):
        app.add_exception_handler(kind, _refuse)
    app.add_exception_handler(ClientDisconnect, _note_departure)
    predictor, upload_lane, labels = Predictor(model, metrics, threads), WorkQueue(), model.labels
    opening = f'{{"model":"{model_id}","results":['.encode()
    model.explain("The.", threads=1)  # an empty text would not reach an encoder
    json_rows(["The."], columns_of(model.explain(["The."], threads=1)))
    served = {"model": model_id, "kind": model.explain("").kind, "most_request_bytes": MAX_REQUEST_BYTES}
    page, description = render_page("try.html"), json.dumps(served | model.info())

    def known(label: Label | None, field: str) -> Label | None:
        return None if label is None else labels[find_label(label, labels, field)]

    def highlighted(text: str, label: Label | None, why_not: Label | None) -> schemas.Highlighted:
        (found,), about = model.explained_with_label(
            [text], label, 1, why_not, top=_SHOWN_LABELS, against=True
        )
        shown = found if about is None else about[0]
        is_unsure = found.unsure and (about is None or shown.rival is not None)  # of the prediction only
        return schemas.Highlighted(
            html=render_result({**result_of(shown), "unsure": is_unsure, "top": []}),
            top=[schemas.Likelihood(label=name, probability=chance) for name, chance in found.top],
            predicted=list(found.by_label),
            model=model_id,
            kind=shown.kind,
            explained=schemas.Likelihood(label=shown.label, probability=shown.confidence),
            rival=shown.rival,
            score=shown.score,
            base=shown.base,
            why_unsure=unsure_sentence(found.unsure_reason) if is_unsure else None,
        )

    async def predictions(content: bytes, client: Receive) -> bytes:
        asked = _parsed(content, schemas.PredictRequest)
        question = known(asked.label, "label"), known(asked.why_not, "why_not")
        return opening + await predictor.results(asked, *question, len(content), client) + b"]}"

    @app.post(
        "/predict", response_model=schemas.Predictions, openapi_extra=schemas.body_of(schemas.PredictRequest)
    )
    async def predict(request: Request) -> Response:
        """Label texts, with the key sentences and keywords behind each label."""
        return Response(
            await predictions(await request.body(), request.receive), media_type="application/json"
        )

    @app.post("/highlight", openapi_extra=schemas.body_of(schemas.HighlightRequest))
    async def highlight(request: Request) -> schemas.Highlighted:
        """One text as HTML, with the evidence for and against its label."""
        content = await request.body()
        asked, size = _parsed(content, schemas.HighlightRequest), len(content)
        question = known(asked.label, "label"), known(asked.why_not, "why_not")
        return await predictor.run(size, lambda _: highlighted(asked.text, *question), [request.receive])

    @app.post(
        "/label-file",
        response_class=Response,
        responses={200: {"content": _FILE}},
        openapi_extra={"requestBody": {"required": True, "content": _FILE}},
    )
    async def label_file(
        request: Request,
        name: Annotated[str, Query(description="The file's name, whose ending tells its format.")],
        text: Annotated[list[str], Query(description="The column with the text; may be repeated.")] = [],  # noqa: B006
        sheet: str | None = None,
        encoding: str = "utf-8",
        no_header: bool = False,
        quotes: str | None = None,
        lines: bool = False,
        for_page: Annotated[bool, Query(include_in_schema=False)] = False,  # messages then name no option
    ) -> Response:
        """The table in the body, given back with the columns that `keysift predict` adds."""
        upload = Upload(
            name,
            await request.body(),
            text,
            ReadOptions(not no_header, encoding, sheet, quotes=quotes, lines=lines),
        )
        done = await upload_lane.run(
            lambda abandoned: label_upload(model, upload, abandoned), [request.receive]
        )
        notes = [without_options(note, otherwise="") for note in done.notes] if for_page else done.notes
        headers = {
            "Content-Disposition": f"attachment; filename*=UTF-8''{quote(done.name)}",
            "Keysift-Notes": quote(" ".join(filter(None, notes))[:600]),
            "Keysift-Model": model_id,
        }
        return Response(done.content, headers=headers, media_type="application/octet-stream")

    @app.post("/preview-file", include_in_schema=False)
    async def preview_file(
        request: Request,
        name: str,
        sheet: str | None = None,
        encoding: str | None = None,
        no_header: bool = False,
    ) -> Response:
        """For the page: the first rows, and the sheets and columns to pick from."""
        upload = Upload(
            name, await request.body(), [], ReadOptions(not no_header, encoding or "utf-8", sheet)
        )
        work = partial(preview_upload, model, upload, encoding is None)
        return Response(
            json.dumps(await upload_lane.run(work, [request.receive])), media_type="application/json"
        )

    @app.get("/", response_class=HTMLResponse)
    async def try_it() -> Response:
        """A page to try the model."""
        return HTMLResponse(page, headers=_PAGE_HEADERS)

    @app.get("/health")
    async def health() -> schemas.Health:
        """Answers only once the model is loaded and warm."""
        return schemas.Health()

    @app.get("/model")
    async def served_model() -> schemas.ServedModel:
        """The model's id alone, to notice when another is served."""
        return schemas.ServedModel(model=model_id)

    @app.get("/info", response_model=dict[str, Any])
    async def info() -> Response:
        """The model's id, and what `keysift info --json` prints."""
        return Response(description, media_type="application/json")

    @app.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
    async def figures() -> Response:
        """For Prometheus."""
        return Response(metrics.text(), media_type=CONTENT_TYPE_LATEST)

    highlighted("Warm up. Twice.", labels[0], None)
    for count in (None, "all"):
        model.explain(["Warm up.", ""], sentences=count, keywords=count, top=2)
    return Shortcut(app, "/predict", predictions)
