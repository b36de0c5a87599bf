"""Measure how quickly the labelling loop learns, and print a Markdown table."""

import argparse
import warnings
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from threadpoolctl import threadpool_limits

import keysift
from benchmarks.data import MULTI_LABEL_SETS, DataFolder
from benchmarks.labelling.curve import SETS, mean_of, result_of, row_of
from benchmarks.markdown import Row, print_table
from benchmarks.remembering import remembered_encodings


def rows(data: DataFolder, given: argparse.Namespace) -> Iterator[Row]:
    single = []
    for name in filter(data.holds, given.sets):
        result = result_of(data, name, given.answers, given.draws, given.wrong)
        if name not in MULTI_LABEL_SETS:
            single.append(result)
        yield row_of(result, given.answers)
    if len(single) > 1:
        yield row_of(mean_of(single), given.answers)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.labelling", description=__doc__)
    add = parser.add_argument
    add("data", type=Path, metavar="DATA_FOLDER")
    add("--sets", nargs="+", choices=SETS, default=SETS)
    add("--answers", type=int, default=200)
    add("--draws", type=int, default=1, help="keysift's figure is the mean of this many runs")
    add("--wrong", type=float, default=0.0, help="the share of keysift's answers that are wrong")
    add("--encodings", type=Path, help="a folder that keeps the encoder's work between runs")
    given = parser.parse_args()
    with (
        TemporaryDirectory() as scratch,
        threadpool_limits(1),
        remembered_encodings(given.encodings or Path(scratch)),
        warnings.catch_warnings(action="ignore", category=keysift.KeysiftWarning),
    ):
        print_table(
            "Test accuracy in percent; micro-F1 for several labels:", rows(DataFolder(given.data), given)
        )


if __name__ == "__main__":
    main()
