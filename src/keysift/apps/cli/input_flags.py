"""The options that say how to read the data, and which column holds what."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from keysift.apps.cli.flag_groups import Only
from keysift.core.progress import Progress
from keysift.files.column_roles import ColumnRoles
from keysift.files.table import ReadOptions

if TYPE_CHECKING:
    from keysift.files.input_files import InputFiles
    from keysift.files.labelled_rows import LabelledRows, LabelNeed

_LABELS = Only("train", "audit", "compare", "keywords", "evaluate", "digest")


@dataclass(frozen=True)
class InputFlags:
    text: Annotated[
        list[str] | None, Option(metavar="COL", help="The column with the text. Repeat to join several.")
    ] = None
    label: Annotated[str | None, Option(metavar="COL", help="The column with the label."), _LABELS] = None
    no_labels: Annotated[
        bool,
        Option("--no-labels", help="Read no labels, whatever columns the data has."),
        Only("train", "keywords", "digest"),
    ] = False
    no_header: Annotated[
        bool, Option("--no-header", help="The first row is data; give columns by number, from 1.")
    ] = False
    encoding: Annotated[
        str, Option(metavar="NAME", help="Of the data's text files, such as cp1252 or utf-16.")
    ] = "utf-8"
    sheet: Annotated[str | None, Option(metavar="NAME", help="A workbook's sheet, by name or number.")] = None
    label_separator: Annotated[
        str | None, Option(metavar="TEXT", help="Split each label cell here into several labels."), _LABELS
    ] = None
    label_map: Annotated[
        Path | None,
        Option(metavar="FILE", help="A table (from, to) that renames or merges; an empty 'to' drops."),
        _LABELS,
    ] = None
    group: Annotated[
        str | None,
        Option(metavar="COL", help="Keep rows with one value here (a product, a thread) in one fold."),
        Only("train", "audit", "compare"),
    ] = None
    time: Annotated[
        str | None,
        Option(metavar="COL", help="Score on the latest rows, by this date or number."),
        Only("train", "compare"),
    ] = None
    weight: Annotated[
        str | None,
        Option(metavar="COL", help="The column that says how much each row counts."),
        Only("train"),
    ] = None

    def open(
        self, paths: Sequence[Path], remembered: ColumnRoles | None = None, not_text: str | None = None
    ) -> "InputFiles":
        """`remembered` holds a model's choices, which fill in those that are not given."""
        from keysift.files.input_files import InputFiles
        from keysift.files.label_cells import read_label_map

        given = ColumnRoles(
            text=self.text or [],
            label=self.label,
            group=self.group,
            time=self.time,
            weight=self.weight,
            label_separator=self.label_separator or None,
            label_map=read_label_map(self.label_map) if self.label_map else {},
        )
        options = ReadOptions(header=not self.no_header, encoding=self.encoding, sheet=self.sheet)
        return InputFiles(paths, options, given, remembered or ColumnRoles(), not_text)

    def read(
        self,
        paths: Sequence[Path],
        show: Progress,
        remembered: ColumnRoles | None = None,
        labels: "LabelNeed" = "needed",
        keep_cells: bool = False,
    ) -> "LabelledRows":
        from keysift.files.labelled_rows import read_labelled_rows

        files = self.open(paths, remembered, not_text=self.label)
        return read_labelled_rows(files, show, "unread" if self.no_labels else labels, keep_cells=keep_cells)

    def read_test(self, paths: Sequence[Path], show: Progress, trained_on: "LabelledRows") -> "LabelledRows":
        """Rows to score on, by the columns that were chosen for training."""
        reading_only = InputFlags(no_header=self.no_header, encoding=self.encoding, sheet=self.sheet)
        rows = reading_only.read(paths, show, trained_on.roles.for_scoring())
        rows.note_picked()
        return rows.without_dropped()
