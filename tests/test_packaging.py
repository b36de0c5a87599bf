"""The wheel, as a user gets it: nothing may depend on the checkout."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

PROJECT = Path(__file__).parents[1]


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def pip(*arguments):
    """Offline: the build backend and the dependencies are those of this environment."""
    run(sys.executable, "-m", "pip", *arguments, "--no-deps", "--no-index", "--no-build-isolation")


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    pip("wheel", PROJECT, "--wheel-dir", folder)
    [path] = folder.glob("*.whl")
    return path


def test_the_wheel_holds_the_data_files_and_only_the_package(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = set(archive.namelist())
    assert names >= {
        "keysift/py.typed",
        "keysift/sample/README.md",
        "keysift/sample/reviews.jsonl",
        "keysift/data/text/characters.npz",
        "keysift/files/html/templates/explanations.html",
    }
    assert [name for name in names if not name.startswith("keysift") or "__pycache__" in name] == []


def test_the_demo_of_an_installed_wheel_runs_outside_the_checkout(wheel, tmp_path):
    target = tmp_path / "installed"
    pip("install", wheel, "--target", target)
    elsewhere = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(target)}}

    imported = run(sys.executable, "-c", "import keysift; print(keysift.__file__)", **elsewhere)
    assert Path(imported.strip()).is_relative_to(target)
    assert "keysift-demo.html" in run(target / "bin" / "keysift", "demo", **elsewhere)
    assert "<html" in (tmp_path / "keysift-demo.html").read_text(encoding="utf-8")
