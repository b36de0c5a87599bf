"""A deep model's curve of speed against accuracy, on a terminal."""

from typing import TYPE_CHECKING

from keysift.files.phrasing import counted
from keysift.views.terminal import console, percent, print_table, table

if TYPE_CHECKING:
    from keysift.model import Model

_DOUBTS = {
    False: "The encoder did not help on the held-out rows.",
    None: "There were too few rows to tell whether the encoder helps.",
}


def print_efforts(model: "Model") -> None:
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
    out.print(f"Speed{scored} at each effort", style="bold")
    print_table(out, rows)
    out.print("Effort is the share of texts that go to the encoder.")
    out.print("Speeds are estimates for one core of the machine that trained the model.")
    if doubt := _DOUBTS.get(info["settings"]["encoder_helps"]):
        out.print(doubt)
    out.print("To choose another row, with no new training: keysift effort MODEL EFFORT -o OUT")


def _two_digits(number: float) -> str:
    return f"{float(f'{number:.2g}'):,.12g}"
