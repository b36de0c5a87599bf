"""RIS, as reference managers, literature databases and ASReview save it: a row for each reference."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from keysift.core.text_file import BYTE_ORDER_MARK, in_batches, open_text
from keysift.files.table import ReadOptions, Table, TableBatch, headings_of

_TAG = re.compile(r"([A-Z][A-Z\d])(?:\s\s-|\s-(?=\s|$))\s*(.*)")
_TEXT_FIELDS = {"title": ("title", "primary_title"), "abstract": ("abstract", "notes_abstract")}
_DECISION = re.compile(r"\bASReview_(relevant|irrelevant|not_seen)\b")


def read_ris(path: Path, options: ReadOptions) -> Table:
    import rispy

    # Of a tag that is no list, rispy keeps only the first; an abstract may come a paragraph a tag.
    parser = rispy.RisParser(list_tags=list(rispy.TAG_KEY_MAPPING), delimiter_tags_mapping={})
    rows = [
        (line, _row(parser.parse_lines(iter([*lines, "ER  - "]))[0]))
        for line, lines in _references(path, options)
    ]
    names = list(dict.fromkeys([*_TEXT_FIELDS, *(name for _, row in rows for name in row)]))

    def batches() -> Iterator[TableBatch]:
        for group in in_batches(rows, lambda row: len(row[1]["abstract"] or "")):
            lines = [line for line, _ in group]
            columns = {name: [row.get(name) for _, row in group] for name in names}
            yield TableBatch(columns, f"{path}, line", lines, lines[-1] / rows[-1][0])

    return Table(str(path), headings_of(names), batches, text_columns=tuple(_TEXT_FIELDS))


def _references(path: Path, options: ReadOptions) -> Iterator[tuple[int, list[str]]]:
    """Each reference's first line, and its lines. Left to itself, rispy drops one that lacks its end tag."""
    start, lines = 0, list[str]()
    with open_text(path, options.encoding) as file:
        for number, line in enumerate(file.lines(), 1):
            if tagged := _TAG.match(line.removeprefix(BYTE_ORDER_MARK)):
                line = f"{tagged[1]}  - {tagged[2]}"
            if tagged and tagged[1] == "TY":
                if lines:
                    yield start, lines
                start, lines = number, [line]
            elif lines and line.strip():
                lines.append(line)
    if lines:
        yield start, lines


def _row(reference: dict[str, Any]) -> dict[str, str | None]:
    row: dict[str, str | None] = {}
    for name, fields in _TEXT_FIELDS.items():
        field = next((field for field in fields if any(reference.get(field, ()))), name)
        row[name] = " ".join(reference.pop(field, ())).strip() or None
    unknown = reference.pop("unknown_tag", {})
    for name, values in (reference | unknown).items():
        row.setdefault(name, values if isinstance(values, str) else "; ".join(filter(None, values)))
    if "label" in row:  # LB, where EndNote and others keep a citation key
        row["LB"] = row.pop("label")
    if decisions := _DECISION.findall(row.get("notes") or ""):
        row["label"] = None if decisions[-1] == "not_seen" else decisions[-1]
    return row
