"""The tables of the page. Printing a cell trains it, unless it is stored or is not wanted."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from typing import Any

from benchmarks.markdown import Row, percent, print_table, times
from benchmarks.papers import cells
from benchmarks.papers.trials import SOURCES, SPARSE_SETS, PaperTrials
from benchmarks.trial_log import NotRunError, Result

SPEED = {"set": "amazon_cat", "method": "the speed of leham", "options": {}}


@dataclass(frozen=True)
class Tables:
    trials: PaperTrials
    wanted: list[str]  # patterns of SET/ROW

    def _result(self, work: Callable[..., Result], name: str, row: str, *arguments: Any) -> Result | None:
        is_wanted = any(fnmatch(f"{name}/{row}", pattern) for pattern in self.wanted)
        may_train = is_wanted and self.trials.data.holds(SOURCES.get(name, name))
        with suppress(NotRunError):
            return work(replace(self.trials, may_train=may_train), name, row, *arguments)
        return None

    def _cell(
        self, work: Callable[..., Result], name: str, row: str, *arguments: Any, key: str = "test"
    ) -> str:
        result = self._result(work, name, row, *arguments)
        return percent(result[key]) if result else "not run"

    def _across(self, work: Callable[..., Result], names: list[str], row: str) -> Row:
        return {name: self._cell(work, name, row) for name in names}

    def _length_rows(self) -> Iterator[Row]:
        for name, row, change in cells.TRAINING_LENGTHS:
            if result := self._result(cells.with_length, name, row, change):
                limit = "" if change.get("patience") == 0 else "at most "
                yield {
                    "set": name,
                    "model": row,
                    "epochs": f"{limit}{result['settings']['epochs']:g}{'' if change else ' (as above)'}",
                    "epoch kept": f"{result['settings']['best_epoch']:g}",
                    **{split: percent(result[split]) for split in ("training", "validation", "test")},
                }

    def _speed_rows(self) -> Iterator[Row]:
        with suppress(NotRunError):
            result = self.trials.log.result(SPEED, None)
            rates = {version: f"{result[version]:,.0f}" for version in ("keysift", "plain")}
            yield {"set": result["set"], **rates, "ratio": times(result["keysift"] / result["plain"])}

    def print_all(self) -> None:
        print_table(
            "Kotlyarova's models, test accuracy:",
            (
                {"model": row, "her figure": cells.KOTLYAROVA.get(row, "")}
                | self._across(cells.kotlyarova, ["imdb", "shuffled_imdb"], row)
                for row in [*cells.KOTLYAROVA, "sift"]
            ),
        )
        print_table(
            "Min's table 5.4, test accuracy:",
            (
                {"model": row}
                | dict(zip(("his products", "his binary"), cells.MIN.get(row, ("", "")), strict=True))
                | self._across(cells.mins, cells.MINS_SETS, row)
                for row in cells.MINS_ROWS
            ),
        )
        print_table(
            "The sparse sets, in which one or two sentences carry the label, test accuracy:",
            ({"model": row} | self._across(cells.mins, [*SPARSE_SETS], row) for row in cells.MINS_ROWS),
        )
        print_table(
            "LE-HAM with adaptive selection by its label list, test accuracy:",
            (
                {"label list": kind} | self._across(cells.leham, [*cells.MINS_SETS, *SPARSE_SETS], kind)
                for kind in cells.LABEL_LISTS
            ),
        )
        print_table(
            "Accuracy and agreement with people, on movie_rationales:",
            (
                {"model": row}
                | {
                    heading: self._cell(cells.rationales, "movie_rationales", row, key=key)
                    for heading, key in (("test accuracy", "test"), ("agreement", "agreement"))
                }
                for row in cells.RATIONALES_ROWS
            ),
        )
        print_table(
            'Accuracy with shorter and longer training. "training" is on 1,000 rows of the training split, '
            "some of which were held out:",
            self._length_rows(),
        )
        print_table(
            f'"{cells.MINILM_ROW}" with five seeds, test accuracy:',
            (
                {"set": name, "training": recipe}
                | {
                    f"seed {seed}": self._cell(cells.with_seed, name, cells.MINILM_ROW, recipe, seed)
                    for seed in cells.SEEDS
                }
                for name in cells.LONG_SETS
                for recipe in cells.RECIPES
            ),
        )
        print_table(
            "LE-HAM's training, in texts a second on one thread, in batches of 100 texts of like length. The "
            "plain version follows the paper's equations, and is the tests' oracle:",
            self._speed_rows(),
        )
