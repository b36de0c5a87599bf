"""The column in which a sheet from `keysift suggest` is filled in."""

from collections.abc import Sequence

from keysift.core.phrasing import quoted
from keysift.errors import KeysiftError, warn
from keysift.files.column_roles import ColumnRoles
from keysift.files.columns import LABEL, label_like
from keysift.files.input_files import InputFiles


def column_to_fill_in(files: InputFiles, by_file: Sequence[ColumnRoles]) -> str:
    """The files' first column of labels, or else the name for a new one."""
    found = [file.output_name(roles.label) for file, roles in zip(files, by_file, strict=True) if roles.label]
    column = found[0] if found else files.roles.label or LABEL.noun
    if any(column in file.text_columns for file in files):
        raise KeysiftError(f"{quoted(column)} holds the text. Name a column for the labels with --label.")
    if files.given.label and not found:
        warn(f"There is no column {quoted(column)}, so it is added, and no row counts as labelled.")
    return column


def is_found_by_train(column: str, files: InputFiles) -> bool:
    """Whether `train` will take this column for the labels without being told."""
    names = {name for table in files.tables if not table.live for name in label_like(table, [])}
    return LABEL.is_named(column) and names <= {column}
