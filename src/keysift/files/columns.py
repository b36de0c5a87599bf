"""Find the columns that hold the text and the label."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from keysift.core.names import name_key, numbered_name
from keysift.core.phrasing import listed, quoted
from keysift.core.text_file import too_long
from keysift.errors import MAX_TEXT_BYTES, KeysiftError, warn
from keysift.files.cells import as_text, is_blank, text_series, values_of
from keysift.files.table import Table, TableBatch


@dataclass(frozen=True, slots=True)
class Role:
    """What a column is for, and the names that people give such a column."""

    noun: str
    usual_names: frozenset[str]

    def is_named(self, name: str) -> bool:
        return name_key(name) in self.usual_names

    def is_hinted(self, name: str) -> bool:
        """Whether a short name ends in a usual one, as "Business Description" and "reviewText" do."""
        words = re.split(r"[\s_.-]+|(?<=[a-z])(?=[A-Z])", name.strip(), maxsplit=3)
        return len(words) <= 3 and self.is_named(words[-1])


def _with_plurals(*names: str) -> frozenset[str]:
    return frozenset(names) | {re.sub("y$", "ie", re.sub("s$", "se", name)) + "s" for name in names}


TEXT = Role(
    "text",
    _with_plurals(
        *("text", "review", "comment", "body", "message", "content", "description", "document"),
        *("feedback", "sentence", "question", "tweet", "utterance"),
    ),
)
LABEL = Role(
    "label", _with_plurals("label", "category", "class", "sentiment", "topic", "tag", "intent", "target")
)
TITLE = Role("title", _with_plurals("title", "subject", "headline", "heading", "summary"))
KEYWORD = Role("keyword", _with_plurals("keyword", "key word", "word", "phrase", "term"))


def find_column(table: Table, name: str, option: str) -> str:
    """The column that the user named with `option`."""
    found = _matches(table, list(table.headings), name) or _matches(table, _all_columns(table), name)
    if len(found) == 1:
        return found[0]
    if found:
        raise KeysiftError(f"{table.name} has several columns named {quoted(name)}. Rename all but one.")
    raise _not_found(table, f"no column {quoted(name)}", option)


def choose_columns(
    table: Table, role: Role, given: Sequence[str], remembered: Sequence[str] = (), taken: Sequence[str] = ()
) -> list[str]:
    """The columns that the user named; or else those used before; or else the one with a usual name."""
    option = f"--{role.noun}"
    if not given and any(_matches(table, list(table.headings), name) for name in remembered):
        given = remembered
    if given:
        return [find_column(table, name, option) for name in given]
    fitting = _fitting(table, role, taken)
    if len(fitting) != 1:
        problem = f"several could hold the {role.noun} ({listed(fitting)})"
        raise _not_found(table, problem if fitting else f"none with a usual name for the {role.noun}", option)
    if name_key(fitting[0]) != role.noun and len(table.headings) > 1:
        warn(f"{table.name}: the {role.noun} is the column {quoted(fitting[0])}; {option} picks another.")
    return fitting


def has_column(table: Table, name: str) -> bool:
    return not table.live and bool(_matches(table, _all_columns(table), name))


def label_like(table: Table, taken: Sequence[str]) -> list[str]:
    """The columns with a usual name for labels."""
    return _fitting(table, LABEL, taken)


def unused_title(table: Table, taken: Sequence[str]) -> str | None:
    """The heading of a column that seems to hold titles, and has no role."""
    found = _usual(table, list(table.headings), TITLE, taken)
    return (table.headings[found[0]] or found[0]) if found else None


def label_column(table: Table, given: str | None, remembered: str | None, taken: Sequence[str]) -> str | None:
    """The column of labels in a table that need have none."""
    named = given or remembered
    if named and has_column(table, named):
        return find_column(table, named, "--label")
    if given or table.live or not label_like(table, taken):
        return None
    return choose_columns(table, LABEL, [], taken=taken)[0]


def texts_of(batch: TableBatch, names: Sequence[str]) -> pl.Series:
    """Each row's text: its cells in these columns, joined by a blank line."""
    parts = [_text_cells(batch, name) for name in names]
    texts = parts[0]
    if len(parts) > 1:
        filled = [pl.when(part.str.contains(r"\S")).then(part) for part in parts]
        texts = pl.select(pl.concat_str(filled, separator="\n\n", ignore_nulls=True)).to_series()
    oversized = (texts.str.len_bytes() > MAX_TEXT_BYTES).arg_true()
    if len(oversized):
        raise too_long(batch.where(oversized[0]))
    return texts


def _text_cells(batch: TableBatch, name: str) -> pl.Series:
    column = batch.column(name)
    if isinstance(column, pl.Series) and column.dtype == pl.String:
        return column
    cells = values_of(column)
    if set(map(type, cells)) <= {str, type(None)}:
        return text_series(cells)
    for row, cell in enumerate(cells):
        if isinstance(cell, list | dict | bytes):
            raise KeysiftError(
                f"{batch.where(row)}: {quoted(name)} holds {quoted(cell)}, which is not text. "
                "Pick a column of text with --text; from pandas, save JSON with orient='records'."
            )
    return as_text([None if is_blank(cell) else cell for cell in cells])


def _all_columns(table: Table) -> list[str]:
    if not table.open_ended:
        return list(table.headings)
    return list(dict.fromkeys(name for batch in table.batches() for name in batch.columns))


def _matches(table: Table, columns: list[str], name: str) -> list[str]:
    headings = {column: table.headings.get(column) or column for column in columns}
    alike = [column for column in columns if name_key(headings[column]) == name_key(name)]
    exact = [column for column in alike if headings[column] == name]
    return exact or alike or [column for column in columns if column in (name, numbered_name(name.strip()))]


def _fitting(table: Table, role: Role, taken: Sequence[str]) -> list[str]:
    """The columns with a usual name. Later rows are looked at only if the first have none."""
    return _usual(table, list(table.headings), role, taken) or _usual(table, _all_columns(table), role, taken)


def _usual(table: Table, columns: list[str], role: Role, taken: Sequence[str]) -> list[str]:
    free = {column: table.headings.get(column, column) for column in columns if column not in taken}
    if role is TEXT and len(columns) == 1 and re.fullmatch(numbered_name(r"\d+"), columns[0]):
        return columns
    named = [column for column, heading in free.items() if role.is_named(heading)]
    return named or [column for column, heading in free.items() if role.is_hinted(heading)]


def _not_found(table: Table, problem: str, option: str) -> KeysiftError:
    advice = f"Pick one with {option}"
    if table.may_lack_header:
        advice += f"; if the file has no header, add --no-header and give the column's number ({option} 1)"
    return KeysiftError(
        f"{table.name} has the columns {listed(_all_columns(table))}, but {problem}. {advice}."
    )
