"""Add a model's columns to every row of some files, with reading, labelling and writing overlapped."""

from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import closing
from threading import Event
from time import perf_counter

import polars as pl

from keysift.core.phrasing import counted
from keysift.core.progress import Progress
from keysift.files.input_files import InputFiles
from keysift.files.table import TableBatch
from keysift.files.writers import Writer
from keysift.files.writers.layout import Outgrown, OutputBatch, OutputLayout

Labeller = Callable[[pl.Series], pl.DataFrame]  # texts -> the columns to add

# A slow model could take minutes for a whole batch, with no progress and no answer to Ctrl-C.
_STEP_SECONDS, _FEWEST_ROWS_A_STEP = 2.0, 200


def has_text(texts: pl.Series) -> pl.Series:
    return texts.str.contains(r"\S").fill_null(False)


def labelled_where_text(labeller: Labeller, texts: pl.Series) -> pl.DataFrame:
    """For a row with no text, the lists of evidence are empty and all else is null."""
    added, is_text = labeller(texts), has_text(texts)
    if is_text.all():
        return added
    return added.select(
        pl.when(is_text)
        .then(name)
        .otherwise(pl.lit([], dtype) if dtype == pl.List and name not in ("predicted", "label") else None)
        for name, dtype in added.schema.items()
    )


def without_text_note(rows: int) -> str:
    return f"Left {counted(rows, 'row')} with no text unlabelled."


class Annotation:
    """One pass over the files, and how far it has come."""

    def __init__(self, labeller: Labeller, layout: OutputLayout, progress: Progress) -> None:
        self._labeller, self._layout, self._progress = labeller, layout, progress
        self._step_rows, self._share_done, self._stopped = _FEWEST_ROWS_A_STEP, 0.0, Event()
        self.rows = self.unsure = self.without_text = 0

    def run(self, files: InputFiles, write: Writer) -> "Annotation":
        with closing(self._batches(files)) as batches:
            write(self._layout, batches)
        return self

    def _batches(self, files: InputFiles) -> Generator[OutputBatch, None, None]:
        # The kernels release the GIL: one batch is labelled while the next is read and the last is written.
        ahead = 0 if files.is_live else 1
        pending: deque[Future[OutputBatch]] = deque()
        pool = ThreadPoolExecutor(1)
        try:
            for batch, texts in files.texts():
                pending.append(pool.submit(self._labelled, batch, texts))
                if len(pending) > ahead:
                    yield pending.popleft().result()
            if pending:
                yield pending.pop().result()
            elif not self.rows:  # a file of no rows still gets its header
                yield self._labelled(TableBatch.empty(), pl.Series(dtype=pl.String))
        finally:
            self._stopped.set()
            pool.shutdown(cancel_futures=True)

    def _labelled(self, batch: TableBatch, texts: pl.Series) -> OutputBatch:
        """Label a batch in steps, each sized by how long the last one took."""
        steps: list[pl.DataFrame] = []
        share_a_row = (batch.share_read - self._share_done) / max(len(texts), 1)
        while len(texts) or not steps:
            if self._stopped.is_set():
                raise CancelledError
            started = perf_counter()
            added = labelled_where_text(self._labeller, texts[: self._step_rows])
            rows_a_second = len(added) / (perf_counter() - started)
            self._step_rows = max(int(rows_a_second * _STEP_SECONDS), _FEWEST_ROWS_A_STEP)
            steps.append(added)
            texts = texts[len(added) :]
            self.rows += len(added)
            if "predicted" in added:  # a project's sheet has other columns
                self.unsure += int(added["unsure"].sum())
                self.without_text += added["predicted"].null_count()
            self._share_done += share_a_row * len(added)
            self._progress(f"Labelling, {self.rows:,} rows done", self._share_done, 1)
        self.without_text -= len(batch.header_rows)  # they have a note of their own
        return OutputBatch(batch, pl.concat(steps, rechunk=True).rename(self._layout.added_name))


def annotate(
    files: InputFiles, labeller: Labeller, write: Writer, *, can_restart: bool, progress: Progress
) -> Annotation:
    """Write one row for each input row, in order."""
    # Nearly always the first rows show every column and type, so only the other files are read twice.
    try:
        return Annotation(labeller, files.layout, progress).run(files, write)
    except Outgrown:
        if not can_restart:
            raise
    layout = files.layout.with_columns_of(batch for batch, _ in files.texts())
    return Annotation(labeller, layout, progress).run(files, write)
