"""Halve the first run's wait: a second process compiles the kernels that the command will need last.

It starts at the end of a list, the command at its beginning, and each loads what the other has saved. The
list is only a hint: what it lacks or has wrong, the command compiles itself. tools/list_kernels.py writes it.
"""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.resources import files
from pkgutil import resolve_name
from typing import Any

from keysift.core.threads import thread_count

KERNEL_LIST = files("keysift.apps.cli") / "first_kernels.jsonl"
_ARRAY = re.compile(r"(readonly )?array\((\w+), (\d)d, (\w)\)")


@contextmanager
def compiling_ahead() -> Iterator[None]:
    """The second process lives no longer than this block."""
    process = None
    if thread_count(None) > 1:
        with suppress(OSError):
            quiet = subprocess.DEVNULL
            # -P keeps it from importing whatever lies in the current folder.
            command = [sys.executable, "-P", "-m", __name__]
            process = subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet)
    try:
        yield
    finally:
        if process:
            process.kill()
            process.wait()


def spelt_type(numba_type: Any) -> Any:
    """numba's name for a type, or a list of them for a tuple."""
    return list(map(spelt_type, numba_type)) if hasattr(numba_type, "types") else str(numba_type)


def _parsed_type(spelt: Any) -> Any:
    from numba import types

    if isinstance(spelt, list):
        return types.Tuple(list(map(_parsed_type, spelt)))
    if array := _ARRAY.fullmatch(spelt):
        is_read_only, item, axes, layout = array.groups()
        return types.Array(_parsed_type(item), int(axes), layout, readonly=bool(is_read_only))
    return getattr(types, spelt)


def compile_listed() -> None:
    for line in reversed(KERNEL_LIST.read_text("utf-8").splitlines()):
        name, arguments = json.loads(line)
        with suppress(Exception):  # the kernel has changed since the list was written
            resolve_name(name).compile(tuple(map(_parsed_type, arguments)))


if __name__ == "__main__":
    from keysift.apps.cli import tune_interpreter

    tune_interpreter()
    compile_listed()
