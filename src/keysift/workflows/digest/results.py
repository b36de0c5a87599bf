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
    """For each label, what people say."""

    texts: int  # the rows that were counted: those with text
    texts_predicted: int  # those of them that had no label, and were given the model's
    by_month: bool
    labels: list[LabelDigest]
    themes: dict[str, list[str]]  # what was counted; edit it, and pass it as `themes`
    texts_with_a_theme: int  # one that is listed under a label of theirs
    period: Unit | None  # None if there is no trend
    periods: list[Period]
    _mentions: "Mentions" = field(repr=False, compare=False)
    _rows: Array = field(repr=False, compare=False)  # those with text
    _is_predicted: Array = field(repr=False, compare=False)  # for every row
    _model: "Model" = field(repr=False, compare=False)

    def summary(self) -> str:
        """Five lines in plain sentences: the texts, the largest themes, what changed, and what is left."""
        from keysift.workflows.digest.summary import summary_lines

        return "\n".join(summary_lines(self))

    def to_dict(self) -> dict[str, Any]:
        """Ready for `json.dumps`."""
        facts = ("texts", "texts_predicted", "texts_with_a_theme", "by_month", "period")
        return {
            "summary": self.summary().splitlines(),
            **{name: getattr(self, name) for name in facts},
            "periods": list(map(asdict, self.periods)),
            "labels": list(map(asdict, self.labels)),
            "themes": self.themes,
        }

    def to_html(self, source: str = "") -> str:
        """One self-contained page, with the texts behind each theme. `source` names the data."""
        from keysift.workflows.digest.digest_page import digest_page

        return digest_page(self, source)

    def to_polars(self) -> "polars.DataFrame":
        """Every quote of every theme, whatever its label: theme, quote, matched, counted_as and row."""
        return self._mentions.to_polars()
