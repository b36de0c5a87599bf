"""Find the parts of a mail or post that are not its author's message. Each finder yields character spans."""

import re
from collections.abc import Callable, Iterator

Spans = Iterator[tuple[int, int]]

# Possessive and bounded repeats keep the time in step with the length, whatever the text.
_HEADER_BLOCK = re.compile(r"\s*+(?:From [^\n]*+\n)?(?:[^\s:]++:[^\n]*+(?:\n|\Z)(?:[ \t]++\S[^\n]*+\n)*+)++")
_MAIL_FIELD = re.compile(r"^(?:from|to|subject|date|sent|received|newsgroups|message-id):", re.I | re.M)
_QUOTED_LINE = re.compile(
    r"^[ \t]*+(?:[A-Za-z]{0,4}+>|[|:}] |\|>|(?:In|From) article\b)[^\n]*+"
    r"|^(?=[^\n@]{0,200}+@)[^\n]{0,200}?\b(?:says|said|comments|asks|writes|wrote)[:,.]++[ \t\r]*+$"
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
_PARAGRAPH = re.compile(r"(?:^[ \t]*+\S[^\n]*+\n?)++", re.M)
_ADDRESS = re.compile(r"\w@[\w-]++\.\w")
_PROSE = re.compile(r"(?: [a-z']++,?){4}")


def headers(text: str) -> Spans:
    block = _HEADER_BLOCK.match(text)
    if block and _MAIL_FIELD.search(block.group().lstrip()):  # "Agent: hello" is no header
        yield block.span()


def quotes(text: str) -> Spans:
    yield from (line.span() for line in _QUOTED_LINE.finditer(text))
    if rest := _QUOTED_REST.search(text):
        yield rest.start(), len(text)


def _signature_starts(text: str, tail: int, end: int) -> Iterator[int]:
    """At a rule or a farewell, or at a closing paragraph that gives an address."""
    yield from (line.start() for line in _SIGNATURE_START.finditer(text, tail, end))
    for paragraph in _PARAGRAPH.finditer(text, tail, end):
        address = _ADDRESS.search(text, *paragraph.span())
        start = paragraph.start()
        # With prose or a quotation further down, the message is not over.
        if address and not (
            _PROSE.search(text, start, address.start())
            or _QUOTED_LINE.search(text, start, end)
            or _PROSE.search(text, paragraph.end(), end)
        ):
            yield start


def signatures(text: str) -> Spans:
    body = next(headers(text), (0, 0))[1]
    rest = _QUOTED_REST.search(text)
    end = len(text[: rest.start() if rest else len(text)].rstrip())
    tail = end
    for _ in range(_SIGNATURE_LINES):
        tail = max(text.rfind("\n", 0, tail), 0)
    for start in sorted(_signature_starts(text, max(tail, body), end)):
        if _QUOTED_LINE.sub("", text[body:start]).strip():  # a reply that is only "Thanks" keeps it
            yield start, end
            return


PARTS: dict[str, Callable[[str], Spans]] = {"headers": headers, "quotes": quotes, "signatures": signatures}
