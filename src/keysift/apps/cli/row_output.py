"""What the commands share that read any rows and write them back with our columns."""

import os
import sys
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from keysift.core.atomic import check_not_an_input, check_writable

if TYPE_CHECKING:
    from keysift.files.table import Table
    from keysift.files.writers import Writer

AnyData = Annotated[
    list[Path],
    Argument(
        metavar="DATA", readable=False, help="Any file that `train` reads, plain lines, or - for stdin."
    ),
]
RowsOutput = Annotated[
    Path | None,
    Option(
        "--output",
        "-o",
        metavar="FILE",
        help=".csv, .tsv, .xlsx, .jsonl or .parquet.  [default: a table on a terminal, JSONL in a pipe]",
    ),
]
JsonRows = Annotated[bool, Option("--json", help="Print JSONL on a terminal too.")]


def is_file(output: Path | None) -> bool:
    return output is not None and str(output) != "-"


def rows_writer(output: Path | None, data: list[Path], *, checks_edits: bool = True) -> "Writer":
    """What writes to the file, or else JSONL to stdout. A bad choice is refused here, before any work."""
    from keysift.files.edit_guard import check_unedited
    from keysift.files.writers import writer_for
    from keysift.files.writers.write_jsonl import write_jsonl

    if output and is_file(output):
        check_writable(output)
        write = writer_for(output)
        if checks_edits:
            check_unedited(output)
        return write
    check_not_an_input(Path("/dev/stdout"), filter(os.path.isfile, data))  # ">> input" would never end
    return partial(write_jsonl, sys.stdout.buffer)


def say_caveats(tables: Iterable["Table"]) -> None:
    """Tell what a copy of these tables' rows leaves behind."""
    from keysift.apps.cli.messages import say

    for caveat in filter(None, (table.caveat for table in tables)):
        say(f"Note: {caveat}")
