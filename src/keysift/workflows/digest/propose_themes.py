"""Propose themes: take the terms that set a label apart, and group those that are alike."""

from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import csr_array
from scipy.special import xlogy

from keysift.core.arrays import Array
from keysift.data.labels import Targets
from keysift.data.text.containers import Texts
from keysift.data.text.ignore_rules import IgnoreRules
from keysift.data.text.scanned_texts import ScannedTexts
from keysift.data.vectors.language import source_of
from keysift.data.vectors.sentence_encoder import SentenceEncoder
from keysift.data.vectors.sources import MULTILINGUAL_VECTORS, VectorSource
from keysift.data.vectors.word_table import WordTable, unit
from keysift.workflows.digest.candidates import ThemeCandidates
from keysift.workflows.digest.stop_words import VERDICTS
from keysift.workflows.digest.theme_counts import smoothed_rates

MOST_TEXTS, MOST_CHARACTERS = 20_000, 10_000_000  # of more, a sample is read
MOST_TERMS, MOST_FOR_A_LABEL, LEAST_FOR_A_LABEL = 4_000, 700, 10  # whose meaning is weighed
MANY_TEXTS = 1_000  # from here on a term needs three texts, and not two
LEAST_LIFT = 2.0  # how much likelier a term is in its label's texts than in the others
CHANCE = 1.2  # the log-likelihood that a term must pass to add to its theme's score
QUALITY_SHARE, QUALITY_BOOST = 0.25, 1.5  # a term used this often as a quality weighs this much more
NAME_WEIGHT = 0.3  # brands, people and places say whom a text is about, and not what is said
CONTEXT_SHARE = 0.3  # of the likeness of two terms; the rest is their meaning
LEAST_LIKENESS, LEAST_CONTEXT_LIKENESS = 0.19, 0.4  # mean cosines within a theme, with vectors and without
CLEAR, KEPT_LIKENESS = 4.0, (0.3, 0.38)  # to its theme, of a term with this much evidence and of any other
LEAST_SHARPNESS = 0.3  # evidence for each text, beside that of the theme's first term
FADING = 0.8  # each further term adds less, so that many chance ones make no theme
VERDICT_LIKENESS = 0.47
# To the multilingual model all words are more alike: the limits above would take "odour" for a verdict.
MULTILINGUAL_LIKENESS, MULTILINGUAL_VERDICT_LIKENESS = 0.3, 0.7
MOST_WORDS, NAME_WORDS = 10, 2


class _KeyTerms(NamedTuple):
    """One label's terms, the strongest first."""

    terms: Array
    evidence: Array  # the log-likelihood ratio against the term being as common in the other labels
    weights: Array
    counts: Array  # of the label's texts


def _sample(texts: Texts, targets: Targets, rows: Array) -> Array:
    """Labels take turns, so that the rare ones keep all their texts."""
    rows = np.random.default_rng(0).permutation(rows)
    labels = targets.rarest()[rows]
    order = np.argsort(labels, kind="stable")
    turns = np.arange(len(rows)) - np.searchsorted(labels[order], labels[order])
    rows = rows[order[np.argsort(turns, kind="stable")[:MOST_TEXTS]]]
    sizes = np.array([len(texts[row]) for row in rows.tolist()])
    return np.sort(rows[np.cumsum(sizes) - sizes < MOST_CHARACTERS])


def _key_terms(candidates: ThemeCandidates, totals: Array, rows: Array, most: int) -> _KeyTerms:
    inside = candidates.in_texts[rows].sum(0).astype(np.float64)
    terms = np.flatnonzero(inside >= (3 if candidates.in_texts.shape[0] > MANY_TEXTS else 2))
    # Long texts hold more of every term, so a label's size is counted in terms.
    share, here, rest = inside.sum() / max(totals.sum(), 1), inside[terms], totals[terms] - inside[terms]
    if share == 1:  # with nothing to be set apart from, what is said most will do
        evidence, lift = here, np.full(len(terms), 2 * LEAST_LIFT)
    else:
        evidence = xlogy(here, here / (here + rest) / share) + xlogy(rest, rest / (here + rest) / (1 - share))
        lift = (here + share) / (rest + 1 - share) * (1 - share) / share
    weights = 1 + QUALITY_BOOST * np.minimum(candidates.as_quality[terms] / QUALITY_SHARE, 1)
    weights *= (1 - 1 / np.maximum(lift, 1)) * np.where(candidates.is_name[terms], NAME_WEIGHT, 1)
    best = np.flatnonzero(lift >= LEAST_LIFT)
    # Where "refund" is a key term, "not refund" is no other subject.
    heads = candidates.heads[terms[best]]
    best = best[(heads == terms[best]) | ~np.isin(heads, terms[best])]
    best = best[np.argsort(-(evidence * weights)[best], kind="stable")[:most]]
    return _KeyTerms(terms[best], evidence[best], weights[best], here[best])


def _meanings(
    candidates: ThemeCandidates, words: WordTable, terms: Array, threads: int
) -> tuple[Array, Array]:
    """(terms, size) directions, and for each term whether it is only another way to say good or bad."""
    encoder = SentenceEncoder.of(words.source) if words.source else None
    if encoder is None:
        return words.vectors[candidates.heads[terms]], np.zeros(len(terms), np.bool_)
    spellings = [candidates.spellings[term] for term in terms.tolist()]
    vectors, verdicts = (encoder.directions(part, threads) for part in (spellings, VERDICTS.split()))
    centre = vectors.sum(0) / (len(vectors) + 10)
    nearest = np.sort(unit(vectors - centre) @ unit(verdicts - centre).T, 1)[:, -3:].mean(1)
    vectors -= centre
    for lead in ("not ", "too "):  # or all that start alike would be one theme
        led = np.char.startswith(spellings, lead)
        vectors[led] -= vectors[led].sum(0) / (led.sum() + 1)
    is_multilingual = words.source is not None and words.source.name == MULTILINGUAL_VECTORS
    return unit(vectors), nearest > (MULTILINGUAL_VERDICT_LIKENESS if is_multilingual else VERDICT_LIKENESS)


def _profiles(
    candidates: ThemeCandidates, terms: Array, source: str | None, threads: int
) -> tuple[Array, Array]:
    """(terms, size) vectors whose products are likenesses, and which terms are verdicts."""
    plain = np.flatnonzero(candidates.heads == np.arange(len(candidates.heads)))
    sentences = csr_array(candidates.in_sentences[:, plain])
    spellings = [candidates.spellings[term] for term in plain.tolist()]
    words = WordTable(spellings, plain, sentences, VectorSource(source) if source else None)
    beside = csr_array(
        candidates.in_sentences[:, terms].T @ (sentences / np.sqrt(sentences.sum(1) + 1)[:, None])
    )
    contexts = words.pooled(beside)
    contexts = unit(contexts - contexts.sum(0) / (len(terms) + 10))
    if source is None:
        return contexts, np.zeros(len(terms), np.bool_)
    meanings, is_verdict = _meanings(candidates, words, terms, threads)
    return np.hstack([meanings * (1 - CONTEXT_SHARE) ** 0.5, contexts * CONTEXT_SHARE**0.5]), is_verdict


def _groups(key: _KeyTerms, profiles: Array, least_likeness: float) -> list[tuple[float, Array]]:
    """Each group's score and terms, the best first."""
    numbers = np.zeros(len(profiles), np.int64)
    if len(profiles) > 1:
        distances = np.maximum(1 - profiles @ profiles.T, 0)[np.triu_indices(len(profiles), 1)]
        numbers = fcluster(linkage(distances, "average"), 1 - least_likeness, "distance")
    gains, groups = np.maximum(key.evidence - CHANCE, 0) * key.weights, []
    for number in np.unique(numbers[gains > 0]):
        members = np.flatnonzero(numbers == number)
        # The strong terms say what the theme is. The weaker a term, the more it must be like them.
        likeness = profiles[members] @ unit(gains[members] ** 2 @ profiles[members])
        is_alike = likeness >= np.where(key.evidence[members] >= CLEAR, *KEPT_LIKENESS)
        # A common word that tells little would swamp the count: "stick" beside "stuck".
        counts, sharpness = key.counts[members], key.evidence[members] / key.counts[members]
        swamps = (2 * counts > counts[0]) & (sharpness < LEAST_SHARPNESS * sharpness[0])
        members = members[is_alike & ~swamps][:MOST_WORDS]
        if score := float(gains[members] @ FADING ** np.arange(len(members))):
            groups.append((score, key.terms[members]))
    return sorted(groups, key=lambda group: -group[0])


def _without_repeats(spellings: list[str]) -> list[str]:
    """Drop a phrase that holds another: "plastic bag" counts no text that "plastic" does not."""

    def holds(longer: str, shorter: str) -> bool:
        return longer != shorter and (
            f" {shorter} " in f" {longer} " if shorter.isascii() else shorter in longer
        )

    return [term for term in spellings if not any(holds(term, other) for other in spellings)]


def propose_themes(
    texts: Texts, targets: Targets, rows: Array, ignore_rules: IgnoreRules, n: int, vectors: str, threads: int
) -> dict[str, list[str]]:
    """Up to `n` themes for each label, from these rows. The label with the strongest themes comes first."""
    rows = _sample(texts, targets, rows)
    scanned = ScannedTexts(texts.take(rows), ignore_rules, threads)
    if not len(scanned.kinds):
        return {}
    candidates = ThemeCandidates.of(scanned, threads)
    totals = candidates.in_texts.sum(0).astype(np.float64)
    targets = targets.take(rows)
    by_label = {label: part for label, part in enumerate(targets.rows_by_label()) if len(part)}
    most = int(np.clip(MOST_TERMS // max(len(by_label), 1), LEAST_FOR_A_LABEL, MOST_FOR_A_LABEL))
    key_terms = [_key_terms(candidates, totals, part, most) for part in by_label.values()]
    terms = np.unique(np.concatenate([np.zeros(0, np.int64), *(part.terms for part in key_terms)]))
    if not len(terms):
        return {}
    source = source_of(vectors, True, scanned)
    profiles, is_verdict = _profiles(candidates, terms, source, threads)
    least = {None: LEAST_CONTEXT_LIKENESS, MULTILINGUAL_VECTORS: MULTILINGUAL_LIKENESS}.get(
        source, LEAST_LIKENESS
    )
    grouped, by_term, sizes = [], candidates.in_texts.tocsc(), targets.sizes()

    def is_commonest_in(members: Array, label: int) -> bool:
        """Labels that share texts would each propose the other's themes."""
        holders = np.unique(by_term[:, members].indices)
        rates = smoothed_rates(targets.take(holders).sizes(), sizes, len(holders) / len(rows))
        return bool(rates[label] == rates.max())

    for label, found in zip(by_label, key_terms, strict=True):
        kept = _KeyTerms(*(column[~is_verdict[np.searchsorted(terms, found.terms)]] for column in found))
        groups = _groups(kept, profiles[np.searchsorted(terms, kept.terms)], least)
        grouped.append([*islice((group for group in groups if is_commonest_in(group[1], label)), n)])
    themes: dict[str, list[str]] = {}
    for groups in sorted(grouped, key=lambda groups: -sum(score for score, _ in groups)):
        for _, members in groups:
            words = _without_repeats([candidates.spellings[term] for term in members.tolist()])
            themes.setdefault(" / ".join(words[:NAME_WORDS]), words)
    return themes
