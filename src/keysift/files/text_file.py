"""Open a text file, gzipped or not, and say what is wrong when it cannot be read."""

import codecs
import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import BinaryIO, TextIO

from keysift.errors import MAX_TEXT_BYTES, KeysiftError

BYTE_ORDER_MARK = "\ufeff"
STANDARD_INPUT = "standard input"
MAX_ROW_CHARACTERS = 4 * MAX_TEXT_BYTES  # room for a text at the limit that is written in JSON escapes


@dataclass(frozen=True, slots=True)
class TextFile:
    """An open text file."""

    path: Path
    stream: TextIO
    stored: BinaryIO
    size: int

    def lines(self) -> Iterator[str]:
        """Each line with its ending, without the byte order mark."""
        read_line = partial(self.stream.readline, MAX_ROW_CHARACTERS + 1)
        line, number = read_line().removeprefix(BYTE_ORDER_MARK), 1
        while line:
            if len(line) > MAX_ROW_CHARACTERS:
                raise too_long(f"{self.path}, line {number}")
            yield line
            line, number = read_line(), number + 1

    def share_read(self) -> float:
        return self.stored.tell() / max(self.size, 1)


@contextmanager
def open_text(path: Path, encoding: str, *, keep_line_ends: bool = False) -> Iterator[TextFile]:
    """Lines end at LF, CRLF or CR, and at nothing else; all read as LF unless they are kept."""
    with reading(str(path), encoding), path.open("rb") as stored:
        unpacked = gzip.GzipFile(fileobj=stored) if path.suffix.lower() == ".gz" else stored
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
        raise KeysiftError(
            f"{name} is not {encoding} text. Save it as UTF-8, or name its encoding with --encoding "
            "(from Excel on Windows often cp1252, or utf-16 for 'Unicode Text')."
        ) from error
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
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


def read_words(path: Path, encoding: str) -> list[str]:
    """A list of words or phrases, one a line or parted by commas."""
    with open_text(path, known_encoding(encoding)) as file:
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
