"""keysift audit."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

import keysift
from keysift.cli import options
from keysift.cli.rows import say_caveats
from keysift.files.atomic import check_writable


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
    from keysift.cli.messages import compile_notice, print_json, progress_bar, say
    from keysift.files.corrections import write_sheet
    from keysift.files.edits import check_unedited
    from keysift.files.examples import read_examples
    from keysift.files.labelling import Unlabelled
    from keysift.files.phrasing import counted
    from keysift.files.source import Source
    from keysift.files.text_file import read_words
    from keysift.files.writers import writer_for
    from keysift.views.terminal_checks import print_audit

    parts = strip and options.parts_to_strip(strip)
    write = output and writer_for(output)
    if output:
        check_writable(output)
        check_unedited(output, to_fill_in=True)
    reading = options.read_options(no_header, encoding, sheet)
    given = replace(options.label_source(text, label, label_separator, label_map), group=group)
    ignored = read_words(ignore_words) if ignore_words else None
    with progress_bar() as show, compile_notice():
        examples = read_examples(data, reading, given, Source(), show).in_place()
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
        files = Unlabelled(data, reading, Source(), examples.source)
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
