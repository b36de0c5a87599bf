"""Tell whether a person has worked in a file that a command is about to replace."""

import codecs
import os
import re
import warnings
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from keysift.core.names import PREFIX, name_key
from keysift.core.phrasing import quoted
from keysift.core.text_file import open_text, reading
from keysift.errors import KeysiftError
from keysift.files.cells import is_blank, values_of
from keysift.files.columns import LABEL
from keysift.files.guessed_labels import LABEL_COLUMNS
from keysift.files.input_files import SUGGEST_COLUMNS
from keysift.files.model_file import OPENING_BYTES, begins_as_model
from keysift.files.readers import format_extension, open_table, reader_by_extension
from keysift.files.readers.read_csv import find_shape, read_delimited
from keysift.files.table import ReadOptions, Table
from keysift.files.writers.extend_workbook import has_our_range
from keysift.files.writers.write_xlsx import PART_DAY

_SAVED_ANEW = "was saved by another program since keysift wrote it, and may hold your work"


class _SheetColumns(NamedTuple):
    """The columns that a command puts after the input's."""

    always: tuple[str, ...]
    perhaps: tuple[str, ...] = ()


_PREDICT = _SheetColumns(
    ("predicted", "confidence", "unsure"),
    (
        *("unsure_reason", "key_sentences", "keywords", "tier", "read_sentences", "top"),
        *("probability", "evidence_sentences", "evidence_keywords"),
        *("rival", "rival_probability", "deciding_sentences", "deciding_keywords"),
    ),
)
_DIGEST = _SheetColumns(("theme", "quote", "matched", "counted_as", "row"))
_DISCOVER = _SheetColumns(("proposed_category",))
_SUGGEST = _SheetColumns(SUGGEST_COLUMNS)
_AUDIT = _SheetColumns(("row", "suggested", "doubt"), ("evidence", "keywords", "copy_of"))
_LABEL = _SheetColumns(LABEL_COLUMNS)
_COMMANDS = (_PREDICT, _DIGEST, _DISCOVER, _SUGGEST, _AUDIT, _LABEL)
_EXPECTED = tuple(name for command in _COMMANDS for name in command.always)


def would_lose(path: Path, reason: str) -> KeysiftError:
    return KeysiftError(f"{path} {reason}, so it is not replaced. Give another name, or remove it first.")


def has_content(path: Path) -> bool:
    return os.path.isfile(path) and path.stat().st_size > 0  # noqa: PTH113 (Path.is_file raises on a long name)


def is_workbook_as_written(path: Path) -> bool:
    """False once a spreadsheet has saved it."""
    with suppress(zipfile.BadZipFile, OSError), zipfile.ZipFile(path) as book:
        return all(part.date_time[:3] == PART_DAY for part in book.infolist())
    return False


def check_no_other_file(model_path: Path) -> None:
    """A model replaces only a model. One that is named as such may be damaged."""
    if model_path.suffix.lower() == ".keysift" or not has_content(model_path):
        return
    with reading(str(model_path)), model_path.open("rb") as file:
        opening = file.read(OPENING_BYTES)
    if not begins_as_model(opening):
        raise would_lose(model_path, "is no keysift model, and may hold your work")


def check_unedited(path: Path, *, to_fill_in: bool = False, label_column: str | None = None) -> None:
    """Refuse to replace a table of ours that a person has typed into.

    A new sheet `to_fill_in` takes the place of no other file either: that may be an earlier sheet, reworked.
    `label_column` is the column that a sheet from `suggest` is likely to have for its labels.
    """
    if not has_content(path) or (not to_fill_in and is_workbook_as_written(path)):
        return
    if not is_workbook_as_written(path) and has_our_range(path):  # whichever sheet or row has our headings
        raise would_lose(path, _SAVED_ANEW)
    with warnings.catch_warnings(action="ignore"):
        try:
            if not to_fill_in and not _may_have_entries(path):
                return
        except KeysiftError:
            return  # no table, so none of ours
        try:
            reason = _edit_in_table(_opened(path), to_fill_in, label_column)
        except KeysiftError:
            raise would_lose(path, "cannot be read back, and may hold your work") from None
    if not reason and _is_saved_anew(path):
        reason = _SAVED_ANEW
    if reason:
        raise would_lose(path, reason)


def _opened(path: Path) -> Table:
    return open_table(path, ReadOptions(expected=_EXPECTED))


def _is_saved_anew(path: Path) -> bool:
    return format_extension(path) in (".xlsx", ".xlsm") and not is_workbook_as_written(path)


def _header_encoding(path: Path) -> str:
    """A spreadsheet may have saved it as UTF-16 or in any code page. Our headings are ASCII."""
    with open_text(path, "latin-1") as file:
        start = file.read(2).encode("latin-1")
    return "utf-16" if start in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) else "latin-1"


def _may_have_entries(path: Path) -> bool:
    """Told from the header, since an earlier output may be huge."""
    if reader_by_extension(path) is read_delimited:
        headings = find_shape(path, ReadOptions(encoding=_header_encoding(path), expected=_EXPECTED)).header
    else:
        headings = list(_opened(path).headings)
    command, later = _written_by(headings)
    return command in (_SUGGEST, _AUDIT, _LABEL) or bool(command and (later or _is_saved_anew(path)))


def _edit_in_table(table: Table, to_fill_in: bool, label_column: str | None) -> str | None:
    command, later = _written_by(list(table.headings))
    if command is None:
        return "is no sheet that keysift wrote, and may hold your work" if to_fill_in else None
    if command is _LABEL:  # any of its labels may be a correction; only its own project can tell
        return "is a sheet from `keysift label` that may have been corrected by hand"
    if table.open_ended:  # JSON keys have no order: those of later rows come after ours
        later = [name for name in later if _plain(name) == "correction"]
    if command is _SUGGEST:
        named = [name for name in table.headings if name_key(name) == name_key(label_column or "")]
        later = (later + named) or list(filter(LABEL.is_named, table.headings))
        if not later:
            return "is a sheet from `keysift suggest` that may be filled in"
    for batch in table.batches() if later else ():
        for name in later:
            if not all(map(is_blank, values_of(batch.column(name)))):
                return f"has entries in the column {quoted(name)}"
    return None


def _plain(heading: str) -> str:
    return re.sub(f"^({PREFIX})+", "", heading)


def _written_by(headings: Sequence[str]) -> tuple[_SheetColumns | None, list[str]]:
    """The last command to add its columns, and the other columns among or after them."""
    places = {_plain(heading): place for place, heading in enumerate(headings)}
    commands = [one for one in _COMMANDS if set(one.always) <= places.keys()]
    if not commands:
        return None, []
    command = max(commands, key=lambda one: min(places[name] for name in one.always))
    start = min(places[name] for name in command.always)
    ours = (*command.always, *command.perhaps)
    return command, [heading for heading in headings[start:] if _plain(heading) not in ours]
