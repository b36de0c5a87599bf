"""The very first run, which compiles, and the start-up of later ones."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import mkdtemp

from benchmarks.bench import Bench
from benchmarks.markdown import print_table
from benchmarks.measuring import best_seconds, checkout_environment

TEXT = "We went on Friday. What a waste of two hours!"
PREDICT = f"import keysift; keysift.load('model.keysift').predict([{TEXT!r}])"


def seconds_by_case(bench: Bench, checkout: Path | None) -> dict[str, float]:
    folder = Path(mkdtemp(dir=bench.scratch))
    # No cache folder has a kernel yet. Python's bytecode is kept, as it is after an install.
    caches = dict.fromkeys(["NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "TMPDIR"], str(folder))
    bytecode = {"PYTHONPYCACHEPREFIX": str(bench.scratch / "bytecode"), "PYTHONDONTWRITEBYTECODE": ""}
    environment = os.environ | caches | bytecode | checkout_environment(checkout)

    def python(*arguments: object, repeats: int = 1) -> float:
        command = [sys.executable, *map(str, arguments)]
        work = partial(subprocess.run, command, env=environment, cwd=folder, capture_output=True, check=True)
        return best_seconds(work, repeats)

    program = partial(python, "-m", "keysift")
    sample = (checkout or Path(__file__).parents[1]) / "src/keysift/sample/reviews.jsonl"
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
    columns = {title: seconds_by_case(bench, checkout) for title, checkout in sides.items()}
    print_table(
        "Start-up, with a model of the demo's sample:",
        (
            {"command": case} | {title: f"{seconds[case]:.2f}" for title, seconds in columns.items()}
            for case in columns["seconds"]
        ),
    )
