"""Rows below the header that are not data: a survey tool's further headers, and a header that comes again."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import polars as pl

from keysift.core.names import name_key
from keysift.core.phrasing import counted
from keysift.core.text_file import BYTE_ORDER_MARK
from keysift.errors import KeysiftError, warn
from keysift.files.cells import cell_text
from keysift.files.table import Table, TableBatch

_IMPORT_ID = re.compile(r"""\{\s*["']ImportId["']\s*:""")
# Columns that the tool fills in for every answer, with a date or a number.
_QUALTRICS_DATES = {"startdate", "enddate", "recordeddate"}
_SURVEYMONKEY_STAMPS = {"respondentid", "collectorid", "startdate", "enddate", "datecreated", "datemodified"}
_OPEN_ENDED, _CLOSED = "Open-Ended Response", "Response"


def passing_over_headers(table: Table) -> Table:
    """The same table, with such rows left out of `batches` and marked in `marked_batches`."""
    is_noted = False

    def marked_batches() -> Iterator[TableBatch]:
        nonlocal is_noted
        count, first, follows_header = 0, "", True
        for batch in table.batches():
            rows = _header_rows(table, batch, follows_header)
            if not rows and follows_header and _may_be_questions(table, batch):
                warn(f"{batch.where(0)} is read as an answer. If it holds the survey's questions, delete it.")
            follows_header = len(batch) - 1 in rows
            if rows:
                count, first = count + len(rows), first or batch.where(rows[0])
            yield replace(batch, header_rows=rows)
        if count and not is_noted:
            is_noted = True
            warn(f"{first} belongs to the header; passed over {counted(count, 'further header row')} in all.")

    def batches() -> Iterator[TableBatch]:
        for batch in marked_batches():
            if not (headers := set(batch.header_rows)):
                yield batch
            elif len(headers) < len(batch):
                yield batch.take([row for row in range(len(batch)) if row not in headers])

    return replace(table, batches=batches, marked_batches=marked_batches)


def continues_header(header: Sequence[object], row: Sequence[object], below: Sequence[object]) -> bool:
    """Whether the row under a header is a survey tool's own. Each sign is one that no answer can have."""
    names = [_letters(cell_text(cell)) for cell in header]
    cells, next_cells = ([" ".join(cell_text(cell).split()) for cell in one] for one in (row, below))
    by_name = dict(zip(names, cells, strict=False))
    return (
        _are_import_ids(cells)
        or _are_import_ids(next_cells)
        or _are_qualtrics_questions(by_name)
        or _are_surveymonkey_choices(cells, by_name, dict(zip(names, next_cells, strict=False)))
    )


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


def _are_import_ids(cells: list[str]) -> bool:
    return 2 * sum(bool(_IMPORT_ID.match(cell)) for cell in cells) > sum(map(bool, cells))


def _are_qualtrics_questions(row: dict[str, str]) -> bool:
    """Its workbooks have no row of import ids, and its old exports call the first column V1."""
    response_id = row.get("responseid", row.get("v1", ""))
    dates = {name: row[name] for name in _QUALTRICS_DATES & row.keys()}
    if _letters(response_id) == "responseid" or any(_letters(cell) == name for name, cell in dates.items()):
        return True
    # In another language: words where the id and the dates belong.
    stamps = [row.get("responseid", ""), *dates.values()]
    is_wording = all(stamp and not re.search(r"\d|^R_", stamp) for stamp in stamps)
    return is_wording and len(stamps) > 2 and len(set(stamps)) == len(stamps)


def _are_surveymonkey_choices(cells: list[str], row: dict[str, str], below: dict[str, str]) -> bool:
    stamps = _SURVEYMONKEY_STAMPS & row.keys()
    if any(row[name] for name in stamps):
        return False
    is_only_kinds = set(cells) <= {"", _OPEN_ENDED, _CLOSED}
    if _OPEN_ENDED in cells and (is_only_kinds or not cells[0] or row.get("")):  # "" is a choice's heading
        return True
    if "respondentid" not in stamps:
        return False
    # In another language: no ids, though the next row has them.
    lacks_ids = "collectorid" in stamps and all(map(below.get, stamps))
    return lacks_ids or _OPEN_ENDED in cells or _CLOSED in cells


def _header_rows(table: Table, batch: TableBatch, follows_header: bool) -> list[int]:
    header = list(table.headings.values())
    found = {row for row in _rows_starting_as_header(table, batch) if _repeats(header, batch, row)}
    if len(header) == 1 and follows_header:
        found.discard(0)  # one word is too little to tell a header from a first answer
    for row in [0] * follows_header + [row + 1 for row in found]:
        while row < len(batch) and continues_header(header, _cells(batch, row), _cells(batch, row + 1)):
            found.add(row)
            row += 1
    return sorted(found)


def _may_be_questions(table: Table, batch: TableBatch) -> bool:
    """For a Qualtrics workbook from which the tool's own columns were deleted."""
    numbered = [name for name in table.headings if re.match(r"Q\d", name)]
    return sum(cell_text(batch.column(name)[0]).rstrip().endswith("?") for name in numbered) > 1


def _cells(batch: TableBatch, row: int) -> list[object]:
    return [column[row] for column in batch.columns.values()] if row < len(batch) else []


def _rows_starting_as_header(table: Table, batch: TableBatch) -> list[int]:
    """A quick look at one column, since nearly every file has no such row."""
    named = {name: heading for name, heading in table.headings.items() if heading.strip()}
    if not named:
        return []
    spellings = set(named.values())
    if len(named) > 1:
        spellings |= {
            spell(one) for one in spellings for spell in (str.lower, str.upper, str.title, str.strip)
        }
    # A later file's byte order mark keeps the parser from seeing the quotes of its first cell.
    spellings |= {BYTE_ORDER_MARK + form for one in spellings for form in (one, f'"{one}"')}
    column = batch.column(next(iter(named)))
    if isinstance(column, pl.Series):
        short = (column.str.len_bytes() <= max(len(one.encode()) for one in spellings)).arg_true()
        return short.filter(column.gather(short).is_in(list(spellings))).to_list()
    return [row for row, cell in enumerate(column) if cell in spellings]


def _repeats(header: list[str], batch: TableBatch, row: int) -> bool:
    names, cells = (
        [name_key(cell_text(cell).strip(BYTE_ORDER_MARK + '"')) for cell in one]
        for one in (header, _cells(batch, row))
    )
    if cells != names and sorted(cells) == sorted(names):
        raise KeysiftError(
            f"{batch.where(row)}: the header comes again, with its columns in another order. "
            "Give the files one by one instead of joining them."
        )
    while len(cells) > 2 and not cells[-1]:  # columns that were added later, by `predict` for one
        cells.pop()
    return cells == names[: len(cells)]
