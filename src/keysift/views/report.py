"""The report: labelled texts with their evidence, as one page."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, repeat
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from keysift.files.cells import cell_text, is_blank, values_of
from keysift.files.table import Batch, Progress
from keysift.views.cards import EXPLAINED_AT_ONCE, Cards, Facts
from keysift.views.html import labels_of
from keysift.views.pages import render_page
from keysift.views.terminal import shortened

if TYPE_CHECKING:
    from keysift.explain.explanation import Explanation
    from keysift.files.labelling import Unlabelled
    from keysift.model import Model

_MOST_COLUMNS = 20


class ReportPage:
    """Every row is counted, and the first are shown."""

    def __init__(self, source: str = "") -> None:
        self.cards, self.rows, self.unsure = Cards(), 0, 0
        self._source = source
        self._counts: Counter[str | None] = Counter()  # None for no label
        self._groups: dict[str | None, str] = {}

    def count(self, results: pl.DataFrame) -> None:
        self.rows += len(results)
        self.unsure += int(results["unsure"].sum())
        self._counts.update(chain.from_iterable(map(_names, map(labels_of, results["predicted"].to_list()))))

    def show(self, explanations: Iterable["Explanation"], facts: Iterable[Facts] = ()) -> None:
        for explanation, own in zip(explanations, chain(facts, repeat(())), strict=False):
            if self.cards.is_full:
                return
            self.cards.add(len(self.cards), explanation, map(self._group, _names(explanation.by_label)), own)

    def _group(self, label: str | None) -> str:
        return self._groups.setdefault(label, f"label{len(self._groups)}")

    def render(self) -> str:
        return render_page(
            "report.html",
            source=self._source,
            rows=self.rows,
            unsure=self.unsure,
            labels=[(self._group(label), label, count) for label, count in self._counts.most_common()],
            cards=self.cards,
        )


def _names(labels: Iterable[object]) -> Sequence[str | None]:
    return [str(label) for label in labels] or [None]


def _other_cells(batch: Batch, files: "Unlabelled", rows: slice) -> list[Facts]:
    """The filled cells of each row, but for its text."""
    texts = {
        renamed.get(name, name)
        for names, renamed in zip(files.text_columns, files.renamed, strict=True)
        for name in names
    }
    names = [name for name in batch.columns if name not in texts][:_MOST_COLUMNS]
    headings = [shortened(files.layout.headings.get(name) or name) for name in names]
    return [
        [
            (heading, shortened(cell_text(cell)))
            for heading, cell in zip(headings, cells, strict=True)
            if not is_blank(cell)
        ]
        for cells in zip(*(values_of(batch.columns[name][rows]) for name in names), strict=True)
    ]


def report_of_files(
    model: "Model", files: "Unlabelled", counts: dict[str, Any], threads: int | None, progress: Progress
) -> ReportPage:
    """`counts` are options of `explain`."""
    page = ReportPage(", ".join(Path(table.name).name for table in files.tables))
    for batch, texts in files.texts():
        done = 0
        while done < len(texts):
            if page.cards.is_full:
                found = model.explain(texts[done:], sentences=0, keywords=0, threads=threads)
            else:
                rows = slice(done, done + EXPLAINED_AT_ONCE)
                found = model.explain(texts[rows], against=True, threads=threads, **counts)
                page.show(found, _other_cells(batch, files, rows))
            page.count(found.to_polars(text=False))
            done += len(found)
        progress(f"Labelling, {page.rows:,} rows done", batch.share_read, 1)
    return page
