"""The column in which a sheet from `keysift suggest` is filled in."""

from collections.abc import Sequence

from keysift.core.phrasing import quoted
from keysift.errors import KeysiftError, warn
from keysift.files.column_roles import ColumnRoles
from keysift.files.columns import LABEL, label_like, names_to_remember
from keysift.files.input_files import InputFiles


def columns_to_fill_in(files: InputFiles, by_file: Sequence[ColumnRoles]) -> list[str]:
    """The files' first column of labels, or else the name for a new one. Several are one for each label."""
    found = [
        [file.output_name(name) for name in names_to_remember(file.table, roles.label)]
        for file, roles in zip(files, by_file, strict=True)
        if roles.label
    ]
    columns = found[0] if found else files.roles.label or [LABEL.noun]
    if taken := [column for file in files for column in columns if column in file.text_columns]:
        raise KeysiftError(f"{quoted(taken[0])} holds the text. Name a column for the labels with --label.")
    if files.given.label and not found:
        warn(f"There is no column {quoted(columns[0])}, so it is added, and no row counts as labelled.")
    return columns


def is_found_by_train(column: str, files: InputFiles) -> bool:
    """Whether `train` will take this column for the labels without being told."""
    names = {name for table in files.tables if not table.live for name in label_like(table, [])}
    return LABEL.is_named(column) and names <= {column}
