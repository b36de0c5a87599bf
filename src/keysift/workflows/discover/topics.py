"""What `discover` gives."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

from keysift.core.names import name_key
from keysift.core.phrasing import counted, listed, percent, quoted
from keysift.errors import KeysiftError
from keysift.files.html.page import render_page

if TYPE_CHECKING:
    import polars


@dataclass(frozen=True, slots=True)
class Example:
    """A typical text of a category. Of a long one, it is the most telling passage."""

    row: int
    text: str


@dataclass(frozen=True, slots=True)
class Topic:
    """A proposed category."""

    name: str
    words: list[str]  # the best first
    size: int  # how many texts it has
    examples: list[Example]


@dataclass(frozen=True, slots=True)
class Topics:
    """Proposed categories, the largest first, and the category of each text."""

    categories: list[Topic]
    labels: list[str | None] = field(repr=False)  # None for a text that is empty or fits no category

    @property
    def keywords(self) -> dict[str, list[str]]:
        """{name: [word or phrase, ...]}, as `train` takes it."""
        return {topic.name: list(topic.words) for topic in self.categories}

    def renamed(self, names: Mapping[str, str]) -> Self:
        """A copy with other names for some categories, given as {old name: new name}."""
        old = [topic.name for topic in self.categories]
        for name, new_name in names.items():
            if name not in old:
                raise KeysiftError(f"There is no category {quoted(name)}. Choose from {listed(old)}.")
            if not isinstance(new_name, str) or not new_name.strip():
                raise KeysiftError(f"The new name of {quoted(name)} is {new_name!r}. Give some words.")
        new = {name: names.get(name, name).strip() for name in old}
        keys = list(map(name_key, new.values()))
        if twins := [name for name in new.values() if keys.count(name_key(name)) > 1]:
            raise KeysiftError(f"Two categories would be named {quoted(twins[0])}. Give each its own name.")
        return replace(
            self,
            categories=[replace(topic, name=new[topic.name]) for topic in self.categories],
            labels=[label and new[label] for label in self.labels],
        )

    def summary(self) -> str:
        """One sentence with the numbers of categories, of texts, and of texts without a category."""
        count, rest = len(self.categories), self.labels.count(None)
        found = f"{count} {'category' if count == 1 else 'categories'} in {counted(len(self.labels), 'text')}"
        if not rest:
            return f"{found}."
        return f"{found}; empty or fitting none: {rest:,} ({percent(rest / len(self.labels))})."

    def to_dict(self) -> dict[str, Any]:
        """For JSON, without each text's category."""
        categories = list(map(asdict, self.categories))
        return {
            "texts": len(self.labels),
            "without_category": self.labels.count(None),
            "categories": categories,
        }

    def to_polars(self) -> "polars.DataFrame":
        """A row for each text, with the column `proposed_category`."""
        import polars

        return polars.DataFrame([polars.Series("proposed_category", self.labels, polars.String)])

    def to_html(self, source: str = "") -> str:
        """One self-contained page. `source` names the data."""
        return render_page("topics.html", topics=self, source=source)
