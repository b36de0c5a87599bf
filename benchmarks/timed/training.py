"""Training with keysift's defaults, beside one fit of each quick peer.

keysift's time includes its cross-validation and calibration: it fits four folds and then all the rows. The
peers choose no settings here. TF-IDF has scikit-learn's `LinearSVC`, and fastText the settings of its
tutorial: pairs, 25 epochs, 50 dimensions and 200,000 buckets. With its default of 5 epochs it would be
quicker. Its text is prepared off the clock. Imports and the loading of compiled kernels are not timed.

In the first table each system trains once, in a process of its own with two threads, of which TF-IDF can use
one. Peak memory is that process's, with the interpreter and the texts. fastText's file is not quantized.
The second table sets keysift against the quickest peer, TF-IDF on single words, in CPU time on one thread.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import keysift
from benchmarks.bench import TIMED_SETS, Bench
from benchmarks.data import PUBLIC_SETS, DataFolder
from benchmarks.markdown import Row, print_table, times
from benchmarks.measuring import Works, best_across_checkouts
from benchmarks.systems import FastText, Keysift, TfidfPairs, TfidfWords, warm_up


def cost_rows(bench: Bench) -> Iterator[Row]:
    for name in bench.among(TIMED_SETS):
        for system in (Keysift, FastText, TfidfWords, TfidfPairs):
            trial = bench.trial(system, name)
            yield {
                "set": name,
                "system": trial.title,
                "seconds": f"{trial.training_seconds:.1f}",
                "keysift against it": times(
                    trial.training_seconds / bench.trial(Keysift, name).training_seconds
                ),
                "peak MB": f"{trial.peak_bytes / 1e6:,.0f}",
                "model MB": f"{trial.model_path.stat().st_size / 1e6:.1f}",
            }


def our_works(data: DataFolder, name: str) -> Works:
    train = data.split(name, "train")
    warm_up(train)
    return {"seconds": partial(keysift.train, *train, threads=1)}


def peer_works(data: DataFolder, name: str, scratch: Path) -> Works:
    return {"seconds": TfidfWords(name).trainer(data.split(name, "train"), scratch)}


def one_thread_rows(bench: Bench) -> Iterator[Row]:
    checkouts = [None, bench.against] if bench.against else [None]
    for name in bench.among(PUBLIC_SETS):
        sides = [(partial(our_works, bench.data, name), checkout) for checkout in checkouts]
        sides.append((partial(peer_works, bench.data, name, bench.scratch), None))
        ours, *other, peer = (side["seconds"] for side in best_across_checkouts(sides, bench.repeats, runs=1))
        row: Row = {"set": name, "keysift s": f"{ours:.2f}", "TF-IDF words s": f"{peer:.2f}"}
        row["against TF-IDF"] = times(peer / ours)
        if other:
            row["against the other checkout"] = times(other[0] / ours)
        yield row


def run(bench: Bench) -> None:
    print_table("On two threads; above 1× keysift is the faster:", cost_rows(bench))
    print_table("On one thread:", one_thread_rows(bench))
