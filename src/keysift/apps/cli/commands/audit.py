"""keysift audit."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

import keysift
from keysift.apps.cli import flags as options
from keysift.apps.cli.row_output import say_caveats
from keysift.core.atomic import check_writable


def audit(
    data: options.LabelledData,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="A sheet to correct: .xlsx, .csv, .tsv, .jsonl or .parquet.",
        ),
    ] = None,
    text: options.TextColumns = None,
    label: options.LabelColumn = None,
    no_header: options.NoHeader = False,
    encoding: options.Encoding = "utf-8",
    sheet: options.Sheet = None,
    label_separator: options.LabelSeparator = None,
    label_map: options.LabelMap = None,
    group: options.GroupColumn = None,
    ignore_words: options.IgnoreWords = None,
    ignore_pattern: options.IgnorePatterns = None,
    strip: options.Strip = None,
    vectors: options.Vectors = None,
    seed: options.Seed = None,
    threads: options.Threads = None,
    as_json: options.Json = False,
) -> None:
    """Find the rows whose label is probably wrong."""
    from keysift.apps.cli.messages import compile_notice, print_json, progress_bar, say
    from keysift.apps.cli.terminal.analyses import print_audit
    from keysift.core.phrasing import counted
    from keysift.core.text_file import read_words
    from keysift.files.annotate import InputFiles
    from keysift.files.audit_sheet import write_sheet
    from keysift.files.column_roles import ColumnRoles
    from keysift.files.edit_guard import check_unedited
    from keysift.files.labelled_rows import read_labelled_rows
    from keysift.files.writers import writer_for

    parts = strip and options.parts_to_strip(strip)
    write = output and writer_for(output)
    if output:
        check_writable(output)
        check_unedited(output, to_fill_in=True)
    reading = options.read_options(no_header, encoding, sheet)
    given = replace(options.label_source(text, label, label_separator, label_map), group=group)
    ignored = read_words(ignore_words) if ignore_words else None
    with progress_bar() as show, compile_notice():
        examples = read_labelled_rows(data, reading, given, ColumnRoles(), show).in_place()
        found = keysift.audit(
            examples.texts,
            examples.labels,
            groups=examples.groups,
            vectors=vectors,
            ignore_words=ignored,
            ignore_patterns=ignore_pattern,
            strip=parts,
            seed=seed,
            threads=threads,
            progress=show,
        )
    if output and write:
        check_unedited(output, to_fill_in=True)  # again, for what was typed in the meantime
        files = InputFiles(data, reading, ColumnRoles(), examples.source)
        write_sheet(write, files, found.to_polars(), found.labels)
        say_caveats(files.tables)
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
