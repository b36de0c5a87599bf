"""keysift digest."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import BadParameter, Option

import keysift
from keysift.apps.cli import flags
from keysift.apps.cli.input_flags import InputFlags
from keysift.apps.cli.messages import note, print_json, say, working
from keysift.apps.cli.row_output import is_file, rows_writer, say_caveats
from keysift.core.atomic import check_writable, write_whole
from keysift.core.phrasing import counted
from keysift.files.column_roles import ColumnRoles

_OUTPUT_HELP = (
    "Write a page, which holds the texts (.html), or a sheet with a row for every quote (.xlsx, .csv, "
    ".tsv, .jsonl or .parquet). The sheet adds the columns theme, quote, matched, counted_as (the "
    "label) and row."
)
_THEMES_HELP = (
    "Count by these themes, in lines like 'Stale: stale, not fresh' or in a table with the columns "
    "theme and words. Nothing is then downloaded."
)
_QUOTES_HELP = (
    "How many quotes to show for a theme. Or, as in other commands, how a CSV file quotes its cells, "
    "such as backslash. Repeat it to give both.  [default: 3]"
)


def digest(
    model_path: flags.ModelPath,
    data: flags.AnyData,
    output: Annotated[Path | None, flags.output("OUT", _OUTPUT_HELP)] = None,
    themes_file: Annotated[Path | None, flags.input_path("FILE", _THEMES_HELP, "--themes")] = None,
    by: Annotated[
        str | None,
        Option(
            metavar="COL",
            help="Also count each theme for each value of this column, such as a product. Dates are "
            "counted by month, and are used for the trends.",
        ),
    ] = None,
    count: Annotated[
        int, Option("-n", metavar="N", min=1, help="The most themes to propose for a label.")
    ] = 10,
    quotes: Annotated[list[str] | None, Option(metavar="N|STYLE", help=_QUOTES_HELP)] = None,
    vectors: Annotated[
        str | None, Option(metavar="NAME|PATH", help=flags.vectors_help("to propose themes with"))
    ] = None,
    *,
    inputs: InputFlags,
    threads: flags.Threads = None,
    as_json: flags.Json = False,
) -> None:
    """Count what people say under each label, with quotes.

    For each label it lists themes, such as 'stale' or 'too sweet', with the number of texts that have each. A
    row counts under its own label if it has one, and otherwise under the model's. If the data has a column of
    dates, each theme gets a trend.

    Without --themes it proposes the themes, and saves them in a .themes.txt file beside the output or in the
    current folder. They are a first draft: edit that file, and count again with --themes.

    Examples:
        keysift digest reviews.keysift reviews.csv -o digest.html
        # Count a later month by the same themes.
        keysift digest reviews.keysift march.csv --themes digest.themes.txt
    """
    from keysift.apps.cli.terminal.digest import print_digest
    from keysift.files.html.page import is_page_name
    from keysift.files.keyword_file import read_themes
    from keysift.files.labelled_rows import optional_labels, read_rows
    from keysift.files.review_sheets import write_review_sheet
    from keysift.workflows.digest.date_column import find_dates
    from keysift.workflows.digest.digest_page import digest_page

    quote_count, quote_style = _count_and_style(quotes or [])
    inputs = replace(inputs, quotes=quote_style)
    if output and is_page_name(output):
        check_writable(output)
    write = rows_writer(output, data) if output and not is_page_name(output) else None
    themes = read_themes(themes_file) if themes_file else None
    model = keysift.load(model_path)
    with working() as show:
        files = inputs.open(data, ColumnRoles.stored(model.source))
        label_columns = optional_labels(files)
        by_columns = files.find(by, "--by") if by else []
        if inputs.label and not any(roles.label for roles in label_columns):
            files.find(inputs.label[0], "--label")  # refuses, and lists the columns
        if inputs.no_labels:
            label_columns = [ColumnRoles() for _ in files]
        has_other_columns = bool(
            set(files.layout.headings) - files.text_columns() - {*label_columns[0].label}
        )
        keep_cells = bool(output or by or has_other_columns)
        rows = read_rows(files, label_columns, show, keep_cells=keep_cells, known=model.labels)
        date_column, dates = (None if write and not as_json else find_dates(rows, by_columns)) or ("", None)
        groups = rows.cells(by_columns) if by_columns else None
        found = keysift.digest(
            model,
            rows.texts,
            rows.labels,
            themes,
            groups,
            dates=dates,
            n=count,
            quotes=quote_count,
            vectors=vectors,
            threads=threads,
            progress=show,
        )
    if as_json:
        print_json(found.to_dict())
    elif not output:
        print_digest(found, date_column)
    if write:
        every_quote = found.to_polars()
        numbers = every_quote["row"]
        added = every_quote.with_columns(numbers + 1)  # as people count
        write_review_sheet(write, rows, numbers.to_list(), added)
        if is_file(output):
            say_caveats(files.tables)
            say(f"Wrote {counted(len(every_quote), 'quote')} to {output}.")
    elif output:
        # The page gets sent on, so it holds no column but those that it counts by.
        columns = {date_column: dates} if dates else {}
        if by and groups and groups != dates:
            columns[by] = groups
        page = digest_page(
            found,
            ", ".join(Path(table.name).name for table in files.tables),
            model_name=model_path.name,
            by=by,
            date_column=date_column,
            columns=columns,
        )
        write_whole(output, page.encode())
        say(f"Wrote {output}.")
    if themes is None and found.themes:
        beside = output if output and is_file(output) else Path(data[0].name.lstrip("-") or "digest")
        _keep_proposed(found.themes, beside)


def _count_and_style(quotes: list[str]) -> tuple[int, str | None]:
    counts = {int(value) for value in quotes if value.isdecimal()}
    styles = {value for value in quotes if not value.isdecimal()}
    if len(counts) > 1 or len(styles) > 1 or not all(style[:1].isalpha() for style in styles):
        raise BadParameter("Give one whole number, one style, or one of each.", param_hint="--quotes")
    return next(iter(counts), 3), next(iter(styles), None)


def _keep_proposed(themes: dict[str, list[str]], beside: Path) -> None:
    from keysift.files.keyword_file import keep_themes

    try:
        path = keep_themes(themes, beside)
    except keysift.KeysiftError as error:  # the digest itself is done
        note(f"the proposed themes were not kept. {error}")
    else:
        say(f"The proposed themes are in {path}. Edit them, then count again with --themes {path}")
