"""Serve the labelling page on this machine, once for each project."""

import hashlib
import os
import secrets
import socket
import sqlite3
import threading
import warnings
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from keysift.apps.label.routes import LabelRoutes
from keysift.apps.label.workspace import Workspace
from keysift.apps.server.access import Access
from keysift.apps.server.guard import Guard
from keysift.apps.server.running import listen, run_app
from keysift.core.threads import thread_count
from keysift.errors import KeysiftError, KeysiftWarning

HOST, USUAL_PORT = "127.0.0.1", 8765
_SECONDS_TO_FINISH = 2  # every confirmed answer is on disk already


def _listener(port: int | None) -> socket.socket:
    if port is None:
        with suppress(KeysiftError):
            return listen(HOST, USUAL_PORT)
    return listen(HOST, port or 0)


@contextmanager
def _only_one(project: Path) -> Iterator[Path]:
    """Gives a private file for the link, which a second process shows. SQLite has a lock on every system."""
    lock, note = (project.with_name(f".{project.name}.{ending}") for ending in ("lock", "link"))
    try:
        held = sqlite3.connect(lock, timeout=0, isolation_level=None)
        held.execute("PRAGMA journal_mode = OFF")
        held.execute("BEGIN EXCLUSIVE")
    except sqlite3.Error as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise KeysiftError(f"Cannot write beside {project}. Name another place with --project.") from None
        try:
            raise KeysiftError(f"This file is already being labelled. Go on at {note.read_text()}") from None
        except OSError:
            raise KeysiftError(f"{project} is open in another keysift. Close that one first.") from None
    try:
        with closing(held):
            note.unlink(missing_ok=True)
            try:
                yield note
            finally:
                note.unlink(missing_ok=True)
    finally:
        with suppress(OSError):
            lock.unlink()


def _leave_note(note: Path, link: str) -> None:
    try:
        with os.fdopen(os.open(note, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600), "w") as file:
            file.write(link)
    except OSError as error:
        raise KeysiftError(
            f"Cannot write in {note.absolute().parent}: {error.strerror}. "
            "Make room there, or name another place with --project."
        ) from None


def serve_page(workspace: Workspace, port: int | None, opens: bool, on_ready: Callable[[str], None]) -> None:
    """Runs until a signal comes. `on_ready` gets the link."""
    if workspace.choices.get("threads") is None:  # a core is left for the browser and the answers
        workspace.choices["threads"] = max(1, thread_count(None) - 1)
    token = secrets.token_urlsafe()
    routes = LabelRoutes(workspace, token)
    app = Guard(routes.app(), Access.of(HOST, token, []), open_paths=routes.open_paths)
    # The browser keeps a token and unsent answers under this name, so they never reach another project.
    name = hashlib.sha256(os.fsencode(workspace.path.resolve())).hexdigest()[:8]
    warnings.simplefilter("ignore", KeysiftWarning)  # the page shows the project's notices
    with _only_one(workspace.path) as note, _listener(port) as listener, closing(workspace):
        address = f"http://{HOST}:{listener.getsockname()[1]}/?project={name}"
        link = f"{address}#token={token}"
        _leave_note(note, link)
        workspace.resume()
        on_ready(link)
        if opens:
            ticketed = f"{address}#ticket={routes.ticket}"
            threading.Thread(target=webbrowser.open, args=[ticketed], daemon=True).start()
        run_app(app, listener, _SECONDS_TO_FINISH)
