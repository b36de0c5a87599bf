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
    """A category that `keysift.discover` proposes.

    Attributes:
        name: A phrase from its texts, or a broad subject.
        words: Its typical words and phrases, the best first.
        size: How many texts it has. This is rough, since nobody has checked the group.
        examples: Typical texts, each with its `row` and `text`. A long one is cut to its most telling
            passage.
    """

    name: str
    words: list[str]
    size: int
    examples: list[Example]


@dataclass(frozen=True, slots=True)
class Topics:
    """The categories that `keysift.discover` proposes.

    Attributes:
        categories: A `keysift.Topic` for each, the largest first.
        labels: The name of each text's category, or None if the text is empty or fits none.
    """

    categories: list[Topic]
    labels: list[str | None] = field(repr=False)

    @property
    def keywords(self) -> dict[str, list[str]]:
        """A dict of each category's name and words, to give to `keysift.train` or `keysift.label`."""
        return {topic.name: list(topic.words) for topic in self.categories}

    def renamed(self, names: Mapping[str, str]) -> Self:
        """Give some categories other names.

        Args:
            names: `{old name: new name}`.

        Returns:
            A copy with the new names.

        Example:
            >>> topics = keysift.discover(texts, n=4, vectors="none")
            >>> topics.renamed({topics.categories[0].name: "orders"}).categories[0].name
            'orders'
        """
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
        """Give one sentence with the numbers of categories, of texts, and of texts without a category.

        Example:
            >>> print(keysift.discover(texts, n=4, vectors="none").summary())
            4 categories in 360 texts...
        """
        count, rest = len(self.categories), self.labels.count(None)
        found = f"{count} {'category' if count == 1 else 'categories'} in {counted(len(self.labels), 'text')}"
        if not rest:
            return f"{found}."
        return f"{found}; empty or fitting none: {rest:,} ({percent(rest / len(self.labels))})."

    def to_dict(self) -> dict[str, Any]:
        """Give what `keysift discover --json` prints. It leaves out each text's category.

        Example:
            >>> list(keysift.discover(texts, vectors="none").to_dict())
            ['texts', 'without_category', 'categories']
        """
        categories = list(map(asdict, self.categories))
        return {
            "texts": len(self.labels),
            "without_category": self.labels.count(None),
            "categories": categories,
        }

    def to_polars(self) -> "polars.DataFrame":
        """Give a Polars DataFrame with a row for each text, and the column `proposed_category`.

        Example:
            >>> reviews.hstack(keysift.discover(texts, vectors="none").to_polars()).columns
            ['text', 'label', 'proposed_category']
        """
        import polars

        return polars.DataFrame([polars.Series("proposed_category", self.labels, polars.String)])

    def to_html(self, source: str = "") -> str:
        """Give one page with the categories' sizes, words and examples, as a string.

        Args:
            source: A name for the data, to show on the page.

        Example:
            >>> page = keysift.discover(texts, vectors="none").to_html("reviews.csv")
        """
        return render_page("topics.html", topics=self, source=source)
