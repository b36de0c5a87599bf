"""keysift predict."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import keysift
from keysift.apps.cli import flags
from keysift.apps.cli.help_layout import EVIDENCE
from keysift.apps.cli.input_flags import InputFlags
from keysift.apps.cli.messages import note, say, working
from keysift.apps.cli.row_output import is_file, rows_writer
from keysift.core.atomic import check_writable, write_whole
from keysift.core.phrasing import counted
from keysift.errors import KeysiftError
from keysift.files.column_roles import ColumnRoles

if TYPE_CHECKING:
    import polars as pl

_OUTPUT_HELP = (
    "Write a table (.xlsx, .csv, .tsv, .jsonl or .parquet), or a highlighted report of up to 10,000 "
    "rows (.html). A workbook comes back as a copy with the columns added; use .xlsm for one with "
    "macros.  [default: the first 100 rows on a terminal, JSONL in a pipe]"
)


def predict(
    model_path: flags.ModelPath,
    data: flags.AnyData,
    output: Annotated[Path | None, flags.output("FILE", _OUTPUT_HELP)] = None,
    *,
    inputs: InputFlags,
    evidence: flags.EvidenceFlags,
    label: Annotated[
        str | None,
        Option(
            "--label",
            metavar="LABEL",
            help="Add this label's probability and the evidence for it, whatever is predicted, so that "
            "you can sort the rows by it. The columns are probability, evidence_sentences and "
            "evidence_keywords.",
            rich_help_panel=EVIDENCE,
        ),
    ] = None,
    why_not: Annotated[
        str | None,
        Option(
            metavar="LABEL",
            help="Add what made the predicted label win over this one. The columns are rival, "
            "rival_probability, deciding_sentences and deciding_keywords. For a model that gives a "
            "text several labels, use --label.",
            rich_help_panel=EVIDENCE,
        ),
    ] = None,
    threads: flags.Threads = None,
    as_json: flags.JsonRows = False,
) -> None:
    """Label every row of a file, and show the evidence.

    Each row comes back with its own columns and these: predicted, confidence, unsure, key_sentences, keywords
    and unsure_reason. An embed or deep model adds tier and read_sentences. A row with no text gets no label.

    The file may be larger than memory. Lines from standard input are answered as they come. If you need only
    the labels, `--sentences 0 --keywords 0` is faster.

    Examples:
        keysift predict reviews.keysift new.xlsx -o labelled.xlsx
        # Write a page with the evidence highlighted.
        keysift predict reviews.keysift new.xlsx -o report.html
        # Label each line of a log as it comes.
        tail -f messages.log | keysift predict tickets.keysift - | jq -r .predicted
    """
    from keysift.data.labels import find_label
    from keysift.files.annotate import annotate, without_text_note
    from keysift.files.html.page import is_page_name
    from keysift.files.writers import caveats, check_fits
    from keysift.workflows.reading_queue import labelled_frame

    flags.check_one_question(label, why_not)
    counts = evidence.arguments()
    to_file, page_path = is_file(output), output if output and is_page_name(output) else None
    if page_path:
        check_writable(page_path)
    else:
        write = rows_writer(output, data, as_it_came=True)
    model = keysift.load(model_path)
    wanted = None if label is None else model.labels[find_label(label, model.labels, "--label")]
    if why_not is not None:
        if model.multilabel:
            raise KeysiftError(
                f"{model_path} decides each label by itself, so --why-not has no winner to compare with. "
                "Use --label for one label's probability and evidence."
            )
        counts["why_not"] = model.labels[find_label(why_not, model.labels, "--why-not")]
    files = inputs.open(data, ColumnRoles.stored(model.source))
    if page_path:
        from keysift.workflows.report_page import report_of_files

        with working(bar=not files.is_live) as show:
            page = report_of_files(model, model_path.name, files, wanted, counts, threads, show)
            write_whole(page_path, page.render().encode())
        if page.without_text:
            note(without_text_note(page.without_text))
        say(f"Labelled {counted(page.rows, 'row')}; {page.unsure:,} unsure. Open {page_path} to see them.")
        if len(page.cards) < page.rows:
            note(f"the page shows the first {len(page.cards):,}. For every row, write .xlsx or .csv.")
        return
    if output:
        check_fits(output, files.tables)

    def labeller(texts: "pl.Series") -> "pl.DataFrame":
        return labelled_frame(model, texts, wanted, counts, threads)

    if output is None and not as_json and sys.stdout.isatty():
        from keysift.apps.cli.terminal.predictions import print_rows

        with working(bar=False):
            is_whole = print_rows((texts for _, texts in files.texts()), labeller, files.is_live, wanted)
        if not is_whole:
            say("These are the first rows. To get them all, write a file with -o, or add --json.")
        return
    with working(bar=not files.is_live and (to_file or not sys.stdout.isatty())) as show:
        done = annotate(files, labeller, write, can_restart=to_file, progress=show)
    if done.without_text:
        note(without_text_note(done.without_text))
    if output and to_file:
        for caveat in caveats(output, files.tables):
            note(caveat)
        say(f"Wrote {counted(done.rows, 'row')} to {output}; {done.unsure:,} unsure.")
