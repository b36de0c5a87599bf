"""Write rows in the format that a file's name asks for."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO, cast

from isal import igzip

from keysift.core.atomic import written_whole
from keysift.errors import KeysiftError
from keysift.files.readers import format_extension
from keysift.files.table import SheetOrigin, Table
from keysift.files.writers.extend_workbook import extend_workbook, own_extension
from keysift.files.writers.layout import OutputBatch, OutputLayout
from keysift.files.writers.write_csv import write_delimited
from keysift.files.writers.write_jsonl import write_jsonl
from keysift.files.writers.write_parquet import write_parquet
from keysift.files.writers.write_xlsx import check_fits_a_sheet, write_workbook

# A writer gets one part at least, if only an empty one.
Writer = Callable[[OutputLayout, Iterable[OutputBatch]], None]

_TO_STREAM: dict[str, Callable[[IO[bytes], OutputLayout, Iterable[OutputBatch]], None]] = {
    ".csv": partial(write_delimited, separator=","),
    ".tsv": partial(write_delimited, separator="\t"),
    ".jsonl": write_jsonl,
    ".ndjson": write_jsonl,
}
_TO_PATH = {".xlsx": write_workbook, ".parquet": write_parquet}


def returns_as_itself(path: Path, tables: Sequence[Table]) -> bool:
    """Whether `predict` writes this file as the workbook that it read, with columns added."""
    return len(tables) == 1 and own_extension(tables[0].origin) == path.suffix.lower()


def caveats(path: Path, tables: Sequence[Table]) -> list[str]:
    """What `predict` leaves behind of these tables when it writes this file."""
    if returns_as_itself(path, tables):
        return []
    notes = [table.caveat for table in tables if table.caveat]
    if len(tables) == 1 and path.suffix.lower() == ".xlsx" and own_extension(tables[0].origin):
        notes.append("To keep the whole workbook, with its macros, end the output's name in .xlsm.")
    return notes


def check_fits(path: Path, tables: Sequence[Table]) -> None:
    """Refuse at once the rows that this file's format cannot hold."""
    if returns_as_itself(path, tables):
        return
    if format_extension(path) == ".xlsm":
        raise KeysiftError(f"Only a single .xlsm workbook comes back as one. End the name {path} in .xlsx.")
    if format_extension(path) == ".xlsx":
        check_fits_a_sheet(batch for table in tables if not table.live for batch in table.batches())


def writer_for(path: Path, *, as_it_came: bool = False) -> Writer:
    """What writes this file, whole or not at all.

    `as_it_came` is for an output with every row of the input: a workbook then returns as itself, and a CSV
    file keeps its dialect. Call `check_fits` before writing.
    """
    extension, gzipped = format_extension(path), path.suffix.lower() == ".gz"
    is_path_format = extension in _TO_PATH or (as_it_came and extension == ".xlsm")
    if extension not in _TO_STREAM and (gzipped or not is_path_format):
        raise KeysiftError(
            f"Cannot tell the format of {path}. End its name in .csv, .tsv, .xlsx, .jsonl or .parquet."
        )

    def write(layout: OutputLayout, parts: Iterable[OutputBatch]) -> None:
        layout = layout if as_it_came else replace(layout, origin=None)
        with written_whole(path) as temporary:
            if isinstance(layout.origin, SheetOrigin) and own_extension(layout.origin) == extension:
                return extend_workbook(temporary, layout.origin, layout, parts)
            if extension in _TO_PATH:
                return _TO_PATH[extension](temporary, layout, parts)
            with (
                temporary.open("wb") as file,
                igzip.IGzipFile("", "wb", 1, file, mtime=0) if gzipped else nullcontext(file) as stream,
            ):
                _TO_STREAM[extension](cast(IO[bytes], stream), layout, parts)

    return write
