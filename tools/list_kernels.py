"""List the kernels that `keysift demo` calls, with their types, for `compile_ahead.py`."""

import io
import json
from contextlib import chdir, redirect_stdout
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryDirectory

from keysift.apps.cli.commands.demo import demo
from keysift.apps.cli.compile_ahead import KERNEL_LIST, spelt_type
from keysift.core.kernels import cache
from keysift.core.kernels.compiler import KERNELS


def _name(library) -> str:
    return f"{KERNELS[library].modname}:{KERNELS[library].qualname}"


def _saved_bytes(library) -> int:
    file_name = resolve_name(_name(library))._cache._file_name(KERNELS[library].argtypes, library.codegen)
    return len(cache._read(file_name) or b"")


def demo_kernels() -> str:
    """Call it in a fresh process: it lists every kernel that was loaded."""
    with TemporaryDirectory() as folder, chdir(folder), redirect_stdout(io.StringIO()):
        demo()
    libraries = list(KERNELS)  # in the order of their first calls
    # The second process takes the largest first, so that the two meet among small ones.
    half = len(libraries) // 2
    libraries[half:] = sorted(libraries[half:], key=_saved_bytes)
    return "".join(
        json.dumps([_name(library), list(map(spelt_type, KERNELS[library].argtypes))]) + "\n"
        for library in libraries
    )


if __name__ == "__main__":
    Path(str(KERNEL_LIST)).write_text(demo_kernels(), "utf-8")
