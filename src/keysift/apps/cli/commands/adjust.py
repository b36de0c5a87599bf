"""keysift adjust."""

from pathlib import Path
from typing import Annotated

from typer import BadParameter, Option

import keysift
from keysift.apps.cli import flags
from keysift.apps.cli.help_layout import DECIDING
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
        Option(
            metavar="0..1",
            min=0,
            max=1,
            help="For an embed or deep model, the share of texts that go to its encoder. `keysift "
            "effort` lists the choices.",
            rich_help_panel=DECIDING,
        ),
    ] = None,
    as_json: flags.Json = False,
) -> None:
    """Change a model's precision, recall or balance without training.

    It prints the scores that the model has with the new options, and with -o it writes that model. Options
    that you do not give stay as they are. A score from `train --test` is not carried over.

    Examples:
        # See what a higher precision would cost.
        keysift adjust reviews.keysift --precision 0.97
        keysift adjust reviews.keysift --recall billing=0.9 -o eager.keysift
    """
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
