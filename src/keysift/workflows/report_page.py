"""Label the rows of some files, and show them as one page."""

from pathlib import Path
from typing import Any

from keysift.core.phrasing import shortened
from keysift.core.progress import Progress
from keysift.data.labels import Label
from keysift.files.annotate import has_text
from keysift.files.cells import cell_text, is_blank, values_of
from keysift.files.input_files import InputFiles
from keysift.files.table import TableBatch
from keysift.model.explain.to_html import EXPLAINED_AT_ONCE, Facts, ReportPage
from keysift.model.model import Model

_MOST_COLUMNS = 20


def _other_cells(batch: TableBatch, files: InputFiles, rows: list[int]) -> list[Facts]:
    """The filled cells of each row, but for its text."""
    texts = files.text_columns()
    names = [name for name in batch.columns if name not in texts][:_MOST_COLUMNS]
    headings = [shortened(files.layout.headings.get(name) or name) for name in names]
    span = slice(rows[0], rows[-1] + 1)
    columns = [values_of(batch.columns[name][span]) for name in names]
    return [
        [
            (heading, shortened(cell_text(cell)))
            for heading, cell in zip(headings, cells, strict=True)
            if not is_blank(cell)
        ]
        for cells in ([column[row - span.start] for column in columns] for row in rows)
    ]


def report_of_files(
    model: Model,
    model_name: str,
    files: InputFiles,
    label: Label | None,
    counts: dict[str, Any],
    threads: int | None,
    progress: Progress,
) -> ReportPage:
    """`counts` are options of `explain`. With a `label`, each text shows the evidence for that one."""
    page = ReportPage(", ".join(Path(table.name).name for table in files.tables), label, model_name)
    header_rows = 0
    for batch, every_text in files.texts():
        first_row, filled = page.rows + page.without_text + header_rows, has_text(every_text).arg_true()
        texts, done = every_text[filled], 0
        page.without_text += len(every_text) - len(texts) - len(batch.header_rows)
        header_rows += len(batch.header_rows)
        while done < len(texts):
            if page.cards.is_full:
                found = model.explain(texts[done:], sentences=0, keywords=0, threads=threads)
            else:
                rows = slice(done, done + EXPLAINED_AT_ONCE)
                found, about = model.explained_with_label(texts[rows], label, threads, against=True, **counts)
                shown = filled[rows].to_list()
                page.show(found, _other_cells(batch, files, shown), about, (first_row + row for row in shown))
            page.count(found.to_polars(text=False))
            done += len(found)
        progress(f"Labelling, {page.rows:,} rows done", batch.share_read, 1)
    return page
