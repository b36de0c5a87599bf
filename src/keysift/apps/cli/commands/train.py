"""keysift train."""

import os
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import BadParameter

import keysift
from keysift.apps.cli import flags
from keysift.apps.cli.help_layout import SCORING, TRAINING
from keysift.apps.cli.input_flags import InputFlags
from keysift.apps.cli.messages import note, print_json, say, working
from keysift.apps.cli.training_flags import TrainingFlags
from keysift.core.atomic import check_not_an_input, check_writable
from keysift.files.column_roles import ColumnRoles

if TYPE_CHECKING:
    from keysift.files.labelled_rows import LabelledRows


def train(
    data: flags.LabelledData,
    output: Annotated[Path, flags.output("MODEL", "The model file to write, such as reviews.keysift.")],
    training: TrainingFlags,
    inputs: InputFlags,
    corrections: Annotated[
        Path | None,
        flags.input_path(
            "FILE",
            "Apply the corrections that you filled in on this sheet from `keysift audit`. The "
            "printed score still goes by the old labels.",
            section=TRAINING,
        ),
    ] = None,
    test: Annotated[
        list[Path] | None,
        flags.input_path(
            "DATA",
            "Also score the model on this file, which plays no part in training. Repeat the option "
            "for more files.",
            section=SCORING,
        ),
    ] = None,
    threads: flags.Threads = None,
    as_json: flags.Json = False,
) -> None:
    """Train a model, and print how well it does.

    The printed score is a held-out one: each scored row is judged by a model that did not learn from it. You
    also get each label's recall, precision and top keywords, and the share of texts that will be marked
    unsure, for a person to check.

    Not every row needs a label. If few rows have one, the others help to train. If none has, give the labels
    with --keywords.

    The model remembers its columns and how its labels were read, so other commands seldom need those options.
    If you stop the training of a neural method, repeat the command: it goes on from the file
    MODEL.checkpoint.

    Examples:
        keysift train reviews.csv -o reviews.keysift
        # Name the columns of a file that has no headings.
        keysift train hotel.csv --no-header --label 1 --text 2 -o hotel.keysift
        # Train from a list of labels and their words.
        keysift train unlabelled.csv --keywords topics.txt -o topics.keysift
    """
    from keysift.apps.cli.terminal.model_summary import (
        note_few_rows,
        note_shortcuts,
        print_model,
        print_samples,
    )
    from keysift.files.audit_sheet import read_corrections
    from keysift.files.labelled_rows import LabelNeed
    from keysift.model.options import Options
    from keysift.workflows.sample_sentences import sample_sentences
    from keysift.workflows.shortcuts import find_shortcuts, mail_share

    if inputs.no_labels and (inputs.label or not (training.keywords or training.like)):
        raise BadParameter("it needs --keywords, and cannot go with --label.", param_hint="--no-labels")
    checkpoint = flags.checkpoint_of(output)
    flags.check_model_output(output)
    check_writable(output)
    arguments = training.arguments()
    like = arguments.pop("like", None)
    inherited = like.facts.options if like else None
    if inherited and not training.vectors:
        check_not_an_input(output, [Path(inherited.vectors)])
    options = Options.of(arguments, inherited)
    remembered = ColumnRoles.stored(like.source if like else None)
    if inputs.evidence:
        options.check_takes_marks()
    elif remembered.evidence and not options.method_type.takes_marks:
        note(f"{options.method} cannot learn from marked evidence, so that column is not read.")
        remembered = replace(remembered, evidence=None)
    with _resume_notice(checkpoint), working() as show:
        need: LabelNeed = "in one" if options.may_learn_unlabelled else "needed"
        rows = inputs.read(data, show, remembered, "optional" if options.has_hints else need)
        rows = rows.without_dropped()
        _note_unused_title(rows)
        if corrections:
            arguments["corrections"] = read_corrections(rows, corrections)
        if test:
            held_out = inputs.read_test(test, show, rows)
            arguments["test"] = held_out.texts, held_out.labels
        model = keysift.train(
            rows.texts,
            rows.labels,
            threads=threads,
            evidence=rows.evidence,
            sample_weight=rows.weights,
            groups=rows.groups,
            times=rows.times,
            picked=[row for row, is_picked in enumerate(rows.is_picked) if is_picked],
            like=like,
            source=rows.roles.to_dict() | {"mail_share": mail_share(rows.texts)},
            checkpoint=checkpoint,
            progress=show,
            **arguments,
        )
    model.save(output)
    if as_json:
        print_json(model.info())
    else:
        print_model(model, keywords=5)
        if model.validation is None and model.facts.rows_guessed and not model.multilabel:
            print_samples(sample_sentences(model, rows.texts, 3 if len(model.labels) <= 20 else 1, threads))
    note_shortcuts(find_shortcuts(model, rows.texts))
    note_few_rows(model)
    say(f"Saved the model to {output}.")


def _note_unused_title(rows: "LabelledRows") -> None:
    from keysift.core.phrasing import quoted
    from keysift.files.columns import unused_title

    file = next(iter(rows.files))
    title = unused_title(file.table, [*file.text_columns, *rows.roles.column_names()])
    if title:
        options = " ".join(f"--text {shlex.quote(name)}" for name in (title, *file.text_columns))
        note(f"The column {quoted(title)} is not used. If the texts lack their titles, add it: {options}")


@contextmanager
def _resume_notice(checkpoint: Path) -> Iterator[None]:
    try:
        yield
    except (KeyboardInterrupt, SystemExit):  # the second is how SIGTERM arrives
        if os.path.isfile(checkpoint):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
            say(f"Stopped. The training so far is in {checkpoint}; repeat the command to go on from there.")
        raise
