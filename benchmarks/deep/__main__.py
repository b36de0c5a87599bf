"""Measure the deep tier, and print Markdown tables. It goes on where it stopped."""

import argparse
import random
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import keysift
from benchmarks.bench import Bench
from benchmarks.data import DataFolder
from benchmarks.deep.plot import PLOT, Point, draw
from benchmarks.deep.scoring import Run
from benchmarks.deep.timing import deep_rate, plain_rate
from benchmarks.machine import describe_machine
from benchmarks.markdown import Row, percent, points, print_table, times
from benchmarks.systems import FastText, TfidfPairs

SETS, TIMED_SET = ["imdb", "banking77", "amazon_cat", "amazon_fine_food_binary"], "imdb"
EFFORTS = (0.05, 0.5)  # are timed beside the default


def accuracy_row(run: Run) -> Row:
    result = run.deep()
    settings, accuracies = result["settings"], dict(result["accuracies"])
    return {
        "set": run.name,
        "encoder": Path(settings["encoder"]).name,
        "sift": percent(accuracies[0]),
        "deep": percent(accuracies[settings["effort"]]),
        "gain": points(accuracies[settings["effort"]] - accuracies[0]),
        "at the effort": f"{settings['effort']:g}",
        "at effort 0.5": percent(accuracies[0.5]),
        "epochs": f"{settings['epochs']:g}",
        "int8": "yes" if settings["is_int8"] else "no",
    }


def speed_rows(
    run: Run, trains_plain: bool, curves: dict[str, list[Point]], others: list[Point]
) -> Iterator[Row]:
    result, texts = run.deep(), run.data.split(run.name, "test").texts
    settings, accuracies = result["settings"], dict(result["accuracies"])
    model, name = keysift.load(run.path(".keysift")), Path(settings["encoder"]).name
    random.Random(0).shuffle(texts)
    accuracy = run.plain(settings) if trains_plain else None
    plain = Point(f"plain {name}", accuracy, plain_rate(settings["encoder"], texts[:96]))
    others.append(plain)
    curve = curves[f"deep, {name}"] = []

    def row(title: str, point: Point) -> Row:
        rate = point.texts_a_second
        cells = {"accuracy": percent(point.accuracy), "texts a second": f"{rate:,.{1 if rate < 100 else 0}f}"}
        return {"system": title, **cells, "against the plain encoder": times(rate / plain.texts_a_second)}

    yield row(f"{name} in PyTorch, up to 512 tokens", plain)
    for effort in sorted({0, *EFFORTS, settings["effort"]} & set(accuracies), reverse=True):
        rate = deep_rate(model.with_effort(effort), texts)
        curve.append(Point(f"{effort:g}" if effort else "sift", accuracies[effort], rate))
        yield row(f"deep, effort {effort:g}{' (default)' * (effort == settings['effort'])}", curve[-1])
    explained = Point("", accuracies[settings["effort"]], deep_rate(model, texts, explain=True))
    yield row("deep, default effort, with evidence", explained)


def peer_rows(data: DataFolder, others: list[Point]) -> Iterator[Row]:
    with TemporaryDirectory() as scratch:
        bench = Bench(data, [TIMED_SET], Path(scratch), 1)
        for trial in (bench.trial(system, TIMED_SET) for system in (TfidfPairs, FastText)):
            others.append(Point(trial.title, trial.accuracy, trial.texts_a_second))
            rate = f"{trial.texts_a_second:,.0f}"
            yield {"system": trial.title, "accuracy": percent(trial.accuracy), "texts a second": rate}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.deep", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA_FOLDER")
    parser.add_argument("folder", type=Path, metavar="MODEL_FOLDER", help="keeps the models and their scores")
    parser.add_argument("--encoder", help=f"a second encoder, for {TIMED_SET}")
    parser.add_argument("--plain", action="store_true", help="also train the plain encoder; hours on a CPU")
    options = parser.parse_args()
    data = DataFolder(options.data)
    options.folder.mkdir(parents=True, exist_ok=True)
    runs = [Run(data, options.folder, name, None) for name in SETS]
    runs += [Run(data, options.folder, TIMED_SET, options.encoder)] * bool(options.encoder)
    runs = [run for run in runs if data.holds(run.name)]
    print(describe_machine())
    print_table("Test accuracy, in percent:", map(accuracy_row, runs))
    curves, others = {}, []
    for run in (run for run in runs if run.name == TIMED_SET):
        print_table(f"On {run.name}, with every core:", speed_rows(run, options.plain, curves, others))
    if curves:
        print_table("The peers, which predict on one thread:", peer_rows(data, others))
        draw(curves, others)
        print(f"\nThe plot is in {PLOT}.")


if __name__ == "__main__":
    main()
