"""keysift info."""

from typing import Annotated

from typer import Option

import keysift
from keysift.apps.cli import flags
from keysift.apps.cli.messages import print_json


def info(
    model_path: flags.ModelPath,
    keywords: Annotated[
        int, Option(metavar="N", min=1, help="How many keywords to show for each label.")
    ] = 20,
    as_json: flags.Json = False,
) -> None:
    """Show a model's labels, keywords, settings and score.

    Read the keywords to see what the model has learnt. If they are names or addresses, train again and hide
    those with --ignore-words or --strip.

    The tables show the 100 commonest labels. With --json you get them all.

    Examples:
        keysift info reviews.keysift
        keysift info mail.keysift --keywords 40
    """
    from keysift.apps.cli.terminal.model_summary import note_shortcuts, print_model, print_settings
    from keysift.workflows.shortcuts import find_shortcuts

    model = keysift.load(model_path)
    if as_json:
        print_json(model.info(keywords))
        return
    print_settings(model)
    print_model(model, keywords)
    note_shortcuts(find_shortcuts(model))
