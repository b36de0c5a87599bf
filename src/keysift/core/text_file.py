"""Open a text file, gzipped or not, and say what is wrong when it cannot be read."""

import codecs
import io
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, compress, count
from operator import not_
from pathlib import Path
from typing import BinaryIO, TextIO, TypeVar

from isal import igzip, isal_zlib

from keysift.errors import MAX_TEXT_BYTES, KeysiftError

BYTE_ORDER_MARK = "\ufeff"
STANDARD_INPUT = "standard input"
MAX_ROW_CHARACTERS = 4 * MAX_TEXT_BYTES  # room for a text at the limit that is written in JSON escapes
_BLOCK_CHARACTERS = 1 << 15
# Large enough to hide the cost of a call, small enough for reading and labelling to overlap.
BATCH_CHARACTERS = 4_000_000
FIRST_BATCH_CHARACTERS = BATCH_CHARACTERS // 8  # gets the labelling started sooner
BATCH_ROWS = 20_000
_MARKS = {
    **dict.fromkeys([codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE], "utf-32"),
    **dict.fromkeys([codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE], "utf-16"),
}

Item = TypeVar("Item")


@dataclass(slots=True)
class TextFile:
    """An open text file."""

    path: Path
    stream: TextIO
    stored: BinaryIO
    size: int
    characters_read: int = 0  # and not yet counted toward a batch

    def read(self, characters: int) -> str:
        text = self.stream.read(characters)
        self.characters_read += len(text)
        return text

    def lines(self) -> Iterator[str]:
        """Each line with its ending, without the byte order mark."""
        return chain.from_iterable(self._blocks())

    def _blocks(self) -> Iterator[list[str]]:
        done = 0
        while block := self.read(_BLOCK_CHARACTERS):
            rest = self.stream.readline(MAX_ROW_CHARACTERS + 1)
            self.characters_read += len(rest)
            # The rest of the last line may be huge. Its first character shows if it is a line of its own.
            block = (block if done else block.removeprefix(BYTE_ORDER_MARK)) + rest[:1]
            lines = io.StringIO(block, newline="" if "\r" in block else "\n").readlines()
            if len(rest) > MAX_ROW_CHARACTERS:
                raise too_long(f"{self.path}, line {done + len(lines)}")
            if rest:
                lines[-1] += rest[1:]
            done += len(lines)
            yield lines

    def filled_lines(self) -> Iterator[tuple[list[int], list[str]]]:
        """Batches of the lines that are not blank, and their numbers. No step is taken for each line."""
        numbers: list[int] = []
        lines: list[str] = []
        first, room = 1, FIRST_BATCH_CHARACTERS
        for block in self._blocks():
            is_filled = list(map(not_, map(str.isspace, block)))
            numbers += compress(count(first), is_filled)
            lines += compress(block, is_filled)
            first += len(block)
            if lines and (self.characters_read >= room or len(lines) >= BATCH_ROWS):
                self.characters_read, room = 0, BATCH_CHARACTERS
                yield numbers[:BATCH_ROWS], lines[:BATCH_ROWS]
                del numbers[:BATCH_ROWS], lines[:BATCH_ROWS]
        if lines:
            yield numbers, lines

    def in_batches(self, rows: Iterable[Item]) -> Iterator[list[Item]]:
        """For rows that come from this file. Each counts for what was read to get it."""

        def newly_read(_: Item) -> int:
            characters, self.characters_read = self.characters_read, 0
            return characters

        return in_batches(rows, newly_read)

    def share_read(self) -> float:
        return self.stored.tell() / max(self.size, 1)


@contextmanager
def open_text(path: Path, encoding: str, *, keep_line_ends: bool = False) -> Iterator[TextFile]:
    """Lines end at LF, CRLF or CR, and at nothing else; all read as LF unless they are kept."""
    with reading(str(path), encoding), path.open("rb") as stored:
        unpacked = igzip.IGzipFile(fileobj=stored) if path.suffix.lower() == ".gz" else stored
        with io.TextIOWrapper(unpacked, encoding, newline="" if keep_line_ends else None) as stream:
            # Each read lets go of the GIL for an instant, which restarts the wait of the threads that label.
            # At the usual 8 kB they never get a turn.
            stream._CHUNK_SIZE = 1 << 18  # type: ignore[attr-defined]
            yield TextFile(path, stream, stored, path.stat().st_size)


@contextmanager
def reading(name: str, encoding: str = "utf-8") -> Iterator[None]:
    """Turn what can go wrong in reading into a refusal."""
    try:
        yield
    except UnicodeError as error:
        start = getattr(error, "object", b"")[:4]
        marked = next((found for mark, found in _MARKS.items() if start[: len(mark)] == mark), encoding)
        if marked != encoding:
            raise KeysiftError(
                f"{name} is {marked.upper()} text, as its byte order mark shows. Add --encoding {marked}."
            ) from error
        raise KeysiftError(
            f"{name} is not {encoding} text. Save it as UTF-8, or name its encoding with --encoding "
            "(from Excel on Windows often cp1252, or utf-16 for 'Unicode Text')."
        ) from error
    except (igzip.BadGzipFile, isal_zlib.error, EOFError) as error:
        raise KeysiftError(f"{name} is not a whole gzip file ({error}). Copy or pack it again.") from error
    except OSError as error:
        raise KeysiftError(f"Cannot read {name}: {error.strerror or error}. Check the path.") from error


def known_encoding(name: str) -> str:
    """An encoding's standard name."""
    try:
        io.TextIOWrapper(io.BytesIO(), name)
    except (LookupError, ValueError) as error:
        raise KeysiftError(
            f"There is no encoding {name!r}. Give one such as utf-8, cp1252 or utf-16."
        ) from error
    return codecs.lookup(name).name


@contextmanager
def side_file(path: Path) -> Iterator[None]:
    """Read words, a map, keywords, themes or corrections inside this. They are always UTF-8."""
    refusal = KeysiftError(
        f"{path} is not UTF-8 text. Save it as UTF-8: only the data may be in another encoding."
    )
    with reading(str(path)):
        if path.is_file():
            with path.open("rb") as file:
                if b"\0" in file.read(2):  # UTF-16 with no byte order mark may pass for UTF-8
                    raise refusal
    try:
        yield
    except KeysiftError as error:
        if isinstance(error.__cause__, UnicodeError):
            raise refusal from None
        raise


def read_words(path: Path) -> list[str]:
    """A list of words or phrases, one a line or parted by commas."""
    with side_file(path), open_text(path, "utf-8") as file:
        return [word for line in file.lines() for part in line.split(",") if (word := part.strip())]


def read_all_of_stdin(encoding: str) -> str:
    with reading(STANDARD_INPUT, encoding):
        data = sys.stdin.buffer.read(MAX_TEXT_BYTES + 1)
        if len(data) > MAX_TEXT_BYTES:
            raise too_long(STANDARD_INPUT)
        return data.decode(known_encoding(encoding)).removeprefix(BYTE_ORDER_MARK).rstrip()


def read_argument(text: str, encoding: str) -> str:
    """A text from the command line. Under an ASCII locale Python leaves its other bytes undecoded."""
    if not any("\udc80" <= character <= "\udcff" for character in text):
        return text
    with reading("The argument", encoding):
        return os.fsencode(text).decode(known_encoding(encoding))


def too_long(where: str) -> KeysiftError:
    return KeysiftError(
        f"{where}: the text is over the limit of {MAX_TEXT_BYTES // 1_000_000} MB. Split it or leave it out."
    )


def in_batches(items: Iterable[Item], characters: Callable[[Item], int]) -> Iterator[list[Item]]:
    """Group rows by size, so that memory stays flat whether texts are short or long."""
    batch: list[Item] = []
    room = FIRST_BATCH_CHARACTERS
    for item in items:
        batch.append(item)
        room -= characters(item)
        if room <= 0 or len(batch) == BATCH_ROWS:
            yield batch
            batch, room = [], BATCH_CHARACTERS
    if batch:
        yield batch
