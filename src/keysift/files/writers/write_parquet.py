"""Parquet, written a row group at a time."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import chain
from pathlib import Path
from queue import Full, Queue

import polars as pl
from polars.io.plugins import register_io_source

from keysift.core.phrasing import listed
from keysift.core.text_file import BATCH_CHARACTERS
from keysift.errors import warn
from keysift.files.cells import MIXED, as_type, common_type, common_types, type_of
from keysift.files.writers.layout import Outgrown, OutputBatch, OutputLayout


def write_parquet(path: Path, layout: OutputLayout, parts: Iterable[OutputBatch]) -> None:
    frames = _frames(layout, layout.checked(parts))
    first = next(frames)
    # Polars pulls frames on its own threads. The queue keeps reading, its errors and Ctrl-C on this one.
    waiting: Queue[pl.DataFrame | None] = Queue(maxsize=1)

    def source(*_: object) -> Iterator[pl.DataFrame]:
        while (frame := waiting.get()) is not None:
            yield frame

    def hand_over(frame: pl.DataFrame | None) -> None:
        while not sink.done():
            with suppress(Full):
                return waiting.put(frame, timeout=0.05)

    with ThreadPoolExecutor(1) as pool:
        sink = pool.submit(
            register_io_source(source, schema=first.schema).sink_parquet,
            path,
            compression="zstd",
            compression_level=1,
            row_group_size=max(1, int(2 * BATCH_CHARACTERS * len(first) / max(first.estimated_size(), 1))),
        )
        try:
            for frame in chain([first], frames):
                hand_over(frame)
                if sink.done():
                    break
        finally:
            hand_over(None)
            with suppress(Full):  # a sink that failed may have left its source waiting
                waiting.put_nowait(None)
    try:
        sink.result()
    except pl.exceptions.PolarsError as error:  # how Polars reports a full disk
        raise OSError(str(error).partition("\n")[0]) from error


def _frames(layout: OutputLayout, parts: Iterable[OutputBatch]) -> Iterator[pl.DataFrame]:
    """Each part in the types of the first, or in those of all rows if they are known."""
    types: dict[str, pl.DataType] = {}
    for part in parts:
        columns = {name: part.rows.column(name) for name in layout.headings}
        found = {name: type_of(column) for name, column in columns.items()}
        if not types:
            types = common_types(layout.types, found)
            types |= {name: pl.String() for name, dtype in types.items() if dtype == pl.Null}
        for name, dtype in found.items():
            if not layout.types and common_type(types[name], dtype) != types[name]:
                raise Outgrown(part.rows, name)
        yield pl.DataFrame({name: as_type(columns[name], types[name]) for name in columns}).hstack(part.added)
    if mixed := [name for name, dtype in types.items() if dtype == MIXED]:
        warn(
            f"Parquet has one type for a column, so the mixed values of {listed(mixed)} are written as text."
        )
