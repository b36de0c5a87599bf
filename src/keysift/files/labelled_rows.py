"""Read the texts and labels of some files, with each row's group, time, weight and evidence."""

import warnings
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial, reduce
from itertools import compress
from typing import Any, Literal

import numpy as np
import polars as pl

from keysift.core.phrasing import quoted
from keysift.core.progress import Progress
from keysift.data.label_shapes import PlainLabels
from keysift.data.labels import Label
from keysift.data.marks import RowMarks
from keysift.data.text.containers import Texts, as_texts
from keysift.data.text.spool import Spool
from keysift.data.times import as_time, as_weight
from keysift.errors import KeysiftError, KeysiftWarning, warn
from keysift.files.annotator_answers import AnnotatorAnswers
from keysift.files.cells import cell_text, is_blank, values_of
from keysift.files.column_roles import ColumnRoles
from keysift.files.columns import (
    LABEL,
    choose_columns,
    find_column,
    label_columns,
    label_like,
    names_to_remember,
    refuse_label_in_text,
    texts_of,
)
from keysift.files.evidence_column import EvidenceCells, check_evidence_found, evidence_column
from keysift.files.guessed_labels import GuessedLabels
from keysift.files.input_files import InputFile, InputFiles, is_suggested
from keysift.files.label_cells import (
    RowLabel,
    apply_label_rules,
    each_label,
    note_lookalikes,
    note_one_item_lists,
    note_split_options,
    note_unused,
    settle_empty_lists,
)
from keysift.files.label_columns import LabelColumns
from keysift.files.shortened_texts import original_rows
from keysift.files.table import Table, TableBatch

# Whether each file must have a column of labels, or one of the files, or none.
LabelNeed = Literal["needed", "in one", "optional", "unread"]

_PARSERS: dict[str, tuple[Callable[[object], Any], str]] = {
    "time": (
        as_time,
        "Give every row a date with the year first (2024-01-31 or 2024-01-31 14:05), or a number",
    ),
    "weight": (as_weight, "Give every row a number from 0 up, written like 1234.5"),
}
_EXTRA_ROLES = ("group", *_PARSERS)
_NO_LABELS_YET = (
    "With no labels yet, `keysift discover` proposes categories, and `keysift label` helps you label."
)


@dataclass(frozen=True, slots=True)
class LabelledRows:
    """Every row of the files. One that is dropped has no text and no label, and keeps its number."""

    files: InputFiles
    roles: ColumnRoles  # with the columns that were chosen
    texts: Spool
    labels: list[RowLabel]
    groups: list[int] | None
    times: list[float] | list[datetime] | None
    weights: list[float] | None
    evidence: list[RowMarks] | None  # in code points
    is_picked: list[bool]  # by `keysift suggest`
    is_kept: list[bool]  # by the label map, and by the tool that it was labelled in
    batches: list[TableBatch]  # all the cells, under the output's column names; only with `keep_cells`
    llm_rows: list[int]  # those that an LLM labelled, in a sheet from `keysift label`

    def note_picked(self) -> None:
        """For rows that are about to be scored."""
        if any(compress(self.is_picked, self.is_kept)):
            warn("keysift picked some of these rows for labelling, so the score is not that of new texts.")

    def label_names(self) -> set[Label]:
        return set(each_label(self.labels))

    def cells(self, names: Sequence[str]) -> list[Any]:
        """The cells of a column that has one of these `names` in each file."""
        cells: list[Any] = []
        for batch in self.batches:
            name = next((name for name in names if name in batch.columns), names[0])
            cells += values_of(batch.column(name))
        return cells

    def without_dropped(self) -> "LabelledRows":
        """To train on, so that the dropped rows are not counted among those with no text."""
        if all(self.is_kept):
            return self
        kept: dict[str, Any] = {
            name: list(compress(values, self.is_kept))
            for name in ("labels", "groups", "times", "weights", "evidence", "is_picked", "is_kept")
            if (values := getattr(self, name))
        }
        kept["labels"] = PlainLabels(kept["labels"])
        kept["llm_rows"] = np.flatnonzero(np.isin(np.flatnonzero(self.is_kept), self.llm_rows)).tolist()
        return replace(self, texts=self.texts.take(np.flatnonzero(self.is_kept)), **kept)


def read_labelled_rows(
    files: InputFiles,
    progress: Progress,
    need: LabelNeed = "needed",
    *,
    keep_cells: bool = False,
    known: Collection[Label] = (),
) -> LabelledRows:
    """Rows to train on or to score: `read_rows`, with checks and notes on the columns and the labels."""
    if need == "in one":
        need = (
            "optional" if len(files.tables) > 1 and any(map(partial(_has_labels, files), files)) else "needed"
        )
    by_file: list[ColumnRoles] = []
    for file in files:
        earlier = _to_remember(files, by_file[:1]).over(files.remembered) if by_file else files.remembered
        by_file.append(_roles_in(file, files.given, earlier, need))
    if files.given.label and not any(roles.label for roles in by_file):
        find_column(files.tables[0], files.given.label[0], "--label")  # refuses, and lists the columns
    check_evidence_found(files, by_file)
    for table, roles in zip(files.tables, by_file, strict=True):
        if need != "unread" and not roles.label and len(table.headings) > 1:
            warn(f"{table.name} has no column of labels, so its rows are unlabelled; --label picks one.")
        if need == "unread" and len(by_file) > 1 and is_suggested(table):
            raise KeysiftError(
                f"--no-labels would pass over those in {table.name}. Name their column with --label."
            )
    rows = read_rows(files, by_file, progress, keep_cells=keep_cells, is_checked=True, known=known)
    if not rows.labels:
        raise KeysiftError(f"{files.tables[0].name} has no rows. Give a file with a text in each row.")
    note_lookalikes(rows.labels)
    if rows.roles.label_separator and not known:
        note_split_options(rows.labels, rows.roles.label_separator)
    elif not known and len(by_file[0].label) == 1 and not rows.roles.label_map:
        note_one_item_lists(rows.labels, by_file[0].label[0])
    return rows


def _to_remember(files: InputFiles, by_file: Sequence[ColumnRoles]) -> ColumnRoles:
    """The first file's roles, with names that find the first label columns again in another file."""
    found = (names_to_remember(file.table, one.label) for file, one in zip(files, by_file, strict=False))
    return replace(by_file[0], label=next(filter(None, found), []))


def _has_labels(files: InputFiles, file: InputFile) -> bool:
    taken = [*file.text_columns, *files.remembered.not_labels]
    with warnings.catch_warnings(action="ignore", category=KeysiftWarning):  # they come with the real choice
        return bool(label_columns(file.table, files.given.label, files.remembered.label, taken))


def optional_labels(files: InputFiles) -> list[ColumnRoles]:
    """For `read_rows`: each file's column of labels, if it has one."""
    given, remembered, by_file = files.given, files.remembered, []
    for file in files:
        taken = [*file.text_columns, *remembered.not_labels]
        by_file.append(ColumnRoles(label=label_columns(file.table, given.label, remembered.label, taken)))
    return by_file


def read_rows(
    files: InputFiles,
    by_file: Sequence[ColumnRoles],
    progress: Progress,
    *,
    keep_cells: bool = False,
    is_checked: bool = False,
    known: Collection[Label] = (),
) -> LabelledRows:
    """Read each file's text, and the columns that `by_file` names for it.

    `is_checked` is for rows to train on or to score. `known` are the labels of the model that they are for.
    """
    roles = replace(
        by_file[0].over(files.roles),
        label=_to_remember(files, by_file).label,
        class_names=next(filter(None, map(_class_names, files, by_file)), files.roles.class_names),
        evidence=next((chosen.evidence for chosen in by_file if chosen.evidence), None),
        not_labels=list(dict.fromkeys(name for chosen in by_file for name in chosen.not_labels)),
    )
    labels: list[RowLabel] = []
    is_picked: list[bool] = []
    is_accepted: list[bool] = []
    llm_rows: list[int] = []
    batches: list[TableBatch] = []
    extras: dict[str, list[Any]] = {role: [] for role in _EXTRA_ROLES if getattr(by_file[0], role)}
    kinds: dict[str, type] = {}
    marked = EvidenceCells()

    def parts() -> Iterator[Texts]:
        for index, (file, chosen) in enumerate(zip(files, by_file, strict=True)):
            answers = AnnotatorAnswers()
            columns = LabelColumns(file.table, chosen.label)
            guessed = GuessedLabels(file.table, chosen.label)
            for batch in file.table.batches():
                texts = texts_of(batch, file.text_columns)
                settled = reduce(answers.settled, chosen.label, batch)
                columns.add(settled, texts)
                guessed.add(batch)
                if chosen.evidence:
                    marked.add(batch, chosen.evidence, len(is_picked))
                is_picked.extend([is_suggested(file.table)] * len(batch))
                for role, values in extras.items():
                    values += _extra_cells(settled, role, getattr(chosen, role), texts, chosen.label, kinds)
                if keep_cells:
                    batches.append(file.for_output(batch))
                progress("Reading", index + batch.share_read, len(by_file))
                yield as_texts(texts)
            # Names that are numbers, such as stars, could not be told from ids in a file that lacks them.
            inherited = [] if any(map(str.isdecimal, roles.class_names)) else roles.class_names
            found = columns.labels(
                roles, {*known, *each_label(labels)}, _class_names(file, chosen) or inherited
            )
            is_accepted.extend(columns.drop_rejected(found))
            guessed.drop(found)
            if guessed.may_be_a_search(each_label(found)):
                is_picked[len(labels) :] = [label is not None for label in found]
            llm_rows.extend(len(labels) + row for row in guessed.llm_rows())
            settle_empty_lists(found, file.table.name, roles.empty_list, is_checked, columns.where)
            labels.extend(found)
            answers.note(file.table.name)

    spool = Spool(parts())
    if any(is_picked):
        spool = spool.take(np.array(original_rows(spool)))
    if is_checked and labels and files.given.label_map:
        note_unused(files.given.label_map, labels)
    labels, is_kept = apply_label_rules(labels, roles)
    if not all(is_accepted):
        is_kept = list(map(min, is_kept, is_accepted))
    if not all(is_kept):
        spool = spool.take(np.where(is_kept, np.arange(len(spool)), -1))
    groups = _numbered(extras["group"]) if "group" in extras else None
    times = _filled(extras["time"]) if "time" in extras else None
    weights = _filled(extras["weight"]) if "weight" in extras else None
    evidence = (
        marked.marks(spool, any(len(file.text_columns) > 1 for file in files)) if roles.evidence else None
    )
    return LabelledRows(
        files,
        roles,
        spool,
        PlainLabels(labels),
        groups,
        times,
        weights,
        evidence,
        is_picked,
        is_kept,
        batches,
        llm_rows,
    )


def _class_names(file: InputFile, chosen: ColumnRoles) -> list[str]:
    return list(file.table.class_names.get(chosen.label[0], ())) if len(chosen.label) == 1 else []


def _needed_label_columns(
    table: Table, given: ColumnRoles, remembered: ColumnRoles, taken: Sequence[str]
) -> list[str]:
    try:
        return choose_columns(table, LABEL, given.label, remembered.label, taken)
    except KeysiftError as error:
        if given.label or remembered.label or any(map(LABEL.is_named, table.headings.values())):
            raise
        raise KeysiftError(f"{error} {_NO_LABELS_YET}") from None


def _roles_in(file: InputFile, given: ColumnRoles, remembered: ColumnRoles, need: LabelNeed) -> ColumnRoles:
    """The columns to read, by the names that they have in this file."""
    table, roles = file.table, given.over(remembered)
    has_only_texts = table.live or (
        list(table.headings) in (["text"], ["file", "text"]) and table.headings.keys().isdisjoint(given.label)
    )
    if need == "needed" and has_only_texts:
        raise KeysiftError(
            f"{table.name} has texts but no labels. Give a table with a column of labels, lines such as "
            "'__label__billing refund my fee', or a folder with a sub-folder for each label. "
            "For a folder with a file for each label and a text a line, add --lines. "
            f"`keysift train --keywords FILE` needs no labels. {_NO_LABELS_YET}"
        )
    taken, label = [*file.text_columns, *remembered.not_labels], []
    if need == "needed":
        label = _needed_label_columns(table, given, remembered, taken)
    elif need == "optional" or given.label:
        label = label_columns(table, given.label, remembered.label, taken)
    if not label and not table.live:
        roles = replace(roles, not_labels=[*remembered.not_labels, *label_like(table, taken)])
    refuse_label_in_text(table, label, file.text_columns)
    extras: dict[str, Any] = {
        role: find_column(table, name, f"--{role}") for role in _EXTRA_ROLES if (name := getattr(roles, role))
    }
    evidence = evidence_column(table, roles.evidence, [*file.text_columns, *label])
    return replace(
        roles, text=names_to_remember(table, file.text_columns), label=label, evidence=evidence, **extras
    )


def _extra_cells(
    batch: TableBatch,
    role: str,
    column: str,
    texts: pl.Series,
    labelled_by: Sequence[str],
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
    label_cells = [values_of(batch.column(name)) for name in labelled_by]
    for row, (cell, has_text) in enumerate(zip(cells, texts.str.contains(r"\S"), strict=True)):
        is_used = has_text and any(not is_blank(one[row]) for one in label_cells)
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
