"""Measure keysift beside fastText and scikit-learn, and print Markdown tables."""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import (
    accuracy,
    audit,
    boilerplate,
    commands,
    digest,
    discover,
    evidence,
    few_labels,
    files,
    large_files,
    many_labels,
    million,
    one_text,
    rare_labels,
    serve,
    soak,
    spark,
    speed,
    spelling,
    start_up,
    suggest,
    text_files,
    throughput,
    training,
    training_options,
    traps,
    wide,
)
from benchmarks.bench import Bench
from benchmarks.data import ALL_SETS, DataFolder
from benchmarks.machine import describe_machine

PARTS = {
    "accuracy": accuracy,
    "speed": speed,
    "throughput": throughput,
    "start-up": start_up,
    "one-text": one_text,
    "training": training,
    "training-options": training_options,
    "wide": wide,
    "evidence": evidence,
    "traps": traps,
    "boilerplate": boilerplate,
    "spelling": spelling,
    "files": files,
    "text-files": text_files,
    "large-files": large_files,
    "few-labels": few_labels,
    "suggest": suggest,
    "audit": audit,
    "digest": digest,
    "discover": discover,
    "commands": commands,
    "serve": serve,
    "soak": soak,
    "spark": spark,
    "million": million,
    "many-labels": many_labels,
    "rare-labels": rare_labels,
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA_FOLDER", help="holds NAME/train.jsonl.gz and so on")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; all by default")
    parser.add_argument(
        "--sets", nargs="+", choices=ALL_SETS, default=ALL_SETS, metavar="SET", help=", ".join(ALL_SETS)
    )
    parser.add_argument("--repeats", type=int, default=3, help="a time is the best of this many runs")
    parser.add_argument("--against", type=Path, metavar="CHECKOUT", help="also time this other checkout")
    options = parser.parse_args()
    if unknown := [part for part in options.parts if part not in PARTS]:
        parser.error(f"there is no part {unknown[0]!r}. Choose from: {', '.join(PARTS)}.")
    if options.repeats < 1:
        parser.error("--repeats must be 1 or more.")
    against = options.against and options.against.resolve()
    if against and not (against / "src" / "keysift").is_dir():
        parser.error(f"{against} has no src/keysift. Make a checkout with: git worktree add FOLDER COMMIT")
    data = DataFolder(options.data)
    present = [name for name in options.sets if data.holds(name)]
    if not present:
        parser.error(f"{options.data} holds none of the sets. See docs/benchmarks.md for the layout.")

    print(describe_machine())
    if absent := [name for name in options.sets if name not in present]:
        print(f"\nAbsent, and so skipped: {', '.join(absent)}.")
    with TemporaryDirectory() as scratch:
        bench = Bench(data, present, Path(scratch), options.repeats, against)
        for part in options.parts or PARTS:
            start = time.perf_counter()
            print(f"\n## {part}", flush=True)
            PARTS[part].run(bench)
            print(f"\nThis part took {time.perf_counter() - start:.0f} s.", flush=True)


if __name__ == "__main__":
    main()
