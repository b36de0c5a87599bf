"""The texts of a page, as cards that assets/cards.js filters, searches and sorts."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from markupsafe import Markup

from keysift.views.html import render_result, result_of
from keysift.views.pages import macro

if TYPE_CHECKING:
    from keysift.explain.explanation import Explanation

# Past either of these a browser is slow to open the page.
MOST_CARDS, MOST_CHARACTERS = 10_000, 25_000_000
EXPLAINED_AT_ONCE = 1_000  # so that little work is lost when the page is full

Facts = Sequence[tuple[str, str]]  # names and values, to show under a text


class Cards:
    def __init__(self) -> None:
        self.html: list[Markup] = []
        self.kind, self._characters = "exact", 0

    def __len__(self) -> int:
        return len(self.html)

    @property
    def is_full(self) -> bool:
        return len(self.html) >= MOST_CARDS or self._characters >= MOST_CHARACTERS

    def add(self, row: int, explanation: "Explanation", groups: Iterable[str], facts: Facts) -> None:
        """`groups` are the names, of our own making, by which the page's filters know this card."""
        result = render_result(result_of(explanation))
        groups = " ".join([*groups, "unsure" if explanation.unsure else "sure"])
        self.html.append(macro("cards.html", "card")(row + 1, explanation.confidence, groups, result, facts))
        if self.kind != "blend":  # one text that went to the encoder is enough to need its legend
            self.kind = explanation.kind
        self._characters += len(self.html[-1])
