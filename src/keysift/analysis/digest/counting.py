"""Count the themes for each label."""

from collections.abc import Callable

import numpy as np

from keysift.analysis.digest.groups import Groups
from keysift.analysis.digest.mentions import Mentions
from keysift.analysis.digest.results import LabelDigest, Quote, Theme
from keysift.arrays import Array, owners, take_rows
from keysift.labels import Targets

LEAST_LIFT, LEAST_SPREADS = 1.5, 3.0  # how far a theme's rate must stand above that in the other labels
LEAST_SHARE_OF_BEST = 0.6  # or a label would get the themes of all those that it shares texts with


def firm(counts: Array, sizes: Array, overall: float) -> Array:
    """A theme's rate in each label, but lower in a tiny one, where one text is little to go by."""
    return np.asarray(counts / (sizes + 1 / max(overall, 1e-9)))


def _homes(counts: Array, sizes: Array, total: int, texts: int) -> Array:
    """The labels to list a theme under: first where it is commonest, then where it comes close."""
    rates, overall = counts / np.maximum(sizes, 1), total / texts
    elsewhere = (total - counts) / np.maximum(texts - sizes, 1)
    spreads = np.sqrt(overall * (1 - overall) * (1 / np.maximum(sizes, 1) + 1 / np.maximum(texts - sizes, 1)))
    stands_out = (rates >= LEAST_LIFT * elsewhere) & (rates - elsewhere > LEAST_SPREADS * spreads)
    firm_rates = firm(counts, sizes, overall)
    stands_out &= (counts > 2) & (firm_rates >= LEAST_SHARE_OF_BEST * firm_rates.max())
    homes = np.flatnonzero((counts > 0) & (stands_out | (firm_rates == firm_rates.max())))
    return homes[np.argsort(-firm_rates[homes], kind="stable")]


def _with_label(targets: Targets, label: int) -> Array:
    return np.asarray(owners(targets.offsets)[targets.numbers == label])


def count_themes(
    mentions: Mentions,
    themes: dict[str, list[str]],
    rows: Array,
    groups: Groups | None,
    choose: Callable[[Array, int], list[Quote]],
) -> list[LabelDigest]:
    """Among these rows. Labels, and the themes that are commonest in each, keep the themes' order."""
    targets, counted = mentions.targets, mentions.targets.take(rows)
    sizes, members = counted.sizes(), [rows[own] for own in counted.rows_by_label()]
    listed: dict[int, list[tuple[Theme, Array]]] = {}
    shared: dict[int, list[tuple[Theme, Array]]] = {}
    first_word = 0
    for number, (name, words) in enumerate(themes.items()):
        quotes = np.arange(*mentions.theme_quotes[number : number + 2])
        holders = np.unique(mentions.rows[quotes])
        counts, of_quotes = targets.take(holders).sizes(), targets.take(mentions.rows[quotes])
        homes = _homes(counts, sizes, len(holders), len(rows))
        for label in homes.tolist():
            own = quotes[_with_label(of_quotes, label)]
            own_rows, size = np.unique(mentions.rows[own]), int(sizes[label])
            hits, offsets = take_rows(mentions.quote_hits, own)
            uses = np.unique(
                mentions.rows[own][owners(offsets)] * len(words) + mentions.words[hits] - first_word
            )
            others = len(holders) - len(own_rows)
            theme = Theme(
                name,
                len(own_rows),
                len(own_rows) / size,
                others,
                others / (len(rows) - size) if size < len(rows) else None,
                dict(zip(words, np.bincount(uses % len(words), minlength=len(words)).tolist(), strict=True)),
                choose(own, label),
                groups.counts(own_rows, groups.sizes(members[label])) if groups else [],
            )
            (listed if label == homes[0] else shared).setdefault(label, []).append((theme, own_rows))
        first_word += len(words)
    digests = []
    for label in dict.fromkeys([*listed, *shared, *np.flatnonzero(sizes).tolist()]):
        entries = listed.get(label, []) + shared.get(label, [])
        covered = len(np.unique(np.concatenate([rows[:0], *(held for _, held in entries)])))
        digests.append(
            LabelDigest(mentions.labels[label], int(sizes[label]), covered, [one for one, _ in entries])
        )
    return digests
