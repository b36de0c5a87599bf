"""How kernels are compiled, and the primitives that they share. Importing this imports numba."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit, typeof
from numba.core import event
from numba.extending import register_jitable

from keysift.core.kernels.cache import KernelCache, can_save
from keysift.core.kernels.compiler import HelperCompiler, KernelCompiler

F = TypeVar("F", bound=Callable[..., Any])

# This affects the whole process: allocating and freeing 30 MB raises glibc's mmap threshold. Otherwise malloc
# may hand each chunk's work arrays back to the system, and the page faults on the next chunk double the time.
np.empty(30 << 20, np.uint8)

# Callers allocate every array. Without numba's runtime there is no reference counting in hot loops.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_HELPER_OPTIONS = {"forceinline": True, "no_cpython_wrapper": True, "pipeline_class": HelperCompiler}


def _cached(function: F, options: dict[str, Any]) -> F:
    dispatcher = njit(pipeline_class=KernelCompiler, **options)(function)
    dispatcher._cache = KernelCache(function)
    return cast(F, dispatcher)


def kernel(function: F) -> F:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    return _cached(function, _OPTIONS)


def kernel_with_gil(function: F) -> F:
    """A kernel that may read Python's objects."""
    return _cached(function, _OPTIONS | {"nogil": False})


def allocating_kernel(function: F) -> F:
    """A kernel that may allocate, and so can run several kernels for the price of one call."""
    return _cached(function, _OPTIONS | {"_nrt": True})


def python_or_kernel(function: F) -> F:
    """Plain Python when Python calls it, and inlined into the kernel that does."""
    return cast(F, register_jitable(error_model="numpy", no_cfunc_wrapper=True, **_HELPER_OPTIONS)(function))


def unchecked(compiled: F, *arguments: Any) -> F:
    """The kernel compiled for these arguments' types, without numba's dispatch. Pass it no other types."""
    return cast(F, cast(Any, compiled).compile(tuple(map(typeof, arguments))))


def inline(function: F) -> F:
    """Compile a function that only kernels call, inlined into them."""
    return cast(F, njit(**_HELPER_OPTIONS, **_OPTIONS)(function))


@contextmanager
def on_compile(callback: Callable[[bool], None]) -> Iterator[None]:
    """Call `callback` once if a kernel has to be compiled in this block, with whether the result is kept."""
    pending = [callback]

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            if pending:
                pending.pop()(can_save())

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield
