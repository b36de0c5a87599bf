"""The labels of all the rows: the label map, one type for all, empty lists, and notes on likely slips."""

import re
import shlex
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable
from itertools import islice, pairwise
from pathlib import Path
from typing import TypeAlias

from keysift.core.names import label_key, name_key
from keysift.core.phrasing import counted, listed, quoted
from keysift.core.text_file import side_file
from keysift.data.label_shapes import PlainLabels, Where, is_mostly_empty, single_if_one_hot
from keysift.data.labels import Label
from keysift.errors import MAX_LABELS, KeysiftError, warn
from keysift.files.cells import as_text, cell_text
from keysift.files.column_roles import ColumnRoles
from keysift.files.readers import open_table
from keysift.files.table import ReadOptions, TableBatch

RowLabel: TypeAlias = Label | list[Label] | None

_MAP_HEADERS = (["from", "to"], ["old", "new"])
_MARK = re.compile(r"[^\w\s]+|[\n\t]")
_USUAL_SEPARATORS = ";|#"  # hardly ever part of a name
_LONGEST_LIST = 300  # characters; longer cells are texts, from a wrong column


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
    kinds = set(map(type, labels)) - {type(None)}
    has_lists = any(issubclass(kind, list) for kind in kinds)
    if len(set(map(type, each_label(labels))) if has_lists else kinds) > 1:
        labels = list(map(_as_text, labels))
    if roles.label_separator is not None or has_lists:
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
    counts = Counter[str]()
    for one, count in Counter(each_label(labels)).items():
        if isinstance(one, str):
            counts[one.strip()] += count
    if found := _unsplit(counts):
        label, mark = found
        option = f"$'{repr(mark)[1:-1]}'" if mark in "\n\t" else f"'{mark}'"
        warn(f"The label {quoted(label)} looks like several. If it is, add --label-separator {option}.")
        return
    commonest: dict[str, str] = {}
    for label, _ in counts.most_common():
        first = commonest.setdefault(unicodedata.normalize("NFKC", label).casefold().rstrip(".,;:"), label)
        if name_key(first) != name_key(label):
            warn(f"The labels {quoted(first)} and {quoted(label)} look alike; --label-map can merge them.")


def _unsplit(labels: Collection[str]) -> tuple[str, str] | None:
    """A label that seems to be several, with the mark between them."""
    short = [label for label in islice(labels, MAX_LABELS) if len(label) <= _LONGEST_LIST]
    marks = Counter(mark for label in short for mark in dict.fromkeys(_MARK.findall(label)))
    for mark in [*(mark for mark, _ in marks.most_common(10)), " "]:
        split = {label: [part.strip() for part in label.split(mark)] for label in short if mark in label}
        firsts = {parts[0] for parts in split.values()}
        for label, parts in split.items():
            halves = (map(str.strip, (label[:at], label[at + len(mark) :])) for at in _places(label, mark))
            if all(part in labels for part in parts) or any(all(map(labels.__contains__, h)) for h in halves):
                return label, mark
            if len(parts) > 2 and set(parts) == {"0", "1"}:  # a multi-hot list without brackets
                return label, mark
            # In a hierarchy such as billing|refund, no later part also leads a label.
            if mark in _USUAL_SEPARATORS and any(
                one and (one in labels or one in firsts) for one in parts[1:]
            ):
                return label, mark
    return None


def _places(label: str, mark: str) -> list[int]:
    return [match.start() for match in re.finditer(re.escape(mark), label)]


def note_split_options(labels: list[RowLabel], separator: str) -> None:
    """Point out a label that holds the separator itself, as options of a form often do."""
    counts = Counter(each_label(labels))
    pairs = Counter(pair for row in labels if isinstance(row, list) for pair in pairwise(row))
    for (first, second), count in pairs.items():
        runs_on = str(first)[0].isupper() and str(second)[0].islower()  # Yes, often
        if count == counts[second] > 1 and (count == counts[first] or runs_on):
            advice = "join them with --label-map, or give another separator"
            warn(
                f"{quoted(first)} and {quoted(second)} always come together. "
                f"If they are one label that '{separator}' splits in two, {advice}."
            )


def note_one_item_lists(labels: list[RowLabel], column: str) -> None:
    """doccano and others write a list even where only one label can be chosen."""
    if any(labels) and all(row is None or (isinstance(row, list) and len(row) == 1) for row in labels):
        warn(
            f"Every list in {quoted(column)} has one label, but lists make a model that may give a text "
            f"several or none. For exactly one, give --label {shlex.quote(f'{column}.0')}."
        )


def settle_empty_lists(
    labels: PlainLabels, name: str, meaning: str | None, is_checked: bool, where: Where
) -> None:
    """Count the empty lists of the file `name`. If most rows have one, the user must say what it means."""
    empty = labels.count([])
    if not empty:
        return
    found = f"{name}: {empty:,} of {counted(len(labels), 'row')} "
    found += "have an empty list of labels" if labels.shape == "names" else "have none of the labels"
    if meaning == "unlabelled":
        labels[:] = [None if row == [] else row for row in labels]
        if labels.shape != "names":
            single_if_one_hot(labels)
        warn(f"{found}, and count as not yet labelled.")
    elif is_checked and not meaning and not labels.has_zeros and is_mostly_empty(empty, len(labels)):
        raise KeysiftError(
            f"{found}. If they are not yet labelled, add --empty-list unlabelled; "
            "if no label applies to them, add --empty-list none."
        )
    elif is_checked:
        advice = "" if meaning else " If they are not yet labelled, add --empty-list unlabelled."
        first = where(labels.index([])).removeprefix(f"{name}, ")
        warn(f"{found}, which means that no label applies. The first is {first}.{advice}")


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
