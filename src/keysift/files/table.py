"""What every reader gives: a table that is read in batches."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from keysift.files.dotted_paths import cells_at, splits

if TYPE_CHECKING:
    import polars as pl

# Python values where a file may mix types in a column; a Series where it cannot.
Column: TypeAlias = "Sequence[Any] | pl.Series"


@dataclass(frozen=True, slots=True)
class ReadOptions:
    """What a file does not say about itself."""

    header: bool = True
    encoding: str = "utf-8"
    sheet: str | None = None
    expected: tuple[str, ...] = ()  # column names, which tell the header from the titles above it
    quotes: str | None = None  # how a CSV file quotes its cells, if the user says so
    trained_quotes: str | None = None  # those of a model's data, which hold for a file that bears them out
    lines: bool = False  # each line is a text, whatever the file looks like
    needs_labels: bool = False  # so a folder without sub-folders may have a file for each label


@dataclass(frozen=True, slots=True)
class TableBatch:
    """Some rows of a table."""

    columns: Mapping[str, Column]
    place: str  # "reviews.csv, line"
    positions: Sequence[int | str]  # (rows,), completes `place`
    share_read: float  # of the whole table, with this batch
    json_objects: Sequence[str] | None = None  # (rows,), as the file spelt them
    header_rows: Sequence[int] = ()  # the rows that are not data, in `Table.marked_batches`
    # A CSV file's empty rows since the last batch: the line of each, and whether it has separators.
    empty_rows: Sequence[tuple[int, bool]] = ()

    @classmethod
    def empty(cls) -> "TableBatch":
        return cls({}, "", [], 1.0)

    def __len__(self) -> int:
        return len(self.positions)

    def column(self, name: str) -> Column:
        """The cells of a column, or at a dotted path into one; all empty if these rows lack it."""
        for column, path in splits(name):
            if column in self.columns:
                cells: Column = cells_at(self.columns[column], path) if path else self.columns[column]
                return cells
        return [None] * len(self)

    def where(self, row: int) -> str:
        """The place of a row, for a message."""
        return f"{self.place} {self.positions[row]}"

    def take(self, rows: list[int]) -> "TableBatch":
        """These rows of data, in this order."""
        return replace(
            self,
            columns={
                name: [column[row] for row in rows] if isinstance(column, Sequence) else column.gather(rows)
                for name, column in self.columns.items()
            },
            positions=[self.positions[row] for row in rows],
            json_objects=self.json_objects and [self.json_objects[row] for row in rows],
            header_rows=(),
            empty_rows=(),
        )


@dataclass(frozen=True, slots=True)
class CsvDialect:
    """How a CSV file is spelt."""

    separator: str | None = None
    line_end: str = "\n"
    encoding: str = "utf-8"
    has_byte_order_mark: bool = False
    names_separator: bool = False  # in Excel's first line, "sep=;"
    is_named_csv: bool = False
    titles: Sequence[Sequence[str]] = field(default=(), compare=False)  # the rows above the header
    empty_columns: Sequence[int] = field(default=(), compare=False)  # from 0, before the last used one


@dataclass(frozen=True, slots=True)
class SheetOrigin:
    """The sheet that a table was read from. The positions of its batches are the sheet's row numbers."""

    path: Path
    content: bytes = field(repr=False)  # of the workbook, as it was read
    sheet: str
    header_row: int | None


@dataclass(frozen=True, slots=True)
class Table:
    """A file, a folder or standard input."""

    name: str
    headings: dict[str, str]  # a column's unique name -> its heading, which may be empty or repeated
    batches: Callable[[], Iterator[TableBatch]]  # each call starts from the first row
    may_lack_header: bool = False
    places: Sequence[int] = ()  # of each column in the file, from 0, where empty ones may be passed over
    open_ended: bool = False  # later rows may bring more columns
    live: bool = False  # rows come as they are typed or piped, and only once
    from_spreadsheet: bool = False
    caveat: str | None = None  # what a copy of its rows leaves behind
    origin: CsvDialect | SheetOrigin | None = None  # what it takes to give the file back as it came
    text_columns: tuple[str, ...] = ()  # where the format itself says which columns hold the text
    # `batches` with the further header rows in their places, for an output that lines up with the input.
    marked_batches: Callable[[], Iterator[TableBatch]] | None = None
    class_names: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by column, for its ids


def headings_of(names: Iterable[str]) -> dict[str, str]:
    """The headings of a format whose names are unique already."""
    return {name: name for name in names}
