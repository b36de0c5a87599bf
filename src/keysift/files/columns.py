"""Find the columns that hold the text and the label: by name, by number, or by a dotted path."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, product
from typing import Any

import polars as pl

from keysift.core.names import name_key, numbered_name
from keysift.core.phrasing import listed, quoted
from keysift.core.text_file import too_long
from keysift.data.text.chat_turns import chat_text, is_turn
from keysift.errors import MAX_TEXT_BYTES, KeysiftError, warn
from keysift.files.annotator_answers import ANSWER_COLUMNS, FLAT_ANSWERS
from keysift.files.cells import cell_text, is_blank, text_series, values_of
from keysift.files.dotted_paths import parsed, paths_in, splits
from keysift.files.first_row import first_row_is_data
from keysift.files.guessed_labels import final_label_column
from keysift.files.table import Table, TableBatch

_ROWS_FOR_PATHS = 200
_TOOLS_LABELS = ("cats", "accept")  # of spaCy and Prodigy
_SPELT_LIST = re.compile(r"""\[\s*[{"']""")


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


def find_columns(table: Table, name: str, option: str) -> list[str]:
    """What the user named with `option`: all the columns with that heading, one by its number, or a path.

    `TableBatch.column` takes any of these.
    """
    found = _find(table, name)
    if not found:
        raise _not_found(table, f"no column {quoted(name)}", option, name)
    if name.strip().isdecimal() and table.may_lack_header:
        _check_header(table, table.headings.get(found[0], "").strip(), name.strip(), option)
    return found


def _check_header(table: Table, heading: str, number: str, option: str) -> None:
    """Who picks a column by its number may well have a file without a header."""
    if TEXT.is_hinted(heading) or (heading == number and option != "--text"):
        return
    is_data = first_row_is_data(table)
    if is_data:
        raise KeysiftError(
            f"{table.name}: the first row ({listed(table.headings.values())}) looks like data, and would be "
            f"lost as a header. Add --no-header; if it is the header, give {option} the column's name."
        )
    if is_data is None and heading not in ("", number) and not LABEL.is_hinted(heading):
        warn(
            f"{table.name}: {option} {number} is the column headed {quoted(heading)}. "
            "If that is a row of data, add --no-header."
        )


def find_column(table: Table, name: str, option: str) -> str:
    """As `find_columns`, for a role that only one column can have."""
    found = find_columns(table, name, option)
    if len(found) > 1:
        numbers = " or ".join(f"{option} {number}" for number in map(_numbers(table, found).get, found))
        raise KeysiftError(f"{table.name} has several columns named {quoted(name)}. Pick one: {numbers}.")
    return found[0]


def choose_columns(
    table: Table, role: Role, given: Sequence[str], remembered: Sequence[str] = (), taken: Sequence[str] = ()
) -> list[str]:
    """The columns that the user named; or else those used before; or else the one with a usual name.

    A heading that is repeated gives all its columns.
    """
    option = f"--{role.noun}"
    if not given and any(_named(table, list(table.headings), n) or _path(table, n) for n in remembered):
        given = remembered
    if not given and role is TEXT:
        given = table.text_columns
    if given:
        return list(dict.fromkeys(column for name in given for column in find_columns(table, name, option)))
    fitting = _fitting(table, role, taken)
    headings = list(dict.fromkeys(_heading(table, column) for column in fitting))
    if len(headings) != 1:
        problem = f"several could hold the {role.noun} ({listed(headings)})"
        raise _not_found(table, problem if fitting else f"none with a usual name for the {role.noun}", option)
    if len(fitting) > 1:
        warn(
            f"{table.name}: the {role.noun} is in all {len(fitting)} columns named {quoted(headings[0])}; "
            f"{option} {_numbers(table, fitting)[fitting[0]]} picks only the first."
        )
    elif name_key(headings[0]) != role.noun and len(table.headings) > 1:
        warn(f"{table.name}: the {role.noun} is the column {quoted(headings[0])}; {option} picks another.")
    return fitting


def names_to_remember(table: Table, columns: Sequence[str]) -> list[str]:
    """Names that find these columns again, also in a file that repeats their heading more or less often."""
    names = []
    for column in columns:
        heading = _heading(table, column)
        twins = [other for other in table.headings if _heading(table, other) == heading]
        is_whole = twins == [other for other in columns if other in twins]
        names.append(heading if is_whole else f"{heading}_{_numbers(table, twins)[column]}")
    return list(dict.fromkeys(names))


def has_column(table: Table, name: str) -> bool:
    return not table.live and bool(_find(table, name))


def label_like(table: Table, taken: Sequence[str]) -> list[str]:
    """The columns with a usual name for labels."""
    return _fitting(table, LABEL, taken)


def unused_title(table: Table, taken: Sequence[str]) -> str | None:
    """The heading of a column that seems to hold titles, and has no role."""
    found = _usual(table, list(table.headings), TITLE, taken)
    return (table.headings[found[0]] or found[0]) if found else None


def label_columns(
    table: Table, given: Sequence[str], remembered: Sequence[str], taken: Sequence[str]
) -> list[str]:
    """The columns of labels in a table that need have none."""
    named = given or remembered
    if any(has_column(table, name) for name in named):
        return choose_columns(table, LABEL, named)
    if given or table.live or not label_like(table, taken):
        return []
    return choose_columns(table, LABEL, [], taken=taken)


def texts_of(batch: TableBatch, names: Sequence[str]) -> pl.Series:
    """Each row's text: its cells in these columns, joined by a blank line."""
    parts = [_text_cells(batch, name) for name in names]
    texts = parts[0]
    if len(parts) > 1:
        filled = [pl.when(part.str.contains(r"\S")).then(part) for part in parts]
        texts = pl.select(pl.concat_str(filled, separator="\n\n", ignore_nulls=True)).to_series()
    if batch.header_rows:
        texts = texts.clone().scatter(list(batch.header_rows), None)
    oversized = (texts.str.len_bytes() > MAX_TEXT_BYTES).arg_true()
    if len(oversized):
        raise too_long(batch.where(oversized[0]))
    return texts


def refuse_label_in_text(table: Table, labels: Sequence[str], texts: Sequence[str]) -> None:
    """A model would read the answer off the text, and score 100%."""
    if both := [column for column in labels if column in texts]:
        raise KeysiftError(
            f"{quoted(both[0])} is given as both the text and the label. Pick two different columns."
        )
    for label, text in product(labels, texts):
        is_inside = label.startswith(f"{text}.") and label not in table.headings
        for batch in islice(table.batches(), int(is_inside)):
            rows = zip(values_of(batch.column(label)), _text_cells(batch, text).fill_null(""), strict=True)
            if 2 * sum(chat_text([cell]) in chat.splitlines() for cell, chat in rows) > len(batch):
                raise KeysiftError(
                    f"{table.name}: the label {quoted(label)} is one of the turns of the text. "
                    f"Pick the other speaker's turns, as with --text {text}.user."
                )


def _text_cells(batch: TableBatch, name: str) -> pl.Series:
    column = batch.column(name)
    if not (isinstance(column, pl.Series) and column.dtype == pl.String):
        cells = values_of(column)
        if not set(map(type, cells)) <= {str, type(None)}:
            cells = [_text_of(cell, name, batch, row) for row, cell in enumerate(cells)]
        column = text_series(cells)
    return _with_chats_joined(column)


def _text_of(cell: Any, name: str, batch: TableBatch, row: int) -> str | None:
    if not isinstance(cell, list | dict | bytes):
        return None if is_blank(cell) else cell_text(cell)
    if (text := chat_text([cell] if is_turn(cell) else cell)) is not None:
        return text
    paths = list(dict.fromkeys(path for path, value in paths_in(cell, name) if isinstance(value, str)))
    advice = "Pick a column of text with --text"
    if isinstance(cell, dict) and "0" in cell:
        advice += "; from pandas, save JSON with orient='records'"
    elif paths:
        advice += f", or a path into this one: {_whole(paths)}"
    raise KeysiftError(
        f"{batch.where(row)}: {quoted(name)} holds {quoted(cell)}, which is not text. {advice}."
    )


def _with_chats_joined(texts: pl.Series) -> pl.Series:
    """CSV files and sheets, ours among them, spell a list of turns out."""
    rows = texts.str.starts_with("[").arg_true()
    chats = {
        row: chat
        for row, text in zip(rows, texts.gather(rows), strict=True)
        if _SPELT_LIST.match(text) and (chat := chat_text(parsed(text))) is not None
    }
    return texts.clone().scatter(list(chats), text_series(list(chats.values()))) if chats else texts


def _all_columns(table: Table) -> list[str]:
    if not table.open_ended:
        return list(table.headings)
    return list(dict.fromkeys(name for batch in table.batches() for name in batch.columns))


def _heading(table: Table, column: str) -> str:
    return table.headings.get(column) or column


def _find(table: Table, name: str) -> list[str]:
    """A real column wins over a number and a path. Later rows are looked at only if the first have none."""
    first = list(table.headings)
    if found := _named(table, first, name) or _path(table, name):
        return found
    columns = _all_columns(table)
    by_number = [column for column, number in _numbers(table, columns).items() if str(number) == name.strip()]
    return _named(table, columns, name) or by_number or _path(table, name, columns)


def _numbers(table: Table, columns: Sequence[str]) -> dict[str, int]:
    """Each column's number, as a spreadsheet counts. `columns` may add those that only later rows have."""
    names = dict.fromkeys([*table.headings, *columns])
    return {name: place + 1 for name, place in zip(names, table.places or range(len(names)), strict=False)}


def _named(table: Table, columns: list[str], name: str) -> list[str]:
    alike = [column for column in columns if name_key(_heading(table, column)) == name_key(name)]
    exact = [column for column in alike if _heading(table, column) == name]
    if exact or alike:
        return exact or alike
    numbers = _numbers(table, columns)
    return [
        column
        for column in columns
        if name == column
        or (column in table.headings and name == f"{_heading(table, column)}_{numbers[column]}")
    ]


def _path(table: Table, name: str, columns: list[str] | None = None) -> list[str]:
    """The dotted path, spelt as in the file, if any row has a value there."""
    for start, rest in splits(name.strip()):
        if rest and not table.live and (found := _named(table, columns or list(table.headings), start)):
            path = f"{found[0]}.{rest}"
            for batch in table.batches():
                if any(cell is not None for cell in values_of(batch.column(path))):
                    return [path]
            return [other for other in _paths(table, found[:1]) if name_key(other) == name_key(path)][:1]
    return []


def _paths(table: Table, columns: Sequence[str]) -> dict[str, Any]:
    """The paths into these columns that the first rows have, each with a value."""
    found: dict[str, Any] = {}
    for batch in islice(table.batches(), 0 if table.live else 1):
        for column in columns:
            cells = batch.column(column)
            if not isinstance(cells, pl.Series) or cells.dtype.is_nested() or cells.dtype == pl.String:
                filled = filter(None, values_of(cells))
                found |= (pair for cell in islice(filled, _ROWS_FOR_PATHS) for pair in paths_in(cell, column))
    return {path: value for path, value in found.items() if path not in columns}


def _fitting(table: Table, role: Role, taken: Sequence[str]) -> list[str]:
    """The columns with a usual name. Later rows are looked at only if the first have none."""
    first = list(table.headings)
    if role is LABEL and (final := final_label_column(table)) and final not in taken:
        return [final]  # the data's own column of labels lacks all the answers given since
    found = _usual(table, first, role, taken)
    if not found and role is TEXT:  # such as data.text
        found = [
            path for path in _paths(table, first) if path.partition(".")[2] == "text" and path not in taken
        ]
    if not found and role is LABEL:
        found = [column for column in first if column not in taken and _holds_answers(table, column)]
    return found or _usual(table, _all_columns(table), role, taken)


def _holds_answers(table: Table, column: str) -> bool:
    """Whether it has what annotators chose. A model's predictions and suggestions are never guessed."""
    if column in ANSWER_COLUMNS:
        return any(path.endswith((".result.from_name", ".user_id")) for path in _paths(table, [column]))
    return column.endswith(FLAT_ANSWERS) and f"{column}.users" in table.headings


def _usual(table: Table, columns: list[str], role: Role, taken: Sequence[str]) -> list[str]:
    free = {column: table.headings.get(column, column) for column in columns if column not in taken}
    if role is TEXT and len(columns) == 1 and re.fullmatch(numbered_name(r"\d+"), columns[0]):
        return columns
    if role is TEXT and (exact := _named(table, list(free), role.noun)):
        return exact
    named = [column for column, heading in free.items() if role.is_named(heading)]
    return named or [column for column, heading in free.items() if role.is_hinted(heading)]


def _not_found(table: Table, problem: str, option: str, name: str = "") -> KeysiftError:
    columns = _all_columns(table)
    advice = f"Pick one with {option}"
    if paths := _paths_that_would_do(table, columns, option, name):
        advice += f", or a path into one: {_whole(paths)}"
    elif table.may_lack_header:
        advice += f"; if the file has no header, add --no-header and give the column's number ({option} 1)"
    headings = [_heading(table, column) for column in columns]
    return KeysiftError(f"{table.name} has the columns {listed(headings)}, but {problem}. {advice}.")


def _paths_that_would_do(table: Table, columns: list[str], option: str, name: str) -> list[str]:
    """Those most like the `name` that was asked for come first, and then the shortest."""
    paths = [
        path for path, value in _paths(table, columns).items() if isinstance(value, str) or option != "--text"
    ]
    steps = set(name_key(name or option.lstrip("-")).split("."))
    paths.sort(key=lambda path: (-len(steps & set(name_key(path).split("."))), path.count(".")))
    whole = [column for column in columns if column in _TOOLS_LABELS or _holds_answers(table, column)]
    return whole + paths if option == "--label" else paths


def _whole(paths: Sequence[str]) -> str:
    """Paths are typed back in, so none is cut short."""
    return listed(paths, width=200)
