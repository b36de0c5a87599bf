"""keysift info."""

from typing import Annotated

from typer import Option

import keysift
from keysift.apps.cli import flags as options


def info(
    model_path: options.ModelPath,
    keywords: Annotated[int, Option(metavar="N", min=1, help="Keywords for each label.")] = 20,
    as_json: options.Json = False,
) -> None:
    """Show a model's labels, keywords, settings and score."""
    from keysift.apps.cli.messages import print_json, say
    from keysift.apps.cli.terminal.scores import print_model, print_settings
    from keysift.workflows.shortcuts import hints

    model = keysift.load(model_path)
    if as_json:
        print_json(model.info(keywords))
        return
    print_settings(model)
    print_model(model, keywords)
    for hint in hints(model):
        say(f"Note: {hint}")
