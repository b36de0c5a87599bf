"""How much reading it takes to find 95% of a screening set's positives, against ASReview's default model.

python -m benchmarks.labelling.finding DATA_FOLDER --asreview VENV/bin/python
"""

import argparse
import json
import math
import subprocess
import tempfile
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import numpy as np

import keysift
from benchmarks.data import SCREENING_SETS, DataFolder
from benchmarks.markdown import Row, percent, print_table
from benchmarks.remembering import remembered_encodings

RECALL, SOUGHT, OTHER = 0.95, "include", "exclude"
# The subject of each review, as someone who starts it would type it.
KEYWORDS = {
    "screen_kitchenham": ["systematic literature review", "software engineering"],
    "screen_nagtegaal": ["nudging", "healthcare professionals", "evidence-based medicine"],
}


class Search(NamedTuple):
    read_for_recall: int | None  # None if it stopped before that
    read_at_stop: int
    recall_at_stop: float
    count_held: bool


def pooled(data: DataFolder, name: str) -> dict[str, str]:
    train, test = data.train_and_test(name)
    return dict(zip(train.texts + test.texts, train.labels + test.labels, strict=True))


def start_of(is_positive: np.ndarray, seed: int) -> list[int]:
    """One positive and one negative."""
    chance = np.random.default_rng(seed)
    return [int(chance.choice(np.flatnonzero(kind))) for kind in (is_positive, ~is_positive)]


def search(truth: dict[str, str], start: list[int], keywords: list[str], seed: int) -> Search:
    known = [label if row in start else None for row, label in enumerate(truth.values())]
    read = [label for label in known if label]

    def ask(texts: list[str]) -> list[str]:
        read.extend(truth[text] for text in texts)
        return read[-len(texts) :]

    hints = {SOUGHT: keywords, OTHER: []}
    project = keysift.label(list(truth), ask, hints, None, labels=known, find=SOUGHT, seed=seed, threads=1)
    found, positives = np.cumsum(np.array(read) == SOUGHT), list(truth.values()).count(SOUGHT)
    enough, count = np.flatnonzero(found >= RECALL * positives), project.counts[SOUGHT]
    needed = int(enough[0]) + 1 if len(enough) else None
    return Search(needed, len(read), found[-1] / positives, count.low <= positives <= count.high)


def asreview_reads(python: str, texts: list[str], is_positive: np.ndarray, starts: list) -> list[int]:
    wanted = math.ceil(RECALL * is_positive.sum())
    task = {"texts": texts, "is_positive": is_positive.tolist(), "starts": starts, "wanted": wanted}
    command = [python, "-I", Path(__file__).with_name("asreview_peer.py")]
    return json.loads(subprocess.check_output(command, input=json.dumps(task), text=True))


def spread(counts: list[int]) -> str:
    return f"{mean(counts):,.0f} ({min(counts):,} to {max(counts):,})"


def rows_of(data: DataFolder, name: str, seeds: range, asreview: str | None) -> list[Row]:
    truth = pooled(data, name)
    is_positive = np.array(list(truth.values())) == SOUGHT
    starts, rows = [start_of(is_positive, seed) for seed in seeds], []
    runs = len(seeds)
    ways = {
        "one yes, one no": (starts, []),
        "keywords": ([[]] * runs, KEYWORDS[name]),
        "nothing": ([[]] * runs, []),
    }
    for way, (own_starts, keywords) in ways.items():
        searches = [
            search(truth, start, keywords, seed) for seed, start in zip(seeds, own_starts, strict=True)
        ]
        has_peer = asreview and own_starts is starts
        rows.append(
            {
                "set": name,
                "start": way,
                "keysift": spread([one.read_for_recall or len(truth) for one in searches]),
                "ASReview": spread(asreview_reads(asreview, list(truth), is_positive, starts))
                if has_peer
                else "",
                "safe to stop": spread([one.read_at_stop for one in searches]),
                "lowest recall then": percent(min(one.recall_at_stop for one in searches)),
                "count held": f"{sum(one.count_held for one in searches)} of {runs}",
            }
        )
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=100, help="the design was chosen on lower ones")
    parser.add_argument("--asreview", help="the Python of an environment that has asreview")
    parser.add_argument("--encodings", type=Path, help="a folder that keeps the encoder's vectors")
    given = parser.parse_args()
    data, seeds = DataFolder(given.data), range(given.first_seed, given.first_seed + given.runs)
    with tempfile.TemporaryDirectory() as scratch, remembered_encodings(given.encodings or Path(scratch)):
        print_table(
            f"Texts read to find {RECALL:.0%} of the positives: mean and range of {given.runs} runs:",
            (row for name in SCREENING_SETS for row in rows_of(data, name, seeds, given.asreview)),
        )


if __name__ == "__main__":
    main()
