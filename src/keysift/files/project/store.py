"""A project's SQLite file: its texts and its events, to which rows are only ever added.

docs/reference/stored-files.md describes the format.
"""

import json
import os
import sqlite3
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from keysift.errors import KeysiftError

APPLICATION_ID = int.from_bytes(b"KSFT")
FORMAT = 1
_TABLES = (
    "CREATE TABLE texts (id INTEGER PRIMARY KEY, number INTEGER NOT NULL, random_key INTEGER NOT NULL,"
    " content BLOB NOT NULL)",
    "CREATE TABLE events (number INTEGER PRIMARY KEY, time TEXT NOT NULL, kind TEXT NOT NULL,"
    " body BLOB NOT NULL)",
)
_LOCK_WAIT_SECONDS = 0.2
_MOST_IN_A_STATEMENT = 100  # events; an old SQLite takes only 999 values


class StoreError(KeysiftError):
    """The project's file cannot be opened or written. The request itself may be sound."""


class StoredText(NamedTuple):
    number: int  # a later row with the same number is an edit of that text
    random_key: int
    content: str


class StoredEvent(NamedTuple):
    number: int
    time: str
    kind: str
    body: dict[str, Any]


NewEvent = tuple[str, dict[str, Any]]  # its kind and body
_EventRow = tuple[str, str, bytes]  # time, kind, body


def encoded(text: str) -> bytes:
    """SQLite's own text type holds neither NUL nor half a surrogate pair."""
    return text.encode("utf-8", "surrogatepass")


def _as_json(body: dict[str, Any]) -> bytes:
    return encoded(json.dumps(body, ensure_ascii=False, separators=(",", ":")))


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


class ProjectStore:
    """Holds the file's lock until it is closed or the process ends. One thread may use it at a time.

    Open the file in no other way meanwhile: on POSIX, closing any handle of it drops the process's lock.
    """

    def __init__(self, path: Path | None, data: Path | None = None) -> None:
        """With no path, nothing is kept. A new file is no more readable than `data`."""
        self.path = path
        self._connection: sqlite3.Connection | None = None
        self._deferred: list[_EventRow] = []
        if path is not None:
            _create(path, data)
        with self.closed_on_error(), self._translating("open"):
            self._connection = sqlite3.connect(
                ":memory:" if path is None else path.absolute(),
                timeout=_LOCK_WAIT_SECONDS,
                isolation_level=None,
                check_same_thread=False,
            )
            self._start(self._connection)

    def _start(self, connection: sqlite3.Connection) -> None:
        connection.execute("PRAGMA locking_mode = EXCLUSIVE")
        # The default rollback journal, unlike a write-ahead log, leaves the file whole after each commit.
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute("PRAGMA fullfsync = ON")  # on macOS, a plain sync stops at the drive's cache
        with self._transaction():
            application, version, tables = (
                connection.execute(query).fetchone()[0]
                for query in (
                    "PRAGMA application_id",
                    "PRAGMA user_version",
                    "SELECT count(*) FROM sqlite_master",
                )
            )
            if (application, version, tables) == (0, 0, 0):
                connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
                for table in _TABLES:
                    connection.execute(table)
            elif application != APPLICATION_ID:
                raise self._foreign()
            elif version > FORMAT:
                raise StoreError(
                    f"{self.path} is a project of format {version}, and this keysift reads format {FORMAT}. "
                    "Upgrade keysift to open it."
                )
            elif version < 1 or connection.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
                raise self.damaged()
            # A write shows at once that answers can be saved, and takes over a killed process's journal.
            connection.execute(f"PRAGMA user_version = {FORMAT}")

    def texts(self) -> list[StoredText]:
        with self._translating("read"):
            rows = (
                self._open().execute("SELECT number, random_key, content FROM texts ORDER BY id").fetchall()
            )
        try:
            return [
                StoredText(number, key, str(text, "utf-8", "surrogatepass")) for number, key, text in rows
            ]
        except (ValueError, TypeError):
            raise self.damaged() from None

    def events(self) -> list[StoredEvent]:
        with self._translating("read"):
            rows = (
                self._open().execute("SELECT number, time, kind, body FROM events ORDER BY number").fetchall()
            )
        try:
            return [StoredEvent(number, time, kind, json.loads(body)) for number, time, kind, body in rows]
        except (ValueError, TypeError):
            raise self.damaged() from None

    def append(self, events: Sequence[NewEvent], texts: Sequence[StoredText] = ()) -> list[StoredEvent]:
        """All are on disk when this returns, and none if it raises."""
        time = _now()
        rows = [*self._deferred, *((time, kind, _as_json(body)) for kind, body in events)]
        # SQLite gives up the GIL in every call, and a busy thread is slow to give it back. So an answer is
        # a single statement, which is a transaction by itself.
        is_one_statement = not texts and 0 < len(rows) <= _MOST_IN_A_STATEMENT
        with self._translating("save to"):
            if is_one_statement:
                last = self._insert(rows)
            else:
                with self._transaction() as connection:
                    connection.executemany(
                        "INSERT INTO texts (number, random_key, content) VALUES (?, ?, ?)",
                        ((number, key, encoded(content)) for number, key, content in texts),
                    )
                    last = max((self._insert([row]) for row in rows), default=0)
        own, self._deferred = rows[len(self._deferred) :], []
        # Parsed again, so that memory holds just what a later opening will read.
        return [
            StoredEvent(number, time, kind, json.loads(body))
            for number, (_, kind, body) in enumerate(own, last - len(own) + 1)
        ]

    def _insert(self, rows: Sequence[_EventRow]) -> int:
        """Gives the number of the last. They are numbered one after another."""
        query = "INSERT INTO events (time, kind, body) VALUES " + ", ".join(["(?, ?, ?)"] * len(rows))
        return self._open().execute(query, [cell for row in rows for cell in row]).lastrowid or 0

    def defer(self, kind: str, body: dict[str, Any]) -> StoredEvent:
        """For an event that a kill may lose. It is written with the next one, or on closing."""
        self._deferred.append((_now(), kind, _as_json(body)))
        return StoredEvent(0, self._deferred[-1][0], kind, body)

    def close(self) -> None:
        if self._connection is not None:
            if self._deferred:
                with suppress(StoreError):
                    self.append([])
            self._connection.close()
            self._connection = None

    @property
    def is_open(self) -> bool:
        return self._connection is not None

    @contextmanager
    def closed_on_error(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self.close()
            raise

    def damaged(self) -> StoreError:
        return StoreError(
            f"The project {self.path} is damaged. Put a copy in its place, or move it away to start anew."
        )

    def _foreign(self) -> StoreError:
        return StoreError(f"{self.path} is no keysift project, and is left as it is. Give another name.")

    def _open(self) -> sqlite3.Connection:
        if self._connection is None:
            raise StoreError("The project is closed. Open it again to change it.")
        return self._connection

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        connection = self._open()
        try:
            connection.execute("BEGIN EXCLUSIVE")
            yield connection
            connection.execute("COMMIT")
        except BaseException:
            with suppress(sqlite3.Error):  # after a full disk, SQLite has rolled back by itself
                connection.execute("ROLLBACK")
            raise

    @contextmanager
    def _translating(self, verb: str) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
                raise StoreError(
                    f"The project {self.path} is open in another keysift. Go on there, or close it first."
                ) from None
            if code == sqlite3.SQLITE_NOTADB:
                raise self._foreign() from None
            if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
                problem = (
                    "the disk is full or out of reach. Earlier answers are safe. Make room, and try again"
                )
            elif code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM):
                problem = "it or its folder is read-only, or it was moved. Mend that, and try again"
            else:
                raise self.damaged() from error
            raise StoreError(f"Cannot {verb} the project {self.path}: {problem}.") from None


def _create(path: Path, data: Path | None) -> None:
    """Make an empty file if there is none. SQLite gives its journal the same permissions."""
    if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on a forbidden folder)
        raise StoreError(f"{path} is a folder. Give the name of a file for the project.")
    try:
        source = None if data is None else data.stat()
        handle = os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600)
    except FileExistsError:
        return
    except OSError as error:
        raise StoreError(
            f"Cannot make the project {path}: {error.strerror}. Work in a folder that you can write to."
        ) from None
    # A shared drive may refuse to change the mode. Under another group, the same bits mean other people.
    with suppress(OSError):
        if source is not None and os.fstat(handle).st_gid == source.st_gid:
            path.chmod(0o600 | (stat.S_IMODE(source.st_mode) & 0o066))
    os.close(handle)
