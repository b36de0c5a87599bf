"""keysift suggest."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

import keysift
from keysift.apps.cli import flags
from keysift.apps.cli.help_layout import LABELS
from keysift.apps.cli.input_flags import InputFlags
from keysift.apps.cli.messages import note, say, working
from keysift.apps.cli.row_output import is_file, rows_writer, say_caveats
from keysift.core.phrasing import counted, listed, quoted
from keysift.files.column_roles import ColumnRoles


def suggest(
    model_path: flags.ModelPath,
    data: flags.AnyData,
    count: Annotated[int, Option("--rows", "-n", metavar="N", min=1, help="How many rows to pick.")] = 50,
    output: Annotated[
        Path | None,
        flags.output(
            "FILE",
            "The sheet to write: .xlsx, .csv, .tsv, .jsonl or .parquet.  [default: a table on a "
            "terminal, JSONL in a pipe]",
        ),
    ] = None,
    *,
    inputs: InputFlags,
    label: Annotated[
        str | None,
        Option(
            metavar="COL",
            help="The column for the labels. It is added if the data has none of this name.",
            rich_help_panel=LABELS,
        ),
    ] = None,
    find: Annotated[
        str | None,
        Option(
            metavar="LABEL",
            help="Pick the rows that are likeliest to have this label, the likeliest first. The guess, "
            "confidence and evidence are then about this label.",
        ),
    ] = None,
    seed: Annotated[
        int, Option("--seed", metavar="N", min=0, help="The same model, data and seed give the same rows.")
    ] = 0,
    threads: flags.Threads = None,
    as_json: flags.JsonRows = False,
) -> None:
    """Pick the rows that are most worth labelling next.

    It writes a sheet with the model's guess, its confidence, a key sentence and an empty column for the
    label. Fill that in, and give the sheet to `train` as a file of its own, beside your data.

    Give the filled sheets to `suggest` too, so that their rows are not picked again. The picked rows are no
    fair sample, so `train` learns from them but leaves them out of its score.

    Examples:
        keysift suggest tickets.keysift tickets.csv -n 20 -o to-label.xlsx
        # Pick the rows that are likeliest to be about billing.
        keysift suggest tickets.keysift tickets.csv --find billing -n 20
    """
    from keysift.apps.cli.terminal.predictions import print_suggestions
    from keysift.data.labels import find_label
    from keysift.files.edit_guard import check_unedited
    from keysift.files.labelled_rows import optional_labels, read_rows
    from keysift.files.labelling_sheet import columns_to_fill_in, is_found_by_train
    from keysift.files.review_sheets import write_review_sheet
    from keysift.workflows.labelling.suggestions import suggest, to_polars

    write = rows_writer(output, data, checks_edits=False)  # that needs the name of the label column
    model = keysift.load(model_path)
    if find is not None:
        find_label(find, model.labels, "--find")
    remembered = replace(ColumnRoles.stored(model.source), label_map={})  # any label counts, mapped or not
    with working() as show:
        files = replace(inputs, label=[label] if label else None).open(data, remembered)
        label_columns = optional_labels(files)
        columns = columns_to_fill_in(files, label_columns)
        rows = read_rows(files, label_columns, show, keep_cells=True, known=model.labels)
        show("Picking rows", 0, 1)
        picked = suggest(model, rows.texts, count, labels=rows.labels, find=find, seed=seed, threads=threads)
    if not picked:
        raise keysift.KeysiftError(
            f"No row has a new text and an empty {listed(columns)}, so there is nothing to label. "
            "Give unlabelled rows, or name another column for the labels with --label."
        )
    if len(picked) < count:
        note(f"only {counted(len(picked), 'row')} can be picked; the rest are labelled, empty or copies.")
    if output is None and not as_json and sys.stdout.isatty():
        print_suggestions(picked)
        say("For a sheet to fill in, add -o to-label.xlsx.")
        return
    if output and is_file(output):
        for column in columns:
            check_unedited(output, to_fill_in=True, label_column=column)
    choices = model.labels if len(columns) == 1 else [0, 1]
    write_review_sheet(write, rows, [one.row for one in picked], to_polars(picked), columns, choices)
    if is_file(output):
        say_caveats(files.tables)
        options = " ".join(f"--label {quoted(column)}" for column in columns)
        option = "" if len(columns) == 1 and is_found_by_train(columns[0], files) else f" and {options}"
        named = f"the column{'s' * (len(columns) > 1)} {listed(columns)}"
        say(f"Wrote {counted(len(picked), 'row')} to {output}.")
        say(f"Fill in {named}, then train again with this file beside your data{option}.")
