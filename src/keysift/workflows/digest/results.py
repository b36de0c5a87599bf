"""What a digest holds."""

from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

from keysift.data.labels import Label

if TYPE_CHECKING:
    import polars

    from keysift.workflows.digest.mentions import Mentions


@dataclass(frozen=True, slots=True)
class Quote:
    """A sentence in which a theme comes up."""

    row: int
    start: int  # texts[row][start:end] is the sentence
    end: int
    text: str
    matches: list[tuple[int, int]]  # where the theme's words stand in `text`


@dataclass(frozen=True, slots=True)
class GroupCount:
    """A theme among those of a label's texts that have one value of `by`."""

    group: str
    texts: int
    of: int
    rate: float


@dataclass(frozen=True, slots=True)
class Theme:
    """A theme among the texts of one label."""

    name: str
    texts: int
    rate: float
    texts_elsewhere: int
    rate_elsewhere: float | None  # None if every text has this label
    words: dict[str, int]  # how many of the label's texts hold each
    quotes: list[Quote]  # the best first
    by: list[GroupCount]  # months in order; other groups that have the theme, those with most texts first


@dataclass(frozen=True, slots=True)
class LabelDigest:
    label: Label
    texts: int
    texts_with_a_theme: int  # one of those listed here
    themes: list[Theme]


@dataclass(frozen=True, slots=True)
class Digest:
    """For each label, what people say."""

    texts: int  # the rows that were counted: those with text
    texts_predicted: int  # those of them that had no label, and were given the model's
    by_month: bool
    labels: list[LabelDigest]
    themes: dict[str, list[str]]  # what was counted; edit it, and pass it as `themes`
    _mentions: "Mentions" = field(repr=False, compare=False)

    def to_dict(self) -> dict[str, Any]:
        """Ready for `json.dumps`."""
        facts = {name: getattr(self, name) for name in ("texts", "texts_predicted", "by_month")}
        return {**facts, "labels": list(map(asdict, self.labels)), "themes": self.themes}

    def to_polars(self) -> "polars.DataFrame":
        """Every quote of every theme, whatever its label: theme, quote, matched, counted_as and row."""
        return self._mentions.to_polars()
