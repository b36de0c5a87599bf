"""SetFit beside the others, with the same few rows of each label."""

from benchmarks.learning.cells import TITLES, Cells
from benchmarks.learning.curve import cell_text
from benchmarks.learning.draws import Size, draw
from benchmarks.learning.learners import setfit_steps
from benchmarks.markdown import Row, print_table

SETS = ["ag_news", "airline_reasons"]
SIZES = [Size(8, is_per_label=True), Size(64, is_per_label=True)]
SYSTEMS = ["setfit", "minilm", "sift", "unlabelled", "embed"]


def row(cells: Cells, name: str, size: Size) -> Row:
    steps = setfit_steps(draw(cells.data, name, size, 0).labelled.labels)
    return {
        "set": name,
        "rows a label": size.rows,
        "SetFit's steps": f"{min(steps, cells.setfit_steps):,} of {steps:,}",
    } | {TITLES[system]: cell_text(cells.score(system, name, size)) for system in SYSTEMS}


def run(cells: Cells) -> None:
    rows = [row(cells, name, size) for size in SIZES for name in SETS if cells.data.holds(name)]
    print_table("Accuracy in percent (training seconds):", rows)
