"""A digest as a page, and the parts that the terminal shares with it."""

from functools import partial
from itertools import accumulate, chain, pairwise
from statistics import median
from typing import NamedTuple

from keysift.core.phrasing import counted, percent
from keysift.files.html.page import render_page
from keysift.workflows.digest import summary
from keysift.workflows.digest.results import Digest, GroupCount, LabelDigest, Quote, Theme
from keysift.workflows.digest.shown_text import masked_quote, with_gaps
from keysift.workflows.digest.text_cards import Columns, text_cards
from keysift.workflows.digest.theme_texts import NO_THEME, ThemeTexts

GROUPS_ON_A_PAGE, MONTHS_ON_A_PAGE = 15, 36
THEMES_IN_THE_CHART = 10
OPEN_THEMES = 20  # the labels after so many themes start folded
SMALL_PERIOD = 0.25  # of the median period's texts


class TrendBar(NamedTuple):
    height: float
    look: str
    caption: str


def quote_pieces(quote: Quote) -> list[tuple[str, bool]]:
    """The sentence in parts, each with whether it is one of the theme's words."""
    edges = pairwise([0, *chain.from_iterable(quote.matches), len(quote.text)])
    return [(quote.text[start:end], bool(at % 2)) for at, (start, end) in enumerate(edges)]


def _shown_pieces(digest: Digest, quote: Quote) -> list[tuple[str, bool]]:
    return [(with_gaps(part), is_word) for part, is_word in quote_pieces(masked_quote(digest, quote))]


def some_groups(digest: Digest, theme: Theme, groups: int, months: int) -> tuple[list[GroupCount], str]:
    """The largest groups or the latest months, and a word on the others."""
    shown = theme.by[-months:] if digest.by_month else theme.by[:groups]
    rest = len(theme.by) - len(shown)
    noun = "earlier month" if digest.by_month else "other"
    return shown, f"and {counted(rest, noun)}" if rest else ""


def _trend_bars(digest: Digest, theme: Theme) -> tuple[list[TrendBar], float]:
    """A bar for each period, and the share that a full bar stands for."""
    periods, change = digest.periods, theme.change
    shares = [texts / max(period.texts, 1) for texts, period in zip(theme.trend, periods, strict=True)]
    # One text of two in a period that has just begun would flatten all the others.
    least = SMALL_PERIOD * median(period.texts for period in periods)
    top = max(share for share, period in zip(shares, periods, strict=True) if period.texts >= least)
    changed = (
        range(change.period, change.period + 1 if change.kind == "peak" else len(periods)) if change else ()
    )
    top = top or max(shares)
    bars = [
        TrendBar(
            min(share / (top or 1), 1),
            " ".join(["changed"] * (number in changed) + ["in-part"] * (not period.is_whole)),
            f"{period.name}: {theme.trend[number]:,} of {counted(period.texts, 'text')} ({percent(share)})",
        )
        for number, (period, share) in enumerate(zip(periods, shares, strict=True))
    ]
    return bars, top


def _charted(digest: Digest) -> list[summary.ListedTheme]:
    """Of two labels, each gets half of the chart, or the praise of many would crowd out the complaints."""
    if len(digest.labels) == 2:
        return [
            (label, theme) for label in digest.labels for theme in label.themes[: THEMES_IN_THE_CHART // 2]
        ]
    return summary.largest_themes(digest)[:THEMES_IN_THE_CHART]


def _labels_in_order(digest: Digest) -> list[tuple[LabelDigest, bool]]:
    """Each with whether it starts unfolded. Of two labels, the one with the stronger themes stays first."""
    if len(digest.labels) <= 2:
        return [(label, True) for label in digest.labels]
    labels = summary.largest_labels(digest)
    earlier = accumulate((len(label.themes) or 1 for label in labels), initial=0)
    return [(label, themes < OPEN_THEMES) for label, themes in zip(labels, earlier, strict=False)]


def digest_page(
    digest: Digest,
    source: str = "",
    *,
    model_name: str = "",
    by: str | None = None,
    date_column: str = "",
    columns: Columns | None = None,
) -> str:
    """One self-contained page.

    `source`, `model_name`, `by` and `date_column` name the data, the model's file and two of the columns.
    `columns` are shown under each text.
    """
    texts = ThemeTexts(digest)
    return render_page(
        "digest.html",
        digest=digest,
        source=source,
        model=digest._model,
        model_name=model_name,
        by=by,
        date_column=date_column,
        has_ignore_rules=not digest._model.ignore_rules.is_empty,
        origin=summary.origin(digest),
        summary=[summary.theme_pieces(digest, line) for line in summary.summary_lines(digest)],
        largest=_charted(digest),
        labels=_labels_in_order(digest),
        bars=partial(_trend_bars, digest),
        change_phrase=partial(summary.change_phrase, digest),
        pieces=partial(_shown_pieces, digest),
        some_groups=lambda theme: some_groups(digest, theme, GROUPS_ON_A_PAGE, MONTHS_ON_A_PAGE),
        group=texts.group,
        no_theme=NO_THEME,
        cards={"html": text_cards(digest, texts, columns or {})},
    )
