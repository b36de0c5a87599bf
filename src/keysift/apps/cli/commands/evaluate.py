"""keysift evaluate."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

import keysift
from keysift.apps.cli import flags as options
from keysift.core.atomic import check_writable

_SCORES = ("accuracy", "macro_f1", "micro_f1")


def evaluate(
    model_path: options.ModelPath,
    data: options.LabelledData,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="An .html report: plots, confusions and their texts."),
    ] = None,
    against: Annotated[
        Path | None,
        Option(metavar="OLD_MODEL", readable=False, help="List what changed, and test the gain for chance."),
    ] = None,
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
    from keysift.apps.cli.messages import compile_notice, print_json, progress_bar, say
    from keysift.apps.cli.terminal.scores import print_changes, print_report
    from keysift.core.phrasing import counted
    from keysift.files.column_roles import ColumnRoles
    from keysift.files.html.page import is_page_name, write_page
    from keysift.files.labelled_rows import read_labelled_rows

    floors = dict(sorted(map(_floor, fail_under or [])))  # of two for one score, the higher holds both
    if output:
        if not is_page_name(output):
            raise typer.BadParameter("end its name in .html; for data, use --json.", param_hint="--output")
        check_writable(output)
    model, old_model = keysift.load(model_path), keysift.load(against) if against else None
    reading = options.read_options(no_header, encoding, sheet)
    given = options.label_source(text, label, label_separator, label_map)
    with progress_bar() as show, compile_notice():
        examples = read_labelled_rows(
            data, reading, given, ColumnRoles.stored(model.source).for_scoring(), show
        )
        examples.note_picked()
        show("Scoring", 0, 1)
        placed = examples.in_place()
        evaluation = keysift.evaluate(model, placed.texts, placed.labels, against=old_model, threads=threads)
        if output:
            show("Writing the report", 0, 1)
            write_page(output, evaluation.to_html())
    report = evaluation.report
    if left_out := len(examples.labels) - report.rows:
        say(f"Note: left out {counted(left_out, 'row')} with no label.")
    if as_json:
        print_json(evaluation.to_dict())
    else:
        print_report(report, model.multilabel)
        if evaluation.changes:
            print_changes(evaluation.changes, report, model.multilabel)
    if output:
        say(f"Open {output} to see the report.")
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
