"""keysift effort."""

from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter

import keysift
from keysift.apps.cli import flags
from keysift.apps.cli.messages import print_json, say
from keysift.core.atomic import check_writable


def effort(
    model_path: flags.ModelPath,
    share: Annotated[
        float | None,
        Argument(metavar="EFFORT", min=0, max=1, help="One of the listed efforts, from 0 to 1."),
    ] = None,
    output: Annotated[Path | None, flags.output("OUT", "The model file to write.")] = None,
    as_json: flags.Json = False,
) -> None:
    """Trade accuracy for speed in an embed or deep model.

    Such a model sends the texts that it is least sure of to a slower, more accurate encoder. Its effort is
    the share of texts that go there: 0 is fastest, and 1 sends them all.

    Given only MODEL, the command lists the efforts that training measured, each with its score and speed.
    Given EFFORT and -o, it writes a copy of the model with that effort. No training is needed.

    Examples:
        keysift effort deep.keysift
        keysift effort deep.keysift 0.05 -o faster.keysift
    """
    from keysift.apps.cli.terminal.model_summary import print_efforts

    if (share is None) != (output is None):
        raise BadParameter("give both EFFORT and -o OUT to write a model, or neither to see the choices.")
    if output:
        check_writable(output)
        flags.check_model_output(output)
    model = keysift.load(model_path)
    if share is None:
        share = model.info(0)["settings"].get("effort", 0)
    model = model.with_effort(share)  # which refuses a model of one tier
    if output:
        model.save(output)
    if as_json:
        print_json({"effort": share, "efforts": model.info(0)["efforts"]})
    else:
        print_efforts(model)
    if output:
        say(f"Saved the model to {output}.")
