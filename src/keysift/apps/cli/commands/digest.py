"""keysift digest."""

from pathlib import Path
from typing import Annotated

from typer import Option

import keysift
from keysift.apps.cli import flags as options
from keysift.apps.cli.row_output import AnyData, is_file, rows_writer, say_caveats
from keysift.core.atomic import check_writable

Output = Annotated[
    Path | None,
    Option(
        "--output",
        "-o",
        metavar="OUT",
        help="A page (.html), or a sheet of every quote (.csv, .tsv, .xlsx, .jsonl or .parquet).",
    ),
]
ThemesFile = Annotated[
    Path | None,
    Option(
        "--themes",
        metavar="FILE",
        readable=False,
        help="Count by these lines of 'name: word, two words'.  [default: propose them, in such a file]",
    ),
]
By = Annotated[
    str | None, Option("--by", metavar="COL", help="Break the counts down by this column; dates by month.")
]
Vectors = Annotated[
    str | None,
    Option(
        "--vectors",
        metavar="NAME|PATH",
        help="To propose themes with: a Hugging Face name or folder, a text file of vectors, or none.  "
        "[default: MiniLM]",
    ),
]


def digest(
    model_path: options.ModelPath,
    data: AnyData,
    output: Output = None,
    themes_file: ThemesFile = None,
    by: By = None,
    count: Annotated[
        int, Option("-n", metavar="N", min=1, help="The most themes to propose for a label.")
    ] = 10,
    quotes: Annotated[int, Option("--quotes", metavar="N", min=0, help="Quotes to show for a theme.")] = 3,
    vectors: Vectors = None,
    text: options.TextColumns = None,
    label: options.LabelColumn = None,
    no_labels: options.NoLabels = False,
    no_header: options.NoHeader = False,
    encoding: options.Encoding = "utf-8",
    sheet: options.Sheet = None,
    label_separator: options.LabelSeparator = None,
    label_map: options.LabelMap = None,
    threads: options.Threads = None,
    as_json: options.Json = False,
) -> None:
    """For each label, what people say: themes, counted, with quotes."""
    from keysift.apps.cli.messages import compile_notice, print_json, progress_bar, say
    from keysift.apps.cli.terminal.analyses import digest_page, print_digest
    from keysift.core.phrasing import counted
    from keysift.files.column_roles import ColumnRoles
    from keysift.files.digest_input import ToDigest
    from keysift.files.html.page import is_page_name, write_page
    from keysift.files.keyword_file import read_themes

    if output and is_page_name(output):
        check_writable(output)
    write = rows_writer(output, data) if output and not is_page_name(output) else None
    themes = read_themes(themes_file) if themes_file else None
    model = keysift.load(model_path)
    reading = options.read_options(no_header, encoding, sheet)
    given = options.label_source(text, label, label_separator, label_map)
    with progress_bar() as show, compile_notice():
        rows = ToDigest(
            data, reading, given, ColumnRoles.stored(model.source), show, by=by, labels_unread=no_labels
        )
        found = keysift.digest(
            model,
            rows.texts,
            rows.labels,
            themes,
            rows.by,
            n=count,
            quotes=quotes,
            vectors=vectors,
            threads=threads,
            progress=show,
        )
    if as_json:
        print_json(found.to_dict())
    elif not output:
        print_digest(found)
    if write:
        every_quote = found.to_polars()
        rows.write_quotes(write, every_quote)
        if is_file(output):
            say_caveats(rows.files.tables)
            say(f"Wrote {counted(len(every_quote), 'quote')} to {output}.")
    elif output:
        write_page(output, digest_page(found, ", ".join(path.name for path in data), by))
        say(f"Wrote {output}.")
    if themes is None and found.themes:
        _offer(
            found.themes, output if output and is_file(output) else Path(data[0].name.lstrip("-") or "digest")
        )


def _offer(themes: dict[str, list[str]], beside: Path) -> None:
    from keysift.apps.cli.messages import say
    from keysift.files.keyword_file import keep_themes

    try:
        path = keep_themes(themes, beside)
    except keysift.KeysiftError as error:  # the digest itself is done
        say(f"Note: the proposed themes were not kept. {error}")
    else:
        say(f"The proposed themes are in {path}. Edit them, then count again with --themes {path}")
