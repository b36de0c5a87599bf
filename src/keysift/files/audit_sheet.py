"""An audit's sheet: write it, and apply the corrections that were typed into it to the training rows."""

import re
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from keysift.core.names import label_key, name_key
from keysift.core.phrasing import counted, listed, quoted
from keysift.core.text_file import side_file
from keysift.data.labels import Label, typed_like
from keysift.errors import KeysiftError, warn
from keysift.files.cells import cell_text
from keysift.files.columns import texts_of
from keysift.files.label_cells import RowLabel, each_label
from keysift.files.label_columns import labels_of
from keysift.files.labelled_rows import LabelledRows
from keysift.files.readers import open_table
from keysift.files.review_sheets import write_review_sheet
from keysift.files.shortened_texts import long_texts, original_row
from keysift.files.table import ReadOptions
from keysift.files.writers import Writer
from keysift.files.writers.write_csv import unguarded

COLUMN, DROP, NO_LABEL = "correction", "(drop)", "(none)"


def write_audit_sheet(
    write: Writer, rows: LabelledRows, suspects: pl.DataFrame, labels: Sequence[Label]
) -> None:
    """The suspects' rows with every input column, our findings, and an empty column for corrections."""
    added = suspects.drop("text", "label").with_columns(pl.col("row", "copy_of") + 1)  # as people count
    column = rows.files.layout.added_name(COLUMN)
    write_review_sheet(write, rows, suspects["row"].to_list(), added, [column], [*labels, DROP])


def _key(text: str | None) -> str:
    """A spreadsheet may have changed the spaces, or kept the ' that guards against a formula."""
    return " ".join(unguarded(text or "").split())


def _label_keys(label: RowLabel) -> set[str]:
    return set(map(label_key, each_label([label])))


def _read(path: Path, rows: LabelledRows, separator: str | None) -> dict[str, RowLabel]:
    table = open_table(path, ReadOptions(expected=(*rows.roles.text, COLUMN)))
    ours = [name for name in table.headings if re.fullmatch(f"(keysift_)*{COLUMN}", name_key(name))]
    if not ours:
        raise KeysiftError(f"{path} has no column {COLUMN!r}. Give the sheet that `keysift audit -o` wrote.")
    column = max(ours, key=len)  # ours gives way to an input column of that name
    spelt = {name_key(name): name for name in table.headings}
    text_columns = [[spelt.get(name_key(name), name) for name in file.text_columns] for file in rows.files]
    corrections: dict[str, RowLabel] = {}
    originals = long_texts(rows.texts)
    for batch in table.batches():
        by_file = [texts_of(batch, names).replace("", None) for names in text_columns]
        texts = pl.select(pl.coalesce(by_file)).to_series()
        labels = labels_of(table, batch, column, separator, rows.label_names())
        for row, (text, label) in enumerate(zip(texts, labels, strict=True)):
            if label is None:
                continue
            if not text:
                raise KeysiftError(f"{batch.where(row)}: the row has no text to find it by. Audit anew.")
            if (original := original_row(text, originals.items())) is not None:
                text = originals[original]
            if _label_keys(corrections.setdefault(_key(text), label)) != _label_keys(label):
                raise KeysiftError(f"{batch.where(row)}: {quoted(text)} is corrected in two ways. Keep one.")
    return corrections


def read_corrections(rows: LabelledRows, path: Path) -> dict[int, RowLabel]:
    """Each corrected row's new label, or None if it is dropped.

    Rows are found by their text, so the data may have been sorted or added to. All copies are changed.
    """
    multilabel = any(isinstance(label, list) for label in rows.labels)
    with side_file(path):
        corrections = _read(path, rows, rows.roles.label_separator or (";" if multilabel else None))
    known: dict[str, Label] = {label_key(label): label for label in each_label(rows.labels)}
    new: dict[str, Label] = {}
    renamed = {label_key(old): name for old, name in rows.roles.label_map.items()}

    def spelt(label: Label) -> Label:
        """Empty if the label map drops it."""
        if label_key(label) not in known:
            label = renamed.get(label_key(label), label)
        key = label_key(label)
        if key in known or not key:
            return known.get(key, "")
        return new.setdefault(key, typed_like(cell_text(label).strip(), known.values()))

    by_row: dict[int, RowLabel] = {}
    found = set()
    for row, key in enumerate(map(_key, rows.texts)):
        if (label := corrections.get(key)) is None:
            continue
        found.add(key)
        if _label_keys(label) == {NO_LABEL}:
            by_row[row] = [] if multilabel else None
        elif _label_keys(label) == {DROP}:
            by_row[row] = None
        else:
            labels = [one for one in map(spelt, each_label([label])) if one != ""]
            by_row[row] = (labels or None) if multilabel else next(iter(labels), None)
    if corrections and not found:
        raise KeysiftError(f"None of the corrected texts in {path} is in the data. Give the audited files.")
    if missing := [text for text in corrections if text not in found]:
        warn(
            f"{counted(len(missing), 'corrected text')} of {path} are not in the data: {listed(missing, 3)}."
        )
    if new:
        warn(f"The corrections bring in {listed(new.values(), 10)}, which no row had. Check the spelling.")
    relabelled = {row: label for row, label in by_row.items() if label is not None}
    changed = sum(_label_keys(label) != _label_keys(rows.labels[row]) for row, label in relabelled.items())
    warn(f"The corrections change {counted(changed, 'row')} and drop {len(by_row) - len(relabelled):,}.")
    return by_row
