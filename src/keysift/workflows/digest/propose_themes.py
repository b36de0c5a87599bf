"""Propose themes: take the terms that set a label apart, group those that are used alike, and name them."""

from collections.abc import Sequence

import numpy as np

from keysift.core.arrays import Array
from keysift.data.labels import Label, Targets
from keysift.data.text.containers import Texts
from keysift.data.text.ignore_rules import IgnoreRules
from keysift.data.text.scanned_texts import ScannedTexts
from keysift.data.vectors.language import source_of
from keysift.workflows.digest.candidates import ThemeCandidates
from keysift.workflows.digest.drafts import Draft, draft_themes
from keysift.workflows.digest.key_terms import MANY_TEXTS, KeyTerms
from keysift.workflows.digest.restating import says_nothing_new
from keysift.workflows.digest.senses import Senses
from keysift.workflows.digest.theme_counts import LEAST_SHARE_OF_BEST, smoothed_rates
from keysift.workflows.digest.theme_names import name_themes
from keysift.workflows.digest.theme_words import LabelWords
from keysift.workflows.digest.uses import Uses

MOST_TEXTS, MOST_CHARACTERS = 20_000, 10_000_000  # of more, a sample is read
# These bound the encoder's work. It reads the strongest terms' uses, and weaker terms by themselves.
MOST_TERMS, MOST_FOR_A_LABEL, LEAST_FOR_A_LABEL = 600, 200, 4
WEAKER_TERMS = 4  # times as many
LEAST_SCORE, LEAST_TEXTS = 7.0, 6  # of a theme; among many texts, slighter ones come about by chance
LEAST_SHARE = 0.015  # of all the texts will do, where that is fewer
SHARE_OF_THIRD = 0.2  # of the score of a label's third theme; a few good themes beat a list that is filled up


def _sample(texts: Texts, targets: Targets, rows: Array) -> Array:
    """Labels take turns, so that the rare ones keep all their texts."""
    rows = np.random.default_rng(0).permutation(rows)
    labels = targets.rarest()[rows]
    order = np.argsort(labels, kind="stable")
    turns = np.arange(len(rows)) - np.searchsorted(labels[order], labels[order])
    rows = rows[order[np.argsort(turns, kind="stable")[:MOST_TEXTS]]]
    sizes = np.array([len(texts[row]) for row in rows.tolist()])
    return np.sort(rows[np.cumsum(sizes) - sizes < MOST_CHARACTERS])


def _each_once(by_label: list[list[Draft]]) -> list[Draft]:
    """The strongest label's first. Of two labels' themes with one leading word, the stronger stays."""
    drafts = [
        draft for own in sorted(by_label, key=lambda own: -sum(one.score for one in own)) for draft in own
    ]
    best = {draft.words[0].spelling: draft for draft in sorted(drafts, key=lambda draft: draft.score)}
    return [draft for draft in drafts if best[draft.words[0].spelling] is draft]


def propose_themes(
    texts: Texts,
    targets: Targets,
    labels: Sequence[Label],
    rows: Array,
    ignore_rules: IgnoreRules,
    n: int,
    vectors: str,
    threads: int,
) -> dict[str, list[str]]:
    """Up to `n` themes for each label, from these rows. The label with the strongest themes comes first."""
    rows = _sample(texts, targets, rows)
    scanned = ScannedTexts(texts.take(rows), ignore_rules, threads)
    if not len(scanned.kinds):
        return {}
    candidates, targets = ThemeCandidates.of(scanned, threads), targets.take(rows)
    totals, members = candidates.in_texts.sum(0).astype(np.float64), targets.rows_by_label()
    by_label = {label: KeyTerms.of(candidates, totals, own) for label, own in enumerate(members) if len(own)}
    by_label = {label: key for label, key in by_label.items() if key.gains.any()}
    if not by_label:
        return {}
    senses, uses = Senses(candidates, source_of(vectors, True, scanned), threads), Uses(scanned, candidates)
    most = int(np.clip(MOST_TERMS // len(by_label), LEAST_FOR_A_LABEL, MOST_FOR_A_LABEL))
    by_term, sizes = candidates.in_texts.tocsc(), targets.sizes()

    def is_worth_listing(draft: Draft, label: int) -> bool:
        is_weak = draft.score < LEAST_SCORE and len(rows) > MANY_TEXTS
        if is_weak or len(draft.rows) < min(LEAST_TEXTS, LEAST_SHARE * len(rows)):
            return False
        # Labels that share texts would each propose the other's themes.
        holders = np.unique(by_term[:, [word.term for word in draft.words]].indices)
        rates = smoothed_rates(targets.take(holders).sizes(), sizes, len(holders) / len(rows))
        return bool(rates[label] >= LEAST_SHARE_OF_BEST * rates.max())

    grouped = []
    for label, key in by_label.items():
        key = key.take(slice(WEAKER_TERMS * most))
        is_new = ~says_nothing_new(candidates, senses, key, str(labels[label]), len(members[label]))
        if key.gains[is_new].any():
            key = key.take(is_new)
        drafts = draft_themes(LabelWords(candidates, senses, uses, key, members[label], most), senses, n)
        drafts = [draft for draft in drafts if is_worth_listing(draft, label)][:n]
        least = SHARE_OF_THIRD * drafts[2].score if len(drafts) > 2 else 0
        grouped.append([draft for draft in drafts if draft.score >= least])
    drafts = _each_once(grouped)
    names = name_themes(drafts, senses, candidates.language)
    return {
        name: [word.spelling for word in draft.counted]
        for name, draft in zip(names, drafts, strict=True)
        if name
    }
