"""The themes that a digest proposes."""

import keysift
from benchmarks.bench import Bench
from benchmarks.markdown import percent, print_table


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
