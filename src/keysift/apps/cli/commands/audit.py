"""keysift audit."""

from pathlib import Path
from typing import Annotated

import keysift
from keysift.apps.cli import flags
from keysift.apps.cli.input_flags import InputFlags
from keysift.apps.cli.messages import print_json, say, working
from keysift.apps.cli.row_output import say_caveats
from keysift.apps.cli.training_flags import TrainingFlags
from keysift.core.atomic import check_writable
from keysift.core.phrasing import counted


def audit(
    data: flags.LabelledData,
    output: Annotated[
        Path | None,
        flags.output(
            "FILE",
            "Write the doubtful rows as a sheet to correct: .xlsx, .csv, .tsv, .jsonl or .parquet. It "
            "adds the columns row, suggested, doubt (from 0 to 1), evidence, keywords, copy_of (a "
            "copy's row, if its label differs) and correction.",
        ),
    ] = None,
    *,
    inputs: InputFlags,
    training: TrainingFlags,
    threads: flags.Threads = None,
    as_json: flags.Json = False,
) -> None:
    """Find the rows whose label is probably wrong.

    Each row is judged by models that did not see it. The command lists the most doubtful rows first, then
    labels that are often confused, and counts the copies that have different labels. It needs at least 20
    different texts.

    In the sheet, type the right label in the column 'correction', or (drop) to leave the row out. If rows
    have several labels, separate them as the data does or with ';', and type (none) for no label. Then give
    the sheet to `train` with --corrections. Your data file is never changed.

    Examples:
        keysift audit tickets.csv -o audit.xlsx
        keysift train tickets.csv --corrections audit.xlsx -o tickets.keysift
    """
    from keysift.apps.cli.terminal.audit import print_audit
    from keysift.files.audit_sheet import write_audit_sheet
    from keysift.files.edit_guard import check_unedited
    from keysift.files.writers import writer_for

    arguments = training.arguments()
    write = output and writer_for(output)
    if output:
        check_writable(output)
        check_unedited(output, to_fill_in=True)
    with working() as show:
        rows = inputs.read(data, show, keep_cells=output is not None)
        found = keysift.audit(
            rows.texts, rows.labels, groups=rows.groups, threads=threads, progress=show, **arguments
        )
    if output and write:
        check_unedited(output, to_fill_in=True)  # again, for what was typed in the meantime
        write_audit_sheet(write, rows, found.to_polars(), found.labels)
        say_caveats(rows.files.tables)
    if as_json:
        print_json(found.to_dict())
    else:
        print_audit(found)
    if output:
        say(f"Wrote {counted(len(found.suspects), 'row')} to {output}.")
        say(
            f"Fill in the column 'correction' where a label is wrong, then train with --corrections {output}."
        )
    elif found.suspects and not as_json:
        say("For a sheet of them all, add -o audit.xlsx.")
