"""keysift evaluate."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import BadParameter, Exit, Option

import keysift
from keysift.apps.cli import flags
from keysift.apps.cli.input_flags import InputFlags
from keysift.apps.cli.messages import note, print_json, say, working
from keysift.core.atomic import check_writable, write_whole
from keysift.core.phrasing import counted, quoted
from keysift.files.column_roles import ColumnRoles

if TYPE_CHECKING:
    from keysift.model.report import Report

_SCORES = ("accuracy", "macro_f1", "micro_f1")
_RECALL = "recall:"  # before a label


def evaluate(
    model_path: flags.ModelPath,
    data: flags.LabelledData,
    output: Annotated[
        Path | None,
        flags.output(
            "FILE", "Also write a page (.html) with plots, and the texts behind each kind of mistake."
        ),
    ] = None,
    against: Annotated[
        Path | None,
        flags.input_path(
            "OLD_MODEL",
            "List the predictions that differ from those of this model, and say whether the gain "
            "or loss is beyond chance.",
        ),
    ] = None,
    *,
    inputs: InputFlags,
    fail_under: Annotated[
        list[str] | None,
        Option(
            metavar="SCORE",
            help="Exit with 1 if the accuracy is below this, such as 0.9. For other scores, write "
            "macro_f1=0.8, micro_f1=0.8 or recall:LABEL=0.95. A recall also fails if no row has "
            "the label. Repeat the option to check several.",
        ),
    ] = None,
    threads: flags.Threads = None,
    as_json: flags.Json = False,
) -> None:
    """Score a model on labelled texts that it has not seen.

    It prints the accuracy, each label's precision, recall and other scores, and the commonest mistakes. Rows
    with a label that the model does not know count as wrong. If a text can have several labels, a row is
    right only if all its labels are.

    Examples:
        keysift evaluate reviews.keysift later.csv -o evaluation.html
        # See what changed since an older model.
        keysift evaluate reviews.keysift later.csv --against last-month.keysift
        # Stop a pipeline if the model is not good enough.
        keysift evaluate reviews.keysift later.csv --fail-under 0.9
    """
    from keysift.apps.cli.terminal.scores import print_changes, print_report
    from keysift.data.labels import find_label
    from keysift.files.html.page import is_page_name

    floors = dict(sorted(map(_floor, fail_under or [])))  # of two for one score, the higher holds both
    if output:
        if not is_page_name(output):
            raise BadParameter("end its name in .html; for data, use --json.", param_hint="--output")
        check_writable(output)
    model, old_model = keysift.load(model_path), keysift.load(against) if against else None
    labels = {
        score: model.labels[find_label(score.removeprefix(_RECALL), model.labels, "--fail-under")]
        for score in floors
        if score not in _SCORES
    }
    with working() as show:
        rows = inputs.read(data, show, ColumnRoles.stored(model.source).for_scoring(), known=model.labels)
        rows.note_picked()
        show("Scoring", 0, 1)
        evaluation = keysift.evaluate(model, rows.texts, rows.labels, against=old_model, threads=threads)
        if output:
            show("Writing the report", 0, 1)
            page = evaluation.to_html(
                model_name=model_path.name,
                data_name=", ".join(path.name for path in data if str(path) != "-") or "standard input",
                old_name=against.name if against else "",
            )
            write_whole(output, page.encode())
    report = evaluation.report
    if left_out := sum(rows.is_kept) - report.rows:
        note(f"left out {counted(left_out, 'row')} with no label.")
    if as_json:
        print_json(evaluation.to_dict())
    else:
        print_report(report, model.multilabel)
        if evaluation.changes:
            print_changes(evaluation.changes, report, model.multilabel)
    if output:
        say(f"Open {output} to see the report.")
    failures = [_failure(report, score, labels.get(score), floor) for score, floor in floors.items()]
    for failure in filter(None, failures):
        say(f"Failed: {failure}")
    if any(failures):
        raise Exit(1)


def _failure(report: "Report", score: str, label: str | int | None, floor: float) -> str | None:
    if label is None:
        value = getattr(report, score)
    elif report.per_label[label].support:
        score, value = f"the recall of {quoted(label)}", report.per_label[label].recall
    else:
        return f"no row has the label {quoted(label)}, so its recall cannot be checked for --fail-under."
    return f"{score} is {value:.4f}, under the {floor:g} of --fail-under." if value < floor else None


def _floor(value: str) -> tuple[str, float]:
    name, _, rest = map(str.strip, value.rpartition("="))
    is_recall = name.lower().startswith(_RECALL) and name.lower() != _RECALL
    score = _RECALL + name[len(_RECALL) :] if is_recall else name.lower().replace("-", "_") or "accuracy"
    floor = flags.share(rest, "--fail-under")
    if not (is_recall or score in _SCORES) or not 0 <= floor <= 1:
        raise BadParameter(
            f"{value!r} is not a score. Give a fraction such as 0.9, alone or after "
            f"{'=, '.join(_SCORES)}= or {_RECALL}LABEL=.",
            param_hint="--fail-under",
        )
    return score, floor
