"""This part runs the labelling loop on 4,000 training texts, with a stand-in for an LLM as the labeller.

The stand-in is a server on loopback that gives the true labels with 10% random noise. Random noise flatters
keysift: a real LLM's mistakes follow a pattern, which the model learns too. One
[run with a real, small LLM](../README.md#figures-that-the-command-cannot-make-again) is kept apart.

**The sheet.** The default run has a budget of a fifth of the rows, and may stop early. The same project then
goes on with `agreement=1`, which asks the least sure rows, until the finished sheet is as right as the
stand-in is on every row. Each set has one run.

**When `agreement` stops.** The loop runs six times each on ag_news and amazon_cat. After 400 answers it asks
the least sure rows, 200 at a time. Its estimate of agreement rests on about 100 random texts and is noisy, so
keysift stops only with a margin. The table compares that rule with stopping by the estimate itself.
"""

from collections.abc import Iterator
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import keysift
from benchmarks.bench import Bench
from benchmarks.data import Split
from benchmarks.labelling import agreement
from benchmarks.labelling.person import Person
from benchmarks.labelling.piles import pile_of
from benchmarks.labelling.stand_in import ChatReply, ChatRequest, chat_server, completion
from benchmarks.markdown import Row, percent, print_table
from keysift.workflows.labelling.figures.estimates import Estimate

SETS = ["ag_news", "amazon_cat", "imdb"]
WRONG, SHARES = 0.1, (0.2, 0.3, 0.4, 0.6, 0.8)


def share_same(some: list, others: list) -> float:
    return mean(str(one) == str(other) for one, other in zip(some, others, strict=True))


def interval(figure: Estimate | None) -> str:
    return f"{percent(figure.estimate)} ({percent(figure.low)} to {percent(figure.high)})" if figure else ""


def stand_in_rows(name: str, pile: Split) -> Iterator[Row]:
    """The default run, and then the same project with more budget until it is as right as the stand-in."""

    def opening(text: str) -> str:
        return "".join(text.split())[:2000]  # a long text is cut before it is sent

    by_opening = dict(zip(map(opening, pile.texts), Person(pile, WRONG)(pile.texts), strict=True))
    noisy = [by_opening[opening(text)] for text in pile.texts]

    def answer(request: ChatRequest) -> ChatReply:
        return completion({"label": str(by_opening[opening(request.text)]), "quote": ""})

    with chat_server(answer) as url, TemporaryDirectory() as folder:
        # One call at a time, so that the answers come in the same order in each run.
        ask, calls = keysift.llm("stand-in", url, sorted(set(pile.labels)), parallel=1), 0
        for share, wanted_agreement in [(SHARES[0], None), *((share, 1.0) for share in SHARES)]:
            if (budget := round(share * len(pile.texts))) <= calls:
                continue
            options = {
                "project": Path(folder, "project"),
                "agreement": wanted_agreement,
                "seed": 0,
                "threads": 1,
            }
            project = keysift.label(pile.texts, ask, budget=budget, **options)
            sheet, calls = project.to_polars()["label"].to_list(), project.llm_usage.replies
            right, wanted = share_same(sheet, pile.labels), share_same(noisy, pile.labels)
            yield {
                "set": name,
                "run": "least sure" if wanted_agreement else "default",
                "calls": f"{calls:,}",
                "share of rows": percent(calls / len(sheet)),
                "sheet right": percent(right),
                "stand-in right": percent(wanted),
                "sheet agrees": percent(share_same(sheet, noisy)),
                "expected to agree": interval(project.sheet_agreement),
            }
            if right >= wanted and share * len(pile.texts) <= calls:
                return


def run(bench: Bench) -> None:
    piles = {name: pile_of(bench.data, name) for name in bench.among(SETS)}
    rows = (row for name, pile in piles.items() for row in stand_in_rows(name, pile))
    print_table("The sheet, with shares in percent:", rows)
    print_table(
        "When `agreement` stops, with agreement in percent:",
        agreement.rows([piles[name] for name in bench.among(agreement.SETS)], WRONG),
    )
