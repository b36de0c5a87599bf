"""The models of [the accuracy part](accuracy.md) label a Python list of test texts, on one thread.

Every system has the settings that it chose for accuracy, so each point of the plot is one model's accuracy
and speed. fastText gets its text already lower-cased and spaced, off the clock; the others get it raw. MiniLM
runs on keysift's int8 runtime, which is faster than sentence-transformers. *With evidence* is
`explain(texts).to_polars()`, with key sentences and keywords; the peers give only a label.

No peer was tuned for speed. Pairs and subwords slow fastText and TF-IDF down where they chose them;
[the Python calls](calls.md) time both with fixed settings. With several labels a text, up to a quarter of
fastText's time goes to applying its threshold in Python. embed, at its default effort, may give the encoder
only the texts that it is least sure of.

A system gets as many random test texts as take it at least 0.15 s, and no fewer than 100; a small test
set is repeated. The systems take turns, and each keeps its best time. A mean of speeds is the geometric mean.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import fmean, geometric_mean
from typing import Any

import keysift
from benchmarks.bench import Bench
from benchmarks.data import BURIED, PUBLIC_SETS
from benchmarks.markdown import Row, percent, print_table, times
from benchmarks.measuring import best_interleaved, in_own_process, timed
from benchmarks.peers.kept import FASTTEXT, PEERS
from benchmarks.plots import new_figure, print_figure
from benchmarks.scores.accuracy import EMBED, KEYSIFT, THEIRS, Results

EVIDENCE, TWO_THREADS = "keysift, with evidence", "keysift, two threads"
FEWEST_TEXTS, FEWEST_SECONDS, WARM_UP_TEXTS = 100, 0.15, 20
Rates = dict[str, float]  # texts a second, by system


def long_enough(call: Callable[[list[str]], Any], texts: list[str]) -> list[str]:
    batch = texts[:FEWEST_TEXTS]
    call(batch[:WARM_UP_TEXTS])  # loads the kernels
    while timed(partial(call, batch))[1] < FEWEST_SECONDS:
        batch = list(islice(cycle(texts), 2 * len(batch)))
    return batch


def rates_of(texts: list[str], paths: dict[str, Path], repeats: int) -> Rates:
    sift, embed = keysift.load(paths[KEYSIFT]), keysift.load(paths[EMBED])
    calls = {
        KEYSIFT: partial(sift.predict, threads=1),
        EVIDENCE: lambda some: sift.explain(some, threads=1).to_polars(),
        TWO_THREADS: partial(sift.predict, threads=2),
        EMBED: partial(embed.predict, threads=1),
    }
    batches = {title: long_enough(call, texts) for title, call in calls.items()}
    for peer in PEERS:
        model = peer.load(paths[peer.title])
        calls[peer.title], batches[peer.title] = (
            model.predict,
            long_enough(model.predict, model.prepare(texts)),
        )
    # embed encodes equal texts only once, so it gets no repeats.
    batches[EMBED] = batches[EMBED][: len(texts)]
    seconds = best_interleaved({title: partial(calls[title], batches[title]) for title in calls}, repeats)
    return {title: len(batches[title]) / seconds[title] for title in calls}


def measure(bench: Bench, results: Results) -> Rates:
    test = bench.data.split(results.name, "test")
    paths = {title: peer.model_path for title, peer in results.peers.items()}
    for title, model in ((KEYSIFT, bench.model(results.name)), (EMBED, bench.embed(results.name))):
        paths[title] = bench.scratch / f"timed {title}"
        model.save(paths[title])
    texts = test.shuffled().texts
    return in_own_process(partial(rates_of, texts, paths, bench.repeats), threads=1)


def mean_rows(sets: list[Rates]) -> Iterator[Row]:
    for title in sets[0]:
        row: Row = {"system": title, "texts a second": f"{geometric_mean(one[title] for one in sets):,.0f}"}
        for ours in (KEYSIFT, EVIDENCE):
            ratios = [one[ours] / one[title] for one in sets]
            spread = f"{times(geometric_mean(ratios))} ({times(min(ratios))} to {times(max(ratios))})"
            row[f"{ours} against it: mean (range)"] = spread if title in THEIRS else ""
        yield row


def plot(bench: Bench, results: list[Results], sets: list[Rates]) -> None:
    from matplotlib.ticker import PercentFormatter, StrMethodFormatter

    figure = new_figure(7, 3.6)
    axes = figure.add_subplot(xscale="log", xlabel="texts a second on one thread")
    for title in (KEYSIFT, EMBED, *THEIRS):
        rate, score = geometric_mean(one[title] for one in sets), fmean(one.score[title] for one in results)
        colour, weight = ("#555", "normal") if title in THEIRS else ("#1f6feb", "bold")
        axes.plot(rate, score, "o", color=colour)
        label = f"{title}\n{percent(score)}%"
        axes.annotate(
            label, (rate, score), (0, 6), textcoords="offset points", ha="center", c=colour, weight=weight
        )
    axes.set_ylabel(f"mean accuracy on {len(sets)} public sets")
    axes.margins(0.1, 0.22)
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
    print_figure(figure, bench.output, "speed.svg", "Mean accuracy against texts a second")


def run(bench: Bench) -> None:
    results = {name: Results(bench, name) for name in bench.among([*PUBLIC_SETS, *BURIED])}
    rates = {name: measure(bench, one) for name, one in results.items()}
    if public := bench.among(PUBLIC_SETS):
        plot(bench, [results[name] for name in public], [rates[name] for name in public])
        print_table(f"Over the {len(public)} public sets:", mean_rows([rates[name] for name in public]))
    print_table(
        "Texts a second on each set:",
        (
            {"set": name, **{title: f"{rate:,.0f}" for title, rate in its.items()}}
            | {"keysift against fastText": times(its[KEYSIFT] / its[FASTTEXT.title])}
            for name, its in rates.items()
        ),
    )
