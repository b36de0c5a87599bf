"""How often a sheet has the wanted agreement when the loop stops, with a noisy stand-in for an LLM."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.data import DataFolder, Split
from benchmarks.labelling.curve import PILE
from benchmarks.labelling.llm import WRONG
from benchmarks.labelling.person import Person
from benchmarks.learning.draws import shuffled_splits
from benchmarks.markdown import Row, percent, print_table
from benchmarks.remembering import remembered_encodings
from keysift import Project
from keysift.workflows.labelling.llm_loop import likely_least

WANTED, LEARNT, LAST = (0.85, 0.9, 0.95), 400, 3200


def one_run(pile: Split, seed: int) -> Iterator[tuple[float, ...]]:
    """After each batch of least sure texts: the calls, the true agreement, and the two rules' figures."""
    noisy = dict(zip(pile.texts, Person(pile, WRONG, seed)(pile.texts), strict=True))
    names = sorted(set(pile.labels))
    project = Project.open(None, pile.texts, keywords={name: [] for name in names}, seed=seed, threads=1)
    given = np.array([noisy[project.text(number)] for number in range(project.status().texts)])
    while project.answered < LAST:
        numbers = np.array(project.next_texts(100) if project.answered < LEARNT else project.least_sure(200))
        for name in names:
            project.answer(numbers[given[numbers] == name], name, by="llm")
        if project.answered >= LEARNT:
            # The sheet's labels, without the time that its key sentences take.
            sheet, expected = (
                np.array(names)[project._final_labels().given.argmax(1)],
                project.sheet_agreement,
            )
            yield project.answered, np.mean(sheet == given), expected.estimate, likely_least(expected)


def rows(runs: list[np.ndarray]) -> Iterator[Row]:
    for wanted in WANTED:
        for rule, column in (("the estimate", 2), ("with the margin", 3)):
            ends = np.array([next((at for at in run if at[column] >= wanted), run[-1]) for run in runs])
            yield {
                "wanted": percent(wanted),
                "stops by": rule,
                "calls": f"{ends[:, 0].mean():,.0f}",
                "reached": f"{(ends[:, 1] >= wanted).sum()} of {len(runs)}",
                "lowest": percent(ends[:, 1].min()),
            }


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.labelling.agreement", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA_FOLDER")
    parser.add_argument("--sets", nargs="+", default=["ag_news", "amazon_cat"])
    parser.add_argument("--seeds", type=int, default=6)
    parser.add_argument("--encodings", type=Path, help="a folder that keeps the encoder's work between runs")
    given = parser.parse_args()
    piles = [shuffled_splits(DataFolder(given.data), name)[0].take(range(PILE)) for name in given.sets]
    with (
        TemporaryDirectory() as scratch,
        threadpool_limits(1),
        remembered_encodings(given.encodings or Path(scratch)),
    ):
        seeds = range(1, given.seeds + 1)
        runs = [np.array(list(one_run(pile, seed))) for pile in piles for seed in seeds]
    print_table("Agreement is in percent:", rows(runs))


if __name__ == "__main__":
    main()
