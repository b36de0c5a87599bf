"""Propose themes: take the terms that set a label apart, group those that are used alike, and name them."""

from collections.abc import Callable, Sequence

import numpy as np

from keysift.core.arrays import Array
from keysift.data.labels import Label, Targets
from keysift.data.text.containers import Texts, as_texts, from_chunk
from keysift.data.text.ignore_rules import IgnoreRules
from keysift.data.text.scanned_texts import ScannedTexts
from keysift.data.vectors.language import source_of
from keysift.workflows.digest.candidates import ThemeCandidates
from keysift.workflows.digest.drafts import Draft, complete, group_words, limits_of, without_repeats
from keysift.workflows.digest.key_terms import MANY_TEXTS, KeyTerms
from keysift.workflows.digest.restating import says_nothing_new
from keysift.workflows.digest.senses import Senses
from keysift.workflows.digest.strays import split_off_strays
from keysift.workflows.digest.theme_counts import labels_near_best
from keysift.workflows.digest.theme_names import name_themes
from keysift.workflows.digest.theme_words import LabelWords
from keysift.workflows.digest.twins import choose_varied, merge_twins
from keysift.workflows.digest.uses import Uses
from keysift.workflows.naming.markup import without_markup

MOST_TEXTS, MOST_CHARACTERS = 20_000, 10_000_000  # of more, a sample is read
# These bound the encoder's work. It reads the strongest terms' uses, and weaker terms by themselves.
MOST_TERMS, MOST_FOR_A_LABEL, LEAST_FOR_A_LABEL = 600, 200, 4
WEAKER_TERMS = 4  # times as many
LEAST_SCORE, LEAST_TEXTS = 7.0, 6  # of a theme; among many texts, slighter ones come about by chance
LEAST_SHARE = 0.015  # of all the texts will do, where that is fewer
SHARED_TEXTS = 0.5  # a theme with this share of its texts caught by another label's theme repeats it


def _sample(texts: Texts, targets: Targets, rows: Array) -> Array:
    """Labels take turns, so that the rare ones keep all their texts."""
    rows = np.random.default_rng(0).permutation(rows)
    labels = targets.rarest()[rows]
    order = np.argsort(labels, kind="stable")
    turns = np.arange(len(rows)) - np.searchsorted(labels[order], labels[order])
    rows = rows[order[np.argsort(turns, kind="stable")[:MOST_TEXTS]]]
    sizes = np.array([len(texts[row]) for row in rows.tolist()])
    return np.sort(rows[np.cumsum(sizes) - sizes < MOST_CHARACTERS])


def _readable(texts: Texts, ignore_rules: IgnoreRules, threads: int) -> ScannedTexts:
    """Without what the model ignores, and without markup."""
    shown = (text for run in texts.runs() for text in from_chunk(ignore_rules.apply(texts.chunk(*run))))
    return ScannedTexts(as_texts(list(map(without_markup, shown))), None, threads)


def _draft_themes(words: LabelWords, senses: Senses, n: int) -> list[Draft]:
    """One label's, with enough to spare for choosing `n`."""
    if not (sound := words.in_one_sense()):
        return []
    limits = limits_of(senses)
    drafts = merge_twins(group_words(sound, limits)[: 3 * n], words, limits)[: 2 * n]
    drafts = merge_twins(drafts, words, limits)  # with more uses in each, further twins show
    complete(drafts, words, limits)
    if senses.has_encoder:
        drafts = [part for draft in drafts for part in split_off_strays(draft, words, limits)]
    return [draft for draft in without_repeats(drafts) if draft.score]


def _each_once(by_label: list[list[Draft]], holders: Callable[[Draft], Array]) -> list[Draft]:
    """The strongest label's first. Of two labels' themes that catch the same texts, the larger stays."""
    by_label = sorted(by_label, key=lambda own: -sum(draft.score for draft in own))
    drafts = [(label, draft) for label, own in enumerate(by_label) for draft in own]
    caught: dict[int, Array] = {}
    for place in sorted(range(len(drafts)), key=lambda place: -len(drafts[place][1].rows)):
        label, draft = drafts[place]
        rows, others = draft.rows, (held for at, held in caught.items() if drafts[at][0] != label)
        if not any(np.isin(rows, held).mean() >= SHARED_TEXTS for held in others):
            caught[place] = holders(draft)
    return [drafts[place][1] for place in sorted(caught)]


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
    scanned = _readable(texts.take(rows), ignore_rules, threads)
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

    def holders(draft: Draft) -> Array:
        """Under every label, but for a narrowed term, whose other texts are not known."""
        terms = [word.term for word in draft.words if word.spelling == candidates.spellings[word.term]]
        return np.union1d(by_term[:, terms].indices, draft.rows)

    def is_worth_listing(draft: Draft, label: int) -> bool:
        is_weak = draft.score < LEAST_SCORE and len(rows) > MANY_TEXTS
        if is_weak or len(draft.rows) < min(LEAST_TEXTS, LEAST_SHARE * len(rows)):
            return False
        return label in labels_near_best(targets.take(holders(draft)), sizes, len(rows))

    grouped = []
    for label, key in by_label.items():
        key = key.take(slice(WEAKER_TERMS * most))
        is_new = ~says_nothing_new(candidates, senses, key, str(labels[label]), len(members[label]))
        if key.gains[is_new].any():
            key = key.take(is_new)
        words = LabelWords(candidates, senses, uses, key, members[label], most)
        drafts = [draft for draft in _draft_themes(words, senses, n) if is_worth_listing(draft, label)]
        grouped.append(choose_varied(drafts, words, limits_of(senses), n))
    drafts = _each_once(grouped, holders)
    names = name_themes(drafts, senses, candidates.language)
    return {
        name: [word.spelling for word in draft.counted]
        for name, draft in zip(names, drafts, strict=True)
        if name
    }
