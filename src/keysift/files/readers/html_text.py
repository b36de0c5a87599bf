"""The text that a reader of some HTML would see."""

import re
from html.parser import HTMLParser

_UNSEEN = {"script", "style", "title", "template", "xml"}
_BLOCKS = {
    "blockquote",
    "br",
    "div",
    "h1",
    "h2",
    "h3",
    "h4",
    "h5",
    "h6",
    "hr",
    "li",
    "p",
    "pre",
    "table",
    "tr",
}


class _TextCollector(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self._unseen: str | None = None

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._unseen = self._unseen or (tag if tag in _UNSEEN else None)
        self._part_at(tag)

    def handle_endtag(self, tag: str) -> None:
        self._unseen = None if tag == self._unseen else self._unseen
        self._part_at(tag)

    def handle_data(self, data: str) -> None:
        if not self._unseen:
            self.pieces.append(re.sub(r"\s+", " ", data))

    def _part_at(self, tag: str) -> None:
        self.pieces.append("\n" if tag in _BLOCKS else " " if tag in ("td", "th") else "")


def html_text(html: str) -> str:
    """A line for each paragraph, without markup, styles or scripts."""
    collector = _TextCollector()
    collector.feed(html.replace("<![", "<!_["))  # the parser raises on a marked section that it does not know
    collector.close()
    lines = (" ".join(line.split()) for line in "".join(collector.pieces).split("\n"))
    return "\n".join(filter(None, lines))
