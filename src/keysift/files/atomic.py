"""Write a file whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from keysift.errors import KeysiftError


@contextmanager
def written_whole(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path to write to; it replaces `path` only if the block ends without an error."""
    target = Path(os.path.realpath(path))  # a link stays a link, and the file behind it changes
    # The name is short whatever the target's, which may already be as long as the file system allows.
    temporary = target.parent / f".keysift-{secrets.token_hex(6)}.part"
    try:
        check_writable(path)
        temporary.touch(exist_ok=False)  # unlike tempfile's, its mode follows the umask
        try:
            if target.exists():
                shutil.copymode(target, temporary)
            yield temporary
            with temporary.open("r+b") as written:
                os.fsync(written.fileno())  # or a power cut could leave an empty file under the new name
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        reason = error.strerror or str(error)
        raise KeysiftError(f"Cannot write {path}: {reason}. Mend that, or write somewhere else.") from error


def check_output(path: Path, inputs: Iterable[Path]) -> None:
    """Refuse, before any work, a file that is an input or cannot be written."""
    check_not_an_input(path, inputs)
    check_writable(path)


def check_writable(path: str | os.PathLike[str]) -> None:
    """Refuse a path that cannot become a file, so that a long job can fail before it starts."""
    target = Path(os.path.realpath(path))
    if not os.path.isdir(target.parent):  # noqa: PTH112 (Path.is_dir raises on a forbidden folder)
        raise KeysiftError(f"Cannot write {path}: there is no folder {target.parent}. Create it first.")
    if os.path.lexists(target) and not target.is_file():
        raise KeysiftError(f"Cannot write {path}: it is a folder or a device. Give the name of a file.")
    if not os.access(target.parent, os.W_OK) or (target.exists() and not os.access(target, os.W_OK)):
        raise KeysiftError(f"Cannot write {path}: it or its folder is read-only. Write somewhere else.")


def check_not_an_input(path: Path, inputs: Iterable[Path]) -> None:
    """Refuse to write over a file that is being read, under whatever name or link."""
    for source in inputs:
        read = Path("/dev/stdin") if str(source) == "-" else source
        with suppress(OSError):  # one of the two does not exist, so they differ
            if path.is_file() and (path.samefile(read) or path.resolve().is_relative_to(read.resolve())):
                raise KeysiftError(f"Writing {path} would replace the input {source}. Give another name.")
