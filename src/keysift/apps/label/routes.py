"""The labelling page's routes. All but the page's own files need the token."""

import hmac
import itertools
import json
import secrets
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import PurePath
from urllib.parse import quote

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from keysift.apps.label.actions import CHANGES, LOOKUPS, Action
from keysift.apps.label.fields import RequestFields
from keysift.apps.label.replies import Reply, state_of
from keysift.apps.label.tab_changes import TabChanges
from keysift.apps.label.workspace import NotOpenYet, Workspace
from keysift.apps.page_wording import without_options
from keysift.core.scratch import scratch_folder
from keysift.errors import KeysiftError
from keysift.files.column_roles import ColumnRoles
from keysift.files.html.page import assets_in, render_page
from keysift.files.project.store import StoreError
from keysift.files.table import ReadOptions

_TYPES = {"": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'",
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_SHEET_FORMATS = ("xlsx", "csv", "jsonl")


def _json(reply: Reply, status: int = 200) -> Response:
    """In ASCII, since a text may hold half a surrogate pair."""
    return Response(json.dumps(reply), status, _HEADERS, "application/json")


class LabelRoutes:
    """The browser is opened with `ticket`, which buys the token once: other users can read its arguments."""

    def __init__(self, workspace: Workspace, token: str) -> None:
        self.ticket: str | None = secrets.token_urlsafe()
        self._workspace, self._token = workspace, token
        self._run, self._serials = secrets.token_hex(4), itertools.count()
        assets = assets_in("page.css", "components.css", "label.css", "icon.svg", "shared", "label")
        self._files = {"/": render_page("label.html")} | {f"/assets/{name}": assets[name] for name in assets}
        self.open_paths = frozenset([*self._files, "/api/ticket"])

    def app(self) -> Starlette:
        tabs = TabChanges()
        handlers: dict[str, Callable[[RequestFields], Response]] = {
            **{name: partial(self._act, action) for name, action in LOOKUPS.items()},
            **{name: partial(self._act, partial(tabs.change, action)) for name, action in CHANGES.items()},
            "undo": partial(self._act, tabs.undo),
            "ticket": self._redeem,
            "state": lambda _: self._with_state({}),
            "preview": self._preview,
            "start": self._start,
            "back": self._back,
            "categories/propose": self._propose,
            "export/sheet": self._sheet,
            "export/summary": self._summary,
            "export/model": self._model,
        }
        calls = [Route(f"/api/{name}", partial(_call, handlers[name]), methods=["POST"]) for name in handlers]
        return Starlette(routes=[*calls, *(Route(path, self._file) for path in self._files)])

    async def _file(self, request: Request) -> Response:
        path = request.scope["path"]
        return Response(self._files[path], 200, _HEADERS, _TYPES[PurePath(path).suffix])

    def _with_state(self, reply: Reply) -> Response:
        stamp = {"run": self._run, "serial": next(self._serials)}
        return _json(reply | {"state": state_of(self._workspace) | stamp})

    def _act(self, action: Action, asked: RequestFields) -> Response:
        return self._with_state(action(self._workspace.opened(), asked) or {})

    def _redeem(self, asked: RequestFields) -> Response:
        given = asked.one("ticket", str).encode(errors="replace")
        if not self.ticket or not hmac.compare_digest(given, self.ticket.encode()):
            return _json({"detail": "This link has been used."}, 401)
        self.ticket = None
        return _json({"token": self._token})

    def _options(self, asked: RequestFields) -> ReadOptions:
        options = self._workspace.options or ReadOptions()
        if (header := asked.optional("header", bool)) is None:
            return options
        return replace(
            options, header=header, sheet=asked.optional("sheet", str), encoding=asked.one("encoding", str)
        )

    def _preview(self, asked: RequestFields) -> Response:
        from keysift.apps.file_preview import preview_of

        workspace = self._workspace
        job = {"task": workspace.choices.get("task", "one"), "find": workspace.choices.get("find")}
        options, roles = self._options(asked), workspace.roles or ColumnRoles()
        may_guess = asked.raw("encoding") is None and options.encoding == ReadOptions().encoding
        return _json(preview_of(workspace.data, options, roles, may_guess) | job)

    def _start(self, asked: RequestFields) -> Response:
        task, given = asked.one("task", str), self._workspace.roles or ColumnRoles()
        roles = replace(given, text=asked.many("text", str), label=asked.many("label", str))
        if task == "several" and roles.label and (separator := asked.optional("separator", str)):
            roles = replace(roles, label_separator=separator)
        find = asked.one("find", str) if task == "find" else None
        self._workspace.begin(self._options(asked), roles, {"task": task, "find": find})
        return self._with_state({})

    def _back(self, _: RequestFields) -> Response:
        self._workspace.back_to_start()
        return self._with_state({})

    def _propose(self, asked: RequestFields) -> Response:
        project, within = self._workspace.opened(), asked.optional("within", str)
        with self._workspace.working("Reading the texts") as progress:
            topics = project.propose_categories(
                None if within is None else 2, within=within, progress=progress
            )
        proposals = [
            {
                "name": topic.name,
                "keywords": topic.words,
                "share": topic.size / len(topics.labels),
                "examples": [example.text[:300] for example in topic.examples[:2]],
            }
            for topic in topics.categories
        ]
        return _json({"proposals": proposals})

    def _download(self, ending: str, content: bytes, notes: str = "") -> Response:
        name = quote(self._workspace.data.stem + ending, errors="replace")
        headers = {
            "Content-Disposition": f"attachment; filename*=UTF-8''{name}",
            "Keysift-Notes": quote(notes[:600], errors="replace"),
        }
        return Response(content, 200, _HEADERS | headers, "application/octet-stream")

    def _sheet(self, asked: RequestFields) -> Response:
        if (extension := asked.one("format", str)) not in _SHEET_FORMATS:
            raise KeysiftError("Choose one of the listed formats.")
        with self._workspace.working("Labelling the rows") as progress, scratch_folder() as folder:
            path = folder / f"labelled.{extension}"
            notes = self._workspace.opened().write_sheet(path, progress)
            return self._download(f"-{path.name}", path.read_bytes(), " ".join(map(without_options, notes)))

    def _summary(self, _: RequestFields) -> Response:
        return self._download("-summary.html", self._workspace.opened().to_html().encode())

    def _model(self, _: RequestFields) -> Response:
        with self._workspace.working("Training the model") as progress, scratch_folder() as folder:
            path = folder / "model.keysift"
            self._workspace.opened().train_model(progress).save(path)
            return self._download(".keysift", path.read_bytes())


async def _call(handle: Callable[[RequestFields], Response], request: Request) -> Response:
    try:
        return await run_in_threadpool(handle, RequestFields.parsed(await request.body()))
    except ClientDisconnect:
        return Response(status_code=499)
    except KeysiftError as error:
        # The page keeps a change that gets 503 or 507, and sends it again.
        status = 507 if isinstance(error, StoreError) else 503 if isinstance(error, NotOpenYet) else 422
        return _json({"detail": without_options(error)}, status)
