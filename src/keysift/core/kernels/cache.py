"""Compiled kernels on disk.

numba's own cache ignores a folder that it cannot write, runs damaged files, raises on a full disk, and
misses edits to imported modules. Here a file's name says all that went into it, and a checksum guards it.
"""

import hashlib
import os
import pickle
import sys
import tempfile
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core import config, serialize, sigutils
from numba.misc.appdirs import user_cache_dir

from keysift.core.kernels.compiler import KERNELS, reduced, restored
from keysift.core.kernels.stamp import source_stamp
from keysift.version import __version__

_FOLDER = "keysift-kernels"
_CHECKSUM_BYTES = 32


def _folders() -> Iterator[Path]:
    """A kernel is read from the first that has it whole, and saved in the first that takes it."""
    yield Path(config.CACHE_DIR or Path(__file__).with_name("__pycache__"), _FOLDER)
    yield Path(user_cache_dir(_FOLDER, appauthor=False))
    if sys.platform != "win32":  # where `_is_trusted` could not tell whose it is
        with suppress(FileNotFoundError):  # no temporary folder can be written
            yield Path(tempfile.gettempdir(), f"{_FOLDER}-{os.geteuid()}")


def _is_trusted(status: os.stat_result) -> bool:
    """Loading a kernel runs its code, so only those who could change keysift itself may have written it."""
    if sys.platform == "win32":
        return True  # rights are ACLs there, which a user's folders inherit
    owners = {0, os.geteuid()}
    with suppress(NotADirectoryError):  # in a zip
        owners.add(Path(__file__).stat().st_uid)
    return status.st_uid in owners and not status.st_mode & 0o022


def _checksum(name: str, content: bytes) -> bytes:
    return hashlib.sha256(name.encode() + content).digest()


def _read(name: str) -> bytes | None:
    for folder in _folders():
        with suppress(OSError):
            if not _is_trusted(folder.lstat()):
                continue
            with (folder / name).open("rb") as file:
                if not _is_trusted(os.fstat(file.fileno())):
                    continue
                checksum, content = file.read(_CHECKSUM_BYTES), file.read()
            if checksum == _checksum(name, content):
                return content
    return None


def _write(name: str, content: bytes) -> Path | None:
    """Where it was saved, if anywhere."""
    for folder in _folders():
        # Not `tempfile`: on Windows it retries almost without end in a folder that it may not write.
        partial = folder / f"{uuid.uuid4().hex}.partial"
        with suppress(OSError):
            folder.mkdir(0o755, parents=True, exist_ok=True)
            if not _is_trusted(folder.lstat()):
                continue
            try:
                partial.touch(0o644, exist_ok=False)
                partial.write_bytes(_checksum(name, content) + content)
                return partial.replace(folder / name)
            finally:
                partial.unlink(missing_ok=True)
    return None


def can_save() -> bool:
    probe = _write(f"{uuid.uuid4().hex}.probe", b"")
    if probe:
        probe.unlink(missing_ok=True)
    return probe is not None


def _load_called(module: str, name: str, argument_types: Any, symbol: str) -> bool:
    """Whether the kernel has the symbol that its caller knows. Compiled again, it may have another."""
    called = getattr(sys.modules[module], name)
    called.compile(argument_types)
    return bool(called.overloads[argument_types].fndesc.mangled_name == symbol)


class KernelCache:
    """Stands in for a numba dispatcher's `FunctionCache`, whose method names these are."""

    cache_path = None

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = function.__name__
        # Taken now: the files may be upgraded while this process runs the old code.
        self._origin = (
            function.__module__,
            function.__code__.co_firstlineno,
            source_stamp(function.__module__),
        )

    def _file_name(self, signature: Any, codegen: Any) -> str:
        argument_types = [kind.name for kind in sigutils.normalize_signature(signature)[0]]
        versions = __version__, numba.__version__, sys.implementation.cache_tag, getattr(sys, "abiflags", "")
        key = self._origin, argument_types, versions, codegen.magic_tuple(), config.BOUNDSCHECK
        return f"{self._name}-{hashlib.sha256(repr(key).encode()).hexdigest()[:24]}.kernel"

    def load_overload(self, signature: Any, context: Any) -> Any:
        content = _read(self._file_name(signature, context.codegen()))
        if not content:
            return None
        called_kernels, machine_code = pickle.loads(content)
        if not all(_load_called(*called) for called in called_kernels):
            return None
        return restored(context, *machine_code)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        KERNELS[compiled.library] = compiled.fndesc
        if not compiled.library.has_dynamic_globals:  # addresses, which hold in this process only
            called_kernels = [
                (called.modname, called.qualname, called.argtypes, called.mangled_name)
                for called in compiled.library.called_kernels
            ]
            content = serialize.dumps((called_kernels, reduced(compiled)))
            _write(self._file_name(signature, compiled.codegen), content)
