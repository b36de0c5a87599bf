"""keysift compare."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

import keysift
from keysift.apps.cli import flags
from keysift.apps.cli.help_layout import SCORING
from keysift.apps.cli.input_flags import InputFlags
from keysift.apps.cli.messages import print_json, say, working
from keysift.apps.cli.training_flags import TrainingFlags
from keysift.core.extras import require


def compare(
    data: flags.LabelledData,
    method: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="The methods to compare, separated by commas or in repeated options. `keysift train "
            "--help` lists them.  [default: sift]",
        ),
    ] = None,
    test: Annotated[
        list[Path] | None,
        flags.input_path(
            "DATA",
            "Score on this file, and train on all of DATA. Repeat the option for more files.  "
            "[default: score on a fifth of DATA]",
            section=SCORING,
        ),
    ] = None,
    output: Annotated[
        Path | None, flags.output("PLOT", "Also draw accuracy against speed, as .svg or .png.")
    ] = None,
    *,
    inputs: InputFlags,
    training: TrainingFlags,
    settings: Annotated[
        list[str] | None,
        Option(
            "--set",
            metavar="KEY=VALUE",
            help="A setting for every method that has it, as in epochs=5. Write han.epochs=5 for one "
            "method, which wins over the first form. Repeat the option for each.",
        ),
    ] = None,
    threads: flags.Threads = None,
    as_json: flags.Json = False,
) -> None:
    """Compare methods and a TF-IDF baseline on your data.

    Each method trains on the same rows and is scored on the same other rows. The command prints its accuracy,
    training time, speed and file size. No model is kept. If a method fails, the others are still shown, and
    the exit code is 1.

    The baseline runs on one core, so add `--threads 1` to compare speeds fairly. The command needs the extra
    keysift[sklearn], or keysift[compare] with `-o`.

    Examples:
        keysift compare reviews.csv
        keysift compare train.csv --test test.csv --method sift,han -o plot.svg
    """
    from keysift.apps.cli.terminal.comparison import print_comparison, summary
    from keysift.workflows.compare.plot import check_plot_path

    chosen_settings = flags.pairs(settings or [], "--set", "KEY=VALUE or METHOD.KEY=VALUE")
    arguments = training.arguments()
    if output:
        check_plot_path(output)
    require("sklearn", "The TF-IDF baseline")
    with working() as show:
        rows = inputs.read(data, show).without_dropped()
        if test:
            held_out = inputs.read_test(test, show, rows)
            arguments["test"] = held_out.texts, held_out.labels
        else:
            rows.note_picked()
        comparison = keysift.compare(
            rows.texts,
            rows.labels,
            method or "sift",
            groups=rows.groups,
            times=rows.times,
            settings=chosen_settings,
            threads=threads,
            progress=show,
            on_row=lambda row: say(summary(row)),
            **arguments,
        )
    if as_json:
        print_json(comparison.to_dict())
    else:
        print_comparison(comparison)
    if output:
        comparison.save_plot(output)
        say(f"Saved the plot to {output}.")
    if any(row.error is not None for row in comparison.rows):
        raise Exit(1)
