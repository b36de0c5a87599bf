"""The XML of one worksheet: where its rows lie, and the edits that add cells to them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, reduce
from html import escape
from string import ascii_uppercase
from typing import NamedTuple

from keysift.files.cells import cell_text
from keysift.files.writers.write_xlsx import MAX_COLUMNS, MAX_ROWS, Emphasised, is_sheet_number
from keysift.files.writers.xml_edits import Edit, Element, XmlDocument

# What XML cannot hold is spelt _x001B_, so an underscore that would start such a spelling is spelt so too.
_UNWRITABLE = r"[\x00-\x08\x0b-\x1f\ufffe\uffff]"
_TO_SPELL = re.compile(rf"{_UNWRITABLE}|_(?=x[0-9a-fA-F]{{4}}(?:_|{_UNWRITABLE}))")
_SPANS = re.compile(rb"""\sspans=("[^"]*"|'[^']*')""")


class CellRange(NamedTuple):
    """Rows and columns count from 1, and both ends are inside."""

    top: int
    left: int
    bottom: int
    right: int

    @classmethod
    def of(cls, element: Element) -> "CellRange":
        """Whole columns, A:C, and whole rows, 1:8, are ranges too."""
        corners = element.attributes["ref"].upper().replace("$", "").split(":")
        return cls(*_place(corners[0], 1, 1), *_place(corners[-1], MAX_ROWS, MAX_COLUMNS))

    def overlaps(self, other: "CellRange") -> bool:
        share_rows = self.top <= other.bottom and other.top <= self.bottom
        return share_rows and self.left <= other.right and other.left <= self.right

    def ref(self, fixed: str = "") -> str:
        """As a sheet spells it. `fixed` is "$" for a reference that does not move."""
        corners = (self.left, self.top), (self.right, self.bottom)
        return ":".join(f"{fixed}{column_letters(column)}{fixed}{row}" for column, row in corners)


def _place(name: str, row: int, column: int) -> tuple[int, int]:
    """The row and column of a name such as B7. The given ones stand in for a part that it lacks."""
    letters = name.rstrip("0123456789")
    return int(name[len(letters) :] or row), _column_number(letters) if letters else column


@cache
def _column_number(letters: str) -> int:
    return reduce(lambda number, one: 26 * number + ascii_uppercase.index(one) + 1, letters.upper(), 0)


@cache
def column_letters(column: int) -> str:
    before, last = divmod(column - 1, 26)
    return (column_letters(before) if before else "") + ascii_uppercase[last]


class _RowPlace(NamedTuple):
    start: int
    close: int
    spare_cells: tuple[tuple[int, int], ...]  # the column and start of each empty cell at its end


class SheetXml(XmlDocument):
    """Rows above `top` are titles, beside which nothing is added."""

    def __init__(self, content: bytes, top: int, bold_font: str) -> None:
        super().__init__(content)
        self._top = top
        self._rows: dict[int, _RowPlace] = {}
        self._row, self._column, self._filled_column = 1, 0, 0
        self._is_filled, self._style = False, "0"
        self._spare_cells: list[tuple[int, int]] = []
        self._found: dict[str, list[Element]] = defaultdict(list)
        self.last_column = 0  # with a value, a formula or a merged cell
        self.header_style = "0"  # of the last heading
        others = ("dimension", "cols", "col", "sheetData", "autoFilter", "sortState", "mergeCell")
        self.visit(
            {"row": self._end_row, "c": self._end_cell, "f": self._end_formula}
            | dict.fromkeys(("v", "is"), self._end_value)
            | {name: self._found[name].append for name in others}
        )
        blocks = map(CellRange.of, self._found["mergeCell"] + self._found["f"])
        self.last_column = max([self.last_column, *(one.right for one in blocks if one.bottom >= top)])
        self.filters = [one for one in self._found["autoFilter"] if "ref" in one.attributes]
        self.sorts = self._found["sortState"]
        self._bold = self.new("rPr", {}, self._prefixed(f"<b/>{bold_font}"))

    def _end_value(self, _: Element) -> None:
        self._is_filled = True

    def _end_formula(self, formula: Element) -> None:
        self._is_filled = True
        if "ref" in formula.attributes:  # an array's results take up cells that the file need not list
            self._found["f"].append(formula)

    def _end_cell(self, cell: Element) -> None:
        # A cell or row with no name follows the one before.
        self._row, self._column = _place(cell.attributes.get("r", ""), self._row, self._column + 1)
        if self._is_filled:
            self._filled_column, self._style = self._column, cell.attributes.get("s", "0")
            self._is_filled, self._spare_cells = False, []
        else:
            self._spare_cells.append((self._column, cell.start))

    def _end_row(self, row: Element) -> None:
        self._row = int(row.attributes.get("r", self._row))
        if self._row >= self._top and self._filled_column:
            self._rows[self._row] = _RowPlace(row.start, row.close, tuple(self._spare_cells))
            self.last_column = max(self.last_column, self._filled_column)
        if self._row == self._top:
            self.header_style = self._style
        self._row, self._column, self._filled_column, self._spare_cells = self._row + 1, 0, 0, []

    def make_room(self, columns: range, widths: Sequence[int]) -> list[Edit]:
        """Give these columns their widths, and show them even if all spare columns were hidden."""
        edits = []
        for dimension in self._found["dimension"]:
            used = CellRange.of(dimension)
            used = used._replace(bottom=max([used.bottom, *self._rows]), right=max(used.right, columns[-1]))
            edits.append(self.set_attributes(dimension, ref=used.ref()))

        def existing(first: int, last: int) -> Iterator[str]:
            for old in self._found["col"]:
                low, high = max(int(old.attributes["min"]), first), min(int(old.attributes["max"]), last)
                if low <= high:
                    yield self.new("col", old.attributes | {"min": low, "max": high})

        ours = (
            self.new("col", {"min": column, "max": column, "width": width, "customWidth": 1})
            for column, width in zip(columns, widths, strict=True)
        )
        every = "".join([*existing(1, columns[0] - 1), *ours, *existing(columns.stop, MAX_COLUMNS)])
        end = self._found["sheetData"][0].start
        start = min([end, *(old.start for old in self._found["cols"])])
        return [*edits, Edit(start, end, self.new("cols", {}, every))]

    def add_cells(self, row: int, columns: range, values: Sequence[object], style: str = "0") -> list[Edit]:
        """They take the place of any empty cells that were there for their formatting."""
        place = self._rows[row]
        start = next((at for column, at in place.spare_cells if column >= columns.start), place.close)
        end = next((at for column, at in place.spare_cells if column >= columns.stop), place.close)
        styled = "" if style == "0" else f' s="{style}"'  # a workbook may have no styles at all
        cells = "".join(
            self._cell(f'r="{column_letters(column)}{row}"{styled}', value)
            for column, value in zip(columns, values, strict=True)
        )
        edits = [Edit(start, end, cells)]
        if spans := _SPANS.search(self.tag_at(place.start)):  # an optional hint, which would now be wrong
            edits.insert(0, Edit(place.start + spans.start(), place.start + spans.end(), ""))
        return edits

    def _cell(self, attributes: str, value: object) -> str:
        x = self.prefix
        if isinstance(value, bool):
            return f'<{x}c {attributes} t="b"><{x}v>{value:d}</{x}v></{x}c>'
        if is_sheet_number(value):
            return f"<{x}c {attributes}><{x}v>{value}</{x}v></{x}c>"
        pieces = value.pieces if isinstance(value, Emphasised) else [cell_text(value)]
        if not any(pieces):
            return ""
        if len(pieces) == 1:
            inner = self._text(pieces[0])
        else:
            inner = "".join(
                f"<{x}r>{self._bold if place % 2 else ''}{self._text(piece)}</{x}r>"
                for place, piece in enumerate(pieces)
                if piece
            )
        return f'<{x}c {attributes} t="inlineStr"><{x}is>{inner}</{x}is></{x}c>'

    def _text(self, text: str) -> str:
        spelt = _TO_SPELL.sub(lambda found: f"_x{ord(found[0]):04X}_", escape(text, quote=False))
        return f'<{self.prefix}t xml:space="preserve">{spelt}</{self.prefix}t>'

    def _prefixed(self, empty_elements: str) -> str:
        return empty_elements.replace("<", f"<{self.prefix}")
