"""Where rows go when a command writes them back with its columns added."""

import os
import sys
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from keysift.apps.cli.messages import note
from keysift.core.atomic import check_not_an_input, check_writable

if TYPE_CHECKING:
    from keysift.files.table import Table
    from keysift.files.writers import Writer


def is_file(output: Path | None) -> bool:
    return output is not None and str(output) != "-"


def rows_writer(
    output: Path | None, data: list[Path], *, checks_edits: bool = True, as_it_came: bool = False
) -> "Writer":
    """What writes to the file, or else JSONL to stdout. A bad choice is refused here, before any work."""
    from keysift.files.edit_guard import check_unedited
    from keysift.files.writers import writer_for
    from keysift.files.writers.write_jsonl import write_jsonl

    if output and is_file(output):
        check_writable(output)
        write = writer_for(output, as_it_came=as_it_came)
        if checks_edits:
            check_unedited(output)
        return write
    check_not_an_input(Path("/dev/stdout"), filter(os.path.isfile, data))  # ">> input" would never end
    return partial(write_jsonl, sys.stdout.buffer)


def say_caveats(tables: Iterable["Table"]) -> None:
    """Tell what a copy of these tables' rows leaves behind."""
    for caveat in filter(None, (table.caveat for table in tables)):
        note(caveat)
