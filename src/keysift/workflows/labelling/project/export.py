"""Each row's final label and who gave it, as columns and as the user's own sheet."""

import hashlib
from collections.abc import Container, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from keysift.core.atomic import check_not_an_input, check_writable
from keysift.core.phrasing import counted
from keysift.core.progress import Progress
from keysift.core.text_file import reading
from keysift.data.labels import of_one_type
from keysift.data.text.containers import as_texts
from keysift.errors import KeysiftError, scratch_space
from keysift.files.annotate import annotate, has_text
from keysift.files.edit_guard import check_unedited, has_content
from keysift.files.table import TableBatch, headings_of
from keysift.files.writers import caveats, check_fits, writer_for
from keysift.files.writers.layout import OutputBatch, OutputLayout
from keysift.workflows.labelling.figures.estimates import chance_right
from keysift.workflows.labelling.project.data_file import DataFile
from keysift.workflows.labelling.project.intake import TakenTexts
from keysift.workflows.labelling.project.snapshot import Outcome
from keysift.workflows.labelling.project.text_edits import without_layout
from keysift.workflows.labelling.project.views import Spans


class FinalLabels:
    """A text's answer if it has one, and otherwise the model's guess."""

    def __init__(self, outcome: Outcome, taken: TakenTexts) -> None:
        self.outcome, self.taken = outcome, taken
        round, lesson = outcome.round, outcome.round.lesson
        self.given = round.given(round.probabilities).copy()  # (texts, labels)
        self.given[lesson.rows] = lesson.truth
        self.by = np.full(len(taken.texts), "model", object)
        self.by[lesson.rows] = [outcome.snapshot.verdicts[text].answer.by for text in lesson.rows.tolist()]
        self.quotes: dict[int, Spans] = dict(zip(lesson.rows.tolist(), lesson.quotes, strict=True))
        self._confidence = chance_right(round, round.probabilities).astype(np.float64).round(3)
        self._confidence[lesson.rows] = 1.0
        self._confidence[self.by == "llm"] = np.nan  # it states none, and is not always right

    def texts_of(self, category: int) -> list[int]:
        place = list(self.outcome.snapshot.categories).index(category)
        texts: list[int] = np.flatnonzero(self.given[:, place] & (self.taken.copies > 0)).tolist()
        return texts

    def row_texts(self) -> pl.Series:
        texts = [self.taken.texts[text] if text >= 0 else "" for text in self.taken.rows.tolist()]
        return as_texts(texts).to_polars().alias("text")

    def evidence(self, text: int, places: Sequence[int]) -> str:
        """The passages that were marked, or else the key sentence for each of these labels."""
        found = (self.outcome.round.key_sentence(text, place) for place in places)
        spans = self.quotes.get(text) or sorted(set(filter(None, found)))
        return " | ".join(" ".join(self.taken.texts[text][start:end].split()) for start, end in spans)

    def columns(self, texts: Sequence[int]) -> pl.DataFrame:
        """A row for each of these texts, and an empty one for each -1."""
        distinct, rows = np.unique(np.array(texts, np.int64), return_inverse=True)
        numbers, lesson = distinct.clip(0), self.outcome.round.lesson
        names = pl.Series(of_one_type(lesson.labels))
        places = [np.flatnonzero(row).tolist() for row in self.given[numbers]]
        if lesson.multilabel:
            plain = names.to_list()
            labels = pl.Series(
                [[plain[place] for place in row] for row in places], dtype=pl.List(names.dtype)
            )
        else:
            labels = names.gather(self.given[numbers].argmax(1))
        frame = pl.DataFrame(
            {
                "label": labels,
                "labelled_by": pl.Series(self.by[numbers].tolist(), dtype=pl.String),
                "confidence": pl.Series(self._confidence[numbers], nan_to_null=True),
                "evidence": as_texts(list(map(self.evidence, numbers.tolist(), places))).to_polars(),
            }
        )
        return frame.select(
            pl.when(pl.Series(distinct >= 0)).then(name).alias(name) for name in frame.columns
        )[rows]


def digest_of(path: Path) -> str | None:
    """None for what is no file, such as a pipe."""
    if not has_content(path):
        return None
    with reading(str(path)), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _check_place(path: Path, own_files: Sequence[Path]) -> None:
    check_not_an_input(path, own_files)  # first, since opening the store's file would drop its lock
    check_writable(path)


def check_sheet_path(path: Path, own_files: Sequence[Path], earlier: Container[str | None]) -> None:
    _check_place(path, own_files)
    writer_for(path, as_it_came=True)
    if digest_of(path) not in earlier:
        check_unedited(path)


def write_sheet(
    path: Path,
    final: FinalLabels,
    data: DataFile | None,
    own_files: Sequence[Path],
    earlier: Container[str | None],
    progress: Progress,
) -> list[str]:
    """`earlier` has the digests of the project's earlier sheets, which may be replaced."""
    _check_place(path, own_files)
    try:
        check_unedited(path)
    except KeysiftError:
        if (digest := digest_of(path)) not in earlier:
            # A script without a project file remembers nothing, but it writes the same sheet each time.
            with scratch_space(), TemporaryDirectory() as folder:
                notes = _write(trial := Path(folder, path.name), final, data, progress)
                if digest_of(trial) == digest:
                    return notes
            raise
    return _write(path, final, data, progress)


def _write(path: Path, final: FinalLabels, data: DataFile | None, progress: Progress) -> list[str]:
    write, taken = writer_for(path, as_it_came=True), final.taken
    if data is None:
        rows = taken.rows.tolist()
        batch = TableBatch({"text": final.row_texts()}, "row", range(1, len(rows) + 1), 1.0)
        write(OutputLayout(headings_of(["text"])), [OutputBatch(batch, final.columns(rows))])
        return []
    # The file is read again for its other columns, so it may have been sorted or edited meanwhile.
    files, unknown = data.open(), set()
    check_fits(path, files.tables)
    by_plain_text: dict[str, int] = {}

    def number_of(text: str) -> int:
        if text not in taken.numbers and not by_plain_text:
            by_plain_text.update((without_layout(one), number) for one, number in taken.numbers.items())
        number = taken.numbers[text] if text in taken.numbers else by_plain_text.get(without_layout(text), -1)
        if number < 0:
            unknown.add(text)
        return number

    def labeller(texts: pl.Series) -> pl.DataFrame:
        pairs = zip(texts.to_list(), has_text(texts).to_list(), strict=True)
        return final.columns([number_of(text) if is_text else -1 for text, is_text in pairs])

    annotate(files, labeller, write, can_restart=True, progress=progress)
    notes = caveats(path, files.tables)
    if unknown:
        notes.append(
            f"Left {counted(len(unknown), 'text')} without a label: {data.path.name} has changed since it "
            "was opened. Open it again to take in the changes."
        )
    return notes
