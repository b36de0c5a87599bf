"""Write a file whole or not at all."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from keysift.core.scratch import temporary_path
from keysift.errors import KeysiftError


@contextmanager
def written_whole(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path to write to; it replaces `path` only if the block ends without an error."""
    target = Path(os.path.realpath(path))  # a link stays a link, and the file behind it changes
    try:
        check_writable(path)
        with temporary_path(target.parent) as temporary:
            temporary.touch(exist_ok=False)  # unlike tempfile's, its mode follows the umask
            if target.exists():
                shutil.copymode(target, temporary)
            yield temporary
            with temporary.open("r+b") as written:
                os.fsync(written.fileno())  # or a power cut could leave an empty file under the new name
            temporary.replace(target)
    except OSError as error:
        raise _cannot_write(path, error) from error


def write_whole(path: Path, content: bytes) -> None:
    with written_whole(path) as temporary:
        temporary.write_bytes(content)


def numbered_paths(path: Path) -> Iterator[Path]:
    """Names to try until one is free: page.html, page-2.html, page-3.html, and so on."""
    yield path
    yield from (path.with_stem(f"{path.stem}-{number}") for number in count(2))


def _cannot_write(path: str | os.PathLike[str], error: OSError) -> KeysiftError:
    reason = error.strerror or str(error)
    if isinstance(error, PermissionError):
        reason = "it or its folder is read-only, or it is open in a program such as Excel"
    return KeysiftError(f"Cannot write {path}: {reason}. Mend that, or write somewhere else.")


def check_writable(path: str | os.PathLike[str]) -> None:
    """Refuse a path that cannot become a file, so that a long job can fail before it starts."""
    target = Path(os.path.realpath(path))
    if not os.path.isdir(target.parent):  # noqa: PTH112 (Path.is_dir raises on a forbidden folder)
        raise KeysiftError(f"Cannot write {path}: there is no folder {target.parent}. Create it first.")
    if os.path.lexists(target) and not target.is_file():
        raise KeysiftError(f"Cannot write {path}: it is a folder or a device. Give the name of a file.")
    try:  # only trying tells: on Windows, os.access sees neither locks nor ACLs
        with temporary_path(target.parent), suppress(FileNotFoundError):
            target.open("r+b").close()
    except OSError as error:
        raise _cannot_write(path, error) from error


def check_not_an_input(path: Path, inputs: Iterable[Path]) -> None:
    """Refuse to write over a file that is being read, under whatever name or link, or from a folder."""
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
        return
    for source in inputs:
        if _holds(Path("/dev/stdin") if str(source) == "-" else source, path.stat(), set()):
            raise KeysiftError(f"Writing {path} would replace the input {source}. Give another name.")


def _holds(source: Path, file: os.stat_result, folders_seen: set[Path]) -> bool:
    try:
        if not source.is_dir():
            return os.path.samestat(source.stat(), file)
        if source.resolve() in folders_seen:  # a link that leads back up
            return False
        folders_seen.add(source.resolve())
        return any(_holds(entry, file, folders_seen) for entry in source.iterdir())
    except OSError:  # what cannot be reached is not read either
        return False
