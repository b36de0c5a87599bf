"""keysift discover."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Option

import keysift
from keysift.apps.cli import flags
from keysift.apps.cli.input_flags import InputFlags
from keysift.apps.cli.llm_flags import LlmFlags
from keysift.apps.cli.messages import print_json, say, working
from keysift.apps.cli.row_output import is_file, rows_writer, say_caveats
from keysift.apps.cli.training_flags import TrainingFlags
from keysift.core.atomic import check_writable, write_whole
from keysift.files.column_roles import ColumnRoles

_OUTPUT_HELP = (
    "Write a keywords file to edit (.txt), a page with examples (.html), or your rows with the column "
    "proposed_category (.xlsx, .csv, .tsv, .jsonl or .parquet)."
)
_VECTORS_HELP = flags.vectors_help("to compare texts with")


def discover(
    data: Annotated[
        list[Path], flags.data_argument("One or more files of texts, in any format that `predict` reads.")
    ],
    output: Annotated[Path | None, flags.output("OUT", _OUTPUT_HELP)] = None,
    count: Annotated[
        int | None,
        Option(
            "-n",
            metavar="N",
            min=2,
            help="How many categories, from 2 to 200. Ask for more if one is too broad.  [default: "
            "chosen from the texts, at most 64]",
        ),
    ] = None,
    vectors: Annotated[str | None, Option(metavar="NAME|PATH", help=_VECTORS_HELP)] = None,
    *,
    inputs: InputFlags,
    training: TrainingFlags,
    asking: LlmFlags,
    threads: flags.Threads = None,
    as_json: flags.Json = False,
) -> None:
    """Propose categories for texts that have no labels.

    It groups the texts by subject, not by tone, and gives each group a name, words, its size and examples.
    Labels in the data are not read.

    Write the categories to a .txt file, and rename, merge or strike out its lines. Then give that file to
    `label` or `train` with --keywords.

    Examples:
        keysift discover tickets.csv
        keysift discover tickets.csv -n 4 -o categories.txt
    """
    from keysift.apps.cli.terminal.topics import print_topics
    from keysift.files.html.page import is_page_name
    from keysift.files.labelled_rows import read_rows
    from keysift.files.review_sheets import write_review_sheet
    from keysift.files.writers.write_keywords import keywords_writer

    is_keywords = output is not None and output.suffix.lower() == ".txt"
    write_rows = None
    if output and (is_keywords or is_page_name(output)):
        check_writable(output)
    elif output:
        write_rows = rows_writer(output, data)
    arguments = training.arguments()
    arguments["llm"] = asking.labeller()
    with working() as show:
        files = inputs.open(data)
        rows = read_rows(files, [ColumnRoles() for _ in files], show, keep_cells=bool(write_rows))
        topics = keysift.discover(rows.texts, count, vectors, threads=threads, progress=show, **arguments)
    if as_json:
        print_json(topics.to_dict())
    elif not output or is_keywords:
        print_topics(topics, with_examples=not output)
    if output is None:
        if not as_json:
            say("To edit these categories and use them, add -o topics.txt.")
    elif write_rows:
        write_review_sheet(write_rows, rows, range(len(topics.labels)), topics.to_polars())
        if is_file(output):
            say_caveats(files.tables)
            say(f"Wrote {output}: {topics.summary()}")
    elif is_keywords:
        keywords_writer(output, "discover")(topics.keywords)
        command = shlex.join(["keysift", "label", str(data[0]), "--keywords", str(output)])
        say(f"Wrote {output}. Rename, merge or strike out categories there, then run: {command}")
    else:
        write_whole(output, topics.to_html(", ".join(path.name for path in data)).encode())
        say(f"Wrote {output}: {topics.summary()}")
