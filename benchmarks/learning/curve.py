"""Every system learns from the same few random rows of each training split, and labels the same test texts.

There are 1,500 random test texts, or all if there are fewer. Each figure is one seeded draw, so on one set a
difference of under 2 points is noise, and of under 5 on movie_rationales. [The accuracy part](accuracy.md)
describes the peers, and has the figures with all the rows. keysift's design was chosen with these test sets
in view. On under 500 rows a peer may raise its usual cost but not lower it, since a low one can win
by chance.

*With unlabelled rows*, keysift also gets up to 4,000 other training texts without their labels. It then
draws on MiniLM and on the labels' names too. The peers get neither those texts nor the names, and none trains
on its own guesses. *From names*, keysift gets those texts and the labels' bare names, and the peer gives each
text the label whose name is nearest.

SetFit fine-tunes MiniLM with its package's defaults, for a whole epoch. Its pairs grow with the square of the
rows, so it is run only with eight rows a label, on sets with few labels and short texts.
"""

from collections.abc import Iterator
from statistics import fmean

from benchmarks.bench import Bench
from benchmarks.learning.draws import SETS, draw
from benchmarks.learning.learners import EMBED, FROM_NAMES, NEAREST_NAME, SETFIT, SIFT, UNLABELLED, accuracy
from benchmarks.markdown import Row, percent, points, print_table
from benchmarks.peers.kept import MINILM, NBSVM, TFIDF_CHARACTERS, TFIDF_WORDS
from benchmarks.plots import new_figure, print_figure

SIZES = (50, 200, 1000)
OURS = [SIFT, UNLABELLED, EMBED]
THEIRS = [peer.title for peer in (TFIDF_WORDS, TFIDF_CHARACTERS, NBSVM, MINILM)]
SETFIT_SETS, SETFIT_ROWS = ["ag_news", "amazon_fine_food_binary"], 8

Scores = dict[str, float]  # by system
Curve = dict[int, dict[str, Scores]]  # by the number of labelled rows, and then by set


def scores_of(bench: Bench, systems: list[str], name: str, rows: int, is_per_label: bool = False) -> Scores:
    drawn = draw(bench.data, name, rows, is_per_label)
    return {system: accuracy(system, drawn, bench.scratch) for system in systems}


def cells(scores: Scores) -> Row:
    return {system: percent(score) for system, score in scores.items()}


def means(sets: dict[str, Scores]) -> Scores:
    return {system: fmean(one[system] for one in sets.values()) for system in next(iter(sets.values()))}


def lead_rows(curve: Curve) -> Iterator[Row]:
    for rows, sets in curve.items():
        row: Row = {"labelled rows": f"{rows:,}"}
        for system in OURS:
            leads = [one[system] - max(map(one.get, THEIRS)) for one in sets.values()]
            row[system] = f"{points(fmean(leads))} ({points(min(leads))} to {points(max(leads))})"
        yield row


def plot(bench: Bench, curve: Curve) -> None:
    from matplotlib.ticker import PercentFormatter

    figure = new_figure(7, 3.6)
    axes = figure.add_subplot(xscale="log", xlabel="labelled rows", ylabel="mean accuracy")
    for system in (*OURS, *THEIRS):
        style = "o-" if system in OURS else "s:"
        axes.plot(SIZES, [means(curve[rows])[system] for rows in SIZES], style, label=system, markersize=4)
    axes.set_xticks(SIZES, [f"{rows:,}" for rows in SIZES])
    axes.minorticks_off()
    axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
    axes.legend()
    print_figure(figure, bench.output, "learning.svg", "Mean accuracy against labelled rows")


def run(bench: Bench) -> None:
    if not (names := bench.among(SETS)):
        return
    curve = {rows: {name: scores_of(bench, OURS + THEIRS, name, rows) for name in names} for rows in SIZES}
    from_names = {name: scores_of(bench, [FROM_NAMES, NEAREST_NAME], name, 0) for name in names}
    beside_setfit = {
        name: scores_of(bench, [*OURS, MINILM.title, SETFIT], name, SETFIT_ROWS, is_per_label=True)
        for name in bench.among(SETFIT_SETS)
    }
    plot(bench, curve)
    print_table(
        f"Mean accuracy over the {len(names)} sets, in percent:",
        ({"labelled rows": f"{rows:,}"} | cells(means(sets)) for rows, sets in curve.items()),
    )
    print_table("The lead over the best peer on each set, in points: mean (range):", lead_rows(curve))
    print_table(
        "Each set:",
        (
            {"set": name, "labelled rows": f"{rows:,}"} | cells(curve[rows][name])
            for name in names
            for rows in SIZES
        ),
    )
    from_names["mean"] = means(from_names)
    print_table("With no labelled row:", ({"set": name} | cells(one) for name, one in from_names.items()))
    print_table(
        f"With {SETFIT_ROWS} rows a label:",
        ({"set": name} | cells(one) for name, one in beside_setfit.items()),
    )
