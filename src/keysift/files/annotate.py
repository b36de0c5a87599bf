"""Add a model's columns to every row of some files, with reading, labelling and writing overlapped."""

from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from keysift.core.names import name_key
from keysift.core.progress import Progress
from keysift.files.cells import common_types, type_of
from keysift.files.column_roles import ColumnRoles, open_tables
from keysift.files.columns import TEXT, choose_columns, texts_of
from keysift.files.table import ReadOptions, Table, TableBatch, headings_of
from keysift.files.writers import Writer
from keysift.files.writers.layout import Outgrown, OutputBatch, OutputLayout

Labeller = Callable[[pl.Series], pl.DataFrame]  # texts -> the columns to add
_Started = tuple[TableBatch, list[Future[pl.DataFrame]]]
_SLOW_ROWS = 500  # at once: a whole batch could take minutes, with no progress and no answer to Ctrl-C


@dataclass(slots=True)
class LabellingCounts:
    """How far the work has come."""

    rows: int = 0
    unsure: int = 0
    share: float = 0


class InputFiles:
    """Files that are open for labelling."""

    def __init__(
        self, paths: Sequence[Path], options: ReadOptions, given: ColumnRoles, remembered: ColumnRoles
    ) -> None:
        self._source = given.over(remembered)
        self.tables = open_tables(paths, options, self._source)
        self.is_live = self.tables[0].live
        self.text_columns = [
            choose_columns(table, TEXT, given.text, remembered.text) for table in self.tables
        ]
        headings, self.renamed = _merged_columns(self.tables)
        self.layout = OutputLayout(
            headings,
            from_spreadsheet=any(table.from_spreadsheet for table in self.tables),
            label_separator=self._source.label_separator,
        )

    def label(
        self, labeller: Labeller, write: Writer, *, can_restart: bool, progress: Progress, slow: bool = False
    ) -> LabellingCounts:
        """Write one row for each input row, in order."""

        def attempt(layout: OutputLayout) -> LabellingCounts:
            tally = LabellingCounts()
            with closing(self._parts(labeller, layout, tally, progress, slow)) as parts:
                write(layout, parts)
            return tally

        # Nearly always the first rows show every column and type, so only the other files are read twice.
        try:
            return attempt(self.layout)
        except Outgrown:
            if not can_restart:
                raise
        return attempt(self._surveyed(self.layout))

    def texts(self) -> Iterator[tuple[TableBatch, pl.Series]]:
        """Every batch, under the output's column names, with its texts."""
        for index, (table, renamed) in enumerate(zip(self.tables, self.renamed, strict=True)):
            for batch in table.batches():
                columns = {renamed.get(name, name): column for name, column in batch.columns.items()}
                share = (index + batch.share_read) / len(self.tables)
                yield (
                    replace(batch, columns=columns, share_read=share),
                    texts_of(batch, self.text_columns[index]),
                )

    def _surveyed(self, layout: OutputLayout) -> OutputLayout:
        types: dict[str, pl.DataType] = {}
        for batch, _ in self.texts():
            types = common_types(types, {name: type_of(column) for name, column in batch.columns.items()})
        new = [name for name in types if name not in layout.headings]
        return replace(layout, headings=layout.headings | headings_of(new), types=types)

    def _parts(
        self, labeller: Labeller, layout: OutputLayout, tally: LabellingCounts, progress: Progress, slow: bool
    ) -> Generator[OutputBatch, None, None]:
        def started(batch: TableBatch, texts: pl.Series) -> _Started:
            count = max(len(texts), 1)
            step = _SLOW_ROWS if slow else count
            return batch, [pool.submit(labeller, texts[at : at + step]) for at in range(0, count, step)]

        def finished(batch: TableBatch, results: list[Future[pl.DataFrame]]) -> OutputBatch:
            added, share_a_step = [], (batch.share_read - tally.share) / len(results)
            for result in results:
                added.append(result.result())
                tally.rows += len(added[-1])
                tally.unsure += int(added[-1]["unsure"].sum())
                tally.share += share_a_step
                progress(f"Labelling, {tally.rows:,} rows done", tally.share, 1)
            return OutputBatch(batch, pl.concat(added, rechunk=slow).rename(layout.added_name))

        # The kernels release the GIL: one batch is labelled while the next is read and the last is written.
        ahead = 0 if self.is_live else 1
        pending: list[_Started] = []
        pool = ThreadPoolExecutor(1)
        try:
            for batch, texts in self.texts():
                pending.append(started(batch, texts))
                if len(pending) > ahead:
                    yield finished(*pending.pop(0))
            if not pending and not tally.rows:  # a file of no rows still gets its header
                pending.append(started(TableBatch({}, "", [], 1.0), pl.Series(dtype=pl.String)))
            for last in pending:
                yield finished(*last)
        finally:
            pool.shutdown(cancel_futures=True)


def _merged_columns(tables: Sequence[Table]) -> tuple[dict[str, str], list[dict[str, str]]]:
    """The columns of all tables, and for each table those that another spelt first in a different way."""
    headings: dict[str, str] = {}
    renamed = []
    for table in tables:
        spare = {name_key(name): name for name in headings if name not in table.headings}
        new = [name for name in table.headings if name not in headings]
        renamed.append({name: spare.pop(name_key(name)) for name in new if name_key(name) in spare})
        headings |= {name: table.headings[name] for name in new if name not in renamed[-1]}
    return headings, renamed
