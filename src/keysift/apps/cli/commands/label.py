"""keysift label."""

import os
import shlex
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from keysift.apps.cli import flags
from keysift.apps.cli.input_flags import InputFlags
from keysift.apps.cli.llm_flags import LlmFlags
from keysift.apps.cli.messages import note, say, working
from keysift.apps.cli.training_flags import TrainingFlags
from keysift.errors import KeysiftError

if TYPE_CHECKING:
    from keysift.apps.label.workspace import Workspace
    from keysift.workflows.llm.labeller import Llm


def label(
    data: Annotated[
        Path,
        flags.data_argument(
            "The file with the texts, in any format that `train` reads. It is never changed."
        ),
    ],
    output: Annotated[
        Path | None,
        flags.output(
            "FILE",
            "Write the finished sheet, and do not open the page. It has your rows with the columns "
            "label, labelled_by, confidence and evidence. End the name in .xlsx, .csv, .tsv, "
            ".jsonl or .parquet.",
        ),
    ] = None,
    *,
    inputs: InputFlags,
    training: TrainingFlags,
    asking: LlmFlags,
    find: Annotated[
        str | None,
        Option(
            metavar="LABEL",
            help="Search for the texts that have this one label. The likeliest come first, and keysift "
            "says when it is safe to stop.",
        ),
    ] = None,
    project: Annotated[
        Path | None,
        flags.input_path(
            "FILE",
            "The file that keeps your answers, and a copy of the texts.  [default: DATA.keysift-project]",
        ),
    ] = None,
    port: Annotated[
        int | None,
        Option(
            metavar="N", min=0, max=65535, help="The port of the page.  [default: 8765, or else a free one]"
        ),
    ] = None,
    no_open: Annotated[bool, Option("--no-open", help="Print the link, and do not open a browser.")] = False,
    threads: Annotated[
        int | None,
        Option(
            metavar="N",
            min=1,
            help="How many threads to use.  [default: every core, less one while the page is open]",
        ),
    ] = None,
) -> None:
    """Label texts in your browser, while a model learns from you.

    You answer one text at a time, and the model labels the rest. Each answer is saved at once in a project
    file. Stop with Ctrl+C, and run the command again to go on.

    The page listens on this machine only. Whoever has its link can read the texts and change the answers.

    Examples:
        keysift label tickets.csv
        # Start from a list of labels and their words.
        keysift label unlabelled.csv --keywords topics.txt
        # Write a sheet with every row labelled, and do not open the page.
        keysift label tickets.csv --label label -o finished.xlsx
    """
    from keysift.apps.label.workspace import Workspace
    from keysift.files.column_roles import ColumnRoles
    from keysift.files.project.location import project_path_for
    from keysift.files.table import ReadOptions

    if not os.path.exists(data):  # noqa: PTH110 (Path.exists raises on a forbidden folder)
        raise KeysiftError(f"There is no file {data}. Give the file with the texts.")
    options, roles = inputs.read_options(), inputs.roles()
    job = {} if find is None else {"task": "find", "find": find}
    workspace = Workspace(
        data,
        project or project_path_for(data),
        None if options == ReadOptions() else options,
        None if roles == ColumnRoles() else roles,
        training.arguments() | job | {"threads": threads},
    )
    if llm := asking.labeller(training.keywords):
        _label_by(llm, asking, workspace, output)
    elif output:
        _write_sheet(workspace, output)
    else:
        open_page(workspace, port, not no_open)


def open_page(workspace: "Workspace", port: int | None, opens: bool) -> None:
    from keysift.apps.label.launch import serve_page

    def announce(link: str) -> None:
        say(f"Label {workspace.data} at {link}")
        say(f"Each answer is saved in {workspace.path}. Stop with Ctrl+C, and run this again to go on.")

    with suppress(KeyboardInterrupt):
        serve_page(workspace, port, opens, announce)


def _label_by(llm: "Llm", asking: LlmFlags, workspace: "Workspace", output: Path | None) -> None:
    from keysift.apps.cli.terminal.llm_run import print_llm_run
    from keysift.workflows.labelling.llm_loop import ask_llm
    from keysift.workflows.labelling.loop import BATCH, BUDGET

    if not (
        os.path.lexists(workspace.path) or workspace.roles or {"keywords", "find"} & set(workspace.choices)
    ):
        raise KeysiftError("The LLM needs labels to choose from. Give --keywords; `discover` proposes some.")
    budget = BUDGET if asking.budget is None else asking.budget
    with working() as show, workspace.open(workspace.options, workspace.roles, progress=show) as project:
        if output:
            project.check_sheet_path(output)  # before anything is paid for
        for notice in project.notices:
            note(notice)
        run = ask_llm(project, llm, budget, asking.agreement, BATCH, show)
        notes = project.write_sheet(output, show) if output else []
    print_llm_run(project, run)
    for message in notes:
        note(message)
    say(f"Wrote {output}." if output else f"The answers are in {workspace.path}. For the sheet, add -o FILE.")
    if (check := project.status().llm_check) and not check.llm_accuracy and project.task != "find":
        command = ["keysift", "label", str(workspace.data)]
        if workspace.path != project.path_for(workspace.data):
            command += ["--project", str(workspace.path)]
        say(f"Agreement is not accuracy. To check a sample, run `{shlex.join(command)}` and open Progress.")


def _write_sheet(workspace: "Workspace", output: Path) -> None:
    if not os.path.lexists(workspace.path) and not (workspace.roles or "keywords" in workspace.choices):
        raise KeysiftError(f"{workspace.data} has no answers yet. Run this without -o to give some.")
    with working() as show, workspace.open(workspace.options, workspace.roles, progress=show) as project:
        notes = project.write_sheet(output, show)
    for message in (*project.notices, *notes):
        note(message)
    say(f"Wrote {output}.")
