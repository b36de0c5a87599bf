"""keysift compare."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

import keysift
from keysift.apps.cli import flags as options


def compare(
    data: options.LabelledData,
    method: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A method; repeat it, or part several by commas.  [default: sift]"),
    ] = None,
    test: Annotated[
        list[Path] | None,
        Option(metavar="DATA", readable=False, help="Score on this file.  [default: a held-out fifth]"),
    ] = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="PLOT", help="Draw accuracy against speed, as .svg or .png."),
    ] = None,
    text: options.TextColumns = None,
    label: options.LabelColumn = None,
    no_header: options.NoHeader = False,
    encoding: options.Encoding = "utf-8",
    sheet: options.Sheet = None,
    label_separator: options.LabelSeparator = None,
    label_map: options.LabelMap = None,
    group: options.GroupColumn = None,
    time: options.TimeColumn = None,
    ignore_words: options.IgnoreWords = None,
    ignore_pattern: options.IgnorePatterns = None,
    strip: options.Strip = None,
    keywords: options.KeywordsFile = None,
    vectors: options.Vectors = None,
    settings: Annotated[
        list[str] | None,
        Option(
            "--set",
            metavar="[METHOD.]KEY=VALUE",
            help="A setting, for one method or for all that have it; may be repeated.",
        ),
    ] = None,
    seed: options.Seed = None,
    threads: options.Threads = None,
    as_json: options.Json = False,
) -> None:
    """Score methods and a TF-IDF baseline on one split."""
    from keysift.apps.cli.messages import compile_notice, print_json, progress_bar, say
    from keysift.apps.cli.terminal.analyses import print_comparison, summary
    from keysift.core.extras import require
    from keysift.core.text_file import read_words
    from keysift.files.column_roles import ColumnRoles
    from keysift.files.keyword_file import read_keywords
    from keysift.files.labelled_rows import read_labelled_rows
    from keysift.workflows.compare.plot import check_plot_path

    chosen_settings = options.pairs(settings or [], "--set", "KEY=VALUE or METHOD.KEY=VALUE")
    parts = options.parts_to_strip(strip or [])
    if output:
        check_plot_path(output)
    require("sklearn", "The TF-IDF baseline")
    words = read_words(ignore_words) if ignore_words else None
    label_words = read_keywords(keywords) if keywords else None
    reading = options.read_options(no_header, encoding, sheet)
    given = options.label_source(text, label, label_separator, label_map)
    with progress_bar() as show, compile_notice():
        examples = read_labelled_rows(
            data, reading, replace(given, group=group, time=time), ColumnRoles(), show
        )
        held_out = test and read_labelled_rows(
            test, reading, ColumnRoles(), examples.source.for_scoring(), show
        )
        (held_out or examples).note_picked()
        comparison = keysift.compare(
            examples.texts,
            examples.labels,
            method or "sift",
            (held_out.texts, held_out.labels) if held_out else None,
            groups=examples.groups,
            times=examples.times,
            settings=chosen_settings,
            keywords=label_words,
            vectors=vectors,
            ignore_words=words,
            ignore_patterns=ignore_pattern,
            strip=parts,
            seed=seed or 0,
            threads=threads,
            progress=show,
            on_row=lambda row: say(summary(row)),
        )
    if as_json:
        print_json(comparison.to_dict())
    else:
        print_comparison(comparison)
    if output:
        comparison.save_plot(output)
        say(f"Saved the plot to {output}.")
    if any(row.error is not None for row in comparison.rows):
        raise typer.Exit(1)
