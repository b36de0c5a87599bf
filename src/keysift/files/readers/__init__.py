"""Open any kind of table that keysift reads."""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from pathlib import Path

from keysift.core.names import name_key
from keysift.core.text_file import in_batches, known_encoding, open_text, reading
from keysift.errors import KeysiftError
from keysift.files.readers.header import CERTAIN, SAMPLE_ROWS
from keysift.files.readers.read_csv import find_shape, read_delimited
from keysift.files.readers.read_folder import files_in, read_folder
from keysift.files.readers.read_json import read_json
from keysift.files.readers.read_lines import LABEL_PREFIX, read_fasttext, read_lines, read_standard_input
from keysift.files.readers.read_parquet import read_parquet
from keysift.files.readers.read_workbook import read_workbook
from keysift.files.table import ReadOptions, Table

Reader = Callable[[Path, ReadOptions], Table]

_READERS: dict[str, Reader] = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".psv"], read_delimited),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], read_json),
    **dict.fromkeys([".parquet", ".pq"], read_parquet),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], read_workbook),
}
# Any other extension is taken for text: fastText's files are called .train, .valid or anything else.
_ARCHIVES = {".zip", ".tar", ".tgz", ".bz2", ".xz", ".zst", ".7z", ".rar"}
_DOCUMENTS = {".pdf", ".doc", ".docx", ".rtf", ".numbers", ".html", ".xml"}
_NOT_READ = _ARCHIVES | _DOCUMENTS | {".feather", ".arrow", ".pkl", ".sqlite", ".db", ".keysift"}


def open_table(path: Path, options: ReadOptions) -> Table:
    """Open a file, a folder of text files, or "-" for standard input."""
    options = replace(options, encoding=known_encoding(options.encoding))
    if str(path) == "-":
        return read_standard_input(options)
    with reading(str(path)):
        path.stat()
    if path.is_dir():
        return _open_folder(path, options)
    if not path.is_file():
        raise KeysiftError(
            f"{path} is a pipe or a device. Save it to a file, or give - to read a text a line."
        )
    extension = format_extension(path)
    reader = _READERS.get(extension)
    if extension in _NOT_READ or (reader in (read_parquet, read_workbook) and path.suffix.lower() == ".gz"):
        raise KeysiftError(
            f"keysift does not read files like {path}. Unpack it, or save it as CSV, XLSX, JSONL or Parquet."
        )
    return (reader or _text_reader(path, options))(path, options)


def format_extension(path: Path) -> str:
    """The extension that names a file's format: ".csv" for "Data.CSV.gz"."""
    return Path(path.name.lower().removesuffix(".gz") or "_").suffix


def reader_by_extension(path: Path) -> Reader | None:
    return _READERS.get(format_extension(path))


def is_table_name(path: Path) -> bool:
    return format_extension(path) in _READERS


def _open_folder(folder: Path, options: ReadOptions) -> Table:
    files = list(files_in(folder))
    for name in files:
        if not name.endswith(".txt") and is_table_name(file := folder / name):
            raise KeysiftError(
                f"{file} is a table, but each file in a folder is read as one text. "
                f"Name the tables themselves, as in {file.parent / ('*' + file.suffix)}."
            )
    return read_folder(folder, files, options)


def _text_reader(path: Path, options: ReadOptions) -> Reader:
    """The reader for a file whose extension, such as .txt, says no more than that it holds text."""
    with open_text(path, options.encoding) as file:
        lines = next(in_batches(islice(filter(str.strip, file.lines()), SAMPLE_ROWS), len), [])
    if any(LABEL_PREFIX in line for line in lines):
        return read_fasttext
    if re.match(r'\s*(\[\s*)?\{\s*"', "".join(lines[:3])):
        return read_json
    shape = find_shape(path, options)
    if not options.header and shape.fit and any(name_key(name) != "text" for name in options.expected):
        return read_delimited  # the user asks for columns by number
    if shape.is_spaced and shape.score < CERTAIN:  # "Question, if I may" is prose
        return read_lines
    has_names = shape.score > 1 and (shape.is_evident or (shape.fit >= 0.5 and not shape.titles))
    return read_delimited if has_names or (shape.is_evident and shape.separator == "\t") else read_lines
