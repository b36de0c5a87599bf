"""The themes that a digest proposes from a training split, and texts of the test split to judge them by."""

import random
import time
from itertools import islice

import keysift
from benchmarks.bench import Bench
from benchmarks.markdown import print_table

SETS = ["amazon_fine_food_binary", "airline_reasons", "germeval17", "zh_hotel", "amazon_cat"]
NO_COMPLAINTS = {"great", "positive", "neutral", "Can't Tell"}
THEMES, TEXTS, SEED = 10, 10, 1
AROUND = 90  # characters on each side of the match


def _print_sample(found: "keysift.Digest", label: str, theme: str) -> None:
    quotes = found.to_polars().filter(theme=theme, counted_as=label).unique("row", keep="first").sort("row")
    rows = quotes.select("quote", "matched").rows()
    print(f"\n{label}: {theme}\n")
    for number, (quote, (match, *_)) in enumerate(random.Random(SEED).sample(rows, min(TEXTS, len(rows))), 1):
        before, _, after = quote.partition(match)
        print(f"{number}.", *f"{before[-AROUND:]}**{match}**{after[:AROUND]}".split())


def run(bench: Bench) -> None:
    for name in bench.among(SETS):
        train, test = bench.data.train_and_test(name)
        model = keysift.train(*train)
        start = time.process_time()
        themes = keysift.digest(model, *train).themes
        seconds = time.process_time() - start
        found = keysift.digest(model, *test, themes)
        complaints = (label for label in found.labels if label.label not in NO_COMPLAINTS)
        first = [
            *islice(((str(label.label), theme) for label in complaints for theme in label.themes), THEMES)
        ]
        rows = (
            {
                "label": label,
                "theme": theme.name,
                "words": ", ".join(theme.words),
                "texts": f"{theme.texts:,}",
            }
            for label, theme in first
        )
        print_table(f"{name}: the digest of {len(train.texts):,} texts took {seconds:.1f} s of CPU.", rows)
        for label, theme in first:
            _print_sample(found, label, theme.name)
