"""Measure the finished sheet when an LLM, or a noisy stand-in for one, answers a part of the rows."""

import argparse
import warnings
from collections.abc import Iterator
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

from threadpoolctl import threadpool_limits

import keysift
from benchmarks.data import DataFolder, Split
from benchmarks.labelling.curve import PILE
from benchmarks.labelling.person import Person
from benchmarks.labelling.stand_in import ChatReply, ChatRequest, chat_server, completion
from benchmarks.learning.draws import shuffled_splits
from benchmarks.markdown import Row, percent, print_table
from benchmarks.remembering import remembered_encodings
from keysift.workflows.labelling.figures.estimates import Estimate

SETS = ["ag_news", "amazon_cat", "imdb"]
WRONG, SHARES = 0.1, (0.2, 0.3, 0.4, 0.6, 0.8)
SHORT = 250  # characters


def share_same(some: list, others: list) -> float:
    return mean(str(one) == str(other) for one, other in zip(some, others, strict=True))


def interval(figure: Estimate | None) -> str:
    return f"{percent(figure.estimate)} ({percent(figure.low)} to {percent(figure.high)})" if figure else ""


def stand_in_rows(name: str, pile: Split, seed: int) -> Iterator[Row]:
    """The default run, and then the same project with more budget until it is as right as the stand-in."""

    def opening(text: str) -> str:
        return "".join(text.split())[:2000]  # a long text is cut before it is sent

    by_opening = dict(zip(map(opening, pile.texts), Person(pile, WRONG, seed)(pile.texts), strict=True))
    noisy = [by_opening[opening(text)] for text in pile.texts]

    def answer(request: ChatRequest) -> ChatReply:
        return completion({"label": str(by_opening[opening(request.text)]), "quote": ""})

    with chat_server(answer) as url, TemporaryDirectory() as folder:
        # One call at a time, so that the answers come in the same order in each run.
        ask, calls = keysift.llm("stand-in", url, sorted(set(pile.labels)), parallel=1), 0
        for share, agreement in [(SHARES[0], None), *((share, 1.0) for share in SHARES)]:
            if (budget := round(share * len(pile.texts))) <= calls:
                continue
            options = {"project": Path(folder, "project"), "agreement": agreement, "seed": seed, "threads": 1}
            project = keysift.label(pile.texts, ask, budget=budget, **options)
            sheet, calls = project.to_polars()["label"].to_list(), project.llm_usage.replies
            right, wanted = share_same(sheet, pile.labels), share_same(noisy, pile.labels)
            yield {
                "set": name,
                "run": "least sure" if agreement else "default",
                "calls": f"{calls:,}",
                "share of rows": percent(calls / len(sheet)),
                "sheet right": percent(right),
                "stand-in right": percent(wanted),
                "sheet agrees": percent(share_same(sheet, noisy)),
                "expected to agree": interval(project.sheet_agreement),
            }
            if right >= wanted and share * len(pile.texts) <= calls:
                return


def real_row(name: str, pile: Split, given: argparse.Namespace) -> Row:
    ask = keysift.llm(given.model, given.url, sorted(set(pile.labels)), parallel=1)
    project = keysift.label(pile.texts, ask, budget=given.budget, project=given.project, threads=1)
    answers, usage = project.answers(limit=len(pile.texts), skipped=False).answers, project.llm_usage
    truth = [pile.labels[project.rows_of(answer.text)[0]] for answer in answers]
    return {
        "set": name,
        "answers": str(len(answers)),
        "failed calls": ", ".join(f"{kind}: {count}" for kind, count in usage.failures.items()) or "0",
        "with a true quote": str(sum(bool(answer.quotes) for answer in answers)),
        "LLM right": percent(share_same([answer.labels[0] for answer in answers], truth)),
        "sheet right": percent(share_same(project.to_polars()["label"].to_list(), pile.labels)),
        "agreement": interval(project.agreement),
        "tokens": f"{usage.input_tokens + usage.output_tokens:,}",
    }


def rows(data: DataFolder, given: argparse.Namespace) -> Iterator[Row]:
    for name in filter(data.holds, given.sets):
        pile = shuffled_splits(data, name)[0].take(range(PILE))
        if given.url:
            short = pile.take([row for row, text in enumerate(pile.texts) if len(text) <= SHORT])
            print(f"{name} has {len(short.texts):,} short texts.\n")
            yield real_row(name, short, given)
        else:
            yield from stand_in_rows(name, pile, given.seed)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.labelling.llm", description=__doc__)
    add = parser.add_argument
    add("data", type=Path, metavar="DATA_FOLDER")
    add("--sets", nargs="+", choices=SETS, default=SETS)
    add("--seed", type=int, default=0, help="of the stand-in's runs")
    add("--url", help="a real server, which is asked about short texts in place of the stand-in")
    add("--model", default="default")
    add("--budget", type=int, default=120, help="for the real server")
    add("--project", type=Path, help="a file that keeps the real server's answers between runs, for one set")
    add("--encodings", type=Path, help="a folder that keeps the encoder's work between runs")
    given = parser.parse_args()
    with (
        TemporaryDirectory() as scratch,
        threadpool_limits(1),
        remembered_encodings(given.encodings or Path(scratch)),
        warnings.catch_warnings(action="ignore", category=keysift.KeysiftWarning),
    ):
        print_table("Shares are in percent:", rows(DataFolder(given.data), given))


if __name__ == "__main__":
    main()
