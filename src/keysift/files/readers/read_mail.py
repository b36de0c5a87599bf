"""E-mail: an .eml file, an mbox, or a folder of them. A row for each message."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from email import policy
from email.message import Message
from email.parser import BytesParser
from email.utils import parsedate_to_datetime
from itertools import islice
from pathlib import Path
from typing import Any

from keysift.core.names import whole_characters
from keysift.core.phrasing import counted, quoted
from keysift.core.text_file import in_batches, open_text
from keysift.errors import KeysiftError, warn
from keysift.files.readers import sniff
from keysift.files.readers.html_text import html_text
from keysift.files.readers.read_folder import shown_name
from keysift.files.table import ReadOptions, Table, TableBatch, headings_of

_EXTENSIONS = (".eml", ".mbox", ".mbx", ".eml.gz", ".mbox.gz")
_COLUMNS = ("from", "to", "date", "subject", "body", "attachments")
_BYTES = "latin-1"  # hands each byte on as it is: every part of a message names its own encoding
_SEPARATOR = re.compile(sniff.MBOX_SEPARATOR)
_ESCAPED_FROM = re.compile(r">+From ")
_GMAIL_HEADER = "x-gmail-labels"
_GMAILS_OWN = re.compile(
    r"Inbox|Sent|Drafts?|Archived|Opened|Unread|Important|Starred|Snoozed|Trash|Chat|Category[ _].*|IMAP_.*"
)
# Mail programs name the narrow encoding and write the wide one.
_WIDER = {"gb2312": "gb18030", "iso-8859-1": "cp1252", "ks_c_5601-1987": "cp949", "shift_jis": "cp932"}


def read_mail(path: Path, options: ReadOptions) -> Table:
    return _table(path, {"": path}, options)


def holds_mail(folder: Path, files: Sequence[str], options: ReadOptions) -> bool:
    """By the files' names or else, as in a Maildir, by the MIME headers of the first few."""
    if any(name.lower().endswith((*_EXTENSIONS, ".mbox/mbox")) for name in files):
        return True
    if any(name.endswith(".msf") for name in files):  # Thunderbird's index, beside an mbox with no extension
        return True
    heads = (
        "" if name.lower().endswith(".txt") else sniff.head_of(folder / name, options.encoding)
        for name in files[:5]
    )
    return bool(files) and all(
        "mime-version" in sniff.mail_headers(head) or _SEPARATOR.match(head) for head in heads
    )


def read_mail_folder(folder: Path, files: Sequence[str], options: ReadOptions) -> Table:
    others = dict.fromkeys(name for name in files if not _is_mail(folder / name))
    if others:
        first = quoted(shown_name(next(iter(others))))
        warn(f"{folder} holds e-mail; passed over {counted(len(others), 'other file')}, such as {first}.")
    return _table(folder, {shown_name(name): folder / name for name in files if name not in others}, options)


def _is_mail(path: Path) -> bool:
    if path.name.lower().endswith(_EXTENSIONS):
        return True
    # A message with hardly a header is still one, in a folder of messages.
    return sniff.format_of(sniff.head_of(path, "utf-8"), ".eml") in (sniff.MAIL, sniff.MBOX)


def _table(path: Path, files: dict[str, Path], options: ReadOptions) -> Table:
    """`files` are by their names in the folder; a file that was given alone has the name ""."""
    boxes = {name for name, file in files.items() if _is_mbox(file)}
    gmail = [files[name] for name in boxes if any(islice(_gmail_labels_in(files[name]), 1))]
    is_multilabel = any(len(_users_own(labels)) > 1 for file in gmail for labels in _gmail_labels_in(file))
    names = [
        *["file"] * path.is_dir(),
        *["label"] * bool(gmail or any(_place_label(name, name in boxes) for name in files)),
        *["gmail_labels"] * bool(gmail),
        *_COLUMNS,
    ]

    def rows() -> Iterator[tuple[str, float, dict[str, Any]]]:
        for done, (name, file) in enumerate(files.items()):
            for number, (content, share) in enumerate(_messages(file, name in boxes), 1):
                position = f"{name}, message {number}" if name and name in boxes else name or str(number)
                row = _row(content, options, f"{file}, message {number}")
                labels = [label for label in [_place_label(name, name in boxes)] if label]
                if file in gmail and "/" not in name:
                    labels = _users_own(row["gmail_labels"])
                label = None if not labels else labels if is_multilabel else labels[0]
                yield position, (done + share) / len(files), row | {"file": name, "label": label}

    def batches() -> Iterator[TableBatch]:
        for group in in_batches(rows(), lambda row: len(row[2]["body"])):
            positions, shares, cells = zip(*group, strict=True)
            columns = {name: [row[name] for row in cells] for name in names}
            yield TableBatch(
                columns, f"{path}, {'file' if path.is_dir() else 'message'}", positions, shares[-1]
            )

    return Table(str(path), headings_of(names), batches, text_columns=("subject", "body"))


def _place_label(name: str, is_mbox: bool) -> str | None:
    """The sub-folder that holds a file, or else a mailbox's own name."""
    top, is_below, _ = name.partition("/")
    if (not is_below and not is_mbox) or top in ("cur", "new"):  # those two are parts of any Maildir
        return None
    return re.sub(r"(?i)\.mbo?x(\.gz)?$", "", top) or None


def _is_mbox(path: Path) -> bool:
    return path.suffix.lower() != ".eml" and bool(_SEPARATOR.match(sniff.head_of(path, "utf-8")))


def _messages(path: Path, is_mbox: bool) -> Iterator[tuple[bytes, float]]:
    """Each message, and the share of the file that is read. `mailbox` would cut at any line with "From "."""
    lines: list[str] = []
    with open_text(path, _BYTES) as file:
        for line in file.lines():
            if not lines and not (line := line.removeprefix("\xef\xbb\xbf").lstrip()):
                continue
            if is_mbox and _SEPARATOR.match(line) and lines:
                yield "".join(lines).encode(_BYTES), file.share_read()
                lines = []
            lines.append(line[1:] if is_mbox and _ESCAPED_FROM.match(line) else line)
    if lines or path.name.lower().endswith(".eml"):
        yield "".join(lines).encode(_BYTES), 1


def _row(content: bytes, options: ReadOptions, where: str) -> dict[str, Any]:
    try:
        message = BytesParser().parsebytes(content)
        body = _body(message, options.encoding).strip()
        attachments = [_decoded(name) for part in message.walk() if (name := part.get_filename())]
    except RecursionError:
        raise KeysiftError(f"{where} has parts within parts without end. Leave it out.") from None
    row: dict[str, Any] = {name: _header(message, name) for name in ("from", "to", "date", "subject")}
    with suppress(ValueError, OverflowError):
        row["date"] = parsedate_to_datetime(row["date"]).isoformat()
    if "\ufffd" in body + row["subject"]:
        warn("Some e-mails are not in the encoding that they name; what cannot be decoded is read as U+FFFD.")
    return row | {"body": body, "attachments": "; ".join(attachments), "gmail_labels": _gmail_labels(message)}


def _header(message: Message, name: str) -> str:
    return next((_decoded(value) for key, value in message.raw_items() if key.lower() == name), "")


def _decoded(value: str) -> str:
    if "=?" in value or not value.isascii():  # or else there is nothing to decode, and the parser is slow
        # As free text, which a subject is: the parsers of addresses raise on much of real mail.
        value = whole_characters(str(policy.default.header_fetch_parse("subject", value)))
    return " ".join(value.split())


def _body(part: Message, encoding: str) -> str:
    """The text of a part, without attachments. Of alternatives it is the plain one, unless that is empty."""
    if part.get_content_disposition() == "attachment" or part.get_filename():
        return ""
    if part.is_multipart():
        parts: Any = part.get_payload()
        if part.get_content_subtype() == "alternative":
            parts = sorted(parts, key=lambda one: one.get_content_type() != "text/plain")
        texts = filter(None, (_body(one, encoding).strip() for one in parts))
        return next(texts, "") if part.get_content_subtype() == "alternative" else "\n\n".join(texts)
    # A multipart whose boundary is missing comes as one piece of text.
    if (
        part.get_content_type() not in ("text/plain", "text/html")
        and part.get_content_maintype() != "multipart"
    ):
        return ""
    if transfer := part["Content-Transfer-Encoding"]:  # Python would not know "base64 " with its space
        part.replace_header("Content-Transfer-Encoding", str(transfer).strip())
    content: Any = part.get_payload(decode=True)
    charset = part.get_content_charset("us-ascii")
    try:
        text = content.decode(encoding if charset == "us-ascii" else _WIDER.get(charset, charset), "replace")
    except (LookupError, ValueError):
        text = content.decode(encoding, "replace")
    text = whole_characters(text).replace("\r\n", "\n")
    return html_text(text) if part.get_content_subtype() == "html" else text


def _gmail_labels(message: Message) -> list[str]:
    return [label for label in next(csv.reader([_header(message, _GMAIL_HEADER)]), []) if label]


def _gmail_labels_in(path: Path) -> Iterator[list[str]]:
    for content, _ in _messages(path, is_mbox=True):
        yield _gmail_labels(BytesParser().parsebytes(content.partition(b"\n\n")[0], headersonly=True))


def _users_own(labels: list[str]) -> list[str]:
    return [label for label in labels if not _GMAILS_OWN.fullmatch(label)]
