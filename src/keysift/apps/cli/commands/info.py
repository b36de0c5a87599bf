"""keysift info."""

from typing import Annotated

from typer import Option

import keysift
from keysift.apps.cli import flags
from keysift.apps.cli.messages import print_json


def info(
    model_path: flags.ModelPath,
    keywords: Annotated[int, Option(metavar="N", min=1, help="Keywords for each label.")] = 20,
    as_json: flags.Json = False,
) -> None:
    """Show a model's labels, keywords, settings and score."""
    from keysift.apps.cli.terminal.model_summary import note_shortcuts, print_model, print_settings
    from keysift.workflows.shortcuts import find_shortcuts

    model = keysift.load(model_path)
    if as_json:
        print_json(model.info(keywords))
        return
    print_settings(model)
    print_model(model, keywords)
    note_shortcuts(find_shortcuts(model))
