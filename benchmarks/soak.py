"""`keysift serve` for minutes, with small requests beside large ones."""

import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.bench import Bench
from benchmarks.markdown import Row, print_table
from benchmarks.serve import BODIES, LARGE, Server, bodies_of, can_load, load, started
from benchmarks.systems import Keysift

SOAK_SECONDS = 120


def soak_row(ours: Server, singles: Path, large: Path) -> Row:
    megabytes = []
    with ThreadPoolExecutor(2) as pool:
        small, big = (pool.submit(load, ours, *own, SOAK_SECONDS) for own in ((singles, 16), (large, 1)))
        for _ in range(4):
            time.sleep(SOAK_SECONDS / 4 - 0.5)
            megabytes.append(f"{ours.megabytes():.0f}")
    return {
        "small requests": f"{small.result().requests_a_second * SOAK_SECONDS:,.0f}",
        "large ones": f"{big.result().requests_a_second * SOAK_SECONDS:,.0f}",
        "errors": small.result().errors + big.result().errors,
        "small: median": small.result().median,
        "small: slowest 1%": small.result().slowest_percent,
        "large: median": big.result().median,
        "MB at each quarter": ", ".join(megabytes),
    }


def run(bench: Bench) -> None:
    if not can_load(bench, ["imdb"]):
        return
    texts = bench.data.split("imdb", "test").sample(LARGE, 0).texts
    singles, large = bodies_of(bench, [[text] for text in texts[:BODIES]]), bodies_of(bench, [texts])
    with started("keysift", "serve", bench.trial(Keysift, "imdb").model_path) as ours:
        print_table(
            f"For {SOAK_SECONDS} s, single reviews on 16 connections beside {LARGE:,} at a time on another:",
            [soak_row(ours, singles, large)],
        )
