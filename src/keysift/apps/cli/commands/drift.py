"""keysift drift."""

from typing import Annotated

import typer
from typer import Option

import keysift
from keysift.apps.cli import flags as options
from keysift.apps.cli.row_output import AnyData

DRIFTED = 3  # 1 and 2 say that the check could not be made


def drift(
    model_path: options.ModelPath,
    data: AnyData,
    limit: Annotated[
        list[str] | None,
        Option(
            metavar="SIGNAL=SHARE",
            help="The rise that counts.  [default: label_mix=0.1, unknown_words=0.02, unsure=0.1]",
        ),
    ] = None,
    text: options.TextColumns = None,
    no_header: options.NoHeader = False,
    encoding: options.Encoding = "utf-8",
    sheet: options.Sheet = None,
    threads: options.Threads = None,
    as_json: options.Json = False,
) -> None:
    """Compare new texts with the training texts; exit with 3 if they have drifted."""
    from keysift.apps.cli.messages import compile_notice, print_json, progress_bar
    from keysift.apps.cli.terminal.analyses import print_drift
    from keysift.files.column_roles import ColumnRoles
    from keysift.files.labelled_rows import read_labelled_rows
    from keysift.workflows.drift import LIMITS

    pairs = options.pairs(limit or [], "--limit", "SIGNAL=SHARE")
    limits = {options.underscored(name): options.number(share, "--limit") for name, share in pairs.items()}
    if not all(name in LIMITS and 0 <= share <= 1 for name, share in limits.items()):
        raise typer.BadParameter(f"give a share from 0 to 1 for {' or '.join(LIMITS)}.", param_hint="--limit")
    model = keysift.load(model_path)
    reading, remembered = (
        options.read_options(no_header, encoding, sheet),
        ColumnRoles.stored(model.source).text,
    )
    with progress_bar() as show, compile_notice():
        examples = read_labelled_rows(
            data,
            reading,
            ColumnRoles(text=text or []),
            ColumnRoles(text=remembered),
            show,
            labels_unread=True,
        )
        show("Comparing", 0, 1)
        found = keysift.drift(model, examples.texts, limits=limits, threads=threads)
    if as_json:
        print_json(found.to_dict())
    else:
        print_drift(found)
    if found.drifted:
        raise typer.Exit(DRIFTED)
