"""Training on one thread: CPU time beside TF-IDF on words, and peak memory."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import keysift
from benchmarks.bench import Bench
from benchmarks.data import MULTI_LABEL_SETS, SINGLE_LABEL_SETS, DataFolder
from benchmarks.markdown import Row, print_table, times
from benchmarks.measuring import Works, best_across_checkouts, in_own_process, peak_bytes
from benchmarks.systems import TfidfWords, warm_up

MEMORY_SET = "imdb"


def our_works(data: DataFolder, name: str) -> Works:
    train = data.split(name, "train")
    warm_up(train)
    return {"seconds": partial(keysift.train, *train, threads=1)}


def peer_works(data: DataFolder, name: str, scratch: Path) -> Works:
    return {"seconds": TfidfWords(name).trainer(data.split(name, "train"), scratch)}


def peak_of_training(data: DataFolder, name: str) -> tuple[int, int]:
    """The process's peak bytes after the warm-up, and after training."""
    work = our_works(data, name)["seconds"]
    before = peak_bytes()
    work()
    return before, peak_bytes()


def checkouts(bench: Bench) -> list[Path | None]:
    return [None, bench.against] if bench.against else [None]


def set_rows(bench: Bench) -> Iterator[Row]:
    for name in bench.among([*SINGLE_LABEL_SETS, *MULTI_LABEL_SETS]):
        sides = [(partial(our_works, bench.data, name), checkout) for checkout in checkouts(bench)]
        sides.append((partial(peer_works, bench.data, name, bench.scratch), None))
        ours, *other, peer = (side["seconds"] for side in best_across_checkouts(sides, bench.repeats, runs=1))
        row: Row = {"set": name, "keysift s": f"{ours:.2f}", "TF-IDF words s": f"{peer:.2f}"}
        row["against TF-IDF"] = times(peer / ours)
        if other:
            row["against the other checkout"] = times(other[0] / ours)
        yield row


def memory_rows(bench: Bench) -> Iterator[Row]:
    """After `set_rows`, or the compiler would count."""
    for checkout in checkouts(bench):
        work = partial(peak_of_training, bench.data, MEMORY_SET)
        before, peak = in_own_process(work, 1, checkout)
        yield {
            "checkout": "the other" if checkout else "this",
            "after 1,000 texts": f"{before / 1e6:,.0f}",
            "after all": f"{peak / 1e6:,.0f}",
        }


def run(bench: Bench) -> None:
    print_table("Training on one thread, in CPU time; above 1× keysift is the faster:", set_rows(bench))
    if bench.among([MEMORY_SET]):
        print_table(f"Peak memory in MB, training on {MEMORY_SET}:", memory_rows(bench))
