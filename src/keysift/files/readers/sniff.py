"""Tell a file's format by its first characters, where its name says nothing or is wrong."""

import codecs
import re
from pathlib import Path

from isal import igzip

from keysift.core.text_file import BYTE_ORDER_MARK, reading

JSON, RIS, MAIL, MBOX = "JSON", "RIS", "an e-mail", "a mailbox"
BINARY, HTML, XML = "binary data", "HTML", "XML"
MBOX_SEPARATOR = r"From \S+ +\w{3},? .*\d:\d\d"

_HEAD_BYTES = 1 << 15
_LONG_LINE = 200  # a text that starts with "Subject:" is no field
_STRING = r'"(?:[^"\\\n]|\\.)*"'
_COMMENTS = r"(?:[%#].*\n\s*)*"
# Each is matched at the start of the file, and needs more than a text's first word could give.
_STARTS = {
    "PDF": r"%PDF-\d",
    "RTF": r"\{\\rtf",
    JSON: rf'(?:\[\s*)?\{{\s*"|\[\s*{_STRING}\s*(?:,\s*["\d\[{{]|\]\s*$)|\[\s*\[\s*(?:"|-?[\d.]+\s*,)',
    "Python objects": r"(?:\[\s*)?\{\s*'[^'\n]*'\s*:",
    MBOX: rf"{MBOX_SEPARATOR}.*\n[\w-]+:",
    RIS: r"(?:.*\n){0,20}?TY {1,2}- +\w+.*\n\s*[A-Z][A-Z\d] {1,2}-",
    HTML: r"(?is:(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html|head|body|meta|style|table)[\s>]"
    r"|MIME-Version:.{0,200}X-Document-Type:)",
    XML: r"<\?xml|<!DOCTYPE|<!--.*\n?\s*<|<\w[^<>]*>\s*\n\s*<\w|<\w[^<>]*><\w.*\s*\Z",
    "BibTeX": rf"{_COMMENTS}@\w+\s*\{{(?:[^\s,]*,\s*\w+\s*=|\s*\w+\s*=)|(?s:.*?)^@\w+\{{[^\s,]*,\n\s*\w+\s*=",
    "ARFF": rf"(?i:{_COMMENTS}@relation\s(?s:.*?)^\s*@attribute\s)",
    "vCard or iCalendar": r"(?i:BEGIN:V(?:CARD|CALENDAR)\s*$)",
    "references in a format other than RIS": r"PMID- \d|%0 \w.*\n%\w |FN .*\nVR \d|PT [A-Z]\n[A-Z]{2} ",
    "subtitles": r"WEBVTT\b|\d+\n[\d:,.]+ --> ",
    "SQL": r"(?:--.*\n\s*|/\*.*\n\s*)*(?:CREATE TABLE .*\(|INSERT INTO .*VALUES|DROP TABLE .*;|PRAGMA \w+=)",
    "TOML or INI": rf"{_COMMENTS}\[\[?[\w. -]+\]\]?\n\s*[\w.-]+ ?= ?\S",
}
_PACKED = ("PK\x03\x04", "\ufffd\ufffd\x11")  # how a zip file and an old Office file start
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a]")
_MAIL_HEADERS = re.compile(r"(?:[\w-]+:.*\n(?:[ \t].*\n)*)+")
_USUAL_HEADER = re.compile(r"(?im)^(from|to|subject|date|received|message-id|mime-version|content-type):")
_YAML_LINE = re.compile(r"\s|#|---|- |[\w\"' .-]+:(?: |$)")
_YAML_NESTING = re.compile(r"(?m)^(?:- )?[\w-]+:(?: [|>]-?)?\n(?: +\S|- )|^- [\w-]+: .*\n +[\w-]+:|^%YAML")
_FIELD_OR_MARKUP = re.compile(r"\s*(?:([\w.\"/-]{1,30}) ?[:=]|[<{}\[\]()\\]\S*\s*$|<(\w+)>.*</\w+>\s*$)")


def head_of(path: Path, encoding: str) -> str:
    """The start of a file as text with LF line ends, whatever its bytes are."""
    with reading(str(path)), (igzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
        data = file.read(_HEAD_BYTES)
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) and encoding != "utf-32":
        encoding = "utf-16"
    return re.sub(r"\r\n?", "\n", data.decode(encoding, "replace")).removeprefix(BYTE_ORDER_MARK).lstrip()


def format_of(head: str, extension: str) -> str | None:
    """The name of a structured format, or None for what may be a table or a text a line."""
    if head.startswith(_PACKED) or len(_CONTROL.findall(head)) > max(len(head) // 50, 2):
        return BINARY
    for name, start in _STARTS.items():
        if re.match(start, head, re.MULTILINE):
            return name
    headers = len(mail_headers(head))
    if (headers and extension == ".eml") or (headers >= 3 and "\n\n" in head):
        return MAIL
    lines = _whole_lines(head)
    is_like_yaml = lines and sum(bool(_YAML_LINE.match(line)) for line in lines) >= 0.9 * len(lines)
    return "YAML" if is_like_yaml and (extension in (".yaml", ".yml") or _YAML_NESTING.search(head)) else None


def mail_headers(head: str) -> set[str]:
    """Those of an e-mail's usual headers that the file starts with."""
    block = _MAIL_HEADERS.match(head)
    return {name.lower() for name in _USUAL_HEADER.findall(block[0])} if block else set()


def looks_structured(head: str) -> bool:
    """Whether most lines are fields or markup, of a format that has no sign of its own here."""
    lines = _whole_lines(head)
    found = [match for line in lines if len(line) < _LONG_LINE and (match := _FIELD_OR_MARKUP.match(line))]
    return len(found) >= 0.7 * len(lines) and len({match[1] or match[2] for match in found}) > 1


def _whole_lines(head: str) -> list[str]:
    lines = [line for line in head.split("\n") if line.strip()]
    return lines if head.endswith("\n") or len(lines) < 10 else lines[:-1]
