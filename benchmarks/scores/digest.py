"""This part shows the themes that `digest` proposes, for a reader to judge.

The themes are proposed from a set's training split, and counted in its test split. Each table has the first
ten themes of the labels that hold complaints, in the order of the digest's page. amazon_cat has no such
labels, so it shows its first ten themes. The digest's settings were chosen with the first four sets in view.

No score can be computed for a theme. A model once read a sample of the texts under each, and
[its verdicts](../README.md#figures-that-the-command-cannot-make-again) are kept.
"""

from collections.abc import Iterator
from itertools import islice

import keysift
from benchmarks.bench import Bench
from benchmarks.markdown import Row, print_table

SETS = ["amazon_fine_food_binary", "airline_reasons", "germeval17", "zh_hotel", "amazon_cat"]
NO_COMPLAINTS = {"great", "positive", "neutral", "Can't Tell"}
THEMES = 10


def theme_rows(bench: Bench, name: str) -> Iterator[Row]:
    train, test = bench.data.train_and_test(name)
    model = keysift.train(*train)
    found = keysift.digest(model, *test, keysift.digest(model, *train).themes)
    for label in found.labels:
        for theme in [] if label.label in NO_COMPLAINTS else label.themes:
            words = ", ".join(theme.words)
            yield {"label": label.label, "theme": theme.name, "words": words, "texts": f"{theme.texts:,}"}


def run(bench: Bench) -> None:
    for name in bench.among(SETS):
        print_table(f"{name}:", islice(theme_rows(bench, name), THEMES))
