"""From the cells of a label column to labels: splitting, mapping, and one type for all."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeAlias

from keysift.core.names import label_key, name_key, whole_characters
from keysift.core.phrasing import counted, listed, quoted
from keysift.core.text_file import side_file
from keysift.data.labels import Label, clean_label
from keysift.errors import KeysiftError, warn
from keysift.files.cells import as_text, cell_text, is_blank, values_of
from keysift.files.column_roles import ColumnRoles
from keysift.files.readers import open_table
from keysift.files.table import ReadOptions, TableBatch

RowLabel: TypeAlias = Label | list[Label] | None

_MAP_HEADERS = (["from", "to"], ["old", "new"])
_LIST_MARKS = ";|,"
_PYTHON_LIST = re.compile(r"""\s*\[(['"].*['"]|[\d,\s]*)\]\s*""", re.DOTALL)  # as pandas writes: ['a', 'b']
_LIST_ITEM = re.compile(r"""'([^']*)'|"([^"]*)"|(\d+)""")


def labels_of(batch: TableBatch, column: str, separator: str | None) -> list[RowLabel]:
    """Each row's label, or list of labels, or None."""
    cells = values_of(batch.column(column))
    known: dict[str, RowLabel] = {}  # a column of labels has few different texts

    def parse(row: int, cell: Any) -> RowLabel:
        if isinstance(cell, str):
            if cell not in known:
                known[cell] = _split(cell, separator) if separator and not is_blank(cell) else _label(cell)
            return known[cell]
        items = cell if isinstance(cell, list) else [cell]
        if any(isinstance(item, list | dict | bytes) for item in items):
            raise KeysiftError(
                f"{batch.where(row)}: {quoted(column)} holds {quoted(cell)}, which is neither a label "
                "nor a list of labels. Pick another column with --label."
            )
        labels = [label for label in map(_label, items) if label is not None]
        return labels if isinstance(cell, list) else next(iter(labels), None)

    return [(type(cell) is str and known.get(cell)) or parse(row, cell) for row, cell in enumerate(cells)]


def _label(cell: object) -> Label | None:
    """A cell such as a date or a fraction, which Python would refuse as a label, is read as its text."""
    label = clean_label(cell)
    if label is None or isinstance(label, int):
        return label
    return unicodedata.normalize("NFC", whole_characters(cell_text(label)))


def _split(cell: str, separator: str) -> list[Label]:
    if _PYTHON_LIST.fullmatch(cell):
        # Items are in quotes or are numbers. From NumPy's arrays, only spaces part them.
        parts = [next(filter(None, found), "") for found in _LIST_ITEM.findall(cell)]
    else:
        parts = [part.strip() for part in cell.split(separator)]
    return [label for label in map(_label, parts) if label is not None]


def each_label(labels: Iterable[RowLabel]) -> Iterable[Label]:
    return (one for row in labels if row is not None for one in (row if isinstance(row, list) else [row]))


def _as_text(row: RowLabel) -> RowLabel:
    if isinstance(row, list):
        return [cell_text(one) for one in row]
    return None if row is None else cell_text(row)


def apply_label_rules(labels: list[RowLabel], roles: ColumnRoles) -> tuple[list[RowLabel], list[bool]]:
    """The labels of all rows, mapped and of one type and shape, and for each row whether the map keeps it."""
    is_kept = [True] * len(labels)
    if roles.label_map:
        labels, is_kept = _mapped(labels, roles.label_map)
    if not all(is_kept):
        warn(f"The label map drops {counted(is_kept.count(False), 'row')} of {len(is_kept):,}.")
    if len(set(map(type, each_label(labels)))) > 1:
        labels = list(map(_as_text, labels))
    if roles.label_separator is not None or any(isinstance(row, list) for row in labels):
        labels = [row if row is None or isinstance(row, list) else [row] for row in labels]
    return labels, is_kept


def _mapped(labels: list[RowLabel], label_map: dict[str, str]) -> tuple[list[RowLabel], list[bool]]:
    """The labels under their new names, and for each row whether it still has any that it had."""
    by_key = {label_key(old): new for old, new in label_map.items()}
    present = dict.fromkeys(each_label(labels))
    new_names: dict[Label, Label] = {one: by_key.get(label_key(one), one) for one in present}
    if all(type(one) is int for one in present):
        new_names = {
            one: int(new) if re.fullmatch(r"0|-?[1-9][0-9]*", str(new)) else new
            for one, new in new_names.items()
        }
    rows: list[RowLabel] = []
    kept = []
    for row in labels:
        renamed = list(dict.fromkeys(new_names[one] for one in each_label([row]) if new_names[one] != ""))
        kept.append(bool(renamed) or row is None or row == [])
        rows.append(renamed if kept[-1] and isinstance(row, list) else next(iter(renamed), None))
    return rows, kept


def note_unused(label_map: dict[str, str], labels: list[RowLabel]) -> None:
    present = {label_key(one) for one in set(each_label(labels))}
    if unused := [old for old in label_map if label_key(old) not in present]:
        warn(f"The label map names {listed(unused)}, which no row has.")


def note_lookalikes(labels: list[RowLabel]) -> None:
    """Point out labels that are probably several in one cell, or one typed in two ways."""
    counts = Counter(one.strip() for one in each_label(labels) if isinstance(one, str))
    for label in counts:
        for mark in _LIST_MARKS:
            parts = [part.strip() for part in label.split(mark)]
            is_list = mark == "," and label.startswith(("['", '["'))
            if is_list or (len(parts) > 1 and all(part in counts for part in parts)):
                warn(
                    f"The label {quoted(label)} looks like several. If it is, add --label-separator '{mark}'."
                )
                return
    commonest: dict[str, str] = {}
    for label, _ in counts.most_common():
        first = commonest.setdefault(unicodedata.normalize("NFKC", label).casefold().rstrip(".,;:"), label)
        if name_key(first) != name_key(label):
            warn(f"The labels {quoted(first)} and {quoted(label)} look alike; --label-map can merge them.")


def read_label_map(path: Path) -> dict[str, str]:
    """A table of two columns, from and to, with or without that header. An empty `to` drops the label."""
    with side_file(path):
        batches = list(open_table(path, ReadOptions(header=False, expected=("from", "to"))).batches())
    label_map: dict[str, str] = {}
    targets: dict[str, str] = {}
    for batch in batches:
        columns = [
            as_text(batch.columns[name]).fill_null("").str.strip_chars() for name in _map_columns(batch)
        ]
        for row, (old, new) in enumerate(zip(*columns, strict=True)):
            new = unicodedata.normalize("NFC", new)
            if not label_map and [name_key(old), name_key(new)] in _MAP_HEADERS:
                continue
            if not old or targets.setdefault(name_key(old), new) != new:
                problem = f"{quoted(old)} is mapped twice" if old else "the first cell is empty"
                raise KeysiftError(f"{batch.where(row)}: {problem}. Give each label one row: from, to.")
            label_map[old] = new
    return label_map


def _map_columns(batch: TableBatch) -> list[str]:
    names = sorted(batch.columns, key=lambda name: name_key(name) != "from")
    if len(names) != 2:
        raise KeysiftError(f"{batch.where(0)}: a label map has two columns. Start it with 'from,to'.")
    return names
