"""keysift keywords."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

import keysift
from keysift.apps.cli import flags
from keysift.apps.cli.input_flags import InputFlags
from keysift.apps.cli.messages import say, working
from keysift.apps.cli.training_flags import TrainingFlags
from keysift.core.atomic import check_writable


def keywords(
    data: Annotated[
        list[Path],
        flags.data_argument("One or more files of texts. If they have labels, those are used too."),
    ],
    keywords: Annotated[
        Path,
        flags.input_path(
            "FILE",
            "The labels and any words so far, in lines like 'billing: refund, late fee' or in a "
            "table. A label's name alone is enough.",
        ),
    ],
    output: Annotated[
        Path | None,
        flags.output(
            "OUT",
            "Write lines (.txt), or a table with the columns label and keyword (such as .csv or "
            ".xlsx).  [default: print the lines]",
        ),
    ] = None,
    count: Annotated[int, Option("-n", metavar="N", min=1, help="The most words to add to a label.")] = 20,
    *,
    inputs: InputFlags,
    training: TrainingFlags,
    threads: flags.Threads = None,
) -> None:
    """Propose more words for each label, from your own texts.

    The result is a keywords file. Each label has your own words first, and then the proposals, best first.
    Strike out those that do not fit before you train, since training trusts every keyword.

    If a label gets few words or odd ones, give it two or three words of your own and run the command again.

    Examples:
        keysift keywords reviews.csv --keywords topics.txt -o more.txt
        keysift train reviews.csv --keywords more.txt -o reviews.keysift
    """
    from keysift.apps.cli.terminal.console import printable
    from keysift.files.keyword_file import read_keywords
    from keysift.files.writers.write_keywords import keyword_lines, keywords_writer

    if output:
        check_writable(output)
    write = output and keywords_writer(output)
    arguments, words_so_far = training.arguments(), read_keywords(keywords)
    with working() as show:
        rows = inputs.read(data, show, labels="optional").without_dropped()
        proposed = keysift.propose_keywords(
            rows.texts, words_so_far, rows.labels, count, threads=threads, progress=show, **arguments
        )
    if write:
        write(proposed)
        say(f"Wrote {output}. Strike out the words that do not fit, then train with --keywords.")
    else:  # a keywords file is UTF-8 in any locale
        sys.stdout.buffer.write(printable(keyword_lines(proposed)).encode())
