"""What every reader gives: a table that is read in batches."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from keysift.errors import KeysiftWarning

if TYPE_CHECKING:
    import polars as pl

# Large enough to hide the cost of a call, small enough for reading and labelling to overlap.
BATCH_CHARACTERS = 4_000_000
FIRST_BATCH_CHARACTERS = BATCH_CHARACTERS // 8  # gets the labelling started sooner
BATCH_ROWS = 20_000

# Python values where a file may mix types in a column; a Series where it cannot.
Column: TypeAlias = "Sequence[Any] | pl.Series"
Progress: TypeAlias = Callable[[str, float, float], None]  # stage, done, total
Item = TypeVar("Item")


@dataclass(frozen=True, slots=True)
class ReadOptions:
    """What a file does not say about itself."""

    header: bool = True
    encoding: str = "utf-8"
    sheet: str | None = None
    expected: tuple[str, ...] = ()  # column names, which tell the header from the titles above it


@dataclass(frozen=True, slots=True)
class Batch:
    """Some rows of a table."""

    columns: Mapping[str, Column]
    place: str  # "reviews.csv, line"
    positions: Sequence[int | str]  # (rows,), completes `place`
    share_read: float  # of the whole table, with this batch
    json_objects: Sequence[str] | None = None  # (rows,), as the file spelt them

    def __len__(self) -> int:
        return len(self.positions)

    def column(self, name: str) -> Column:
        """A column's cells, all empty if these rows lack it."""
        return self.columns[name] if name in self.columns else [None] * len(self)

    def where(self, row: int) -> str:
        """The place of a row, for a message."""
        return f"{self.place} {self.positions[row]}"


@dataclass(frozen=True, slots=True)
class Table:
    """A file, a folder or standard input."""

    name: str
    headings: dict[str, str]  # a column's unique name -> its heading, which may be empty or repeated
    batches: Callable[[], Iterator[Batch]]  # each call starts from the first row
    may_lack_header: bool = False
    open_ended: bool = False  # later rows may bring more columns
    live: bool = False  # rows come as they are typed or piped, and only once
    from_spreadsheet: bool = False
    caveat: str | None = None  # what a copy of its rows leaves behind


def headings_of(names: Iterable[str]) -> dict[str, str]:
    """The headings of a format whose names are unique already."""
    return {name: name for name in names}


def in_batches(items: Iterable[Item], characters: Callable[[Item], int]) -> Iterator[list[Item]]:
    """Group rows by size, so that memory stays flat whether texts are short or long."""
    batch: list[Item] = []
    room = FIRST_BATCH_CHARACTERS
    for item in items:
        batch.append(item)
        room -= characters(item)
        if room <= 0 or len(batch) == BATCH_ROWS:
            yield batch
            batch, room = [], BATCH_CHARACTERS
    if batch:
        yield batch


def note(message: str) -> None:
    """Tell the user of a choice that was made for them."""
    warnings.warn(message, KeysiftWarning, stacklevel=2)
