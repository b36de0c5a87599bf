"""Propose more keywords: terms that are typical of a label's texts, and close to it in meaning."""

import os
import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from keysift.api import train
from keysift.core.arrays import Array
from keysift.core.checks import checked, whole_number
from keysift.core.phrasing import listed
from keysift.core.progress import Progress, reporting
from keysift.core.threads import one_blas_thread, thread_count
from keysift.data.label_hints import LabelHints, MatchedHints
from keysift.data.labels import (
    Label,
    count_spellings,
    distinct_labels,
    find_label,
    number_labels,
    read_labels,
)
from keysift.data.text.containers import Texts, as_texts
from keysift.data.text.near_copies import group_copies
from keysift.data.text.scanned_texts import ScannedTexts
from keysift.data.text.terms import Terms
from keysift.data.text.word_ids import LEAST_TEXTS_TO_SHOW, number_words
from keysift.data.vectors.sentence_encoder import MOST_TOKENS
from keysift.data.vectors.sources import source_of
from keysift.errors import KeysiftError, KeysiftWarning, warn
from keysift.model.options import Options
from keysift.workflows.labelling.term_scores import closeness, find_members, is_safe, typicality

MOST_TEXTS = 20_000
SAMPLE_WORDS = 70_000  # for a first model: a few seconds of the encoder's time
MOST_TERMS, MOST_FOR_A_LABEL = 3_000, 600  # whose meaning is weighed, unless n asks for more
_ENDING = re.compile(r"(?<=...)(?:ing|ed|er|[aeiosy])+$")
_STEM_LETTERS = 6


def _named(options: Options, in_rows: list[Label]) -> tuple[list[Label], list[list[str]]]:
    """Every label and its keywords, in the caller's order and spelling."""
    entries = [*options.keywords, *[(options.other, [])] * (options.other is not None)]
    entries += [(label, []) for label in in_rows]
    rows, multilabel = read_labels([label for label, _ in entries], len(entries))
    if multilabel or None in rows or not rows:
        raise KeysiftError(
            "keywords names no label, or an empty one. Give some, like {'billing': ['refund']}."
        )
    numbered, names = number_labels([row or () for row in rows], [], False)
    own: list[list[str]] = [[] for _ in names]
    for number, (_, words) in zip(numbered.numbers.tolist(), entries, strict=True):
        own[number] += words
    return names, own


def _lots(count: int) -> Array:
    return np.random.default_rng(0).permutation(count)


def _first_guesses(
    texts: Texts, lengths: Array, labels: list[Label | None], options: Options, threads: int
) -> list[tuple[Any, ...]]:
    """Each text's label: the given one, or that of a model trained on a sample."""
    order = _lots(len(texts))
    rows = np.sort(order[np.cumsum(np.minimum(lengths, MOST_TOKENS)[order]) <= SAMPLE_WORDS]).tolist()
    plain = [texts[row] for row in range(len(texts))]
    shared = ("vectors", "other", "ignore_words", "ignore_patterns", "strip")
    with warnings.catch_warnings(action="ignore", category=KeysiftWarning):  # they would be of the sample
        model = train(
            [plain[row] for row in rows],
            [labels[row] for row in rows],
            dict(options.keywords),
            threads=threads,
            **{name: getattr(options, name) for name in shared},
        )
    guesses = model.predict(plain, threads=threads)
    return [(guess if label is None else label,) for label, guess in zip(labels, guesses, strict=True)]


def _shortlist(scores: Array, n: int) -> Array:
    """The terms that are among the best of some label."""
    most = max(min(MOST_TERMS // scores.shape[1], MOST_FOR_A_LABEL), 3 * n)
    best = np.argsort(-scores, axis=0, kind="stable")[:most]
    return np.unique(best[np.take_along_axis(scores, best, 0) > 0])


def _stems(phrase: str) -> str:
    """Alike for the forms of a word. Spaces surround each, so that `in` finds one phrase in another."""
    parts = re.findall(r"[\u0e00-\u0fff\u3040-\u9fff]|[^\s_-]+", re.sub(r"['’]s?\b", "", phrase.casefold()))
    return f" {' '.join(_ENDING.sub('', part)[:_STEM_LETTERS] for part in parts)} "


def _chosen(spellings: list[str], scores: Array, said: Sequence[Sequence[str]], n: int) -> list[list[str]]:
    """For each label the best terms that say something new. A term goes to one label at most."""
    owners, best = scores.argmax(1), scores.max(1)
    known = [list(map(_stems, own)) for own in said]
    taken = {stems for own in known for stems in own}
    chosen: list[list[str]] = [[] for _ in said]
    for term in np.argsort(-best, kind="stable")[: np.count_nonzero(best > 0)].tolist():
        label, stems = owners[term], _stems(spellings[term])
        if len(chosen[label]) < n and stems not in taken and not any(old in stems for old in known[label]):
            chosen[label].append(spellings[term])
            known[label].append(stems)
            taken.add(stems)
    return chosen


def propose_keywords(
    texts: Iterable[str | None],
    keywords: Mapping[Any, Iterable[str]],
    labels: Iterable[Any] | None = None,
    n: int = 20,
    vectors: str | os.PathLike[str] | None = None,
    *,
    other: Label | None = None,
    ignore_words: Iterable[str] | None = None,
    ignore_patterns: Iterable[str] | None = None,
    strip: Iterable[str] | None = None,
    threads: int | None = None,
    progress: bool | Progress = False,
) -> dict[Label, list[str]]:
    """{label: [word or phrase, ...]}: the given keywords, then up to `n` more from the texts, best first.

    Args:
        texts: Any iterable of strings, or a NumPy, pandas, Polars or Arrow column.
        keywords: {label: [word or phrase, ...]}. A list may be empty, since the label's name counts too.
        labels: The texts' labels, if some or all have one. Those that `keywords` lacks are added.
        n: The most to add to a label.
        vectors: As for `train`; sentence-transformers/all-MiniLM-L6-v2 by default. With "none" they are
            learnt from the texts.
        other: The label for texts that fit no other. Nothing is proposed for it.

    The other arguments are those of `train`.
    """
    hidden = {"ignore_words": ignore_words, "ignore_patterns": ignore_patterns, "strip": strip}
    options = Options.of({"keywords": keywords, "vectors": vectors, "other": other, **hidden})
    n, threads, given = checked("n", n, whole_number), thread_count(threads), as_texts(texts)
    if not len(given):
        raise KeysiftError("There are no texts to take words from. Give some.")
    rows, multilabel = read_labels([None] * len(given) if labels is None else labels, len(given))
    names, own = _named(options, distinct_labels(count_spellings([row or () for row in rows])))
    options = replace(options, keywords=list(zip(names, own, strict=True)))
    rest = None if other is None else find_label(options.other, names, "other")
    is_labelled = np.array([row is not None for row in rows])
    kept = np.sort(np.lexsort((_lots(len(rows)), ~is_labelled))[:MOST_TEXTS])
    sample, rows, is_labelled = given.take(kept), [rows[row] for row in kept.tolist()], is_labelled[kept]

    with reporting(progress) as report, one_blas_thread():
        report("Scanning texts", 0, 1)
        ignore_rules = options.training_ignore_rules()
        collection = ScannedTexts(sample, ignore_rules, threads)
        lengths = np.diff(collection.text_words)
        if not lengths.any():
            raise KeysiftError(f"None of the {len(given):,} rows has text. Check the columns.")
        numbered = number_words(collection)
        terms = Terms.of(collection, numbered, LEAST_TEXTS_TO_SHOW)
        is_shown = terms.are_widespread(group_copies(collection, numbered, threads))
        report("Looking up words", 0, 1)
        source = source_of(options.vectors, True)
        hints = MatchedHints.of(collection, numbered, LabelHints.of(names, own, rest), source)
        members = find_members(
            hints, number_labels([row or () for row in rows], names, True)[0].table(), is_labelled
        )
        guesses = members
        if len(names) > 1 and not multilabel and lengths[~is_labelled].any():
            report("Guessing labels", 0, 1)
            known = [row[0] if row else None for row in rows]
            with suppress(KeysiftError):  # the sample could not teach, so the members must do
                guessed = _first_guesses(sample, lengths, known, options, threads)
                guesses = number_labels(guessed, names, False)[0].table()
        scores = typicality(terms, members) * is_safe(terms, members, guesses) * is_shown[:, None]
        if rest is not None:
            scores[:, rest] = 0
        report("Weighing words", 0, 1)
        best = _shortlist(scores, n)
        spellings = collection.phrases(terms.last_words[best], terms.lengths[best])
        scores = scores[best] * closeness(hints, spellings, threads)
        proposed = _chosen(spellings, scores, [name + words for name, words in hints.given.descriptions], n)
        report("Done", 1, 1)
    if n and (empty := [name for at, name in enumerate(names) if not proposed[at] and at != rest]):
        message = f"Found no more words for {listed(empty, 10)}. Give more texts, or keywords that they hold."
        warn(message)
    return {name: [*first, *more] for name, first, more in zip(names, own, proposed, strict=True)}
