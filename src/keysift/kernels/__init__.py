"""How kernels are compiled, and the primitives that they share. Importing this imports numba."""

import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit, typeof
from numba.core import event
from numba.extending import register_jitable

F = TypeVar("F", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(r"^from keysift\.([\w.]+) import", re.MULTILINE)

# Freeing one large block raises the size up to which glibc keeps freed memory. Otherwise it may hand every
# chunk's work arrays back to the system, and the page faults on the next chunk double the time.
np.empty(30 << 20, np.uint8)

# Callers allocate every array. Without numba's runtime there is no reference counting in hot loops.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_uncached: set[str] = set()


@cache
def _source(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""


@cache
def _compiled_into(path: Path) -> frozenset[Path]:
    """The modules that a module with kernels imports, and so on down."""
    names = _IMPORT.findall(_source(path).decode())
    if not any(name.startswith("kernels") for name in names):
        return frozenset()
    imported = frozenset(_PACKAGE / f"{name.replace('.', '/')}.py" for name in names)
    return imported.union(*map(_compiled_into, imported))


@cache
def _stamp(file: str) -> str:
    """A checksum of the modules that `file` draws on, and of the primitives.

    numba's cache watches only a kernel's own file, yet constants and steps from other files are compiled
    into it. With this in the cache's file names, an edit or an upgrade never runs stale code.
    """
    paths = _compiled_into(Path(file)).union(_PACKAGE.glob("kernels/*.py"))
    return f"{zlib.crc32(b''.join(map(_source, sorted(paths)))):08x}"


def _cached(function: F, options: dict[str, Any]) -> F:
    function.__qualname__ += f"_{_stamp(function.__code__.co_filename)}"
    try:
        return cast(F, njit(cache=True, **options)(function))
    except RuntimeError:  # no writable cache folder: a slow start beats a crash
        _uncached.add(function.__name__)
        return cast(F, njit(**options)(function))


def kernel(function: F) -> F:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    return _cached(function, _OPTIONS)


def routine(function: F) -> F:
    """A kernel that may allocate, and so can run `glue` and several kernels for the price of one call."""
    return _cached(function, _OPTIONS | {"_nrt": True})


def glue(function: F) -> F:
    """Plain Python when Python calls it, and compiled into the kernel or routine that does."""
    return cast(F, register_jitable(inline="always")(function))


def unchecked(compiled: F, *arguments: Any) -> F:
    """A kernel's code for such arguments. It looks at no types, so give it only the very same ones."""
    return cast(F, cast(Any, compiled).compile(tuple(map(typeof, arguments))))


def step(function: F) -> F:
    """Compile a function that only kernels call, inlined into them."""
    return cast(F, njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function))


@contextmanager
def on_compile(callback: Callable[[bool], None]) -> Iterator[None]:
    """Call `callback` once if a kernel has to be compiled in this block, with whether the result is kept."""
    pending = [callback]

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            if pending:
                pending.pop()(not _uncached)

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield
