"""A page of results: its title, its method, a stamp that says where the figures come from, and its tables."""

import inspect
import io
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from datetime import date
from pathlib import Path
from typing import TextIO

from benchmarks.machine import describe_machine

REPOSITORY = Path(__file__).parents[1]
MEASURED_CODE = ["src", "benchmarks/*.py"]  # git's * matches in folders too


class NothingMeasuredError(Exception):
    """The data or a program that a part needs is absent."""


class _Echo(io.StringIO):
    def __init__(self, screen: TextIO) -> None:
        super().__init__()
        self._screen = screen

    def write(self, text: str) -> int:
        print(text, end="", file=self._screen, flush=True)
        return super().write(text)


def describe_commit(repository: Path = REPOSITORY) -> str:
    def git(*arguments: str) -> str:
        command = ["git", "-C", repository, *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()

    try:
        commit, changes = git("rev-parse", "--short", "HEAD"), git("status", "-s", "--", *MEASURED_CODE)
    except (OSError, subprocess.CalledProcessError):
        return "an unknown commit"
    return f"commit {commit}{' with uncommitted changes' if changes else ''}"


def write_page(path: Path | None, title: str, method: str, stamp: str, tables: str) -> None:
    """With no path, print it."""
    page = f"# {title}\n\n{inspect.cleandoc(method)}\n\n*{stamp}*\n\n{tables.strip()}\n"
    if path is None:
        print(page, flush=True)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".draft")
    draft.write_text(page, "utf-8")
    draft.replace(path)


@contextmanager
def printed_to_page(path: Path | None, title: str, method: str, note: str = "") -> Iterator[None]:
    """What this process prints in the block becomes the page's tables. `note` ends the stamp.

    The page is written only if the block ends without an error and has printed something.
    """
    commit, start = describe_commit(), time.perf_counter()
    with redirect_stdout(_Echo(sys.stdout) if path else io.StringIO()) as tables:
        yield
    if not tables.getvalue().strip():
        raise NothingMeasuredError("none of its sets is among those given")
    minutes = (time.perf_counter() - start) / 60
    stamp = f"Measured at {commit} on {date.today()}, in {minutes:.1f} minutes. {describe_machine()} {note}"
    write_page(path, title, method, stamp.strip(), tables.getvalue())
