"""Temporary files that need a name. What a killed process leaves of them, a later one removes.

Each has a lock file beside it, which the system frees when its process ends in any way.
"""

import os
import secrets
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

if sys.platform != "win32":
    import fcntl


@contextmanager
def temporary_path(folder: Path) -> Iterator[Path]:
    """An unused name in the folder. Whatever has that name when the block ends is removed."""
    _clear_abandoned(folder)
    path = folder / f".keysift-{secrets.token_hex(6)}.part"
    lock = path.with_suffix(".lock")
    try:
        with lock.open("xb") as held:
            if sys.platform != "win32":  # where it is enough that the file is open
                with suppress(OSError):  # on a file system with no locks, nothing is cleared
                    fcntl.flock(held, fcntl.LOCK_EX)
            try:
                yield path
            finally:
                _remove(path)
    finally:
        with suppress(OSError):
            lock.unlink()


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A folder that only this user can read, in the system's temporary one."""
    with temporary_path(Path(tempfile.gettempdir())) as path:
        path.mkdir(0o700)
        yield path


def clear_temporary_folder() -> None:
    with suppress(OSError):  # there may be none
        _clear_abandoned(Path(tempfile.gettempdir()))


def _clear_abandoned(folder: Path) -> None:
    # A lock is taken before its .part is made, so a .part with a free lock has lost its process.
    for path in folder.glob(".keysift-*.part"):
        lock = path.with_suffix(".lock")
        with suppress(OSError):  # it is in use, or another user's
            if sys.platform == "win32":
                lock.unlink()
                _remove(path)
            else:
                with lock.open("r+b") as held:
                    fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    _remove(path)
                lock.unlink()


def _remove(path: Path) -> None:
    if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on a forbidden folder)
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)
