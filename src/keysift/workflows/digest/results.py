"""What a digest holds."""

from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from keysift.core.arrays import Array
from keysift.data.labels import Label

if TYPE_CHECKING:
    import polars

    from keysift.model.model import Model
    from keysift.workflows.digest.mentions import Mentions

Unit = Literal["day", "week", "month", "year"]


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
class Period:
    """A day, week, month or year of the trends."""

    name: str
    first: str  # a day, like 2025-03-01
    last: str
    texts: int  # of any label
    is_whole: bool  # False if the data begins or ends within it


@dataclass(frozen=True, slots=True)
class TrendChange:
    """A change in a theme's share of all texts that is beyond chance."""

    kind: Literal["rise", "fall", "peak"]
    period: int  # a place in `Digest.periods`: the peak, or where the new rate begins
    rate: float  # in the peak, or from that period on
    other_rate: float  # in all other periods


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
    trend: list[int] = field(default_factory=list)  # its texts in each of `Digest.periods`
    change: TrendChange | None = None


@dataclass(frozen=True, slots=True)
class LabelDigest:
    label: Label
    texts: int
    texts_with_a_theme: int  # one of those listed here
    themes: list[Theme]  # the largest first
    texts_predicted: int = 0


@dataclass(frozen=True, slots=True)
class Digest:
    """What people say under each label, from `keysift.digest`. Rows count from 0.

    Each theme of a label has a `name`. `texts` and `rate` are the number and share of the label's texts that
    have it, and `texts_elsewhere` and `rate_elsewhere` are those of the other texts. `words` counts the texts
    that hold each of its words.

    Its `quotes` come best first. Each has the `row`, `start`, `end` and `text` of a sentence, and `matches`,
    the places of the theme's words in that sentence. `by` has an entry for each `group`, with the `texts`
    that have the theme, out `of` how many, and their `rate`.

    Its `trend` counts its texts in each of the `periods`. `change` is None unless its share of all texts
    changed by more than chance. Then `kind` is "rise", "fall" or "peak", `period` is the place in `periods`
    where that happened, and `rate` and `other_rate` are the new share and that of the other periods.

    Attributes:
        texts: How many rows have text, and so were counted.
        texts_predicted: How many of them had no label, and got the model's.
        texts_with_a_theme: How many have a theme that is listed under a label of theirs.
        labels: For each `label`, those three counts and its `themes`, the largest first.
        themes: The words that were counted for each theme. Edit this dict, and pass it as `themes`.
        by_month: Whether `by` held dates, which are counted by month.
        period: What the trends count by: "day", "week", "month" or "year". None if there are no trends.
        periods: Each has a `name`, its `first` and `last` day, and how many `texts` it has. `is_whole` is
            False if the data begins or ends within it.
    """

    texts: int
    texts_predicted: int
    by_month: bool
    labels: list[LabelDigest]
    themes: dict[str, list[str]]
    texts_with_a_theme: int
    period: Unit | None
    periods: list[Period]
    _mentions: "Mentions" = field(repr=False, compare=False)
    _rows: Array = field(repr=False, compare=False)  # those with text
    _is_predicted: Array = field(repr=False, compare=False)  # for every row
    _model: "Model" = field(repr=False, compare=False)

    def summary(self) -> str:
        """Give five lines of plain sentences: the texts, the largest themes, what changed, and what is left.

        Example:
            >>> print(keysift.digest(model, texts, labels, {"Late": ["late"]}).summary())
            This covers 360 texts; ...
            The largest theme within a label is “Late”: 30 texts, or 33.3% of those labelled “delivery”.
            ...
        """
        from keysift.workflows.digest.summary import summary_lines

        return "\n".join(summary_lines(self))

    def to_dict(self) -> dict[str, Any]:
        """Give what `keysift digest --json` prints, ready for `json.dumps`.

        Example:
            >>> keysift.digest(model, texts, labels, {"Late": ["late"]}).to_dict()["themes"]
            {'Late': ['late']}
        """
        facts = ("texts", "texts_predicted", "texts_with_a_theme", "by_month", "period")
        return {
            "summary": self.summary().splitlines(),
            **{name: getattr(self, name) for name in facts},
            "periods": list(map(asdict, self.periods)),
            "labels": list(map(asdict, self.labels)),
            "themes": self.themes,
        }

    def to_html(self, source: str = "") -> str:
        """Give the digest as a string: one page that fetches nothing, and holds the texts of each theme.

        Args:
            source: A name for the data, to show on the page.

        Example:
            >>> page = keysift.digest(model, texts, labels, {"Late": ["late"]}).to_html("reviews.csv")
        """
        from keysift.workflows.digest.digest_page import digest_page

        return digest_page(self, source)

    def to_polars(self) -> "polars.DataFrame":
        """Give a Polars DataFrame with a row for every quote of every theme, whatever its text's label.

        Example:
            >>> keysift.digest(model, texts, labels, {"Late": ["late"]}).to_polars().columns
            ['theme', 'quote', 'matched', 'counted_as', 'row']
        """
        return self._mentions.to_polars()
