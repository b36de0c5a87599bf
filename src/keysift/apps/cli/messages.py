"""Results go to stdout; notes, progress and refusals go to stderr, and never as a traceback."""

import json
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import TYPE_CHECKING

import typer

from keysift.apps.cli.terminal.console import one_line
from keysift.core.progress import Notice
from keysift.errors import KeysiftError, KeysiftWarning

if TYPE_CHECKING:
    from keysift.core.progress import Progress

_CLOSED_PIPE = 141  # what a shell reports for any program whose reader has left


def say(message: str) -> None:
    print(one_line(message), file=sys.stderr)


def print_json(value: object) -> None:
    """Escaped to ASCII, so that it is the same in any locale and holds no control codes."""
    print(json.dumps(value, indent=2, allow_nan=False))


@contextmanager
def plain_messages() -> Iterator[None]:
    """Print warnings as notes, and end with one sentence if the work cannot be done."""
    said: set[str] = set()

    def show(message: Warning | str, *_: object) -> None:
        if str(message) not in said:
            said.add(str(message))
            say(f"Note: {message}")

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", KeysiftWarning)
            warnings.showwarning = show  # type: ignore[assignment]
            yield
        sys.stdout.flush()
    except KeysiftError as error:
        raise _failure(str(error)) from None
    except MemoryError:
        raise _failure("There is not enough memory. Use fewer rows, or a machine with more.") from None
    except OSError as error:  # files have their own messages, so this is about stdout
        _abandon_stdout()
        if isinstance(error, BrokenPipeError):
            raise typer.Exit(_CLOSED_PIPE) from None
        raise _failure(f"Cannot write {error.filename or 'the output'}: {error.strerror or error}.") from None


def _failure(message: str) -> typer.Exit:
    say(f"Error: {message}")
    return typer.Exit(1)


def _abandon_stdout() -> None:
    """Python would try to flush it once more on leaving, and complain."""
    with suppress(OSError):
        descriptor = sys.stdout.fileno()
        os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)


def compile_notice() -> AbstractContextManager[None]:
    """Explain the wait if kernels have to be compiled."""
    from keysift.core.kernels import on_compile

    once = "keysift does this once; later runs start quickly."
    every_time = "To do this only once, set NUMBA_CACHE_DIR to a folder of your own with free space."
    return on_compile(lambda is_kept: say(f"Compiling for this machine. {once if is_kept else every_time}"))


def progress_bar(wanted: bool = True) -> AbstractContextManager["Progress"]:
    """A bar if stderr is a terminal, and otherwise only the notices."""
    if not (wanted and sys.stderr.isatty()):
        return nullcontext(lambda stage, done, total: say(stage) if isinstance(stage, Notice) else None)
    from keysift.core import progress as terminal_progress

    return terminal_progress.progress_bar()
