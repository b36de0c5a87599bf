"""keysift suggest."""

import sys
from typing import Annotated

from typer import Option

import keysift
from keysift.apps.cli import flags as options
from keysift.apps.cli.row_output import AnyData, JsonRows, RowsOutput, is_file, rows_writer, say_caveats


def suggest(
    model_path: options.ModelPath,
    data: AnyData,
    count: Annotated[int, Option("--rows", "-n", metavar="N", min=1, help="How many rows to pick.")] = 50,
    output: RowsOutput = None,
    text: options.TextColumns = None,
    label: Annotated[
        str | None,
        Option("--label", metavar="COL", help="The column for the labels; added if there is none."),
    ] = None,
    no_header: options.NoHeader = False,
    encoding: options.Encoding = "utf-8",
    sheet: options.Sheet = None,
    seed: Annotated[int, Option("--seed", metavar="N", min=0, help="The same seed picks the same rows.")] = 0,
    threads: options.Threads = None,
    as_json: JsonRows = False,
) -> None:
    """Pick the rows most worth labelling next."""
    from keysift.apps.cli.messages import compile_notice, progress_bar, say
    from keysift.apps.cli.terminal.predictions import print_suggestions
    from keysift.core.phrasing import counted, quoted
    from keysift.files.column_roles import ColumnRoles
    from keysift.files.edit_guard import check_unedited
    from keysift.files.labelling_sheet import PartlyLabelled
    from keysift.workflows.labelling.suggestions import suggest, to_polars

    write = rows_writer(output, data, checks_edits=False)  # that needs the name of the label column
    model = keysift.load(model_path)
    reading, given = (
        options.read_options(no_header, encoding, sheet),
        ColumnRoles(text=text or [], label=label),
    )
    with progress_bar() as show, compile_notice():
        rows = PartlyLabelled(data, reading, given, ColumnRoles.stored(model.source), show)
        show("Picking rows", 0, 1)
        picked = suggest(model, rows.texts, count, labels=rows.labels, seed=seed, threads=threads)
    if not picked:
        raise keysift.KeysiftError(
            f"No row has a new text and an empty {quoted(rows.label_column)}, so there is nothing to label. "
            "Give unlabelled rows, or name another column for the labels with --label."
        )
    if len(picked) < count:
        say(
            f"Note: only {counted(len(picked), 'row')} can be picked; the rest are labelled, empty or copies."
        )
    if output is None and not as_json and sys.stdout.isatty():
        print_suggestions(picked)
        say("For a sheet to fill in, add -o to-label.xlsx.")
        return
    if output and is_file(output):
        check_unedited(output, to_fill_in=True, label_column=rows.label_column)
    rows.write(write, [one.row for one in picked], to_polars(picked), model.labels)
    if is_file(output):
        say_caveats(rows.files.tables)
        column = quoted(rows.label_column)
        option = "" if rows.is_plain else f" and --label {column}"
        say(f"Wrote {counted(len(picked), 'row')} to {output}.")
        say(f"Fill in the column {column}, then train again with this file beside your data{option}.")
