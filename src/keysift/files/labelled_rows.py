"""Gather labelled rows from files, to train on or to score."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from keysift.core.phrasing import quoted
from keysift.core.progress import Progress
from keysift.data.text.containers import Texts, as_texts
from keysift.data.text.spool import Spool
from keysift.data.times import as_time, as_weight
from keysift.errors import KeysiftError, warn
from keysift.files.cells import cell_text, is_blank, values_of
from keysift.files.column_roles import ColumnRoles, is_suggested, open_tables
from keysift.files.columns import LABEL, TEXT, choose_columns, find_column, label_column, label_like, texts_of
from keysift.files.label_cells import RowLabel, labels_of, note_lookalikes, note_unused, settled
from keysift.files.shortened_texts import original_rows
from keysift.files.table import ReadOptions, Table, TableBatch

_NEEDED, _OPTIONAL, _UNREAD = "needed", "optional", "unread"  # a file's labels
_COLUMNS = ("labels", "groups", "times", "weights", "is_picked")
_PARSERS: dict[str, tuple[Callable[[object], Any], str]] = {
    "time": (
        as_time,
        "Give every row a date with the year first (2024-01-31 or 2024-01-31 14:05), or a number",
    ),
    "weight": (as_weight, "Give every row a number from 0 up, written like 1234.5"),
}


@dataclass(frozen=True, slots=True)
class LabelledRows:
    """Rows with no text or no label are still here: training and scoring count them."""

    texts: Spool
    labels: list[RowLabel]
    groups: list[int] | None
    times: list[float] | list[datetime] | None
    weights: list[float] | None
    is_picked: list[bool]  # by `keysift suggest`
    rows: list[int]  # their places in the files, from 0
    source: ColumnRoles  # with the columns that were chosen
    text_columns: list[list[str]]  # of each file

    def note_picked(self) -> None:
        """For rows that are about to be scored."""
        if any(self.is_picked):
            warn("`keysift suggest` picked some of these rows for being hard, so the score is too low.")

    def in_place(self) -> "LabelledRows":
        """With each dropped row back as an empty one, so that rows count as they do in the files."""
        count = self.rows[-1] + 1 if self.rows else 0
        if count == len(self.rows):
            return self
        columns: dict[str, Any] = {
            name: list(map(dict(zip(self.rows, own, strict=True)).get, range(count)))
            for name in _COLUMNS
            if (own := getattr(self, name))
        }
        places = np.full(count, -1)
        places[self.rows] = np.arange(len(self.rows))
        return replace(self, texts=self.texts.take(places), rows=list(range(count)), **columns)

    def where(self, is_kept: list[bool]) -> "LabelledRows":
        columns = {name: getattr(self, name) for name in (*_COLUMNS, "rows")}
        kept: dict[str, Any] = {name: own and list(compress(own, is_kept)) for name, own in columns.items()}
        return replace(self, texts=self.texts.take(np.flatnonzero(is_kept)), **kept)


def read_labelled_rows(
    paths: Sequence[Path],
    options: ReadOptions,
    given: ColumnRoles,
    remembered: ColumnRoles,
    progress: Progress = lambda stage, done, total: None,
    *,
    labels_optional: bool = False,
    labels_unread: bool = False,
) -> LabelledRows:
    """`given` holds what the user chose now, and `remembered` what a model was trained with.

    With `labels_optional`, a file may lack a column of labels. With `labels_unread`, none is looked for.
    """
    tables = open_tables(paths, options, given.over(remembered))
    sources: list[ColumnRoles] = []
    need = _UNREAD if labels_unread else _OPTIONAL if labels_optional else _NEEDED
    for table in tables:
        earlier = sources[0].over(remembered) if sources else remembered
        sources.append(_chosen(table, given, earlier, need))
    label = next((own.label for own in sources if own.label), None)
    not_labels = list(dict.fromkeys(name for own in sources for name in own.not_labels))
    source = replace(sources[0], label=label, not_labels=not_labels)
    if given.label and not source.label:
        find_column(tables[0], given.label, "--label")  # refuses, and lists the columns
    for table, own in zip(tables, sources, strict=True):
        if not (own.label or labels_unread) and len(table.headings) > 1:
            warn(f"{table.name} has no column of labels, so its rows are unlabelled; --label picks one.")
        if labels_unread and len(tables) > 1 and is_suggested(table):
            raise KeysiftError(
                f"--no-labels would pass over those in {table.name}. Name their column with --label."
            )
    labels: list[RowLabel] = []
    is_picked: list[bool] = []
    extras: dict[str, list[Any]] = {role: [] for role in ("group", *_PARSERS) if getattr(source, role)}
    kinds: dict[str, type] = {}

    def parts() -> Iterator[Texts]:
        for index, (table, chosen) in enumerate(zip(tables, sources, strict=True)):
            for batch in table.batches():
                texts = texts_of(batch, chosen.text)
                found: list[RowLabel] = [None] * len(batch)
                if chosen.label:
                    found = labels_of(batch, chosen.label, source.label_separator)
                labels.extend(found)
                is_picked.extend([is_suggested(table)] * len(found))
                for role, values in extras.items():
                    values += _extra_cells(batch, role, getattr(chosen, role), texts, found, kinds)
                progress("Reading", index + batch.share_read, len(tables))
                yield as_texts(texts)

    spool = Spool(parts())
    if not labels:
        raise KeysiftError(f"{tables[0].name} has no rows. Give a file with a text in each row.")
    if any(map(is_suggested, tables)):
        spool = spool.take(np.array(original_rows(spool)))
    if given.label_map:
        note_unused(given.label_map, labels)
    labels, is_kept = settled(labels, source)
    note_lookalikes(labels)
    examples = LabelledRows(
        spool,
        labels,
        groups=_numbered(extras["group"]) if "group" in extras else None,
        times=_filled(extras["time"]) if "time" in extras else None,
        weights=_filled(extras["weight"]) if "weight" in extras else None,
        is_picked=is_picked,
        rows=list(range(len(labels))),
        source=source,
        text_columns=[own.text for own in sources],
    )
    return examples if all(is_kept) else examples.where(is_kept)


def _chosen(table: Table, given: ColumnRoles, remembered: ColumnRoles, need: str) -> ColumnRoles:
    """The table's own names for the columns to read."""
    if need == _NEEDED and (table.live or list(table.headings) == ["text"] != [given.label]):
        raise KeysiftError(
            f"{table.name} has texts but no labels. Give a table with a column of labels, lines such as "
            "'__label__billing refund my fee', or a folder with a sub-folder for each label. "
            "`keysift train --keywords FILE` needs no labels."
        )
    wanted, label = given.over(remembered), None
    if given.label and need == _NEEDED:
        label = find_column(table, given.label, "--label")
    elif given.label:
        label = label_column(table, given.label, None, [])
    text = choose_columns(table, TEXT, given.text, remembered.text, taken=[*filter(None, [label])])
    taken = [*text, *remembered.not_labels]
    if need == _NEEDED and not label:
        (label,) = choose_columns(table, LABEL, [], [*filter(None, [remembered.label])], taken=taken)
    elif need == _OPTIONAL and not given.label:
        label = label_column(table, None, remembered.label, taken)
    if need != _NEEDED and not label and not table.live:
        wanted = replace(wanted, not_labels=[*remembered.not_labels, *label_like(table, taken)])
    if label in text:
        raise KeysiftError(
            f"{quoted(label)} is given as both the text and the label. Pick two different columns."
        )
    extras: dict[str, Any] = {
        role: find_column(table, name, f"--{role}")
        for role in ("group", *_PARSERS)
        if (name := getattr(wanted, role))
    }
    return replace(wanted, text=text, label=label, **extras)


def _extra_cells(
    batch: TableBatch,
    role: str,
    column: str,
    texts: pl.Series,
    labels: list[RowLabel],
    kinds: dict[str, type],
) -> list[Any]:
    """A group, time or weight for each row; None where the row will be left out anyway.

    `kinds` keeps the type of each role's first value, which the later ones must share.
    """
    cells = values_of(batch.column(column))
    if role == "group":
        return [None if is_blank(cell) else cell_text(cell).strip().casefold() for cell in cells]
    parse, advice = _PARSERS[role]
    values = []
    for row, (cell, has_text, label) in enumerate(zip(cells, texts.str.contains(r"\S"), labels, strict=True)):
        is_used = has_text and label is not None
        value = parse(cell) if is_used or (role == "weight" and has_text) else None
        if is_used and (value is None or type(value) is not kinds.setdefault(role, type(value))):
            found = "is empty" if is_blank(cell) else f"holds {quoted(cell)}, which is not a clear {role}"
            raise KeysiftError(f"{batch.where(row)}: {quoted(column)} {found}. {advice}.")
        values.append(value)
    return values


def _numbered(groups: list[str | None]) -> list[int]:
    """A row with no group is a group of its own."""
    firsts: dict[str, int] = {}
    return [row if group is None else firsts.setdefault(group, row) for row, group in enumerate(groups)]


def _filled(values: list[Any]) -> list[Any]:
    stand_in = max((value for value in values if value is not None), default=1.0)
    return [stand_in if value is None else value for value in values]
