"""Find the parts of a mail or post that are not its author's message. Each finder yields character spans."""

import re
from collections.abc import Callable, Iterator

Spans = Iterator[tuple[int, int]]

# Possessive and bounded repeats keep the time in step with the length, whatever the text.
_HEADER_BLOCK = re.compile(r"\s*+(?:From [^\n]*+\n)?(?:[\w-]++:[^\n]*+(?:\n|\Z)(?:[ \t]++\S[^\n]*+\n)*+)++")
_MAIL_FIELD = re.compile(r"^(?:from|to|subject|date|sent|received|newsgroups|message-id):", re.I | re.M)
_QUOTED_LINE = re.compile(
    r"^[ \t]*+(?:[A-Za-z]{0,4}+>|[|:}] |\|>|In article\b)[^\n]*+"
    r"|^[^\n]{0,200}?\b(?:writes|wrote|schrieb[^\n:]{0,80}+|a écrit ?|escribió|писал\(?а?\)?):[ \t\r]*+$",
    re.M,
)
_QUOTED_REST = re.compile(r"^[ \t]*+-{2,}+ ?(?:Original|Forwarded) Message", re.I | re.M)
_SIGNATURE_START = re.compile(
    r"^[ \t]*+(?:[-_=*~]{2,}+|Sent from my [^\n]{1,40}+"
    r"|(?:(?:best|kind|warm|many) )?(?:regards|wishes|thanks|cheers|sincerely|best),?)[ \t\r]*+$",
    re.I | re.M,
)
_SIGNATURE_LINES = 12


def headers(text: str) -> Spans:
    block = _HEADER_BLOCK.match(text)
    if block and _MAIL_FIELD.search(block.group().lstrip()):  # "Agent: hello" is no header
        yield block.span()


def quotes(text: str) -> Spans:
    yield from (line.span() for line in _QUOTED_LINE.finditer(text))
    if rest := _QUOTED_REST.search(text):
        yield rest.start(), len(text)


def signatures(text: str) -> Spans:
    body = next(headers(text), (0, 0))[1]
    rest = _QUOTED_REST.search(text)
    end = len(text[: rest.start() if rest else len(text)].rstrip())
    tail = end
    for _ in range(_SIGNATURE_LINES):
        tail = max(text.rfind("\n", 0, tail), 0)
    for start in _SIGNATURE_START.finditer(text, max(tail, body), end):
        if text[body : start.start()].strip():  # a message that is only "Thanks" keeps it
            yield start.start(), end
            return


PARTS: dict[str, Callable[[str], Spans]] = {"headers": headers, "quotes": quotes, "signatures": signatures}
