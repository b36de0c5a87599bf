"""Measure keysift beside its peers, and write a page of results for each part."""

import argparse
import sys
import traceback
from contextlib import nullcontext
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from threadpoolctl import threadpool_limits

from benchmarks.bench import Bench
from benchmarks.data import ALL_SETS, DataFolder
from benchmarks.pages import NothingMeasuredError, printed_to_page
from benchmarks.parts import GROUPS, PARTS, SCORES, TIMED, chosen_parts
from benchmarks.remembering import remembered_encodings


def parse_options(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    add, names = parser.add_argument, ", ".join([*GROUPS, *PARTS])
    add("data", type=Path, metavar="DATA", help="the folder that holds NAME/train.jsonl.gz and so on")
    add("parts", nargs="*", metavar="PART", help=f"{names}; all by default")
    add("-o", "--output", type=Path, metavar="FOLDER", help="write FOLDER/PART.md, instead of printing it")
    add("--keep", type=Path, metavar="FOLDER", help="keep encodings and the peers' results for later runs")
    add("--sets", nargs="+", choices=ALL_SETS, default=ALL_SETS, metavar="SET", help=", ".join(ALL_SETS))
    add("--repeats", type=int, default=3, help="a time is the best of this many runs")
    add("--against", type=Path, metavar="CHECKOUT", help="calls and start-up also time this other checkout")
    options = parser.parse_intermixed_args(arguments)
    if unknown := [name for name in options.parts if name not in (*GROUPS, *PARTS)]:
        parser.error(f"there is no part {unknown[0]!r}. Choose from: {names}.")
    if options.repeats < 1:
        parser.error("--repeats must be 1 or more.")
    if options.against and not (options.against / "src" / "keysift").is_dir():
        parser.error(f"{options.against} has no src/keysift. Make one with: git worktree add FOLDER COMMIT")
    if not any(map(DataFolder(options.data).holds, options.sets)):
        parser.error(f"{options.data} holds none of the sets. See benchmarks/README.md for the layout.")
    return options


def run_part(name: str, bench: Bench) -> bool:
    """False if it failed."""
    part, output, notes = PARTS[name], bench.output, []
    if part.group == TIMED:
        notes.append(f"Repeats: {bench.repeats}.")
    if len(bench.sets) < len(ALL_SETS):
        notes.append(f"Only these sets were given: {', '.join(bench.sets)}.")
    print(f"\nRunning {name}.", file=sys.stderr, flush=True)
    try:
        module = import_module(f"benchmarks.{part.module}")
        with (
            printed_to_page(output and output / f"{name}.md", part.title, module.__doc__, " ".join(notes)),
            # Beside other jobs, the threads of a linear algebra library only wait for each other.
            threadpool_limits(1 if part.group == SCORES else None),
            remembered_encodings(bench.scratch / "encodings") if part.remembers else nullcontext(),
        ):
            module.run(bench)
    except NothingMeasuredError as reason:
        print(f"Skipped {name}: {reason}.", file=sys.stderr)
    except (Exception, SystemExit):
        traceback.print_exc()
        return False
    return True


def main(arguments: list[str] | None = None) -> None:
    options = parse_options(arguments)
    # Absolute, since some parts run commands in other folders.
    data, against = DataFolder(options.data.resolve()), options.against and options.against.resolve()
    sets = list(filter(data.holds, options.sets))
    with nullcontext(options.keep) if options.keep else TemporaryDirectory() as folder:
        scratch = Path(folder).resolve()
        scratch.mkdir(parents=True, exist_ok=True)
        bench = Bench(data, sets, scratch, options.repeats, against, options.output)
        failed = [name for name in chosen_parts(options.parts) if not run_part(name, bench)]
    if failed:
        sys.exit(f"These parts failed, and their pages were left as they were: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
