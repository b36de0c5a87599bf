"""A digest on a terminal and as a page."""

from itertools import chain, pairwise

from keysift.analysis.digest.results import Digest, GroupCount, LabelDigest, Quote, Theme
from keysift.files.phrasing import counted
from keysift.views.pages import render_page
from keysift.views.terminal import console, one_line, percent

GROUPS_ON_A_PAGE, MONTHS_ON_A_PAGE, GROUPS_ON_A_TERMINAL, MONTHS_ON_A_TERMINAL = 15, 36, 5, 12


def _origin(digest: Digest) -> str:
    texts, predicted = counted(digest.texts, "text"), digest.texts_predicted
    if predicted in (0, digest.texts):
        return f"{texts}, by their {'predicted' if predicted else 'given'} labels."
    return f"{texts}: {digest.texts - predicted:,} by their given labels, {predicted:,} by predicted ones."


def _coverage(label: LabelDigest) -> str:
    share = percent(label.texts_with_a_theme / label.texts)
    rest = f"{share} have one of these themes" if label.themes else "no theme stands out"
    return f"{counted(label.texts, 'text')}; {rest}"


def _pieces(quote: Quote) -> list[tuple[str, bool]]:
    """The sentence in parts, each with whether it is one of the theme's words."""
    edges = pairwise([0, *chain.from_iterable(quote.matches), len(quote.text)])
    return [(quote.text[start:end], bool(at % 2)) for at, (start, end) in enumerate(edges)]


def _some_groups(digest: Digest, theme: Theme, groups: int, months: int) -> tuple[list[GroupCount], str]:
    """The largest groups or the latest months, and a word on the others."""
    shown = theme.by[-months:] if digest.by_month else theme.by[:groups]
    rest = len(theme.by) - len(shown)
    return shown, f"and {counted(rest, 'earlier month' if digest.by_month else 'other')}" * bool(rest)


def digest_page(digest: Digest, source: str = "", by: str | None = None) -> str:
    """One self-contained page. `source` and `by` name the data and the column that it is broken down by."""
    return render_page(
        "digest.html",
        digest=digest,
        source=source,
        by=by or "group",
        origin=_origin(digest),
        coverage=_coverage,
        pieces=_pieces,
        some_groups=lambda theme: _some_groups(digest, theme, GROUPS_ON_A_PAGE, MONTHS_ON_A_PAGE),
    )


def print_digest(digest: Digest) -> None:
    from rich.padding import Padding
    from rich.text import Text

    out = console()

    def line(indent: int, *parts: str | tuple[str, str]) -> None:
        text = Text.assemble(*parts)
        out.print(Padding.indent(text, indent) if out.is_terminal else Text(" " * indent) + text)

    line(0, _origin(digest))
    for label in digest.labels:
        line(0, "\n", (one_line(label.label), "bold underline"), f": {_coverage(label)}")
        for theme in label.themes:
            elsewhere = (
                "" if theme.rate_elsewhere is None else f", against {percent(theme.rate_elsewhere)} elsewhere"
            )
            out.print()
            line(
                2,
                (one_line(theme.name), "bold"),
                f": {counted(theme.texts, 'text')}, {percent(theme.rate)}{elsewhere}",
            )
            line(4, (one_line(", ".join(f"{word} {count:,}" for word, count in theme.words.items())), "dim"))
            shown, rest = _some_groups(digest, theme, GROUPS_ON_A_TERMINAL, MONTHS_ON_A_TERMINAL)
            if shown:
                groups = [f"{group.group}: {group.texts:,} of {group.of:,}" for group in shown]
                line(4, one_line("; ".join(filter(None, [*groups, rest]))))
            for quote in theme.quotes:
                parts = [(one_line(part), "underline" * is_word) for part, is_word in _pieces(quote)]
                line(4, (f"row {quote.row + 1}  ", "dim"), *parts)
