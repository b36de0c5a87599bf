"""Give a workbook back as itself, with our columns added to the sheet that was read.

A workbook is a zip of XML parts. Libraries that load one and save it again lose what they do not know, such
as charts and the values of formulas. Here every part is copied, and only a few gain some elements.
"""

import io
import posixpath
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from heapq import merge
from html import escape
from itertools import chain
from pathlib import Path
from typing import IO
from urllib.parse import unquote
from xml.parsers.expat import ExpatError

from keysift.core.phrasing import listed, quoted
from keysift.errors import KeysiftError, warn
from keysift.files.table import SheetOrigin
from keysift.files.writers.layout import OutputBatch, OutputLayout
from keysift.files.writers.sheet_xml import CellRange, SheetXml, column_letters
from keysift.files.writers.write_xlsx import (
    MAX_ROWS,
    PART_DAY,
    Emphasised,
    added_cells,
    check_columns,
    check_length,
    column_width,
)
from keysift.files.writers.xml_edits import Edit, XmlDocument

OUR_RANGE = "keysift_columns"  # spreadsheets keep a range's name, so it marks the workbook as an output
_WORKBOOK, _STYLES = "xl/workbook.xml", "xl/styles.xml"
_WIDEN_IT = "Widen it before you sort it, or the rows will leave their labels behind."


def own_extension(origin: object) -> str | None:
    """The extension under which an input can come back as itself. None for any but a workbook of XML."""
    if isinstance(origin, SheetOrigin):
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(io.BytesIO(origin.content)) as archive:
            if _WORKBOOK in archive.namelist():
                return ".xlsm" if origin.path.suffix.lower() == ".xlsm" else ".xlsx"
    return None


def has_our_range(path: Path) -> bool:
    with suppress(zipfile.BadZipFile, zlib.error, OSError, KeyError), zipfile.ZipFile(path) as archive:
        return OUR_RANGE.encode() in archive.read(_WORKBOOK)
    return False


def extend_workbook(
    path: Path, origin: SheetOrigin, layout: OutputLayout, parts: Iterable[OutputBatch]
) -> None:
    with _refusing_damage(origin):
        book = _Workbook(origin)
    batches = iter(parts)
    first = next(batches)
    names, sheet = first.added.columns, book.sheet
    columns = range(book.last_column + 1, book.last_column + 1 + len(names))
    check_columns(columns[-1])
    with _refusing_damage(origin):
        widths = list(map(column_width, names, added_cells(first.added.head(100), layout, bold=False)))
        edits = sheet.make_room(columns, widths) + book.take_in(columns, names)
        if origin.header_row:
            edits += sheet.add_cells(origin.header_row, columns, names, sheet.header_style)
    if not origin.header_row:
        letters = f"{column_letters(columns[0])} to {column_letters(columns[-1])}"
        warn(f"The sheet has no header, so its new columns {letters} have none. They are {listed(names)}.")
    row_edits = chain.from_iterable(
        _row_edits(book, columns, layout, part) for part in chain([first], batches)
    )
    with tempfile.TemporaryFile() as new_sheet:  # a zip must know a part's size before it is written
        new_sheet.writelines(sheet.edited(merge(sorted(edits), row_edits)))
        with _refusing_damage(origin):
            book.save(path, new_sheet)


def _row_edits(book: "_Workbook", columns: range, layout: OutputLayout, part: OutputBatch) -> list[Edit]:
    edits, names = [], part.added.columns
    with _refusing_damage(book.origin):
        for row, cells in enumerate(zip(*added_cells(part.added, layout), strict=True)):
            for name, cell in zip(names, cells, strict=True):
                if isinstance(cell, Emphasised | str):
                    text = cell if isinstance(cell, str) else "".join(cell.pieces)
                    check_length(text, name, part.rows.where(row))
            if (number := int(part.rows.positions[row])) not in book.rows_of_totals:
                edits += book.sheet.add_cells(number, columns, cells)
    return edits


@contextmanager
def _refusing_damage(origin: SheetOrigin) -> Iterator[None]:
    """The reader forgives more than can be copied."""
    try:
        yield
    except KeysiftError:
        raise
    except (zipfile.BadZipFile, zlib.error, ExpatError, LookupError, ValueError, AttributeError) as error:
        raise KeysiftError(
            f"Cannot add columns to {origin.path}, which is damaged or oddly built ({error}). "
            "Save it again in a spreadsheet, or write .csv instead."
        ) from error


class _Workbook:
    def __init__(self, origin: SheetOrigin) -> None:
        self.origin, self._top = origin, origin.header_row or 1
        self._archive = zipfile.ZipFile(io.BytesIO(origin.content))
        self._parts = {name.lower(): name for name in self._archive.namelist()}  # case does not count
        self._changed: dict[str, bytes] = {}
        self._workbook = self._document(_WORKBOOK)
        sheets = [one.attributes for one in self._workbook.find("sheet")]
        self._sheet_index = [one["name"] for one in sheets].index(origin.sheet)
        links = [value for key, value in sheets[self._sheet_index].items() if key.endswith(":id")]
        self._sheet_part = self._linked(_WORKBOOK, "worksheet")[links[0]]
        self.sheet = SheetXml(self._archive.read(self._sheet_part), self._top, self._usual_font())
        self._tables = {
            part: self._document(part) for part in self._linked(self._sheet_part, "table").values()
        }
        roots = [table.find("table")[0] for table in self._tables.values()]
        self._table_ranges = list(map(CellRange.of, roots))
        self.last_column = max(
            [self.sheet.last_column, *(one.right for one in self._table_ranges if one.bottom >= self._top)]
        )
        self.rows_of_totals = {
            cells.bottom
            for root, cells in zip(roots, self._table_ranges, strict=True)
            if root.attributes.get("totalsRowCount") == "1" and self._is_beside(cells)
        }
        check_columns(self.last_column + 1)

    def _is_beside(self, table: CellRange) -> bool:
        """Whether a table holds the rows that were read, and ends where our columns start."""
        return (table.top, table.right) == (self.origin.header_row, self.last_column)

    def _document(self, part: str) -> XmlDocument:
        return XmlDocument(self._archive.read(part))

    def _linked(self, part: str, kind: str) -> dict[str, str]:
        """The parts of this kind that a part refers to, by the id of each link."""
        folder, name = posixpath.split(part)
        links = self._parts.get(f"{folder}/_rels/{name}.rels".lower())
        found = {}
        for link in self._document(links).find("Relationship") if links else ():
            if link.attributes["Type"].endswith(f"/{kind}"):
                target = posixpath.normpath(posixpath.join("/", folder, unquote(link.attributes["Target"])))
                found[link.attributes["Id"]] = self._parts.get(target[1:].lower(), target)
        return found

    def _usual_font(self) -> str:
        """A bold word does not inherit its cell's font, so it has to name it."""
        if _STYLES not in self._parts:
            return ""
        styles = self._document(self._parts[_STYLES])
        return "".join(
            '<{} val="{}"/>'.format(name, escape(first.attributes["val"]))
            for name, source in (("sz", "sz"), ("rFont", "name"))
            for first in styles.find(source)[:1]
        )

    def take_in(self, columns: range, names: list[str]) -> list[Edit]:
        """Widen filters and tables, or sorting would part rows from labels. Returns the sheet's edits."""
        edits, filtered = [], None
        for old in self.sheet.filters + self.sheet.sorts:
            cells = CellRange.of(old)
            wider = cells._replace(right=max(cells.right, columns[-1]))
            if cells.bottom < self._top or "columnSort" in old.attributes:
                continue
            if not any(map(wider.overlaps, self._table_ranges)):  # which Excel would take for damage
                edits.append(self.sheet.set_attributes(old, ref=wider.ref()))
                if old in self.sheet.filters[:1]:  # the later ones belong to saved views
                    filtered = wider
            elif old in self.sheet.filters[:1]:
                warn(f"The new columns are outside the filter on {cells.ref()}. {_WIDEN_IT}")
        for part, table in self._tables.items():
            self._change(part, table, self._widened(table, columns, names))
        ours = CellRange(self._top, columns[0], MAX_ROWS, columns[-1])
        self._change(_WORKBOOK, self._workbook, self._named(ours, filtered))
        return edits

    def _change(self, part: str, document: XmlDocument, edits: Iterable[Edit]) -> None:
        self._changed[part] = b"".join(document.edited(sorted(edits)))

    def _widened(self, table: XmlDocument, columns: range, names: list[str]) -> Iterator[Edit]:
        (root,) = table.find("table")
        cells = CellRange.of(root)
        is_plain = root.attributes.get("tableType", "worksheet") == "worksheet"  # and not filled by a query
        if not (self._is_beside(cells) and is_plain and root.attributes.get("headerRowCount") != "0"):
            if cells.bottom >= self._top:
                name = quoted(root.attributes["displayName"])
                warn(f"The new columns are outside the table {name}. {_WIDEN_IT}")
            return
        for element in table.find("table", "autoFilter", "sortState"):
            yield table.set_attributes(element, ref=CellRange.of(element)._replace(right=columns[-1]).ref())
        ids = [int(column.attributes["id"]) for column in table.find("tableColumn")]
        new = [
            table.new("tableColumn", {"id": n, "name": name}) for n, name in enumerate(names, max(ids) + 1)
        ]
        (listing,) = table.find("tableColumns")
        yield table.set_attributes(listing, count=len(ids) + len(new))
        yield table.append(listing, "".join(new))

    def _named(self, ours: CellRange, filtered: CellRange | None) -> Iterator[Edit]:
        """Name our range. A filter has a hidden name too, which LibreOffice goes by."""
        book = self._workbook

        def formula(cells: CellRange) -> str:
            return escape("'{}'!{}".format(self.origin.sheet.replace("'", "''"), cells.ref("$")), quote=False)

        is_named = False
        for old in book.find("definedName"):
            name, sheet = old.attributes["name"], old.attributes.get("localSheetId")
            if filtered and (name, sheet) == ("_xlnm._FilterDatabase", str(self._sheet_index)):
                yield book.set_inner(old, formula(filtered))
            elif name == OUR_RANGE:
                is_named = True
                yield book.set_inner(old, formula(ours))
        if is_named:
            return
        new = book.new("definedName", {"name": OUR_RANGE}, formula(ours))
        last = book.find("sheets", "functionGroups", "externalReferences", "definedNames")[-1]
        if last.name.endswith("definedNames"):
            yield book.append(last, new)
        else:
            yield Edit(book.end_of(last), book.end_of(last), book.new("definedNames", {}, new))

    def save(self, path: Path, new_sheet: IO[bytes]) -> None:
        with zipfile.ZipFile(path, "w") as copy:
            for name in self._parts.values():
                part = zipfile.ZipInfo(name, (*PART_DAY, 0, 0, 0))
                part.compress_type = zipfile.ZIP_DEFLATED
                if name == self._sheet_part:
                    part.file_size = new_sheet.tell()
                    new_sheet.seek(0)
                    with copy.open(part, "w") as target:
                        shutil.copyfileobj(new_sheet, target)
                else:
                    copy.writestr(part, self._changed.get(name) or self._archive.read(name))
