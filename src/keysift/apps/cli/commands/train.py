"""keysift train."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

import keysift
from keysift.apps.cli import flags as options
from keysift.core.atomic import check_not_an_input, check_writable
from keysift.core.names import label_key

_FEW_ROWS, _FEW_ROWS_A_LABEL = 2000, 50


def train(
    data: options.LabelledData,
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    text: options.TextColumns = None,
    label: options.LabelColumn = None,
    no_header: options.NoHeader = False,
    encoding: options.Encoding = "utf-8",
    sheet: options.Sheet = None,
    label_separator: options.LabelSeparator = None,
    label_map: options.LabelMap = None,
    corrections: Annotated[
        Path | None,
        Option(
            metavar="FILE", readable=False, help="A sheet from `keysift audit`, with corrections filled in."
        ),
    ] = None,
    group: options.GroupColumn = None,
    time: options.TimeColumn = None,
    test: Annotated[
        list[Path] | None,
        Option(metavar="DATA", readable=False, help="Also score on this file; may be repeated."),
    ] = None,
    weight: Annotated[
        str | None, Option(metavar="COL", help="The column that says how much each row counts.")
    ] = None,
    class_weight: Annotated[
        list[str] | None,
        Option(metavar="balanced|LABEL=N", help="How much each label's rows count; repeat for each label."),
    ] = None,
    balance: Annotated[
        float | None,
        Option(
            metavar="0..1",
            min=0,
            max=1,
            help="Lean toward rare labels.  [default: 0 or 0.5, whichever is better]",
        ),
    ] = None,
    precision: Annotated[
        float | None,
        Option(
            metavar="0..1",
            min=0,
            max=1,
            help="How often answers not marked unsure must be right.  [default: 0.9]",
        ),
    ] = None,
    ignore_words: options.IgnoreWords = None,
    ignore_pattern: options.IgnorePatterns = None,
    strip: options.Strip = None,
    like: Annotated[
        Path | None,
        Option(metavar="MODEL", readable=False, help="Take columns and settings from this model."),
    ] = None,
    method: Annotated[str | None, Option(metavar="NAME", help="The method.  [default: sift]")] = None,
    keywords: options.KeywordsFile = None,
    other: options.Other = None,
    no_labels: options.NoLabels = False,
    vectors: options.Vectors = None,
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="A setting of the method; may be repeated."),
    ] = None,
    seed: options.Seed = None,
    threads: options.Threads = None,
    as_json: options.Json = False,
) -> None:
    """Train a model on labelled texts or from keywords, and print its score."""
    from keysift.apps.cli.messages import compile_notice, print_json, progress_bar, say
    from keysift.apps.cli.terminal.scores import print_model, print_samples
    from keysift.core.text_file import read_words
    from keysift.data.vectors.sources import DEFAULT_VECTORS
    from keysift.files.audit_sheet import read_corrections
    from keysift.files.column_roles import ColumnRoles
    from keysift.files.keyword_file import read_keywords
    from keysift.files.labelled_rows import read_labelled_rows
    from keysift.model.options import Options
    from keysift.workflows.sample_sentences import sample_sentences
    from keysift.workflows.shortcuts import hints, mail_share

    choices: dict[str, Any] = {
        "method": method,
        "other": other,
        "vectors": vectors,
        "seed": seed,
        "balance": balance,
        "precision": precision,
        "class_weight": class_weight and _class_weight(class_weight),
        "ignore_patterns": ignore_pattern,
        "strip": strip and options.parts_to_strip(strip),
        "settings": settings and options.pairs(settings, "--set", "KEY=VALUE"),
    }
    if no_labels and (label or not (keywords or like)):
        raise typer.BadParameter("it needs --keywords, and cannot go with --label.", param_hint="--no-labels")
    checkpoint = options.checkpoint_of(output)
    options.check_model_output(output)
    check_writable(output)
    choices["ignore_words"] = ignore_words and read_words(ignore_words)
    choices["keywords"] = keywords and read_keywords(keywords)
    choices["like"] = like and keysift.load(like)
    if like and not vectors and (inherited := choices["like"].options.get("vectors")):
        check_not_an_input(output, [Path(inherited)])
    remembered = ColumnRoles.stored(choices["like"].source if like else None)
    is_guided = Options.of(
        {name: choices[name] for name in ("method", "keywords", "other", "vectors")},
        choices["like"].facts.options if like else None,
    ).is_guided
    reading = options.read_options(no_header, encoding, sheet)
    given = options.label_source(text, label, label_separator, label_map)
    with _resume_notice(checkpoint), progress_bar() as show, compile_notice():
        columns = replace(given, group=group, time=time, weight=weight)
        examples = read_labelled_rows(
            data, reading, columns, remembered, show, labels_optional=is_guided, labels_unread=no_labels
        )
        choices["corrections"] = corrections and read_corrections(examples, corrections)
        if test:
            held_out = read_labelled_rows(test, reading, ColumnRoles(), examples.source.for_scoring(), show)
            held_out.note_picked()
            choices["test"] = held_out.texts, held_out.labels
        model = keysift.train(
            examples.texts,
            examples.labels,
            threads=threads,
            sample_weight=examples.weights,
            groups=examples.groups,
            times=examples.times,
            picked=[row for row, is_picked in enumerate(examples.is_picked) if is_picked],
            source=examples.source.to_dict() | {"mail_share": mail_share(examples.texts)},
            checkpoint=checkpoint,
            progress=show,
            **{name: value for name, value in choices.items() if value is not None},
        )
    model.save(output)
    if as_json:
        print_json(model.info())
    else:
        print_model(model, keywords=5)
        if model.validation is None and model.info(0)["rows_guessed"]:
            print_samples(
                sample_sentences(model, examples.texts, 3 if len(model.labels) <= 20 else 1, threads)
            )
    for hint in hints(model, examples.texts):
        say(f"Note: {hint}")
    if not is_guided and model.method == "sift" and _is_small(model):
        say(f"Note: with so few rows, word vectors usually help. Try --vectors {DEFAULT_VECTORS}.")
    say(f"Saved the model to {output}.")


def _is_small(model: "keysift.Model") -> bool:
    rows = model.info(0)["rows"]
    return bool(rows < _FEW_ROWS or rows < _FEW_ROWS_A_LABEL * len(model.labels))


@contextmanager
def _resume_notice(checkpoint: Path) -> Iterator[None]:
    from keysift.apps.cli.messages import say

    try:
        yield
    except (KeyboardInterrupt, SystemExit):  # the second is how SIGTERM arrives
        if os.path.isfile(checkpoint):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
            say(f"Stopped. The training so far is in {checkpoint}; repeat the command to go on from there.")
        raise


def _class_weight(values: list[str]) -> str | dict[str, float]:
    if values == ["balanced"]:
        return "balanced"
    weights = options.pairs(values, "--class-weight", "LABEL=NUMBER, or give 'balanced' alone", label_key)
    return {label: options.number(weight, "--class-weight") for label, weight in weights.items()}
