"""The second process that compiles on the first run."""

import json
import os

import pytest
from support import run_python

from keysift.apps.cli import compile_ahead

pytestmark = pytest.mark.slow


def test_the_list_still_names_most_of_the_demos_kernels(pytestconfig):
    code = "import runpy, sys; print(runpy.run_path(sys.argv[1])['demo_kernels']())"
    called = set(run_python(code, pytestconfig.rootpath / "tools/list_kernels.py").splitlines())
    listed = set(compile_ahead.KERNEL_LIST.read_text("utf-8").splitlines())
    assert len(called & listed) >= 0.75 * len(called), "Run: python tools/list_kernels.py"


def test_a_listed_kernel_is_loaded_by_its_caller_and_a_stale_line_is_passed_over(tmp_path):
    (line,) = (
        line for line in compile_ahead.KERNEL_LIST.read_text("utf-8").splitlines() if ":_insert" in line
    )
    (tmp_path / "list").write_text(f"{line}\n{json.dumps(['keysift.core.kernels:gone', []])}\n")
    folders = dict.fromkeys(["NUMBA_CACHE_DIR", "HOME", "XDG_CACHE_HOME", "TMPDIR"], str(tmp_path))
    ahead = f"""import pathlib, sys, {compile_ahead.__name__} as ahead
ahead.KERNEL_LIST = pathlib.Path(sys.argv[1])
ahead.compile_listed()"""
    call = """import numpy as np
from keysift.core.kernels import hashing, on_compile
with on_compile(lambda _: print("compiled")):
    hashing.build_table(np.arange(1, 9, dtype=np.uint64), np.arange(8))"""
    run_python(ahead, tmp_path / "list", **folders)
    assert run_python(call, **folders) == ""


@pytest.mark.skipif(os.name != "posix", reason="asks the system for the children")
def test_the_second_process_does_not_outlive_the_work():
    code = f"""import os
from {compile_ahead.__name__} import compiling_ahead
with compiling_ahead():
    pass
try:
    os.waitpid(-1, os.WNOHANG)
except ChildProcessError:
    print("none left")"""
    assert run_python(code) == "none left"
