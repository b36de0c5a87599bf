"""The cache of compiled kernels, tried with one tiny kernel in fresh processes."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from support import run_python

import keysift
from keysift.core import kernels

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX owners and limits"),
]

SOURCES = {
    "__init__.py": "",
    "base.py": "BASE = 20\n",
    "deep/__init__.py": "",
    "deep/constants.py": "from tiny import base\n\nSTEP = 2 * base.BASE\n",
    "deep/adding.py": f"""from {kernels.__name__} import kernel
from tiny.deep.constants import STEP

@kernel
def add(number):
    return number + STEP
""",
    "deep/doubling.py": f"""from {kernels.__name__} import allocating_kernel, inline, python_or_kernel
from tiny.deep.adding import add

@inline
def _add_twice(number):
    return add(add(number))

@python_or_kernel
def _with_step(number):
    return _add_twice(number) + add(0)

@allocating_kernel
def add_thrice(number):
    return _with_step(number)
""",
}
CALL = f"""
from {kernels.__name__} import on_compile
from tiny.deep.adding import add
with on_compile(lambda is_kept: print("compiled" if is_kept else "compiled, not kept")):
    print(add(2))
"""
COMPILED, LOADED = "compiled\n42", "42"
FULL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({0}, {0}))"
# Modes do not bind root, unless it gives up that right.
OBEY_MODES = """
import ctypes, os
if os.geteuid() == 0:
    assert ctypes.CDLL(None).capset((ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()) == 0
"""


class Machine:
    def __init__(self, root):
        self.root, self.package = root, root / "code/tiny"
        self.cache, self.home, self.temporary = root / "cache", root / "home", root / "temporary"

    def call(self, first="", code=None, **environment):
        return run_python(
            first + CALL,
            PYTHONPATH=os.pathsep.join(
                map(str, code or [self.package.parent, Path(keysift.__path__[0]).parent])
            ),
            PYTHONDONTWRITEBYTECODE="1",
            NUMBA_CACHE_DIR=str(self.cache),
            HOME=str(self.home),
            XDG_CACHE_HOME=str(self.home),
            TMPDIR=str(self.temporary),
            **environment,
        )

    def files(self, folder):
        return [path for path in folder.rglob("*") if path.is_file()]

    def lock(self, *folders):
        for folder in folders:
            for path in [folder, *folder.rglob("*")]:
                path.chmod(0o555)


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    machine = Machine(tmp_path_factory.mktemp("filled"))
    for folder in (machine.package / "deep", machine.home, machine.temporary):
        folder.mkdir(parents=True)
    for name, source in SOURCES.items():
        (machine.package / name).write_text(source)
    assert machine.call() == COMPILED
    return machine


@pytest.fixture
def machine(filled, tmp_path):
    """With a filled cache, and the code in another place than it was compiled in."""
    return Machine(shutil.copytree(filled.root, tmp_path / "machine"))


def garble_machine_code(content):
    start = max(content.find(b"\x7fELF"), 100) + 16
    return content[:start] + b"\xff" * 400 + content[start + 400 :]


@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda content: content[:-100], garble_machine_code],
    ids=["empty", "cut", "code"],
)
def test_a_damaged_file_is_replaced(machine, damage):
    (file,) = machine.files(machine.cache)
    file.write_bytes(damage(file.read_bytes()))
    assert [machine.call(), machine.call()] == [COMPILED, LOADED]
    assert machine.files(machine.cache) == [file]


def test_a_kernel_finds_the_kernels_that_it_calls_though_they_were_compiled_again(machine):
    first = "from tiny.deep.doubling import add_thrice; print(add_thrice(2))"
    (called,) = machine.files(machine.cache)
    assert [machine.call(first), machine.call(first)] == [f"122\n{LOADED}"] * 2
    called.unlink()
    # numba numbers functions as it meets them, so this gives `add` another symbol.
    assert machine.call("import numba; numba.njit(lambda: 0)()") == COMPILED
    assert machine.call(first) == f"122\n{LOADED}"


def test_a_read_only_cache_is_used(machine):
    machine.lock(machine.cache, machine.home, machine.temporary)
    assert machine.call(OBEY_MODES) == LOADED


@pytest.mark.parametrize("has_home", [True, False])
def test_a_damaged_read_only_cache_is_made_again_elsewhere(machine, has_home):
    machine.files(machine.cache)[0].write_bytes(b"")
    machine.lock(machine.cache, *([] if has_home else [machine.home]))
    assert [machine.call(OBEY_MODES), machine.call(OBEY_MODES)] == [COMPILED, LOADED]
    assert len(machine.files(machine.home if has_home else machine.temporary)) == 1


@pytest.mark.parametrize(("room", "said"), [(0, "compiled, not kept\n42"), (1000, COMPILED)])
def test_a_full_disk_stops_nothing_and_leaves_nothing(machine, room, said):
    shutil.rmtree(machine.cache)
    assert machine.call(FULL_DISK.format(room)) == said
    assert [path for path in machine.files(machine.root) if path.suffix != ".py"] == []


@pytest.mark.parametrize("fault", ["open folder", "open file", "link", "foreign folder"])
def test_what_others_can_write_is_not_loaded(machine, fault):
    (file,) = machine.files(machine.cache)
    if fault == "link":
        file.parent.symlink_to(file.parent.rename(machine.root / "elsewhere"))
    elif fault == "foreign folder":
        if os.geteuid():
            pytest.skip("only root can give a folder away")
        os.chown(file.parent, 54321, -1)
    else:
        (file if fault == "open file" else file.parent).chmod(0o775)
    lax = "import os; os.umask(0)"
    assert [machine.call(lax), machine.call(lax)] == [COMPILED, LOADED]


def test_an_edit_to_a_constant_two_imports_away_is_compiled_in(machine):
    (machine.package / "base.py").write_text("BASE = 30\n")
    assert machine.call() == "compiled\n62"


def test_a_kernel_without_bounds_checks_is_not_taken_for_one_with_them(machine):
    assert machine.call(NUMBA_BOUNDSCHECK="0") == COMPILED


def test_zipped_code_finds_the_same_kernels(machine):
    shutil.copytree(
        keysift.__path__[0],
        machine.package.with_name("keysift"),
        ignore=shutil.ignore_patterns("__pycache__"),
    )
    archive = shutil.make_archive(machine.root / "code", "zip", machine.package.parent)
    assert machine.call(code=[archive]) == LOADED
