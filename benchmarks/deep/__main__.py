"""`make deep DATA=data` trains `--method deep` and writes this page. Each finished trial is a line of
`benchmarks/deep/trials.jsonl` and is not trained again, so remove that file to start anew. The base-size and
plain encoders need a GPU; `ARGS=--small` leaves them out. `ARGS=--speed` times prediction anew.

Each accuracy is one run with seed 0 on the whole test set, in percent. Its 95% interval is about 0.3 point
each way on imdb, 1 on banking77 and amazon_cat, and 2 on amazon_fine_food_binary. "sift" is the same model at
effort 0. The *effort* is the share of texts that go to the encoder; `train` chose it on held-out rows. Of
the base-size settings, the one with the best held-out accuracy is the one that is timed. A *plain* encoder is
`--method bert` on the first 510 tokens of every text, with `deep`'s default rate and its one epoch.

Speeds are on a CPU, with every core, and without explanations. They come from a stand-in with the same
encoder, passage length and number format, which is trained for one step. sift is timed on all test reviews,
and the encoder on 96 random ones (24 at base size). An effort's speed is computed from those two. A plain
encoder runs in transformers on the same reviews, at the better of two batch sizes.
"""

import argparse
import io
from collections.abc import Iterator
from contextlib import redirect_stdout, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.data import DataFolder
from benchmarks.deep.plot import Point, draw
from benchmarks.deep.scoring import MOST_EFFORT, DeepTrials
from benchmarks.deep.timing import rate_at, rates
from benchmarks.markdown import Row, percent, points, print_table, times
from benchmarks.pages import REPOSITORY, write_page
from benchmarks.trial_log import NotRunError, Result, TrialLog

SETS, LONG_SET = ["imdb", "banking77", "amazon_cat", "amazon_fine_food_binary"], "imdb"
BASE = {"encoder": "FacebookAI/roberta-base"}
BASE_SETTINGS = [BASE, BASE | {"max_words": 254, "epochs": 2}, BASE | {"max_words": 510, "epochs": 2}]
SHOWN_EFFORTS = (0, 0.02, 0.05, MOST_EFFORT)  # beside the default
TIMED_TEXTS, TIMED_BASE_TEXTS = 96, 24


def finished(trials: DeepTrials, runs: list[tuple[str, dict[str, Any]]]) -> list[Result]:
    results = []
    for name, settings in runs:
        with suppress(NotRunError):
            results.append(trials.deep(name, settings))
    return results


def encoder_of(result: Result) -> str:
    return Path(result["settings"]["encoder"]).name


def accuracy_row(result: Result) -> Row:
    settings, accuracies = result["settings"], dict(result["accuracies"])
    changed = [name for name in result["options"]["settings"] if name != "encoder"]
    return {
        "set": result["set"],
        "encoder": encoder_of(result),
        **{name: f"{settings[name]:g}{'†' * (name in changed)}" for name in ("max_words", "epochs")},
        "int8": "yes" if settings["is_int8"] else "no",
        "effort": f"{settings['effort']:g}",
        "held-out": percent(result["validation"]),
        "sift": percent(accuracies[0]),
        "deep": percent(accuracies[settings["effort"]]),
        "gain": points(accuracies[settings["effort"]] - accuracies[0]),
        f"at effort {MOST_EFFORT}": percent(accuracies[MOST_EFFORT]),
    }


def speeds_of(trials: DeepTrials, result: Result, anew: bool) -> Result | None:
    recipe = {"set": LONG_SET, "method": "the speed of deep", "options": result["options"]}
    if anew:
        count = TIMED_BASE_TEXTS if result["settings"]["encoder"] == BASE["encoder"] else TIMED_TEXTS
        train, test = trials.data.train_and_test(LONG_SET)
        trials.log.time_anew(recipe, partial(rates, train, test, result["settings"], count))
    with suppress(NotRunError):
        return trials.log.result(recipe, None)
    return None


def effort_rows(result: Result, plain: Point, speeds: Result | None) -> Iterator[Row]:
    def row(title: str, accuracy: float, rate: float) -> Row:
        timing = {"texts a second": f"{rate:,.{1 if rate < 100 else 0}f}"}
        if speeds:
            timing["against the plain encoder"] = times(rate / plain.texts_a_second)
        return {"system": title, "test accuracy": percent(accuracy)} | (timing if speeds else {})

    yield row(*plain)
    default = result["settings"]["effort"]
    for effort, accuracy in reversed(result["accuracies"]):
        if effort in (*SHOWN_EFFORTS, default):
            title = f"deep, effort {effort:g}{' (default)' * (effort == default)}"
            yield row(title, accuracy, rate_at(effort, speeds) if speeds else 0)


def print_tables(trials: DeepTrials, large: DeepTrials, times_anew: bool, plot: Path | None) -> None:
    """`large` is for what needs a GPU."""
    small = finished(trials, [(name, {}) for name in SETS])
    base = finished(large, [(LONG_SET, settings) for settings in BASE_SETTINGS])
    caption = 'Test accuracy, but for the column "held-out". † marks a setting that is not the default:'
    print_table(caption, map(accuracy_row, small + base))
    curves, plains = {}, []
    for results in filter(None, ([result for result in small if result["set"] == LONG_SET], base)):
        best = max(results, key=lambda result: result["validation"])
        name, speeds = encoder_of(best), speeds_of(trials, best, times_anew)
        try:
            accuracy = large.plain(LONG_SET, results[0]["settings"])["test"]
        except NotRunError:
            accuracy = None
        plain = Point(f"plain {name}", accuracy, speeds["plain"] if speeds else 0)
        caption = f"{name} on {LONG_SET}, with passages of {best['settings']['max_words']} tokens:"
        print_table(caption, effort_rows(best, plain, speeds))
        if speeds:
            plains += [plain] if accuracy else []
            curves[f"deep, {name}"] = [
                Point(f"{effort:g}" if effort else "sift", accuracy, rate_at(effort, speeds))
                for effort, accuracy in best["accuracies"]
                if effort in (*SHOWN_EFFORTS, best["settings"]["effort"])
            ]
    if curves and plot:
        draw(plot, curves, plains)
        print(f"\n![Accuracy against reviews a second; the numbers on the curves are efforts]({plot.name})")


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.deep", description="Measure the method deep.")
    add, stored = parser.add_argument, Path(__file__).with_name("trials.jsonl")
    add("data", type=Path, metavar="DATA")
    add("-o", "--output", type=Path, metavar="FOLDER", help="write FOLDER/deep.md, instead of printing it")
    add("--trials", type=Path, default=stored, metavar="FILE", help="keeps the finished trials")
    add("--small", action="store_true", help="train neither the base-size encoder nor the plain ones")
    add("--speed", action="store_true", help="time prediction anew; it needs an idle machine")
    options = parser.parse_args(arguments)
    log, folder = TrialLog(options.trials), options.output
    trials = DeepTrials(DataFolder(options.data), log, REPOSITORY / ".deep", threads=None)
    large = replace(trials, may_train=not options.small)
    with redirect_stdout(io.StringIO()) as tables:
        print_tables(trials, large, options.speed, folder and folder / "deep.svg")
    write_page(folder and folder / "deep.md", "The method deep", __doc__, log.stamp(), tables.getvalue())


if __name__ == "__main__":
    main()
