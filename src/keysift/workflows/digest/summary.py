"""A digest in plain sentences, for the page, the terminal and Python."""

import re
from collections.abc import Sequence
from datetime import date

from keysift.core.phrasing import counted, percent, shortened
from keysift.workflows.digest.periods import day_name
from keysift.workflows.digest.results import Digest, LabelDigest, Period, Theme, TrendChange
from keysift.workflows.digest.theme_counts import stands_out

NAMED = 3  # labels or themes in one sentence
CHANGES_NAMED = 2
LONGEST_NAME = 60

ListedTheme = tuple[LabelDigest, Theme]


def _name(value: object) -> str:
    """On one line, in quotation marks, and with none of that kind inside."""
    plain = re.sub("[“”]", '"', " ".join(str(value).split()))
    return f"“{shortened(plain, LONGEST_NAME)}”"


def theme_pieces(digest: Digest, line: str) -> list[tuple[str, bool]]:
    """A line of the summary in parts, each with whether it is a theme's name."""
    themes = set(map(_name, digest.themes))
    return [(part, part in themes) for part in re.split("(“[^”]*”)", line)]


def _joined(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def _by_size(digest: Digest) -> list[ListedTheme]:
    listed = [(label, theme) for label in digest.labels for theme in label.themes]
    return sorted(listed, key=lambda pair: -pair[1].texts)


def largest_themes(digest: Digest) -> list[ListedTheme]:
    """Each theme once, under the label where it has the most texts."""
    largest: dict[str, ListedTheme] = {}
    for label, theme in _by_size(digest):
        largest.setdefault(theme.name, (label, theme))
    return list(largest.values())


def largest_labels(digest: Digest) -> list[LabelDigest]:
    return sorted(digest.labels, key=lambda label: -label.texts)


def _span(periods: Sequence[Period]) -> str:
    first, last = (day_name(date.fromisoformat(day)) for day in (periods[0].first, periods[-1].last))
    return f"{first} to {last}"


def origin(digest: Digest) -> str:
    """Where the labels come from."""
    given, predicted = digest.texts - digest.texts_predicted, digest.texts_predicted
    if given and predicted:
        return f"The model predicted the labels of {counted(predicted, 'text')}; the rest came with the data."
    return "The model predicted every label." if predicted else "Every label came with the data."


def coverage(label: LabelDigest) -> str:
    share = percent(label.texts_with_a_theme / label.texts)
    rest = f"{share} have one of these themes" if label.themes else "no theme stands out"
    return f"{counted(label.texts, 'text')}; {rest}"


def change_phrase(digest: Digest, change: TrendChange) -> str:
    """Such as 'rose from 1.2% of all texts before Mar 2025 to 3.4% since'."""
    name = digest.periods[change.period].name
    rate, other = percent(change.rate), percent(change.other_rate)
    if change.kind == "peak":
        when = {"day": "on", "week": "in the week of"}.get(digest.period or "", "in")
        return f"peaked {when} {name} at {rate} of all texts, against {other} at other times"
    verb = "rose" if change.kind == "rise" else "fell"
    return f"{verb} from {other} of all texts before {name} to {rate} since"


def _scope(digest: Digest) -> str:
    labels = largest_labels(digest)
    opening = f"This covers {counted(digest.texts, 'text')}"
    if dated := sum(period.texts for period in digest.periods):
        dates = _span(digest.periods)
        opening += f" from {dates}" if dated == digest.texts else f" ({dated:,} of them dated {dates})"
    if not labels:
        return f"{opening}, and none has a label."
    shares = _joined([f"{_name(one.label)} ({percent(one.texts / digest.texts)})" for one in labels[:NAMED]])
    if len(labels) > NAMED:
        return f"{opening}; the commonest of {len(labels):,} labels are {shares}."
    return f"{opening}, labelled {shares}."


def _themes_under(label: LabelDigest) -> str:
    if not label.themes:
        return f"No theme stands out under {_name(label.label)}."
    first, *others = label.themes[:NAMED]
    named = [
        f"{_name(first.name)} ({counted(first.texts, 'text')}, or {percent(first.rate)})",
        *(f"{_name(theme.name)} ({theme.texts:,})" for theme in others),
    ]
    return (
        f"Under {_name(label.label)}, the largest {'themes are' if others else 'theme is'} {_joined(named)}."
    )


def _largest(digest: Digest) -> list[str]:
    """Two sentences."""
    if len(digest.labels) == 2:
        return list(map(_themes_under, digest.labels))
    (label, theme), *others = largest_themes(digest)[: NAMED + 1]
    first = (
        f"The largest theme within a label is {_name(theme.name)}: {counted(theme.texts, 'text')}, "
        f"or {percent(theme.rate)} of those labelled {_name(label.label)}."
    )
    if not others:
        return [first, "No other theme comes up."]
    named = [f"{_name(one.name)} ({one.texts:,} under {_name(its.label)})" for its, one in others]
    return [first, f"Next {'come' if len(others) > 1 else 'comes'} {_joined(named)}."]


def _changes(digest: Digest) -> str:
    changed = [(label, theme, theme.change) for label, theme in _by_size(digest) if theme.change]
    if not changed:
        return f"From {digest.period} to {digest.period}, no theme shows a clear rise or fall in its share."
    changed.sort(key=lambda found: -abs(found[2].rate - found[2].other_rate))
    phrases = [
        f"{_name(theme.name)} under {_name(label.label)} {change_phrase(digest, change)}"
        for label, theme, change in changed[:CHANGES_NAMED]
    ]
    if more := len(changed) - len(phrases):
        phrases.append(f"{counted(more, 'more theme')} changed")
    return "; ".join(phrases) + "."


def _contrast(digest: Digest) -> str:
    """In place of the trend, if there are no dates."""
    apart = [
        (label, theme, theme.rate_elsewhere)
        for label, theme in _by_size(digest)
        if theme.rate_elsewhere is not None
        and stands_out(theme.texts, label.texts, theme.texts + theme.texts_elsewhere, digest.texts)
    ]
    if not apart:
        return "No theme is clearly commoner under its label than in other texts."
    # One more text elsewhere, so that a rare theme does not win by being absent there.
    label, theme, elsewhere = max(
        apart, key=lambda one: one[1].rate * (digest.texts - one[0].texts) / (one[1].texts_elsewhere + 1)
    )
    return (
        f"{_name(theme.name)} sets {_name(label.label)} apart: it comes up in {percent(theme.rate)} "
        f"of those texts, against {percent(elsewhere)} of the others."
    )


def _left_over(digest: Digest) -> str:
    rest = digest.texts - digest.texts_with_a_theme
    if not rest:
        return "Every text has a theme."
    has = "has none of its" if rest == 1 else "have none of their"
    return f"{counted(rest, 'text')} ({percent(rest / digest.texts)}) {has} label’s themes."


def summary_lines(digest: Digest) -> list[str]:
    """Five lines, or two if there is no theme."""
    scope = f"{_scope(digest)} {origin(digest)}" if digest.texts_predicted else _scope(digest)
    if not digest.texts_with_a_theme:
        return [scope, "No theme comes up in them."]
    fourth = _changes(digest) if digest.periods else _contrast(digest)
    return [scope, *_largest(digest), fourth, _left_over(digest)]
