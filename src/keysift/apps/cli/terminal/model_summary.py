"""Print what a model was trained on, its settings and efforts, and what it goes by."""

from typing import Any

from keysift.apps.cli.messages import note
from keysift.apps.cli.terminal.console import add_row, console, one_line, print_table, table
from keysift.apps.cli.terminal.scores import MOST_LABELS, commonest, print_rest, print_scores
from keysift.core.phrasing import counted, listed, percent, quoted, shortened
from keysift.model.facts import Facts
from keysift.model.model import Model
from keysift.model.options import FEW_LABELLED
from keysift.workflows.shortcuts import Shortcuts

_SAMPLE_WIDTH = 160
_FEW_ROWS_A_LABEL = 50
_UNSET: tuple[object, ...] = (None, [], {}, ())
_SPLITS = {
    "folds": "Cross-validated score",
    "groups": "Cross-validated score, with each group kept whole",
    "time": "Score on the latest rows",
}
_PARTIAL_SPLITS = _SPLITS | {
    "folds": "Score on one held-out part",
    "groups": "Score on one held-out part, with each group kept whole",
}
_DOUBTS = {
    False: "The encoder did not help on the held-out rows.",
    None: "There were too few rows to tell whether the encoder helps.",
}


def print_model(model: Model, keywords: int) -> None:
    """What the model was trained on, how well it does, and what it goes by."""
    out, facts, info = console(), model.facts, model.info(0)
    _print_rows_used(facts)
    if info["settings"].get("guess_weight") == 0:
        out.print("The guesses did not help on the held-out rows, so the model goes without them.")
    if facts.rows and info["balance"]:
        out.print(f"The model leans toward rare labels, to miss fewer (--balance {info['balance']:g}).")
    out.print()
    if not facts.rows:
        out.print("No row is labelled, so there is no accuracy to report. `keysift label` measures it.")
    elif facts.validation is None and facts.rows_picked:
        out.print("To tell how good the model is, label some rows that were drawn at random too.")
    elif facts.validation is None:
        out.print("There are too few rows to tell how good the model is. Add more, or score it with --test.")
    else:
        fair_rows = facts.rows - facts.rows_picked - facts.near_copies
        titles = _SPLITS if facts.validation.rows >= fair_rows else _PARTIAL_SPLITS
        print_scores(titles[facts.split], facts.validation, facts.multilabel, facts.rows)
        _print_always_unsure(model)
    _print_recall(model, info["recall"])
    if not facts.unsure_is_checked:
        out.print("Too few random rows are labelled to check the confidence or `unsure`, so both are rough.")
    if facts.test is not None:
        out.print()
        print_scores("Score on the test file", facts.test, facts.multilabel)
    if "efforts" in info:
        out.print()
        print_efforts(model)
    _print_labels(model, keywords)


def _print_always_unsure(model: Model) -> None:
    """Otherwise a `low confidence` beside a confidence of 99.9% would make no sense."""
    if labels := model.always_unsure:
        which = "" if labels == model.labels else f" of {one_line(listed(labels))}"
        console().print(
            f"No prediction{which} will be sure: the held-out rows are too few, or too often wrong, "
            f"to promise a precision of {model.facts.options.precision:g}. "
            "Label more rows, or lower --precision."
        )


def _print_recall(model: Model, promises: list[dict[str, Any]]) -> None:
    out, report = console(), model.facts.validation
    if not promises and report and report.overlooked:
        out.print("To find a set share of a label's texts: keysift adjust MODEL --recall LABEL=0.95 -o OUT")
    for one in promises:
        label, promised = one_line(quoted(one["label"])), percent(one["promised"])
        out.print(f"\nRecall of {label}: {100 * one['wanted']:g}% is wanted.")
        found = f"  It finds {one['found']:,} of {counted(one['rows'], 'held-out text')}"
        if one["promised"] >= one["wanted"]:
            out.print(f"{found}, which promises {promised} of new ones.")
        else:
            out.print(f"{found}. That is too few for this promise: they show only {promised}.")
        out.print(f"  The cost: {percent(one['share_to_read'])} of all texts get this label, to be read.")


def _print_rows_used(facts: Facts) -> None:
    out, used = console(), counted(facts.rows, "row")
    if facts.rows_guessed:
        unlabelled = counted(facts.rows_guessed, "unlabelled row")
        used = f"{facts.rows:,} labelled and {unlabelled}" if facts.rows else unlabelled
    kind = ", several to a text" if facts.multilabel else ""
    out.print(f"Trained on {used} with {counted(len(facts.labels), 'label')}{kind}.")
    if facts.rows_marked:
        out.print(f"{counted(facts.rows_marked, 'row')} had marked evidence.")
    if facts.teacher:
        is_needed = facts.options.keywords or facts.options.method_type.needs_encoder
        way_out = "" if is_needed else " To turn that off, use --vectors none."
        out.print(f"Labels for the unlabelled rows were guessed with {facts.teacher}.{way_out}")
    if facts.rows_without_text:
        out.print(f"Skipped {counted(facts.rows_without_text, 'row')} with no text.")
    if facts.rows_without_label:
        why = ", as labelled elsewhere or not needed" if facts.rows_guessed else ""
        out.print(f"Skipped {counted(facts.rows_without_label, 'row')} with no label{why}.")
    if facts.near_copies:
        copies = counted(facts.near_copies, "row") + ("" if facts.rows_sampled is None else " of the sample")
        out.print(f"Copies and near-copies ({copies}) were held out together, and are scored once.")
    if facts.rows_picked:
        picked = counted(facts.rows_picked, "label")
        out.print(
            f"The score leaves out {picked} that `suggest`, `label` or `audit` asked for, "
            "because they pick unusual texts."
        )


def _print_labels(model: Model, keywords: int) -> None:
    facts, top, figures = model.facts, model.keywords(keywords), {}
    if facts.rows:
        figures["rows"] = [f"{count:,}" for count in facts.label_counts]
    if facts.validation:
        scores = [facts.validation.per_label.get(label) for label in facts.labels]
        figures["recall"] = [percent(one.recall) if one and one.support else "" for one in scores]
        figures["precision"] = [percent(one.precision) if one and one.support else "" for one in scores]
    if facts.rows_guessed:
        figures["share of unlabelled"] = [
            percent(count / facts.rows_guessed) for count in facts.guessed_counts
        ]
    rows = table("label", *figures, "top keywords" if any(top.values()) else "", numbers=tuple(figures))
    counts = {number: count + facts.guessed_counts[number] for number, count in enumerate(facts.label_counts)}
    for number in commonest(counts):
        label = facts.labels[number]
        words = ", ".join(phrase for phrase, _ in top[label])
        add_row(rows, label, *(cells[number] for cells in figures.values()), words)
    print_table(rows, "")
    print_rest(len(counts))
    if not any(top.values()):
        console().print("This model lists no keywords by label; `keysift explain` shows those of a text.")


def print_samples(samples: dict[Any, list[str]]) -> None:
    rows = table("label", "sample sentences")
    for label, sentences in list(samples.items())[:MOST_LABELS]:
        for place, sentence in enumerate(sentences or ["(no text got this label)"]):
            add_row(rows, "" if place else label, shortened(sentence, _SAMPLE_WIDTH))
    print_table(rows, "")


def print_settings(model: Model) -> None:
    facts, rows = model.facts, table("", "")
    add_row(rows, "Method", f"{model.method}, from keysift {facts.keysift_version}")
    options = model.options | {"keywords": [word for _, words in facts.options.keywords for word in words]}
    options["recall"] = dict(facts.options.recall)
    for title, values in (
        ("Options", options),
        ("Settings", model.info(0)["settings"]),
        ("Data", facts.source),
    ):
        chosen = [f"{name}={_setting(value)}" for name, value in values.items() if value not in _UNSET]
        if chosen:
            add_row(rows, title, "  ".join(chosen))
    print_table(rows)
    console().print()


def _setting(value: object) -> str:
    if isinstance(value, dict):
        value = [
            f"{key}: {_setting(item) if isinstance(item, float) else item}" for key, item in value.items()
        ]
    if isinstance(value, list | tuple):
        return listed(value, 8)
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def print_efforts(model: Model) -> None:
    out, info = console(), model.info(0)
    first_score = {"micro-F1": "micro_f1"} if model.multilabel else {"accuracy": "accuracy"}
    scores = first_score | {"macro-F1": "macro_f1"} if model.validation else {}
    headings = ("effort", *scores, "texts a second")
    rows = table("", *headings, "", numbers=headings)
    for point in info["efforts"]:
        is_chosen = point["effort"] == info["settings"]["effort"]
        rows.add_row(
            "",
            f"{point['effort']:g}",
            *("" if point[name] is None else percent(point[name]) for name in scores.values()),
            _two_digits(point["texts_per_second"]),
            "<- chosen" if is_chosen else "",
            style="bold" if is_chosen else None,
        )
    scored = f" and score ({counted(model.validation.rows, 'held-out row')})" if model.validation else ""
    print_table(rows, f"Speed{scored} at each effort")
    out.print("Effort is the share of texts that go to the encoder.")
    out.print("Speeds are estimates for one core of the machine that trained the model.")
    if doubt := _DOUBTS.get(info["settings"]["encoder_helps"]):
        out.print(doubt)
    out.print("To choose another row, with no new training: keysift effort MODEL EFFORT -o OUT")


def _two_digits(number: float) -> str:
    return f"{float(f'{number:.2g}'):,.12g}"


def note_few_rows(model: Model) -> None:
    """Name the ways to get more from few labelled rows that are not yet in use."""
    facts, ways = model.facts, []
    are_few = 0 < facts.rows < max(FEW_LABELLED, _FEW_ROWS_A_LABEL * len(facts.labels))
    if not (are_few and facts.options.method_type.takes_unlabelled):
        return
    if facts.rows < FEW_LABELLED and not facts.rows_guessed:
        lacks_unlabelled = facts.rows_without_label < facts.rows
        steps = [f"train on {facts.rows:,} or more unlabelled rows too"] if lacks_unlabelled else []
        if facts.options.vectors == "none":
            steps.append("leave out --vectors none" + ("" if steps else " so that the unlabelled rows teach"))
        if steps:
            ways.append(" and ".join(steps))
    if not facts.options.method_type.is_best_with_few_rows:
        ways.append("try --method embed")
    if ways:
        note(f"to get more from so few labelled rows, {', or '.join(ways)}.")


def note_shortcuts(shortcuts: Shortcuts) -> None:
    if shortcuts.mail_share:
        note(
            f"{shortcuts.mail_share:.0%} of the training texts have mail headers, so the model may go by who "
            "wrote them and do worse on new writers. "
            "To stop that, train with --strip headers,quotes,signatures."
        )
    if shortcuts.keywords:
        note(
            f"Some top keywords look like names, addresses or headers: {listed(shortcuts.keywords, 10)}. "
            "If they are beside the point, hide them with --ignore-words FILE, --ignore-pattern or --strip."
        )
