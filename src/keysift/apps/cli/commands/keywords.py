"""keysift keywords."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import keysift
from keysift.apps.cli import flags as options
from keysift.core.atomic import check_writable


def keywords(
    data: Annotated[
        list[Path], Argument(metavar="DATA", readable=False, help="Your texts, with labels or without.")
    ],
    keywords_file: Annotated[
        Path,
        Option(
            "--keywords",
            metavar="FILE",
            readable=False,
            help="The labels, and any words so far: a table, or lines of 'label: word, two words'.",
        ),
    ],
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="OUT", help="Write .txt lines, or a table such as .csv or .xlsx."),
    ] = None,
    count: Annotated[int, Option("-n", metavar="N", min=1, help="The most words to add to a label.")] = 20,
    vectors: options.Vectors = None,
    other: options.Other = None,
    text: options.TextColumns = None,
    label: options.LabelColumn = None,
    no_labels: options.NoLabels = False,
    no_header: options.NoHeader = False,
    encoding: options.Encoding = "utf-8",
    sheet: options.Sheet = None,
    label_separator: options.LabelSeparator = None,
    label_map: options.LabelMap = None,
    ignore_words: options.IgnoreWords = None,
    ignore_pattern: options.IgnorePatterns = None,
    strip: options.Strip = None,
    threads: options.Threads = None,
) -> None:
    """Propose more words for each label, as a keywords file to edit."""
    from keysift.apps.cli.messages import compile_notice, progress_bar, say
    from keysift.apps.cli.terminal.console import printable
    from keysift.core.text_file import read_words
    from keysift.files.column_roles import ColumnRoles
    from keysift.files.keyword_file import read_keywords
    from keysift.files.labelled_rows import read_labelled_rows
    from keysift.files.writers.write_keywords import keyword_lines, keywords_writer

    if output:
        check_writable(output)
    write = output and keywords_writer(output)
    parts = strip and options.parts_to_strip(strip)
    own = read_keywords(keywords_file)
    ignored = read_words(ignore_words) if ignore_words else None
    reading = options.read_options(no_header, encoding, sheet)
    given = options.label_source(text, label, label_separator, label_map)
    with progress_bar() as show, compile_notice():
        examples = read_labelled_rows(
            data, reading, given, ColumnRoles(), show, labels_optional=True, labels_unread=no_labels
        )
        proposed = keysift.propose_keywords(
            examples.texts,
            own,
            examples.labels,
            count,
            vectors,
            other=other,
            ignore_words=ignored,
            ignore_patterns=ignore_pattern,
            strip=parts,
            threads=threads,
            progress=show,
        )
    if write:
        write(proposed)
        say(f"Wrote {output}. Strike out the words that do not fit, then train with --keywords.")
    else:  # a keywords file is UTF-8 in any locale
        sys.stdout.buffer.write(printable(keyword_lines(proposed)).encode())
