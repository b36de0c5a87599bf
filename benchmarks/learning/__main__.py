"""Measure learning from few labels, and print Markdown tables. It goes on where it stopped."""

import argparse
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.data import DataFolder
from benchmarks.learning import curve, few_shot, speed
from benchmarks.learning.cells import TITLES, Cells
from benchmarks.learning.draws import SETS
from benchmarks.machine import describe_machine
from benchmarks.markdown import print_table
from benchmarks.remembering import remembered_encodings
from keysift.core.threads import thread_count

KEPT_PARTS = {"curve": curve, "setfit": few_shot}
PARTS = [*KEPT_PARTS, "speed", "agreement"]
SETFIT_STEPS = 50


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks.learning", description=__doc__)
    add = parser.add_argument
    add("data", type=Path, metavar="DATA_FOLDER")
    add("results", type=Path, metavar="RESULTS_FOLDER", help="keeps each cell's result, and the encodings")
    add("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; all by default")
    add("--systems", nargs="*", choices=TITLES, default=list(TITLES), help="train only these")
    add("--sets", nargs="+", choices=SETS, default=SETS, help="train only on these")
    add("--again", action="store_true", help="train those anew, even where a result is kept")
    add("--draws", type=int, default=1, help="a figure is the mean of this many draws of the labelled rows")
    add("--setfit-steps", type=int, default=SETFIT_STEPS, help="the most steps that SetFit takes")
    add("--threads", type=int, default=thread_count(None), help="for speed; a cell has one thread")
    options = parser.parse_args()
    if unknown := [part for part in options.parts if part not in PARTS]:
        parser.error(f"there is no part {unknown[0]!r}. Choose from: {', '.join(PARTS)}.")
    if min(options.draws, options.setfit_steps, options.threads) < 1:
        parser.error("--draws, --setfit-steps and --threads must be 1 or more.")
    options.sets = [name for name in options.sets if DataFolder(options.data).holds(name)]
    if not options.sets:
        parser.error(f"{options.data} holds none of the sets. See docs/benchmarks.md for the layout.")
    return options


def main() -> None:
    options = parse()
    data = DataFolder(options.data)
    print(describe_machine())
    for part in options.parts or PARTS:
        print(f"\n## {part}", flush=True)
        if part == "speed":
            speed.run(data, options.sets, options.threads)
        elif part == "agreement":
            rows = speed.agreement_rows(data, options.sets, options.threads)
            print_table("The cosine between the peer's vectors and those of sentence-transformers:", rows)
        else:
            with threadpool_limits(1), remembered_encodings(options.results / "encodings") as encodings:
                cells = Cells(
                    data,
                    options.results,
                    encodings,
                    systems=options.systems,
                    sets=options.sets,
                    draws=options.draws,
                    setfit_steps=options.setfit_steps,
                    trains_again=options.again,
                )
                KEPT_PARTS[part].run(cells)


if __name__ == "__main__":
    main()
