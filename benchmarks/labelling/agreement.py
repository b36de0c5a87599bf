"""How often a sheet has the wanted agreement when the loop stops, with a noisy stand-in for an LLM."""

from collections.abc import Iterator

import numpy as np

from benchmarks.data import Split
from benchmarks.labelling.person import Person
from benchmarks.markdown import Row, percent
from keysift import Project
from keysift.workflows.labelling.llm_loop import likely_least

SETS, SEEDS = ["ag_news", "amazon_cat"], range(1, 7)
WANTED, LEARNT, LAST = (0.85, 0.9, 0.95), 400, 3200


def one_run(pile: Split, wrong: float, seed: int) -> Iterator[tuple[float, ...]]:
    """After each batch of least sure texts: the calls, the true agreement, and the two rules' figures."""
    noisy = dict(zip(pile.texts, Person(pile, wrong, seed)(pile.texts), strict=True))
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


def rows(piles: list[Split], wrong: float) -> Iterator[Row]:
    runs = [np.array(list(one_run(pile, wrong, seed))) for pile in piles for seed in SEEDS]
    for wanted in WANTED if runs else ():
        for rule, column in (("the estimate", 2), ("with the margin", 3)):
            ends = np.array([next((at for at in run if at[column] >= wanted), run[-1]) for run in runs])
            yield {
                "wanted": percent(wanted),
                "stops by": rule,
                "mean calls": f"{ends[:, 0].mean():,.0f}",
                "reached": f"{(ends[:, 1] >= wanted).sum()} of {len(runs)}",
                "lowest": percent(ends[:, 1].min()),
            }
