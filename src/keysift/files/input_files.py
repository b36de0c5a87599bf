"""The files that a command was given, opened together: their text columns, and one set of column names."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from keysift.core.names import PREFIX, name_key
from keysift.errors import KeysiftError
from keysift.files.column_roles import ColumnRoles
from keysift.files.columns import (
    TEXT,
    choose_columns,
    find_column,
    label_columns,
    names_to_remember,
    texts_of,
)
from keysift.files.readers import open_table
from keysift.files.readers.read_folder import part_files
from keysift.files.table import CsvDialect, ReadOptions, SheetOrigin, Table, TableBatch
from keysift.files.writers.layout import OutputLayout

SUGGEST_COLUMNS = ("guess", "confidence", "evidence")


@dataclass(frozen=True, slots=True)
class InputFile:
    table: Table
    text_columns: list[str]
    renamed: dict[str, str]  # the columns that an earlier file spelt in another way, with that spelling

    def output_name(self, column: str) -> str:
        return self.renamed.get(column, column)

    def for_output(self, batch: TableBatch) -> TableBatch:
        return replace(batch, columns={self.output_name(name): batch.columns[name] for name in batch.columns})


class InputFiles:
    """Every file is opened before any is read through, so that a wrong name is refused at once."""

    def __init__(
        self,
        paths: Sequence[Path],
        options: ReadOptions,
        given: ColumnRoles,
        remembered: ColumnRoles,
        labelled: bool = False,
    ) -> None:
        """`given` holds what the user chose now, and `remembered` what a model was trained with.

        In `labelled` data the label's column is never guessed to be the text,
        and later files look for the first file's text columns.
        """
        if len(paths) > 1 and Path("-") in paths:
            raise KeysiftError(
                "Standard input (-) cannot be read together with files. Give one or the other."
            )
        self.given, self.remembered, self.roles = given, remembered, given.over(remembered)
        options = replace(options, expected=self.roles.column_names(), trained_quotes=remembered.quotes)
        paths = [part for path in paths for part in part_files(path) or [path]]
        open_one = open_table if len(paths) == 1 else _open_beside_others
        self.tables = [open_one(path, options) for path in paths]
        self.is_live = self.tables[0].live
        self._files: list[InputFile] = []
        headings: dict[str, str] = {}
        for table in self.tables:
            label = label_columns(table, given.label, [], []) if labelled and given.label else []
            earlier = remembered.text
            if labelled and self._files:
                earlier = names_to_remember(self.tables[0], self._files[0].text_columns)
            text_columns = choose_columns(table, TEXT, given.text, earlier, label)
            renamed = _respelt(table, headings)
            new = [name for name in table.headings if name not in headings and name not in renamed]
            headings |= {name: table.headings[name] for name in new}
            self._files.append(InputFile(table, text_columns, renamed))
        self.layout = OutputLayout(
            headings,
            from_spreadsheet=any(table.from_spreadsheet for table in self.tables),
            label_separator=self.roles.label_separator,
            origin=_shared_origin(self.tables),
        )

    def __iter__(self) -> Iterator[InputFile]:
        return iter(self._files)

    def text_columns(self) -> set[str]:
        """Of all the files, under the output's names."""
        return {file.output_name(name) for file in self for name in file.text_columns}

    def find(self, name: str, option: str) -> list[str]:
        """The column that the user named with `option`, in each file, under the output's names."""
        return [file.output_name(find_column(file.table, name, option)) for file in self]

    def texts(self) -> Iterator[tuple[TableBatch, pl.Series]]:
        """Every batch, under the output's column names, with its texts. A further header row has none."""
        for index, file in enumerate(self):
            for batch in (file.table.marked_batches or file.table.batches)():
                share = (index + batch.share_read) / len(self.tables)
                yield replace(file.for_output(batch), share_read=share), texts_of(batch, file.text_columns)


def is_suggested(table: Table) -> bool:
    """Whether `keysift suggest` wrote it."""
    return set(SUGGEST_COLUMNS) <= {name.replace(PREFIX, "") for name in table.headings}


def _shared_origin(tables: Sequence[Table]) -> CsvDialect | SheetOrigin | None:
    """Several files come back as they came only if they are CSV files that are spelt alike."""
    origin = tables[0].origin
    if len(tables) == 1:
        return origin
    if isinstance(origin, CsvDialect) and all(table.origin == origin for table in tables):
        return replace(origin, titles=(), empty_columns=())
    return None


def _open_beside_others(path: Path, options: ReadOptions) -> Table:
    """A sheet from `suggest` is read as it was written: the options are meant for the data beside it."""
    plain = ReadOptions(expected=options.expected, needs_labels=options.needs_labels)
    if options != plain:
        with suppress(KeysiftError), warnings.catch_warnings(action="ignore"):
            if is_suggested(table := open_table(path, plain)):
                return table
    return open_table(path, options)


def _respelt(table: Table, earlier: dict[str, str]) -> dict[str, str]:
    """The table's columns that are among the `earlier` ones but for case or spaces."""
    spare = {name_key(name): name for name in earlier if name not in table.headings}
    new = [name for name in table.headings if name not in earlier]
    return {name: spare.pop(name_key(name)) for name in new if name_key(name) in spare}
