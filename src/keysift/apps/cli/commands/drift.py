"""keysift drift."""

from typing import Annotated

from typer import BadParameter, Exit, Option

import keysift
from keysift.apps.cli import flags
from keysift.apps.cli.input_flags import InputFlags
from keysift.apps.cli.messages import print_json, working
from keysift.files.column_roles import ColumnRoles

DRIFTED = 3  # 1 and 2 say that the check could not be made


def drift(
    model_path: flags.ModelPath,
    data: flags.AnyData,
    limit: Annotated[
        list[str] | None,
        Option(
            metavar="SIGNAL=SHARE",
            help="How far a signal may rise. With few texts it may rise further, to allow for chance. "
            "Repeat the option for each signal.  [default: label_mix=0.1, unknown_words=0.02, "
            "unsure=0.1]",
        ),
    ] = None,
    *,
    inputs: InputFlags,
    threads: flags.Threads = None,
    as_json: flags.Json = False,
) -> None:
    """Check whether new texts differ from the training texts.

    It needs no labels. It checks three signals: the change in the mix of predicted labels (label_mix), the
    share of words that no training text had (unknown_words), and the share of unsure texts (unsure). It also
    lists the commonest new words.

    The exit code is 3 if a signal rose by more than its limit, and 0 if none did. Drift does not prove that
    the model is wrong. To learn that, label a random sample and run `keysift evaluate`.

    Examples:
        keysift drift tickets.keysift this-month.csv
        keysift drift tickets.keysift this-month.csv --limit unsure=0.05
    """
    from keysift.apps.cli.terminal.drift import print_drift
    from keysift.workflows.drift import LIMITS

    pairs = flags.pairs(limit or [], "--limit", "SIGNAL=SHARE")
    limits = {flags.underscored(name): flags.number(share, "--limit") for name, share in pairs.items()}
    if not all(name in LIMITS and 0 <= share <= 1 for name, share in limits.items()):
        raise BadParameter(f"give a share from 0 to 1 for {' or '.join(LIMITS)}.", param_hint="--limit")
    model = keysift.load(model_path)
    remembered = ColumnRoles(text=ColumnRoles.stored(model.source).text)
    with working() as show:
        rows = inputs.read(data, show, remembered, labels="unread")
        show("Comparing", 0, 1)
        found = keysift.drift(model, rows.texts, limits=limits, threads=threads)
    if as_json:
        print_json(found.to_dict())
    else:
        print_drift(found)
    if found.drifted:
        raise Exit(DRIFTED)
