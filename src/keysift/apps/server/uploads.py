"""Label an uploaded table, in a process of its own: a file that swells can then harm no other request."""

import gzip
import multiprocessing
import os
import re
import shutil
import signal
import sys
import warnings
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from itertools import accumulate
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from pathlib import Path
from threading import Event, Thread
from typing import Any, NamedTuple

import polars as pl

from keysift.core.scratch import clear_temporary_folder, scratch_folder
from keysift.errors import MAX_REQUEST_BYTES, KeysiftError, KeysiftWarning
from keysift.files.annotate import annotate, without_text_note
from keysift.files.cells import as_text
from keysift.files.column_roles import ColumnRoles
from keysift.files.input_files import InputFiles
from keysift.files.readers import format_extension
from keysift.files.table import ReadOptions
from keysift.files.writers import caveats, check_fits, writer_for
from keysift.model.model import Model

MOST_UNPACKED, MOST_ROWS = 8 * MAX_REQUEST_BYTES, 1_000_000
_ADVICE = "Send it in parts, or use `keysift predict`."
SPARE_MEMORY = 3 << 30  # bytes, beyond what the model takes
_KEPT_FORMATS = {".json": ".jsonl"} | {same: same for same in (".csv", ".tsv", ".jsonl", ".parquet", ".xlsm")}


class TooLarge(KeysiftError):
    """Answered with 413."""


class Upload(NamedTuple):
    name: str
    content: bytes
    text_columns: list[str]
    options: ReadOptions


class Labelled(NamedTuple):
    name: str
    content: bytes
    notes: list[str]


def _unpacked(path: Path) -> Iterator[bytes]:
    if path.suffix.lower() == ".gz":
        with gzip.open(path) as file:
            yield from iter(lambda: file.read(1 << 20), b"")
    elif zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            for member in archive.infolist():
                member.file_size = sys.maxsize  # the size that an archive states may be a lie
                with archive.open(member) as part:
                    yield from iter(lambda: part.read(1 << 20), b"")


def _check_total(sizes: Iterable[int]) -> None:
    for total in accumulate(sizes):
        if total > MOST_UNPACKED:
            raise TooLarge(
                f"The file unpacks to over {MOST_UNPACKED // 10**6} MB or {MOST_ROWS:,} rows. {_ADVICE}"
            )


def _cell_sizes(files: InputFiles) -> Iterator[int]:
    """A few bytes of a workbook or of Parquet can stand for a long text in a million rows."""
    for batch, _ in files.texts():
        cells = sum(
            int(as_text(column).str.len_bytes().cast(pl.Int64).sum()) for column in batch.columns.values()
        )
        yield max(cells, len(batch) * (MOST_UNPACKED // MOST_ROWS))


def _limit_memory() -> None:
    if sys.platform == "linux":
        import resource

        pages = int(Path("/proc/self/statm").read_text().split()[5])
        _, hard = resource.getrlimit(resource.RLIMIT_DATA)
        wanted = pages * resource.getpagesize() + SPARE_MEMORY
        resource.setrlimit(resource.RLIMIT_DATA, (wanted if hard < 0 else min(wanted, hard), hard))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core file would keep the texts


def _label(model: Model, path: Path, output: Path, upload: Upload) -> list[str]:
    """The notes that the command would print."""
    model.explain([""]).to_polars()  # starts what threads there will be, whose stacks count as memory
    _limit_memory()
    with suppress(OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error):  # the reader will say why
        _check_total(map(len, _unpacked(path)))
    with warnings.catch_warnings(record=True, action="always", category=KeysiftWarning) as caught:
        files = InputFiles(
            [path], upload.options, ColumnRoles(text=upload.text_columns), ColumnRoles.stored(model.source)
        )
        _check_total(_cell_sizes(files))
        check_fits(output, files.tables)
        done = annotate(
            files,
            lambda texts: model.explain(texts, threads=1).to_polars(text=False),
            writer_for(output, as_it_came=True),
            can_restart=True,
            progress=lambda stage, done, total: None,
        )
    notes = [str(one.message) for one in caught if one.category is KeysiftWarning]
    if done.without_text:
        notes.append(without_text_note(done.without_text))
    return [*dict.fromkeys(notes), *caveats(output, files.tables)]


def _end_with_the_server(folder: Path) -> None:
    """A server that is killed can neither stop this process nor remove the texts."""
    if server := multiprocessing.parent_process():
        server.join()
        shutil.rmtree(folder, ignore_errors=True)
        os._exit(1)


def _work(server: Connection, folder: Path) -> None:
    """All that the upload's process does. It then waits to be killed by the server."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # a parser that crashes may quote the file
    Thread(target=_end_with_the_server, args=[folder]).start()
    with server:
        try:
            server.send(_label(*server.recv()))
        except Exception as error:
            server.send(error)


def _label_in_a_process(folder: Path, abandoned: Event, *arguments: Any) -> list[str]:
    if sys.platform != "win32":
        resource_tracker.ensure_running()  # starting it would lift the mask
        # Signals reach the whole group, and the process must outlast them. It inherits this mask.
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGTERM])
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("spawn").Process(target=_work, args=(theirs, folder))
    with ours:
        with theirs:
            process.start()
        try:
            ours.send(arguments)
            while not ours.poll(0.1):
                if abandoned.is_set():
                    raise CancelledError
            outcome: list[str] | Exception = ours.recv()
        except (EOFError, ConnectionError):
            raise MemoryError from None
        finally:
            process.kill()
            process.join()
            clear_temporary_folder()  # of what it had there, such as half a workbook
    if isinstance(outcome, Exception):
        try:
            raise outcome
        finally:
            del outcome  # or it would hold the body in a cycle, by way of its traceback
    return outcome


def label_upload(model: Model, upload: Upload, abandoned: Event) -> Labelled:
    """The files lie in a private folder, which is gone when this returns."""
    name = re.sub(r"[^\w .()-]", "_", re.split(r"[/\\]", upload.name)[-1])[-50:].lstrip(". ") or "upload"
    with scratch_folder() as folder:
        path = Path(folder, name)
        stem = Path(name.removesuffix(".gz")).stem
        output = Path(folder, f"{stem}-labelled{_KEPT_FORMATS.get(format_extension(path), '.xlsx')}")
        path.write_bytes(upload.content)

        def without_folder(message: object) -> str:
            return str(message).replace(str(path), name).replace(str(output), output.name)

        try:
            notes = _label_in_a_process(folder, abandoned, model, path, output, upload._replace(content=b""))
        except MemoryError:
            raise TooLarge(f"Reading the file failed, most likely for lack of memory. {_ADVICE}") from None
        except KeysiftError as error:
            raise type(error)(without_folder(error)) from None
        return Labelled(output.name, output.read_bytes(), list(map(without_folder, notes)))
