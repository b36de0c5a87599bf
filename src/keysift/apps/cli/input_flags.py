"""The options that say how to read the data, and which column holds what."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from keysift.apps.cli.flag_groups import flag
from keysift.apps.cli.help_layout import LABELS, READING, SCORING, TRAINING
from keysift.core.progress import Progress
from keysift.files.column_roles import ColumnRoles
from keysift.files.table import ReadOptions

if TYPE_CHECKING:
    from keysift.files.input_files import InputFiles
    from keysift.files.labelled_rows import LabelledRows, LabelNeed

_READ_LABELS = "label train audit compare keywords evaluate digest"
_HAVE_A_MODEL = "predict evaluate digest suggest drift"
_TEXT_HELP = (
    "The column with the text: its name, its number from 1, or a path into JSON such as data.text. "
    "Repeat the option to join several columns, the title first."
)
_LABEL_HELP = (
    "The column with the label. If each label has its own column of 0 and 1, repeat the option for each."
)
_AS_IN_TRAINING = "[default: as in training, or else one with a usual name]"


@dataclass(frozen=True)
class InputFlags:
    text: list[str] | None = flag(
        "COL",
        f"{_TEXT_HELP}  [default: one with a usual name, such as text or review]",
        section=READING,
        help_in={_HAVE_A_MODEL: f"{_TEXT_HELP}  {_AS_IN_TRAINING}"},
    )
    label: list[str] | None = flag(
        "COL",
        f"{_LABEL_HELP}  [default: one with a usual name, such as label or category]",
        only=_READ_LABELS,
        section=LABELS,
        help_in={_HAVE_A_MODEL: f"{_LABEL_HELP}  {_AS_IN_TRAINING}"},
    )
    no_labels: bool = flag(
        None,
        "Read no labels, even if a column has a usual name for them.",
        "--no-labels",
        default=False,
        only="train keywords digest",
        section=LABELS,
        help_in={
            "train": "Read no labels, even if a column has a usual name for them. It needs --keywords.",
            "digest": "Use the model's label for every row, and ignore the labels in the data.",
        },
    )
    no_header: bool = flag(
        None,
        "The first row is data, not headings. Give columns by number, from 1.",
        "--no-header",
        default=False,
        section=READING,
    )
    encoding: str = flag(
        "NAME",
        "The encoding of the data, such as cp1252 or utf-16. Other files, such as word lists, are "
        "always UTF-8.",
        default="utf-8",
        section=READING,
    )
    quotes: str | None = flag(
        "STYLE",
        "How a CSV file quotes its cells: double, backslash (as Spark writes), single or "
        "single-backslash.  [default: double]",
        section=READING,
    )
    lines: bool = flag(
        None,
        "Read each line as one text. In a folder, each file's name is the label of its lines.",
        "--lines",
        default=False,
        section=READING,
    )
    sheet: str | None = flag(
        "NAME",
        "The workbook's sheet, by name or by number from 1.  [default: the one whose headings fit best]",
        section=READING,
    )
    label_separator: str | None = flag(
        "TEXT",
        "Split each label cell at this text, such as ';', to give a row several labels.",
        only=_READ_LABELS,
        section=LABELS,
    )
    empty_list: Literal["none", "unlabelled"] | None = flag(
        "none|unlabelled",
        "What an empty list of labels means. With 'none', no label applies to the row. With "
        "'unlabelled', the row is not labelled yet.",
        only=f"{_READ_LABELS} suggest",
        section=LABELS,
    )
    label_map: Path | None = flag(
        "FILE",
        "Rename or merge labels by this table, which has the columns 'from' and 'to'. An empty "
        "'to' drops the label.",
        only=_READ_LABELS,
        section=LABELS,
    )
    group: str | None = flag(
        "COL",
        "Keep rows with the same value in this column together, such as those of one product or "
        "thread. Each row is then judged by a model that saw none of its group.",
        only="train audit compare",
        section=SCORING,
    )
    time: str | None = flag(
        "COL",
        "Score on the latest rows, by the dates or numbers in this column. Write dates with the year first.",
        only="train compare",
        section=SCORING,
    )
    weight: str | None = flag(
        "COL",
        "The column that says how much each row counts: a number from 0 up.",
        only="train",
        section=TRAINING,
    )
    evidence: str | None = flag(
        "COL",
        "The column with the passages that decided each label, as quotes or as start and end "
        "offsets. Only some rows need them. For the methods sift and embed.",
        only="train",
        section=TRAINING,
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
