"""The themes that a digest proposes, and its time and memory as the texts grow."""

from functools import partial
from itertools import cycle, islice

import keysift
from benchmarks.bench import Bench
from benchmarks.data import Split
from benchmarks.markdown import Row, percent, print_table
from benchmarks.measuring import in_own_process, peak_bytes, timed

SIZES = [25_000, 50_000, 100_000]


def cost(model: keysift.Model, data: Split, size: int) -> Row:
    # Numbered, so that the repeats are strings of their own.
    texts = [f"{text} {number}" for number, text in enumerate(islice(cycle(data.texts), size))]
    labels = list(islice(cycle(data.labels), size))
    keysift.digest(model, texts[:500], labels[:500])
    found, proposing = timed(lambda: keysift.digest(model, texts, labels))
    _, counting = timed(lambda: keysift.digest(model, texts, labels, found.themes))
    return {
        "texts": f"{size:,}",
        "s to propose and count": f"{proposing:.1f}",
        "s to count": f"{counting:.1f}",
        "peak MB": f"{peak_bytes() / 1e6:,.0f}",
    }


def run(bench: Bench) -> None:
    for name in bench.among(["amazon_fine_food_binary"]):
        data = bench.data.split(name, "train")
        first = keysift.digest(keysift.train(*data), *data).labels[0]
        rows = (
            {
                "words": ", ".join(theme.words),
                "texts": f"{theme.texts:,}",
                "rate": percent(theme.rate),
                "elsewhere": percent(theme.rate_elsewhere or 0),
            }
            for theme in first.themes
        )
        print_table(f"The first themes of {name}, for {first.label!r}; rates in percent:", rows)
    for name in bench.among(["imdb"]):
        data = bench.data.split(name, "train")
        work = partial(cost, keysift.train(data.texts[:2_000], data.labels[:2_000]), data)
        print_table(f"Reviews from {name}:", (in_own_process(partial(work, size), 2) for size in SIZES))
