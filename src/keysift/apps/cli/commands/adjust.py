"""keysift adjust."""

from pathlib import Path
from typing import Annotated

from typer import BadParameter, Option

import keysift
from keysift.apps.cli import flags
from keysift.apps.cli.messages import print_json, say
from keysift.apps.cli.training_flags import TrainingFlags
from keysift.core.atomic import check_writable


def adjust(
    model_path: flags.ModelPath,
    output: Annotated[
        Path | None, flags.output("OUT", "The model file to write.  [default: only show the scores]")
    ] = None,
    *,
    training: TrainingFlags,
    effort: Annotated[
        float | None,
        Option(metavar="0..1", min=0, max=1, help="The share of texts that go to an encoder."),
    ] = None,
    as_json: flags.Json = False,
) -> None:
    """Change a model's precision, recall, balance or effort, with no new training."""
    from keysift.apps.cli.terminal.model_summary import print_model

    options = training.arguments()
    if not options and effort is None:
        raise BadParameter("give --precision, --recall, --balance or --effort.")
    if output:
        check_writable(output)
        flags.check_model_output(output)
    model = keysift.load(model_path).with_options(effort=effort, **options)
    if output:
        model.save(output)
    if as_json:
        print_json(model.info())
    else:
        print_model(model, keywords=5)
    say(f"Saved the model to {output}." if output else "Nothing was saved. To keep this model, add -o OUT.")
