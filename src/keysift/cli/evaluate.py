"""keysift evaluate."""

from typing import Annotated

import typer
from typer import Option

import keysift
from keysift.cli import options

_SCORES = ("accuracy", "macro_f1", "micro_f1")


def evaluate(
    model_path: options.ModelPath,
    data: options.LabelledData,
    text: options.TextColumns = None,
    label: options.LabelColumn = None,
    no_header: options.NoHeader = False,
    encoding: options.Encoding = "utf-8",
    sheet: options.Sheet = None,
    label_separator: options.LabelSeparator = None,
    label_map: options.LabelMap = None,
    fail_under: Annotated[
        list[str] | None,
        Option(metavar="SCORE", help="Exit with 1 below this accuracy, such as 0.9; or write macro_f1=0.8."),
    ] = None,
    threads: options.Threads = None,
    as_json: options.Json = False,
) -> None:
    """Score a model on labelled texts."""
    from keysift.cli.messages import compile_notice, print_json, progress_bar, say
    from keysift.files.examples import read_examples
    from keysift.files.phrasing import counted
    from keysift.files.source import Source
    from keysift.views.terminal_scores import print_report

    floors = dict(map(_floor, fail_under or []))
    model = keysift.load(model_path)
    reading = options.read_options(no_header, encoding, sheet)
    given = options.label_source(text, label, label_separator, label_map, encoding)
    with progress_bar() as show, compile_notice():
        examples = read_examples(data, reading, given, Source.stored(model.source).for_scoring(), show)
        show("Scoring", 0, 1)
        report = model.evaluate(examples.texts, examples.labels, threads=threads)
    if left_out := len(examples.labels) - report.rows:
        say(f"Note: left out {counted(left_out, 'row')} with no label.")
    if as_json:
        print_json(report.to_dict())
    else:
        print_report(report, model.multilabel)
    missed = {score: floor for score, floor in floors.items() if getattr(report, score) < floor}
    for score, floor in missed.items():
        say(f"Failed: {score} is {getattr(report, score):.4f}, under the {floor:g} of --fail-under.")
    if missed:
        raise typer.Exit(1)


def _floor(value: str) -> tuple[str, float]:
    name, _, rest = value.rpartition("=")
    score = name.strip().lower().replace("-", "_") or "accuracy"
    floor = options.number(rest.removesuffix("%"), "--fail-under") / (100 if rest.endswith("%") else 1)
    if score not in _SCORES or not 0 <= floor <= 1:
        raise typer.BadParameter(
            f"{value!r} is not a score. Give a fraction such as 0.9, alone or after {'=, '.join(_SCORES)}=.",
            param_hint="--fail-under",
        )
    return score, floor
