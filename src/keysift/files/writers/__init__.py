"""Write rows in the format that a file's name asks for."""

from collections.abc import Callable, Iterable
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import IO, cast

from isal import igzip

from keysift.core.atomic import written_whole
from keysift.errors import KeysiftError
from keysift.files.readers import format_extension
from keysift.files.table import Table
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


def check_fits(path: Path, tables: Iterable[Table]) -> None:
    """Refuse at once the rows that this file's format cannot hold."""
    if format_extension(path) == ".xlsx":
        check_fits_a_sheet(batch for table in tables if not table.live for batch in table.batches())


def writer_for(path: Path) -> Writer:
    """What writes this file, whole or not at all."""
    extension, gzipped = format_extension(path), path.suffix.lower() == ".gz"
    if extension not in _TO_STREAM and (gzipped or extension not in _TO_PATH):
        raise KeysiftError(
            f"Cannot tell the format of {path}. End its name in .csv, .tsv, .xlsx, .jsonl or .parquet."
        )

    def write(layout: OutputLayout, parts: Iterable[OutputBatch]) -> None:
        with written_whole(path) as temporary:
            if extension in _TO_PATH:
                return _TO_PATH[extension](temporary, layout, parts)
            with (
                temporary.open("wb") as file,
                igzip.IGzipFile("", "wb", 1, file, mtime=0) if gzipped else nullcontext(file) as stream,
            ):
                _TO_STREAM[extension](cast(IO[bytes], stream), layout, parts)

    return write
