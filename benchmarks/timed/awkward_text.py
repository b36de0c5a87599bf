"""Whether time grows in step with the length of one awkward text."""

import resource
import signal
from collections.abc import Callable, Iterator
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from pathlib import Path

import keysift
from benchmarks.markdown import Row, times
from benchmarks.measuring import best_seconds, in_own_process, peak_bytes

SMALL_MEGABYTES, LARGE_MEGABYTES = 2, 20
CAP_BYTES, CAP_SECONDS = 4 * 10**9, 60
PROSE_TEXTS = 2000


def awkward_units(prose: str) -> dict[str, str]:
    """Each is repeated up to the size wanted."""
    return {
        "long prose": prose,
        "prose with no stops": "".join(letter for letter in prose if letter.isalnum() or letter == " "),
        "one sentence, repeated": "What a waste of two hours! ",
        "one word, repeated": "awful ",
        "one endless word": "a",
        "Chinese with no spaces or stops": "房间很干净服务也不错",
        "only stops": ".",
        "tags that never close": "<a ",
    }


def repeated(unit: str, megabytes: int) -> str:
    characters = megabytes * 10**6 * len(unit) // len(unit.encode())
    return (unit * (characters // len(unit) + 1))[:characters]


def measure_under_cap(model_path: Path, unit: str, repeats: int) -> Row:
    resource.setrlimit(resource.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES))
    signal.alarm(CAP_SECONDS)  # with no handler, it ends the process even inside a kernel
    model = keysift.load(model_path)
    model.explain(["Load the kernels."]).to_polars()

    def seconds_a_megabyte(megabytes: int) -> float:
        texts = [repeated(unit, megabytes)]
        return best_seconds(lambda: model.explain(texts, threads=1).to_polars(), repeats) / megabytes

    small, large = map(seconds_a_megabyte, (SMALL_MEGABYTES, LARGE_MEGABYTES))
    return cells(f"{1000 * small:.1f}", f"{1000 * large:.1f}", times(large / small), peak_bytes() // 10**6)


def cells(*values: object) -> Row:
    headings = [f"ms a MB at {size} MB" for size in (SMALL_MEGABYTES, LARGE_MEGABYTES)]
    return dict(zip([*headings, "ratio", "peak MB"], values, strict=True))


def capped_cells(work: Callable[[], Row]) -> Row:
    try:
        return in_own_process(work, threads=1)
    except (BrokenProcessPool, MemoryError):
        return cells("", "", f"crashed, or over {CAP_BYTES / 1e9:.0f} GB or {CAP_SECONDS} s", "")


def rows(texts: list[str], model_path: Path, repeats: int) -> Iterator[Row]:
    texts = texts[:PROSE_TEXTS]
    keysift.load(model_path).explain(texts)  # compiles, which the cap should not count
    for kind, unit in awkward_units(" ".join(texts)).items():
        yield {"text": kind} | capped_cells(partial(measure_under_cap, model_path, unit, repeats))
