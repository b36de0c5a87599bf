"""How kernels are compiled, and the primitives that they share. Importing this imports numba."""

import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import event

from keysift.version import __version__

F = TypeVar("F", bound=Callable[..., Any])

# numba's cache watches only a kernel's own file, yet the primitives in this folder are compiled into
# every kernel. Their checksum goes into the cache's file names, so an upgrade never runs stale code.
_PRIMITIVES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_STAMP = f"{zlib.crc32(_PRIMITIVES + __version__.encode()):08x}"

# Callers allocate every array. Without numba's runtime there is no reference counting in hot loops.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def kernel(function: F) -> F:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    function.__qualname__ += f"_{_STAMP}"
    try:
        return cast(F, njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # no writable cache folder: a slow start beats a crash
        return cast(F, njit(**_OPTIONS)(function))


def step(function: F) -> F:
    """Compile a function that only kernels call, inlined into them."""
    return cast(F, njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function))


@contextmanager
def on_compile(callback: Callable[[], None]) -> Iterator[None]:
    """Call `callback` once if any kernel has to be compiled inside this block."""
    pending = [callback]

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            if pending:
                pending.pop()()

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield
