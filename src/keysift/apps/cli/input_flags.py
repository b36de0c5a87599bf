"""The options that say how to read the data, and which column holds what."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from keysift.apps.cli.flag_groups import flag
from keysift.core.progress import Progress
from keysift.files.column_roles import ColumnRoles
from keysift.files.table import ReadOptions

if TYPE_CHECKING:
    from keysift.files.input_files import InputFiles
    from keysift.files.labelled_rows import LabelledRows, LabelNeed

_READ_LABELS = "label train audit compare keywords evaluate digest"


@dataclass(frozen=True)
class InputFlags:
    text: list[str] | None = flag("COL", "The column with the text. Repeat to join several.")
    label: list[str] | None = flag(
        "COL", "The column with the label. Repeat for a 0/1 column each.", only=_READ_LABELS
    )
    no_labels: bool = flag(
        None,
        "Read no labels, whatever columns the data has.",
        "--no-labels",
        default=False,
        only="train keywords digest",
    )
    no_header: bool = flag(
        None, "The first row is data; give columns by number, from 1.", "--no-header", default=False
    )
    encoding: str = flag("NAME", "Of the data's text files, such as cp1252 or utf-16.", default="utf-8")
    quotes: str | None = flag("STYLE", "Of CSV cells: double, backslash, single or single-backslash.")
    lines: bool = flag(
        None, "Each line is a text. In a folder, a file's name is its label.", "--lines", default=False
    )
    sheet: str | None = flag("NAME", "A workbook's sheet, by name or number.")
    label_separator: str | None = flag(
        "TEXT", "Split each label cell here into several labels.", only=_READ_LABELS
    )
    empty_list: Literal["none", "unlabelled"] | None = flag(
        "none|unlabelled",
        "What an empty list of labels means: none applies, or not yet labelled.",
        only=f"{_READ_LABELS} suggest",
    )
    label_map: Path | None = flag(
        "FILE", "A table (from, to) that renames or merges; an empty 'to' drops.", only=_READ_LABELS
    )
    group: str | None = flag(
        "COL", "Keep rows with one value here (a product, a thread) in one fold.", only="train audit compare"
    )
    time: str | None = flag("COL", "Score on the latest rows, by this date or number.", only="train compare")
    weight: str | None = flag("COL", "The column that says how much each row counts.", only="train")
    evidence: str | None = flag(
        "COL", "The passages that decided each label: quotes, or start and end offsets.", only="train"
    )

    def roles(self) -> ColumnRoles:
        from keysift.files.label_cells import read_label_map

        return ColumnRoles(
            text=self.text or [],
            label=self.label or [],
            empty_list=self.empty_list,
            group=self.group,
            time=self.time,
            weight=self.weight,
            evidence=self.evidence,
            quotes=self.quotes,
            label_separator=self.label_separator or None,
            label_map=read_label_map(self.label_map) if self.label_map else {},
        )

    def read_options(self, needs_labels: bool = False) -> ReadOptions:
        return ReadOptions(
            header=not self.no_header,
            encoding=self.encoding,
            sheet=self.sheet,
            quotes=self.quotes,
            lines=self.lines,
            needs_labels=needs_labels,
        )

    def open(
        self,
        paths: Sequence[Path],
        remembered: ColumnRoles | None = None,
        labelled: bool = False,
        needs_labels: bool = False,
    ) -> "InputFiles":
        """`remembered` holds a model's choices, which fill in those that are not given."""
        from keysift.files.input_files import InputFiles

        options, given = self.read_options(needs_labels), self.roles()
        return InputFiles(paths, options, given, remembered or ColumnRoles(), labelled)

    def read(
        self,
        paths: Sequence[Path],
        show: Progress,
        remembered: ColumnRoles | None = None,
        labels: "LabelNeed" = "needed",
        keep_cells: bool = False,
        known: Collection[str | int] = (),
    ) -> "LabelledRows":
        """`known` are the labels of the model that the rows are for."""
        from keysift.files.labelled_rows import read_labelled_rows

        needs_labels = not self.no_labels and (labels == "needed" or (labels == "in one" and len(paths) == 1))
        files = self.open(paths, remembered, labelled=True, needs_labels=needs_labels)
        need = "unread" if self.no_labels else labels
        return read_labelled_rows(files, show, need, keep_cells=keep_cells, known=known)

    def read_test(self, paths: Sequence[Path], show: Progress, trained_on: "LabelledRows") -> "LabelledRows":
        """Rows to score on, by the columns that were chosen for training."""
        reading_only = InputFlags(
            no_header=self.no_header, encoding=self.encoding, sheet=self.sheet, lines=self.lines
        )
        rows = reading_only.read(paths, show, trained_on.roles.for_scoring(), known=trained_on.label_names())
        rows.note_picked()
        return rows.without_dropped()
