"""Open any kind of table that keysift reads."""

from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from pathlib import Path

from keysift.core.names import name_key
from keysift.core.text_file import in_batches, known_encoding, open_text, reading
from keysift.errors import KeysiftError, warn
from keysift.files.readers import sniff
from keysift.files.readers.header import CERTAIN, SAMPLE_ROWS
from keysift.files.readers.header_rows import passing_over_headers
from keysift.files.readers.read_csv import find_shape, read_delimited
from keysift.files.readers.read_folder import files_in, read_folder
from keysift.files.readers.read_json import read_json
from keysift.files.readers.read_lines import LABEL_PREFIX, read_fasttext, read_lines, read_standard_input
from keysift.files.readers.read_mail import holds_mail, read_mail, read_mail_folder
from keysift.files.readers.read_parquet import read_parquet
from keysift.files.readers.read_ris import read_ris
from keysift.files.readers.read_workbook import read_workbook
from keysift.files.table import ReadOptions, Table

Reader = Callable[[Path, ReadOptions], Table]

_READERS: dict[str, Reader] = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".psv"], read_delimited),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], read_json),
    **dict.fromkeys([".parquet", ".pq"], read_parquet),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], read_workbook),
}
_BY_CONTENT: dict[str | None, Reader] = {
    sniff.JSON: read_json,
    sniff.RIS: read_ris,
    sniff.MAIL: read_mail,
    sniff.MBOX: read_mail,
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
    if options.lines and reader not in (read_parquet, read_workbook) and extension not in _ARCHIVES:
        return read_lines(path, options)
    if extension in _NOT_READ or (reader in (read_parquet, read_workbook) and path.suffix.lower() == ".gz"):
        raise KeysiftError(
            f"keysift does not read files like {path}. Unpack it, or save it as CSV, XLSX, JSONL or Parquet."
        )
    if reader is read_workbook:
        reader = _workbook_reader(path, options)
    table = (reader or _text_reader(path, options))(path, options)
    return passing_over_headers(table) if table.may_lack_header else table


def format_extension(path: Path) -> str:
    """The extension that names a file's format: ".csv" for "Data.CSV.gz"."""
    return Path(path.name.lower().removesuffix(".gz") or "_").suffix


def reader_by_extension(path: Path) -> Reader | None:
    return _READERS.get(format_extension(path))


def is_table_name(path: Path) -> bool:
    return format_extension(path) in _READERS


def _open_folder(folder: Path, options: ReadOptions) -> Table:
    files = list(files_in(folder))
    if not options.lines and holds_mail(folder, files, options):
        return read_mail_folder(folder, files, options)
    for name in [] if options.lines else files:
        if not name.endswith(".txt") and (
            is_table_name(file := folder / name) or format_extension(file) == ".ris"
        ):
            raise KeysiftError(
                f"{file} is a table, but each file in a folder is read as one text. "
                f"Name the tables themselves, as in {file.parent / ('*' + file.suffix)}."
            )
    return read_folder(folder, files, options)


def _workbook_reader(path: Path, options: ReadOptions) -> Reader:
    """Many programs' "Excel export" is a web page or plain text under the name .xls."""
    head = sniff.head_of(path, options.encoding)
    found = sniff.format_of(head, path.suffix.lower())
    if found in (sniff.HTML, sniff.XML):
        raise KeysiftError(
            f"{path} is {found} under a workbook's name. "
            "Open it in a spreadsheet, and save it as .xlsx or .csv."
        )
    if found or not any(separator in head for separator in "\t,;"):
        return read_workbook
    kind = "tab-separated text (TSV)" if "\t" in head else "CSV text"
    warn(f"{path} is {kind} under a workbook's name, and is read as that.")
    return read_delimited


def _text_reader(path: Path, options: ReadOptions) -> Reader:
    """The reader for a file whose extension, such as .txt, says no more than that it holds text."""
    head = sniff.head_of(path, options.encoding)
    found = sniff.format_of(head, format_extension(path))
    if found in _BY_CONTENT:
        return _BY_CONTENT[found]
    if found:
        option = "--encoding utf-16" if found == sniff.BINARY and "\0" in head[:2] else "--lines"
        raise KeysiftError(
            f"{path} holds {found}, which keysift does not read. Save it as CSV, XLSX, JSONL or Parquet, "
            f"and references as RIS. If it is a plain list with a text a line, add {option}."
        )
    reader = _table_or_lines(path, options)
    if reader is read_lines and sniff.looks_structured(head):
        warn(
            f"{path} looks like fields or markup, but each line is read as a text. If that is wrong, "
            "save it as CSV, XLSX, JSONL or Parquet; if it is right, --lines drops this note."
        )
    return reader


def _table_or_lines(path: Path, options: ReadOptions) -> Reader:
    with open_text(path, options.encoding) as file:
        lines = next(in_batches(islice(filter(str.strip, file.lines()), SAMPLE_ROWS), len), [])
    if any(LABEL_PREFIX in line for line in lines):
        return read_fasttext
    shape = find_shape(path, options)
    if not options.header and shape.fit and any(name_key(name) != "text" for name in options.expected):
        return read_delimited  # the user asks for columns by number
    if shape.is_spaced and shape.score < CERTAIN:  # "Question, if I may" is prose
        return read_lines
    has_names = shape.score > 1 and (shape.is_evident or (shape.fit >= 0.5 and not shape.titles))
    return read_delimited if has_names or (shape.is_evident and shape.separator == "\t") else read_lines
