"""A digest as a page, and the wording that the terminal shares with it."""

from itertools import chain, pairwise

from keysift.core.phrasing import counted, percent
from keysift.files.html.page import render_page
from keysift.workflows.digest.results import Digest, GroupCount, LabelDigest, Quote, Theme

GROUPS_ON_A_PAGE, MONTHS_ON_A_PAGE = 15, 36


def origin(digest: Digest) -> str:
    texts, predicted = counted(digest.texts, "text"), digest.texts_predicted
    if predicted in (0, digest.texts):
        return f"{texts}, by their {'predicted' if predicted else 'given'} labels."
    return f"{texts}: {digest.texts - predicted:,} by their given labels, {predicted:,} by predicted ones."


def coverage(label: LabelDigest) -> str:
    share = percent(label.texts_with_a_theme / label.texts)
    rest = f"{share} have one of these themes" if label.themes else "no theme stands out"
    return f"{counted(label.texts, 'text')}; {rest}"


def quote_pieces(quote: Quote) -> list[tuple[str, bool]]:
    """The sentence in parts, each with whether it is one of the theme's words."""
    edges = pairwise([0, *chain.from_iterable(quote.matches), len(quote.text)])
    return [(quote.text[start:end], bool(at % 2)) for at, (start, end) in enumerate(edges)]


def some_groups(digest: Digest, theme: Theme, groups: int, months: int) -> tuple[list[GroupCount], str]:
    """The largest groups or the latest months, and a word on the others."""
    shown = theme.by[-months:] if digest.by_month else theme.by[:groups]
    rest = len(theme.by) - len(shown)
    noun = "earlier month" if digest.by_month else "other"
    return shown, f"and {counted(rest, noun)}" if rest else ""


def digest_page(digest: Digest, source: str = "", by: str | None = None) -> str:
    """One self-contained page. `source` and `by` name the data and the column that it is broken down by."""
    return render_page(
        "digest.html",
        digest=digest,
        source=source,
        by=by or "group",
        origin=origin(digest),
        coverage=coverage,
        pieces=quote_pieces,
        some_groups=lambda theme: some_groups(digest, theme, GROUPS_ON_A_PAGE, MONTHS_ON_A_PAGE),
    )
