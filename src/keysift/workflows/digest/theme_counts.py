"""Count the themes for each label, and choose their best quotes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from keysift.core.arrays import Array, owners, take_rows
from keysift.core.names import name_key
from keysift.data.labels import Targets
from keysift.model.model import Model
from keysift.workflows.digest.groups import Groups
from keysift.workflows.digest.mentions import Mentions
from keysift.workflows.digest.periods import Periods
from keysift.workflows.digest.results import LabelDigest, Quote, Theme

LEAST_LIFT, LEAST_Z = 1.5, 3.0  # how far a theme's rate must stand above that in the other labels
LEAST_SHARE_OF_BEST = 0.6  # or a label would get the themes of all those that it shares texts with
MOST_SMOOTHING = 100  # texts that are added to a label's, when its rates are compared with others
BEST_LENGTH = 80  # a sentence of about so many characters stands by itself and is quickly read
SURROUNDINGS = 500  # characters on each side, which should speak for the label too
SHORTLIST = 10  # sentences that the model reads for each one quoted
WORD_WORTH, MOST_WORDS, FIRST_WORD_WORTH = 0.2, 2, 0.6


def stands_out(counts: Any, sizes: Any, total: int, texts: int) -> Any:
    """Whether a theme is clearly commoner in a label than in the other texts. For one label, or an array."""
    rates, overall = counts / np.maximum(sizes, 1), total / texts
    elsewhere = (total - counts) / np.maximum(texts - sizes, 1)
    errors = np.sqrt(overall * (1 - overall) * (1 / np.maximum(sizes, 1) + 1 / np.maximum(texts - sizes, 1)))
    return (counts > 2) & (rates >= LEAST_LIFT * elsewhere) & (rates - elsewhere > LEAST_Z * errors)


def labels_near_best(holders: Targets, sizes: Array, texts: int) -> Array:
    """Where a theme is commonest, and then where it is nearly as common or has as many texts of its own.

    `holders` are the labels of the theme's texts, and `sizes` count all the `texts` by label.
    """
    counts = holders.sizes()
    # One text in a tiny label is little to go by, but a rare theme must not fall to the largest label.
    rates = counts / (sizes + min(texts / max(len(holders), 1), MOST_SMOOTHING))
    best = int(rates.argmax())
    has_best = np.isin(np.arange(len(holders)), owners(holders.offsets)[holders.numbers == best])
    apart = holders.take(np.flatnonzero(~has_best)).sizes()
    is_large = apart >= counts[best]
    if texts > sizes[best]:
        is_large &= stands_out(apart, sizes, len(holders) - counts[best], texts - sizes[best])
    labels = np.flatnonzero((counts > 0) & (is_large | (rates >= LEAST_SHARE_OF_BEST * rates[best])))
    return labels[np.argsort(-rates[labels], kind="stable")]


def _labels_to_list(holders: Targets, sizes: Array, texts: int) -> Array:
    labels = labels_near_best(holders, sizes, texts)
    is_clear = stands_out(holders.sizes(), sizes, len(holders), texts)
    return np.append(labels[:1], labels[1:][is_clear[labels[1:]]])


def count_themes(
    mentions: Mentions,
    themes: dict[str, list[str]],
    rows: Array,
    is_predicted: Array,
    groups: Groups | None,
    periods: Periods | None,
    choose: Callable[[Array, int], list[Quote]],
) -> tuple[list[LabelDigest], int]:
    """Count the themes in these rows for each label, and the rows that have any theme of their labels.

    The labels come in the order of the themes that are commonest in them.
    """
    targets, counted = mentions.targets, mentions.targets.take(rows)
    sizes, members = counted.sizes(), [rows[part] for part in counted.rows_by_label()]
    listed: dict[int, list[tuple[Theme, Array]]] = {}
    shared: dict[int, list[tuple[Theme, Array]]] = {}
    first_word = 0
    for number, (name, words) in enumerate(themes.items()):
        quotes = np.arange(*mentions.theme_quotes[number : number + 2])
        holders = np.unique(mentions.rows[quotes])
        of_quotes = targets.take(mentions.rows[quotes])
        labels = _labels_to_list(targets.take(holders), sizes, len(rows))
        for label in labels.tolist():
            label_quotes = quotes[owners(of_quotes.offsets)[of_quotes.numbers == label]]
            label_rows, size = np.unique(mentions.rows[label_quotes]), int(sizes[label])
            hits, offsets = take_rows(mentions.quote_hits, label_quotes)
            hit_rows = mentions.rows[label_quotes][owners(offsets)]
            uses = np.unique(hit_rows * len(words) + mentions.words[hits] - first_word)
            others = len(holders) - len(label_rows)
            theme = Theme(
                name,
                len(label_rows),
                len(label_rows) / size,
                others,
                others / (len(rows) - size) if size < len(rows) else None,
                dict(zip(words, np.bincount(uses % len(words), minlength=len(words)).tolist(), strict=True)),
                choose(label_quotes, label),
                groups.counts(label_rows, groups.sizes(members[label])) if groups else [],
                periods.sizes(label_rows) if periods else [],
            )
            (listed if label == labels[0] else shared).setdefault(label, []).append((theme, label_rows))
        first_word += len(words)
    digests, has_theme = [], np.zeros(len(targets), np.bool_)
    for label in dict.fromkeys([*listed, *shared, *np.flatnonzero(sizes).tolist()]):
        entries = listed.get(label, []) + shared.get(label, [])
        covered = np.unique(np.concatenate([rows[:0], *(held for _, held in entries)]))
        has_theme[covered] = True
        found = sorted((theme for theme, _ in entries), key=lambda theme: -theme.texts)
        predicted = int(is_predicted[members[label]].sum())
        digests.append(LabelDigest(mentions.labels[label], int(sizes[label]), len(covered), found, predicted))
    return digests, int(has_theme.sum())


def best_quotes(
    model: Model, mentions: Mentions, numbers: Array, label: int, n: int, threads: int
) -> list[Quote]:
    """Up to `n` of these quotes, no two from one text or with the same words."""
    if not n or not len(numbers):
        return []
    lengths = np.diff(mentions.sentences[numbers])[:, 0]
    places, offsets = take_rows(mentions.quote_hits, numbers)
    scores = WORD_WORTH * np.minimum(np.diff(offsets), MOST_WORDS) - np.abs(np.log(lengths / BEST_LENGTH)) / 2
    # A theme's first words are its surest.
    ranks = np.minimum.reduceat(mentions.words[places], offsets[:-1])
    scores += FIRST_WORD_WORTH / (1 + ranks - ranks.min())
    # The further a negation stands from its word, the less sure the match: "not bad tasting".
    widths = np.diff(mentions.places[places[offsets[:-1]]])[:, 0]
    scores -= np.maximum(np.log(widths / np.median(widths)), 0)
    best = np.argsort(-scores, kind="stable")[: SHORTLIST * n]
    quotes, scores = list(map(mentions.quote, numbers[best].tolist())), scores[best]
    if label < len(model.labels):  # the data may have labels that the model lacks
        for reach in (0, SURROUNDINGS):
            read = [mentions.texts[one.row][max(one.start - reach, 0) : one.end + reach] for one in quotes]
            scores += model.predict_proba(read, threads=threads)[:, label]
    chosen: list[Quote] = []
    for quote in (quotes[at] for at in np.argsort(-scores, kind="stable")):
        if len(chosen) < n and not any(
            old.row == quote.row or name_key(old.text) == name_key(quote.text) for old in chosen
        ):
            chosen.append(quote)
    return chosen
