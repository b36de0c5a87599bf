"""Print what a model was trained on, its settings and efforts, and what it goes by."""

from typing import Any

from keysift.apps.cli.messages import note
from keysift.apps.cli.terminal.console import console, one_line, print_table, table
from keysift.apps.cli.terminal.scores import MOST_LABELS, commonest, print_rest, print_scores
from keysift.core.phrasing import counted, listed, percent, shortened
from keysift.model.model import Model
from keysift.workflows.shortcuts import Shortcuts

_SAMPLE_WIDTH = 160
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
    out, info = console(), model.info()
    kind = ", several to a text" if model.multilabel else ""
    used, guessed = counted(info["rows"], "row"), info["rows_guessed"]
    if guessed:
        used = f"{info['rows']:,} labelled and " * bool(info["rows"]) + counted(guessed, "unlabelled row")
    out.print(f"Trained on {used} with {counted(len(model.labels), 'label')}{kind}.")
    for lacking in ("text", "label"):
        if count := info[f"rows_without_{lacking}"]:
            why = ", as labelled elsewhere or not needed" * (lacking == "label" and bool(guessed))
            out.print(f"Skipped {counted(count, 'row')} with no {lacking}{why}.")
    if info["near_copies"]:
        copies = counted(info["near_copies"], "row") + " of the sample" * ("rows_sampled" in info)
        out.print(f"Copies and near-copies ({copies}) were kept in one fold, and count once in the score.")
    if info["rows_picked"]:
        picked = counted(info["rows_picked"], "label")
        out.print(f"The score leaves out {picked} from `suggest` or `audit`: new texts are not like those.")
    leaning = "leans toward rare labels" if info["balance"] else "follows the labels' shares in training"
    if info["rows"]:
        out.print(f"Balance is {info['balance']:g}: the model {leaning}.")
    if not info["rows"]:
        out.print(
            "\nNo row is labelled, so there is no accuracy to report. Label some: see `keysift suggest`."
        )
    elif model.validation is None and info["rows_picked"]:
        out.print("\nTo tell how good the model is, label some rows that were drawn at random too.")
    elif model.validation is None:
        out.print(
            "\nThere are too few rows to tell how good the model is. Add more, or score it with --test."
        )
    else:
        fair_rows = info["rows"] - info["rows_picked"] - info["near_copies"]
        titles = _SPLITS if model.validation.rows >= fair_rows else _PARTIAL_SPLITS
        out.print()
        print_scores(titles[info["split"]], model.validation, model.multilabel, info["rows"])
    if not info["unsure_is_checked"]:
        out.print("There is no promise behind the confidence or `unsure` yet: they are estimates.")
    if model.test is not None:
        out.print()
        print_scores("Score on the test file", model.test, model.multilabel)
    if "efforts" in info:
        out.print()
        print_efforts(model)
    top = model.keywords(keywords)
    numbers = {
        "rows": [f"{count:,}" for count in info["label_counts"]] * bool(info["rows"]),
        "share of unlabelled": [percent(count / guessed) for count in info["guessed_counts"] * bool(guessed)],
    }
    shown = tuple(name for name, cells in numbers.items() if cells)
    rows = table("label", *shown, "top keywords" if any(top.values()) else "", numbers=shown)
    counts = dict(enumerate(map(sum, zip(info["label_counts"], info["guessed_counts"], strict=True))))
    for number in commonest(counts):
        label = model.labels[number]
        words = one_line(", ".join(phrase for phrase, _ in top[label]))
        rows.add_row(one_line(label), *(numbers[name][number] for name in shown), words)
    print_table(rows, "")
    print_rest(len(counts))
    if not any(top.values()):
        out.print("This model lists no keywords by label; `keysift explain` shows those of a text.")


def print_samples(samples: dict[Any, list[str]]) -> None:
    rows = table("label", "sample sentences")
    for label, sentences in list(samples.items())[:MOST_LABELS]:
        for place, sentence in enumerate(sentences or ["(no text got this label)"]):
            rows.add_row("" if place else one_line(label), one_line(shortened(sentence, _SAMPLE_WIDTH)))
    print_table(rows, "")


def print_settings(model: Model) -> None:
    out, info = console(), model.info()
    rows = table("", "")
    rows.add_row("Method", f"{one_line(model.method)}, from keysift {one_line(info['keysift_version'])}")
    info["options"]["keywords"] = [word for _, words in model.options.get("keywords", []) for word in words]
    for title, key in (("Options", "options"), ("Settings", "settings"), ("Data", "source")):
        chosen = [f"{name}={_setting(value)}" for name, value in (info[key] or {}).items() if _is_set(value)]
        if chosen:
            rows.add_row(title, one_line("  ".join(chosen)))
    print_table(rows)
    out.print()


def _is_set(value: object) -> bool:
    return value not in (None, [], {}, ())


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
