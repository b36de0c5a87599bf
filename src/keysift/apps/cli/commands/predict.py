"""keysift predict."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import keysift
from keysift.apps.cli import flags as options
from keysift.apps.cli.row_output import AnyData, JsonRows, is_file, rows_writer, say_caveats
from keysift.core.atomic import check_writable

if TYPE_CHECKING:
    import polars as pl

Output = Annotated[
    Path | None,
    Option(
        "--output",
        "-o",
        metavar="FILE",
        help=".csv, .tsv, .xlsx, .jsonl, .parquet, or .html for a highlighted report.  "
        "[default: a table on a terminal, JSONL in a pipe]",
    ),
]


def predict(
    model_path: options.ModelPath,
    data: AnyData,
    output: Output = None,
    text: options.TextColumns = None,
    no_header: options.NoHeader = False,
    encoding: options.Encoding = "utf-8",
    sheet: options.Sheet = None,
    top: options.Top = None,
    sentences: options.Sentences = None,
    keywords: options.Keywords = None,
    threads: options.Threads = None,
    as_json: JsonRows = False,
) -> None:
    """Label every row of a file, with the evidence."""
    from keysift.apps.cli.messages import compile_notice, progress_bar, say
    from keysift.core.phrasing import counted
    from keysift.files.annotate import InputFiles
    from keysift.files.column_roles import ColumnRoles
    from keysift.files.html.page import is_page_name, write_page
    from keysift.files.writers import check_fits

    counts: dict[str, Any] = {
        "sentences": None if sentences is None else options.count(sentences, "--sentences"),
        "keywords": None if keywords is None else options.count(keywords, "--keywords"),
        "top": top,
    }
    to_file, page_path = is_file(output), output if output and is_page_name(output) else None
    if page_path:
        check_writable(page_path)
    else:
        write = rows_writer(output, data)
    model = keysift.load(model_path)
    reading = options.read_options(no_header, encoding, sheet)
    files = InputFiles(data, reading, ColumnRoles(text=text or []), ColumnRoles.stored(model.source))
    if page_path:
        from keysift.workflows.report_page import report_of_files

        with progress_bar(not files.is_live) as show, compile_notice():
            page = report_of_files(model, files, counts, threads, show)
            write_page(page_path, page.render())
        say(f"Labelled {counted(page.rows, 'row')}; {page.unsure:,} unsure. Open {page_path} to see them.")
        if len(page.cards) < page.rows:
            say(f"Note: the page shows the first {len(page.cards):,}. For every row, write .xlsx or .csv.")
        return
    if output:
        check_fits(output, files.tables)

    def labeller(texts: "pl.Series") -> "pl.DataFrame":
        return model.explain(texts, threads=threads, **counts).to_polars(text=False)

    if output is None and not as_json and sys.stdout.isatty():
        from keysift.apps.cli.terminal.predictions import print_rows

        with compile_notice():
            is_whole = print_rows((texts for _, texts in files.texts()), labeller, endless=files.is_live)
        if not is_whole:
            say("These are the first rows. To get them all, write a file with -o, or add --json.")
        return
    with progress_bar(not files.is_live and (to_file or not sys.stdout.isatty())) as show, compile_notice():
        tally = files.label(labeller, write, can_restart=to_file, progress=show, slow=model.method == "deep")
    if to_file:
        say_caveats(files.tables)
        say(f"Wrote {counted(tally.rows, 'row')} to {output}; {tally.unsure:,} unsure.")
