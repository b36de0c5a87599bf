"""Preview or label an upload, in a process of its own: a file that swells can then harm no other request."""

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
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from itertools import accumulate
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from pathlib import Path
from threading import Event, Thread
from typing import Any, NamedTuple, TypeVar

import polars as pl

from keysift.apps.file_preview import preview_of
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

T = TypeVar("T")

LONGEST_NAME, LONGEST_NAME_ON_DISK = 255, 50  # characters; a disk counts bytes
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


def _prepare_to_read(path: Path) -> None:
    _limit_memory()
    with suppress(OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error):  # the reader will say why
        _check_total(map(len, _unpacked(path)))


def _preview(path: Path, options: ReadOptions, remembered: ColumnRoles, may_guess: bool) -> dict[str, Any]:
    pl.select(pl.lit("").str.len_bytes())  # starts Polars' threads, whose stacks count as memory
    _prepare_to_read(path)
    return preview_of(path, options, ColumnRoles(), may_guess, remembered)


def _label(model: Model, path: Path, output: Path, upload: Upload) -> list[str]:
    """The notes that the command would print."""
    model.explain([""]).to_polars()  # starts what threads there will be, whose stacks count as memory
    _prepare_to_read(path)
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
            job, arguments = server.recv()
            server.send(job(*arguments))
        except Exception as error:
            server.send(error)


def _in_a_process(folder: Path, abandoned: Event, job: Callable[..., T], *arguments: Any) -> T:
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
            ours.send((job, arguments))
            while not ours.poll(0.1):
                if abandoned.is_set():
                    raise CancelledError
            outcome: T | Exception = ours.recv()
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


def _whole_name(upload: Upload) -> str:
    """Without its folders, and what no file's name may hold."""
    name = re.split(r"[/\\]", upload.name)[-1]
    return re.sub(r'[\x00-\x1f\x7f<>:"|?*]', "_", name)[-LONGEST_NAME:].lstrip(". ") or "upload"


def _labelled_name(name: str) -> str:
    stem = Path(name.removesuffix(".gz")).stem
    return f"{stem}-labelled{_KEPT_FORMATS.get(format_extension(Path(name)), '.xlsx')}"


@contextmanager
def _on_disk(upload: Upload) -> Iterator[tuple[Path, Path, Callable[[object], str]]]:
    """The file and a place for the output, in a private folder, and what puts true names in messages."""
    name = _whole_name(upload)
    plain_name = re.sub(r"[^\w .()-]", "_", name)[-LONGEST_NAME_ON_DISK:].lstrip(". ") or "upload"
    with scratch_folder() as folder:
        path, output = Path(folder, plain_name), Path(folder, _labelled_name(plain_name))
        path.write_bytes(upload.content)

        def renamed(message: object) -> str:
            return str(message).replace(str(output), _labelled_name(name)).replace(str(path), name)

        try:
            yield path, output, renamed
        except MemoryError:
            raise TooLarge(f"Reading the file failed, most likely for lack of memory. {_ADVICE}") from None
        except KeysiftError as error:
            raise type(error)(renamed(error)) from None


def preview_upload(model: Model, upload: Upload, may_guess: bool, abandoned: Event) -> dict[str, Any]:
    with _on_disk(upload) as (path, _, renamed):
        remembered = ColumnRoles.stored(model.source)
        preview = _in_a_process(path.parent, abandoned, _preview, path, upload.options, remembered, may_guess)
        return preview | {"problem": preview["problem"] and renamed(preview["problem"])}


def label_upload(model: Model, upload: Upload, abandoned: Event) -> Labelled:
    with _on_disk(upload) as (path, output, renamed):
        notes = _in_a_process(
            path.parent, abandoned, _label, model, path, output, upload._replace(content=b"")
        )
        return Labelled(_labelled_name(_whole_name(upload)), output.read_bytes(), list(map(renamed, notes)))
