"""What a file's label columns say about each row. This is settled once the whole file is read."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import compress, product
from typing import Any, NamedTuple

import polars as pl

from keysift.core.literals import read_literal
from keysift.core.names import label_key, name_key, whole_characters
from keysift.core.phrasing import counted, quoted
from keysift.data.label_shapes import (
    PlainLabels,
    from_cells,
    from_indicators,
    indicator,
    single_if_one_hot,
)
from keysift.data.labels import Label, clean_label
from keysift.errors import KeysiftError, warn
from keysift.files.cells import cell_text, is_blank, values_of
from keysift.files.column_roles import ColumnRoles
from keysift.files.label_cells import RowLabel, each_label
from keysift.files.table import Table, TableBatch

_NUMPY_SCALAR = re.compile(r"np\.\w+\(([^()]*)\)")  # as in [np.str_('a')]
_NUMPY_ITEM = re.compile(r"""'[^']*'|"[^"]*"|-?\d+\.?\d*|True|False""")
_NUMPY_ARRAY = re.compile(rf"\[\s*(?:(?:{_NUMPY_ITEM.pattern})\s+)+(?:{_NUMPY_ITEM.pattern})\s*\]")
_PLAIN_LIST = re.compile(r"\[([^\[\]]*)\]|\{([^{}:]*)\}")
_HALF_OPEN_RANGE = re.compile(r"\([^,]+,[^,]+\]|\[[^,]+,[^,]+\)")  # as pandas.cut names them


class StatusWords(NamedTuple):
    """What a labelling tool writes in the column that says whether a row's label holds."""

    rejected: set[str]
    others: set[str]


_VERDICTS = {
    "answer": StatusWords({"reject", "ignore"}, {"accept"}),  # Prodigy
    "status": StatusWords(  # Argilla
        {"discarded"}, {"validated", "default", "edited", "submitted", "draft", "pending", "completed"}
    ),
}


class LabelColumns:
    """Gathers the label cells of one file, batch by batch."""

    def __init__(self, table: Table, columns: Sequence[str]) -> None:
        self._table = table
        self._cells: dict[str, list[Any]] = {column: [] for column in columns}
        # A person's own "Status" column may well say "discarded", so only Prodigy's may be spelt otherwise.
        names = [*_VERDICTS, *(name for name in table.headings if name_key(name) == "answer")]
        self._verdicts: dict[str, list[Any]] = {
            name: [] for name in names if columns and (name in table.headings or table.open_ended)
        }
        self._textless: list[int] = []
        self._starts, self._places = [0], list[TableBatch]()

    def add(self, batch: TableBatch, texts: pl.Series | None = None) -> None:
        for column, cells in (*self._cells.items(), *self._verdicts.items()):
            cells += values_of(batch.column(column))
        if texts is not None and len(self._cells) > 1:
            textless = (~texts.str.contains(r"\S")).fill_null(True).arg_true()
            self._textless += [self._starts[-1] + row for row in textless]
        self._places.append(replace(batch, columns={}, json_objects=None))
        self._starts.append(self._starts[-1] + len(batch))

    def where(self, row: int) -> str:
        number = bisect_right(self._starts, row) - 1
        return self._places[number].where(row - self._starts[number])

    def drop_rejected(self, labels: list[RowLabel]) -> list[bool]:
        """Clear the `labels` that were rejected in a labelling tool, and say which rows stay."""
        for column, cells in self._verdicts.items():
            if not set(map(type, cells)) <= {str, type(None)}:
                continue
            verdicts, keys = (
                _VERDICTS[name_key(column)],
                {cell: name_key(cell) for cell in set(cells) if cell},
            )
            dropped = verdicts.rejected & {"ignore"} if column in self._cells else verdicts.rejected
            rejected = sorted(cell for cell, key in keys.items() if key in dropped)
            if rejected and set(keys.values()) <= verdicts.rejected | verdicts.others:
                is_kept = [cell not in rejected for cell in cells]
                kept = set(each_label(compress(labels, is_kept)))
                labels[:] = [label if stays else None for label, stays in zip(labels, is_kept, strict=True)]
                advice = f" To learn that yes or no instead, give --label {column}." if len(kept) == 1 else ""
                warn(
                    f"{self._table.name}: left out {counted(is_kept.count(False), 'row')} whose "
                    f"{quoted(column)} is {' or '.join(map(quoted, rejected))}.{advice}"
                )
                return is_kept
        return [True] * self._starts[-1]

    def labels(
        self, roles: ColumnRoles, known: Collection[Label] = (), class_names: Sequence[str] = ()
    ) -> PlainLabels:
        """Each row's label, list of labels, or None.

        `known` are the labels of the model or of earlier files. They settle what is otherwise ambiguous.
        """
        if not self._cells:
            return PlainLabels([None] * self._starts[-1])
        headings = list(map(self._heading, self._cells))
        if len(set(map(name_key, headings))) > 1:
            return single_if_one_hot(self._from_indicator_columns(headings))
        columns = [_parsed(cells, roles.label_separator, known) for cells in self._cells.values()]
        cells = columns[0] if len(columns) == 1 else list(map(_joined, *columns))
        if not {list, dict, bytes} & set(map(type, cells)):
            return _with_class_names(PlainLabels(_single_labels(cells)), class_names, known, roles)
        column = next(iter(self._cells))
        advice = f"Give 0 or 1 for each label, or pick the labels by their path: --label {column}.KEY."
        labels = from_cells(cells, known, self.where, advice)
        labels[:] = self._checked(labels, column)
        if labels.shape == "lists":
            is_named = len(class_names) == len(labels.names)
            class_names = class_names if is_named else ()
            if not (is_named or known or roles.label_map):
                warn(
                    f"{self._table.name}: {quoted(column)} holds multi-hot lists, so each label is the "
                    f"number of its place, 0 to {len(labels.names) - 1}; --label-map can name them."
                )
        return _with_class_names(labels, class_names, known, roles)

    def _heading(self, column: str) -> str:
        """Of a dotted path, its last step."""
        if column in self._table.headings:
            return self._table.headings[column].strip() or column
        return column.rpartition(".")[2]

    def _from_indicator_columns(self, headings: list[str]) -> PlainLabels:
        columns, names = list(self._cells.values()), headings
        for cells, row in product(columns, self._textless):  # such as a row of units or of totals
            cells[row] = None
        if options := _survey_options(columns):
            columns = [[None if is_blank(cell) else True for cell in cells] for cells in columns]
            names = options
        advice = (
            "Several --label columns must each hold 0 or 1. Train a model for each column; or, for one "
            "multi-label model, give these columns the same heading and name it once. "
            "If only this row differs, correct or delete it."
        )
        return from_indicators(zip(*columns, strict=True), list(map(_label, names)), self.where, advice)

    def _checked(self, cells: Sequence[Any], column: str) -> list[RowLabel]:
        seen: dict[str, Label | None] = {}

        def label(row: int, item: Any) -> Label | None:
            if type(item) is str:
                return seen[item] if item in seen else seen.setdefault(item, _label(item))
            if isinstance(item, list | dict | bytes):
                raise KeysiftError(
                    f"{self.where(row)}: {quoted(column)} holds {quoted(cells[row])}, which is neither a "
                    "label nor a list of labels. Pick another column with --label."
                )
            if isinstance(item, float) and 0 < item < 1 and isinstance(cells[row], list):
                raise KeysiftError(
                    f"{self.where(row)}: {quoted(column)} holds {quoted(cells[row])}, which looks like "
                    "scores. Round each to 0 or 1, or pick another column with --label."
                )
            return _label(item)

        return [
            [one for item in cell if (one := label(row, item)) is not None]
            if isinstance(cell, list)
            else label(row, cell)
            for row, cell in enumerate(cells)
        ]


def labels_of(
    table: Table, batch: TableBatch, column: str, separator: str | None, known: Collection[Label]
) -> list[RowLabel]:
    """Of one batch, for a column that a person filled in."""
    gathered = LabelColumns(table, [column])
    gathered.add(batch)
    return gathered.labels(ColumnRoles(label_separator=separator), known)


def _label(cell: object) -> Label | None:
    """A cell such as a date or a fraction, which Python would refuse as a label, is read as its text."""
    label = clean_label(cell)
    if label is None or isinstance(label, int):
        return label
    return unicodedata.normalize("NFC", whole_characters(cell_text(label)))


def _single_labels(cells: list[Any]) -> list[Label | None]:
    if set(map(type, cells)) <= {str, int, type(None)}:  # equal values are the same label
        return list(map({cell: _label(cell) for cell in set(cells)}.__getitem__, cells))
    return list(map(_label, cells))


def _joined(*cells: Any) -> list[Any] | None:
    """The cells of a row's columns that repeat one heading."""
    filled = [cell if isinstance(cell, list) else [cell] for cell in cells if not is_blank(cell)]
    return [item for cell in filled for item in cell] if filled else None


def _survey_options(columns: list[list[Any]]) -> list[str] | None:
    """Survey tools tick a box by writing its option, so that each column has one word of its own."""
    options: list[str] = []
    for cells in columns:
        filled = (cell for cell in cells if not is_blank(cell))
        option = next(filled, "")
        if not isinstance(option, str) or any(cell != option for cell in filled):
            return None
        options.append(option.strip())
    words = list(filter(None, options))
    is_own = len(set(words)) == len(words) and not all(_is_indicator(one) or one.isdigit() for one in words)
    return options if is_own else None


def _is_indicator(word: str) -> bool:
    with suppress(KeyError):
        indicator(word)
        return True
    return False


def _parsed(cells: list[Any], separator: str | None, known: Collection[Label]) -> list[Any]:
    """With the lists and objects that are spelt out as text read, and other text split at `separator`."""
    try:
        different: Collection[Any] = set(cells)
    except TypeError:
        different = cells
    texts = {cell for cell in different if type(cell) is str}
    keys = set(map(label_key, known))
    bracketed = [
        text
        for text in texts
        if text.lstrip().startswith(("[", "{", "(", "set(")) and label_key(text) not in keys
    ]
    if any(_HALF_OPEN_RANGE.fullmatch(text.strip()) for text in texts):
        bracketed = []
    read: dict[str, Any] = {
        text: found for text in bracketed if (found := _literal(text.strip())) is not None
    }
    plain = {
        text: [
            part.strip() for part in re.split(f",|{re.escape(separator or ';')}", match[1] or match[2] or "")
        ]
        for text in bracketed
        if text not in read and (match := _PLAIN_LIST.fullmatch(text.strip()))
    }
    # Alone, [bug] may be a label's own name. It is a list if other cells are, or if `bug` is a label.
    if read or any(len(parts) > 1 or label_key(parts[0]) in keys for parts in plain.values()):
        read |= {text: [part.strip("\"'") for part in parts] for text, parts in plain.items()}
    if separator:
        split = (text for text in texts - read.keys() if not is_blank(text))
        read |= {text: list(filter(None, map(str.strip, text.split(separator)))) for text in split}
    if not read:
        return cells
    return [read.get(cell, cell) if type(cell) is str else cell for cell in cells]


def _literal(text: str) -> list[Any] | dict[Any, Any] | None:
    """A list or object as JSON, Python or NumPy prints it. Its numbers stay text, like the file's others."""
    text = _NUMPY_SCALAR.sub(r"\1", text)
    if _NUMPY_ARRAY.fullmatch(text):  # only spaces part its items
        text = f"[{','.join(_NUMPY_ITEM.findall(text))}]"
    value = read_literal(text)
    if isinstance(value, set):
        value = sorted(value, key=str)
    if not isinstance(value, list | tuple):
        return value if isinstance(value, dict) else None
    return [str(one) if type(one := clean_label(item)) is int else item for item in value]


def _with_class_names(
    labels: PlainLabels, names: Sequence[str], known: Collection[Label], roles: ColumnRoles
) -> PlainLabels:
    """Hugging Face's ids as their names, and its -1 as no label.

    The ids stay for a model or a label map that goes by them.
    """
    if not names:
        return labels
    wanted = set(map(label_key, [*known, *roles.label_map]))
    by_id: dict[str, Label | None] = {str(number): name for number, name in enumerate(names)}
    if (wanted & by_id.keys()) - set(map(label_key, names)):
        by_id = {}
    by_id["-1"] = None
    renamed = {one: by_id.get(label_key(one), one) for one in set(each_label(labels))}
    for row, label in enumerate(labels):
        if isinstance(label, list) and label:
            labels[row] = [renamed[one] for one in label if renamed[one] is not None] or None
        elif label is not None and label != []:
            labels[row] = renamed[label]
    return labels
