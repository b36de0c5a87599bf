"""Results go to stdout; notes, progress and refusals go to stderr, and never as a traceback."""

import json
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import typer

from keysift.apps.cli.terminal.console import one_line
from keysift.core.progress import Notice, Progress, reporting
from keysift.errors import KeysiftError, KeysiftWarning

_CLOSED_PIPE = 141  # what a shell reports for any program whose reader has left


def say(message: str) -> None:
    print(one_line(message), file=sys.stderr)


def note(message: object) -> None:
    say(f"Note: {message}")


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
            note(message)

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


@contextmanager
def working(bar: bool = True) -> Iterator[Progress]:
    """Explain a wait: with a progress bar if stderr is a terminal, and a word if kernels must be compiled."""
    from keysift.core.kernels import on_compile

    def start_compiling(is_kept: bool) -> None:
        from keysift.apps.cli.compile_ahead import compiling_ahead

        _say_compiling(is_kept)
        if is_kept:
            helpers.enter_context(compiling_ahead())

    has_bar = bar and sys.stderr.isatty()
    with (
        ExitStack() as helpers,
        reporting(True if has_bar else _say_if_notice) as show,
        on_compile(start_compiling),
    ):
        yield show


def _say_if_notice(stage: str, done: float, total: float) -> None:
    if isinstance(stage, Notice):
        say(stage)


def _say_compiling(is_kept: bool) -> None:
    once = "This happens once for each feature that you use; later runs start quickly."
    every_time = "To do this only once, set NUMBA_CACHE_DIR to a folder of your own with free space."
    say(f"Compiling for this machine. {once if is_kept else every_time}")
