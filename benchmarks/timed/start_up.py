"""This part times whole commands, from the start of Python to its end, with a model of the demo's sample.

The very first run has no compiled kernels, so it compiles them on both cores. It is timed once, as is the
first `predict` after it. The other times are the best of the repeats. Python's bytecode is already compiled,
as it is after an install.
"""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path

from benchmarks.bench import Bench
from benchmarks.markdown import print_table
from benchmarks.measuring import best_seconds, checkout_environment, temporary_folder
from benchmarks.pages import REPOSITORY

TEXT = "We went on Friday. What a waste of two hours!"
PREDICT = f"import keysift; keysift.load('model.keysift').predict([{TEXT!r}])"


def seconds_by_case(bench: Bench, checkout: Path | None, folder: Path) -> dict[str, float]:
    # No cache folder has a kernel yet. Python's bytecode is kept, as it is after an install.
    caches = dict.fromkeys(["NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "TMPDIR"], str(folder))
    bytecode = {"PYTHONPYCACHEPREFIX": str(folder / "bytecode"), "PYTHONDONTWRITEBYTECODE": ""}
    environment = os.environ | caches | bytecode | checkout_environment(checkout)

    def python(*arguments: object, repeats: int = 1) -> float:
        command = [sys.executable, *map(str, arguments)]
        work = partial(subprocess.run, command, env=environment, cwd=folder, capture_output=True, check=True)
        return best_seconds(work, repeats)

    program = partial(python, "-m", "keysift")
    sample = (checkout or REPOSITORY) / "src/keysift/sample/reviews.jsonl"
    python("-m", "compileall", sample.parents[1])
    python(
        "-c",
        "import jinja2, numba, polars, pydantic.main, rich.table, scipy.optimize; numba.njit(lambda: 0)()",
    )
    program("--help")
    seconds = {"`keysift demo`, the very first run": program("demo")}
    program("train", sample, "-o", "model.keysift")
    return seconds | {
        "then the first `predict` in Python": python("-c", PREDICT),
        "`keysift demo`, once compiled": program("demo", repeats=bench.repeats),
        "`keysift explain`, once compiled": program(
            "explain", "model.keysift", TEXT, repeats=bench.repeats + 2
        ),
        "`keysift --help`": program("--help", repeats=bench.repeats),
    }


def run(bench: Bench) -> None:
    sides = {"seconds": None} | ({bench.against.name: bench.against} if bench.against else {})
    columns = {}
    for title, checkout in sides.items():
        with temporary_folder() as folder:
            columns[title] = seconds_by_case(bench, checkout, folder)
    print_table(
        "By the clock:",
        (
            {"command": case} | {title: f"{seconds[case]:.2f}" for title, seconds in columns.items()}
            for case in columns["seconds"]
        ),
    )
