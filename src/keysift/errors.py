"""The one error type, the one warning type, and the limits that raise them."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from traceback import walk_stack

MAX_TEXT_BYTES = 50_000_000
MAX_LABELS = 10_000
MAX_REQUEST_BYTES = 16_000_000

_is_silent = ContextVar("is_silent", default=False)


class KeysiftError(ValueError):
    """A refusal. Its message says what was found, where, and what to do."""


class KeysiftWarning(UserWarning):
    """Something that did not stop the work, but that the caller should know."""


def warn(message: str) -> None:
    """Give a KeysiftWarning that points to the caller's own line. The command line prints it as a note."""
    if _is_silent.get():
        return
    modules = [frame.f_globals.get("__name__", "") for frame, _ in walk_stack(sys._getframe())]
    outermost = max(level for level, name in enumerate(modules, 1) if name.partition(".")[0] == "keysift")
    warnings.warn(message, KeysiftWarning, stacklevel=outermost + 1)


@contextmanager
def without_warnings() -> Iterator[None]:
    """For this thread only, unlike `warnings.catch_warnings`."""
    token = _is_silent.set(True)
    try:
        yield
    finally:
        _is_silent.reset(token)


@contextmanager
def scratch_space() -> Iterator[None]:
    """Write temporary files inside this."""
    try:
        yield
    except OSError as error:
        raise KeysiftError(
            f"Cannot write a temporary file: {error.strerror}. Set TMPDIR to a folder with room for about "
            "six times the texts."
        ) from None
