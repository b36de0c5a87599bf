"""JSONL, and a JSON array of rows. Each row's own spelling is kept, so that it can be written back."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from keysift.core.names import whole_characters
from keysift.core.phrasing import quoted
from keysift.core.text_file import (
    BATCH_CHARACTERS,
    BYTE_ORDER_MARK,
    MAX_ROW_CHARACTERS,
    TextFile,
    open_text,
    too_long,
)
from keysift.errors import KeysiftError
from keysift.files.table import ReadOptions, Table, TableBatch, headings_of

Record = tuple[int, Any, str]  # the line, the value, and its spelling on one line
Records = tuple[list[int], list[Any], list[str]]  # the same of a batch

_decode = json.JSONDecoder().raw_decode
_PLAIN_COMMA = re.compile(r",\s*(?=\{)")
_PAIR_LINE = re.compile(r'\["(?:[^"\\\n]|\\.)*+", ?\{.*\}\]\s*\n\s*\[')  # ["text", {...}], and another
_NOT_SPACE = re.compile(rf"[^\s{BYTE_ORDER_MARK}]")


def read_json(path: Path, options: ReadOptions) -> Table:
    with open_text(path, options.encoding) as file:
        cursor = _Cursor(file)
        is_array = cursor.next_mark() == "[" and not _PAIR_LINE.match(cursor.text, cursor.at)
        records = _array_batches if is_array else _line_batches

    def batches() -> Iterator[TableBatch]:
        with open_text(path, options.encoding) as file:
            for lines, rows, spellings in records(file):
                for at in [at for at, row in enumerate(rows) if type(row) is not dict]:
                    rows[at], spellings[at] = _as_object(path, lines[at], rows[at], spellings[at])
                keys = dict.fromkeys(chain.from_iterable(rows))
                columns = {whole_characters(key): [row.get(key) for row in rows] for key in keys}
                yield TableBatch(columns, f"{path}, line", lines, file.share_read(), spellings)

    names = [name for batch in islice(batches(), 1) for name in batch.columns]
    if not names:
        raise KeysiftError(f"{path} is empty. Give a file with rows in it.")
    return Table(str(path), headings_of(names), batches, open_ended=True)


def _as_object(path: Path, line: int, value: Any, spelling: str) -> tuple[dict[str, Any], str]:
    if isinstance(value, str):
        return {"text": value}, f'{{"text": {spelling}}}'
    if isinstance(value, list) and list(map(type, value)) == [str, dict] and "text" not in value[1]:
        row = {"text": value[0], **value[1]}  # spaCy's pair of a text and its annotations
        return row, whole_characters(json.dumps(row, ensure_ascii=False))
    raise KeysiftError(
        f'{path}, line {line}: found {quoted(spelling)}. Write each row as an object, like {{"text": "..."}}.'
    )


def _line_batches(file: TextFile) -> Iterator[Records]:
    for numbers, lines in file.filled_lines():
        spellings, values = list(map(str.strip, lines)), list[Any]()
        try:
            for spelling in spellings:
                value, end = _decode(spelling)
                if end < len(spelling):
                    raise json.JSONDecodeError("More follows the row", spelling, end)
                values.append(value)
        except (ValueError, RecursionError) as error:
            raise _invalid(file.path, numbers[len(values)], error) from error
        yield numbers, values, spellings


def _array_batches(file: TextFile) -> Iterator[Records]:
    for records in file.in_batches(_array_records(file)):
        lines, values, spellings = map(list, zip(*records, strict=True))
        yield lines, values, spellings


def _array_records(file: TextFile) -> Iterator[Record]:
    cursor = _Cursor(file)
    cursor.take_mark("[")
    while cursor.next_mark() != "]":
        yield cursor.take_value()
        while cursor.take_plain_comma():
            yield cursor.take_value()
        if cursor.next_mark() != "]":
            cursor.take_mark(",")
    cursor.take_mark("]")
    if cursor.next_mark():
        raise _invalid(file.path, cursor.line, "more follows the array")


class _Cursor:
    """Walks through a JSON array with only a part of it in memory, which `json` alone cannot do."""

    def __init__(self, file: TextFile) -> None:
        self.file, self.text, self.at, self.line = file, "", 0, 1

    def next_mark(self) -> str:
        """Move to the next character that is not a space, and return it; "" at the end."""
        while not (found := _NOT_SPACE.search(self.text, self.at)):
            self._move_to(len(self.text))
            if not self._read_more():
                return ""
        self._move_to(found.start())
        return found[0]

    def take_mark(self, mark: str) -> None:
        if self.next_mark() != mark:
            raise _invalid(self.file.path, self.line, f"expecting '{mark}' or the end of the array")
        self.at += 1

    def take_plain_comma(self) -> bool:
        """In one step, the usual way from an object to the next."""
        if found := _PLAIN_COMMA.match(self.text, self.at):
            self.line += found[0].count("\n")
            self.at = found.end()
        return found is not None

    def take_value(self) -> Record:
        while True:
            try:
                value, end = _decode(self.text, self.at)
            except json.JSONDecodeError as error:
                may_be_cut = error.msg.startswith("Unterminated") or error.pos > len(self.text) - 16
                if not (may_be_cut and self._read_more()):
                    self._move_to(error.pos)
                    raise _invalid(self.file.path, self.line, error) from error
            except (ValueError, RecursionError) as error:
                raise _invalid(self.file.path, self.line, error) from error
            else:
                line, spelling, self.at = self.line, self.text[self.at : end], end
                if "\n" in spelling:
                    self.line += spelling.count("\n")
                    spelling = spelling.replace("\n", " ")
                return line, value, spelling

    def _move_to(self, position: int) -> None:
        self.line += self.text.count("\n", self.at, position)
        self.at = position

    def _read_more(self) -> bool:
        held = len(self.text) - self.at
        if held > MAX_ROW_CHARACTERS:
            raise too_long(f"{self.file.path}, line {self.line}")
        more = self.file.read(max(held, BATCH_CHARACTERS // 16))  # doubling keeps a long row linear
        if more:
            self.text, self.at = self.text[self.at :] + more, 0
        return bool(more)


def _invalid(path: Path, line: int, reason: object) -> KeysiftError:
    if isinstance(reason, json.JSONDecodeError):
        found = reason.doc[reason.pos : reason.pos + 30]
        reason = f"{reason.msg.removesuffix(' at')} at {quoted(found) if found else 'the end'}"
    return KeysiftError(
        f"{path}, line {line} is not valid JSON for a row ({reason}). "
        "Give one object a line, or one array of objects with nothing around it."
    )
