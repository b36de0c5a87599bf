"""The learning curve: test accuracy from 50 labelled rows to all."""

import statistics
from collections.abc import Iterator
from pathlib import Path

from benchmarks.learning.cells import TITLES, WHOLLY_SCORED_SET, Cells, Score
from benchmarks.learning.draws import ALL, SETS, Size, draw
from benchmarks.markdown import Row, percent, points, print_table

SIZES = [Size(50), Size(200), Size(1000), ALL]
SYSTEMS = ["tfidf", "minilm", "sift", "unlabelled", "embed"]
# A system, and those of which the better on each set is its yardstick.
GAPS = {"unlabelled": ["minilm"], "embed": ["sift", "minilm"]}
PLOT = Path("learning-curve.svg")

Scores = dict[tuple[str, str, Size], Score]  # by system, set and size; only those that were run


def cell_text(score: Score | None) -> str:
    """The accuracy, and in brackets the seconds."""
    if score is None:
        return ""
    return f"{percent(score.accuracy)} ({score.seconds:,.{1 if score.seconds < 10 else 0}f})"


def measure(cells: Cells, names: list[str]) -> Scores:
    return {
        (system, name, size): score
        for name in names
        for size in SIZES
        for system in SYSTEMS
        if (system, size) != ("unlabelled", ALL) and (score := cells.score(system, name, size))
    }


def mean_score(scores: list[Score | None]) -> Score | None:
    if None in scores:
        return None
    return Score(statistics.mean(s.accuracy for s in scores), statistics.mean(s.seconds for s in scores))


def curve_rows(scores: Scores, labelled: dict[tuple[str, Size], int], names: list[str]) -> Iterator[Row]:
    for name in names:
        for size in SIZES:
            head = {"set": name if size == SIZES[0] else "", "labelled rows": f"{labelled[name, size]:,}"}
            yield head | {TITLES[system]: cell_text(scores.get((system, name, size))) for system in SYSTEMS}


def mean_rows(scores: Scores, names: list[str]) -> Iterator[Row]:
    """A set that a system lacks at a size is left out for all, unless the system lacks every set."""
    for size in SIZES:
        present = [system for system in SYSTEMS if any((system, name, size) in scores for name in names)]
        shared = [name for name in names if all((system, name, size) in scores for system in present)]
        if shared:
            yield {"labelled rows": size, "sets": len(shared)} | {
                TITLES[system]: cell_text(mean_score([scores.get((system, name, size)) for name in shared]))
                for system in SYSTEMS
            }


def gap_rows(scores: Scores, names: list[str]) -> Iterator[Row]:
    for system, others in GAPS.items():
        against = " and ".join(TITLES[other] for other in others)
        for size in SIZES:
            gaps = {
                name: scores[system, name, size].accuracy
                - max(scores[other, name, size].accuracy for other in others)
                for name in names
                if all((one, name, size) in scores for one in (system, *others))
            }
            if gaps:
                worst = min(gaps, key=gaps.get)
                yield {
                    "system": TITLES[system],
                    "against": against if len(others) == 1 else f"the better of {against}",
                    "labelled rows": size,
                    "sets": len(gaps),
                    "mean gap": points(statistics.mean(gaps.values())),
                    "worst gap": points(gaps[worst]),
                    "on": worst,
                    "longest training s": f"{max(scores[system, name, size].seconds for name in gaps):.0f}",
                }


def whole_test_rows(scores: Scores) -> Iterator[Row]:
    for system in SYSTEMS:
        if score := scores.get((system, WHOLLY_SCORED_SET, ALL)):
            accuracy, seconds = percent(score.whole_accuracy), f"{score.seconds:.1f}"
            yield {"system": TITLES[system], "accuracy": accuracy, "training s": seconds}


def plot(scores: Scores, labelled: dict[tuple[str, Size], int], names: list[str]) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator, PercentFormatter

    figure, lines = Figure(figsize=(9, 0.6 + 2.4 * -(-len(names) // 3)), layout="constrained"), {}
    for at, name in enumerate(names, 1):
        axes = figure.add_subplot(-(-len(names) // 3), 3, at, title=name, xscale="log")
        for number, (system, style) in enumerate(zip(SYSTEMS, ("v:", "^:", "s--", "D-", "o-"), strict=True)):
            if sizes := [size for size in SIZES if (system, name, size) in scores]:
                rows = [labelled[name, size] for size in sizes]
                accuracies = [scores[system, name, size].accuracy for size in sizes]
                (lines[TITLES[system]],) = axes.plot(rows, accuracies, style, c=f"C{number}", markersize=4)
        axes.set_xticks([50, 200, 1000, 4000], ["50", "200", "1,000", "4,000"])
        axes.minorticks_off()
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
        axes.grid(color="#e8e8e8")
    figure.supxlabel("labelled rows")
    figure.supylabel("test accuracy")
    figure.legend(lines.values(), lines, loc="outside upper center", ncols=len(SYSTEMS))
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "keysift"}):
        figure.savefig(PLOT, metadata={"Date": None})


def run(cells: Cells) -> None:
    scores = measure(cells, [name for name in SETS if cells.data.holds(name)])
    names = list(dict.fromkeys(name for _, name, _ in scores))
    if not names:
        return
    labelled = {
        (name, size): len(draw(cells.data, name, size, 0).labelled.texts) for name in names for size in SIZES
    }
    print_table("The mean over the sets: accuracy in percent (training seconds):", mean_rows(scores, names))
    print_table("The gaps, in points:", gap_rows(scores, names))
    print_table("Each set: accuracy in percent (training seconds):", curve_rows(scores, labelled, names))
    print_table(f"{WHOLLY_SCORED_SET} with all its rows, on its whole test set:", whole_test_rows(scores))
    plot(scores, labelled, names)
    print(f"\nThe curves are in {PLOT}.")
