"""Change some elements of an XML document, and keep every other byte. Expat tells where they lie."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from html import escape
from typing import NamedTuple
from xml.parsers import expat

_TAG = re.compile(rb"""<(?:[^>"']+|"[^"]*"|'[^']*')*+>""")
_ROOT_PREFIX = re.compile(rb"<(?![?!])([\w.-]+:)?")


class Element(NamedTuple):
    name: str  # with its prefix
    attributes: dict[str, str]
    start: int  # of its start tag, in bytes
    close: int  # where its end tag starts, if it has one


class Edit(NamedTuple):
    start: int
    end: int
    text: str  # takes the place of the bytes between


class XmlDocument:
    """Names are given without a prefix, and stand for elements with the prefix of the root."""

    def __init__(self, content: bytes) -> None:
        self.content = content
        root = _ROOT_PREFIX.search(content)
        self.prefix = root[1].decode() if root and root[1] else ""

    def visit(self, visitors: Mapping[str, Callable[[Element], object]]) -> None:
        """Call each visitor with the elements of its name, as they end."""
        wanted = {self.prefix + name: visitor for name, visitor in visitors.items()}
        parser = expat.ParserCreate("utf-8")
        opened: list[tuple[dict[str, str], int]] = []

        def start(name: str, attributes: dict[str, str]) -> None:
            if name in wanted:
                opened.append((attributes, parser.CurrentByteIndex))

        def end(name: str) -> None:
            if name in wanted:
                wanted[name](Element(name, *opened.pop(), parser.CurrentByteIndex))

        parser.StartElementHandler, parser.EndElementHandler = start, end
        parser.Parse(self.content, True)

    def find(self, *names: str) -> list[Element]:
        found: list[Element] = []
        self.visit(dict.fromkeys(names, found.append))
        return found

    def tag_at(self, start: int) -> bytes:
        tag = _TAG.match(self.content, start)
        assert tag
        return tag[0]

    def end_of(self, element: Element) -> int:
        tag = self.tag_at(element.start)
        if tag.endswith(b"/>"):
            return element.start + len(tag)
        return element.close + len(self.tag_at(element.close))

    def new(self, name: str, attributes: Mapping[str, object], inner: str = "") -> str:
        return _element(self.prefix + name, attributes, inner)

    def set_attributes(self, element: Element, **attributes: object) -> Edit:
        tag = self.tag_at(element.start)
        text = _open_tag(element.name, element.attributes | attributes) + (
            "/>" if tag.endswith(b"/>") else ">"
        )
        return Edit(element.start, element.start + len(tag), text)

    def set_inner(self, element: Element, inner: str) -> Edit:
        return Edit(element.start, self.end_of(element), _element(element.name, element.attributes, inner))

    def append(self, element: Element, inner: str) -> Edit:
        if self.tag_at(element.start).endswith(b"/>"):
            return self.set_inner(element, inner)
        return Edit(element.close, element.close, inner)

    def edited(self, edits: Iterable[Edit]) -> Iterator[bytes]:
        """The document in pieces. The edits come in its order."""
        done = 0
        for start, end, text in edits:
            if start < done:
                raise ValueError("its elements are out of order")
            yield self.content[done:start] + text.encode()
            done = end
        yield self.content[done:]


def _open_tag(name: str, attributes: Mapping[str, object]) -> str:
    return f"<{name}" + "".join(f' {key}="{escape(str(value))}"' for key, value in attributes.items())


def _element(name: str, attributes: Mapping[str, object], inner: str) -> str:
    return f"{_open_tag(name, attributes)}>{inner}</{name}>"
