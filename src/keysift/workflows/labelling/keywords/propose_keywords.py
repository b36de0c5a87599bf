"""Propose more keywords: terms that are typical of a label's texts, and close to it in meaning."""

import os
import warnings
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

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
from keysift.data.text.containers import as_texts
from keysift.data.text.near_copies import group_copies
from keysift.data.text.scanned_texts import ScannedTexts
from keysift.data.text.terms import Terms
from keysift.data.text.word_ids import LEAST_TEXTS_TO_SHOW, number_words
from keysift.data.vectors.language import source_of
from keysift.data.vectors.sentence_encoder import MOST_TOKENS
from keysift.errors import KeysiftError, KeysiftWarning, warn
from keysift.model.options import Options
from keysift.training.pipeline import fit_rows, running
from keysift.training.rows import Rows
from keysift.workflows.labelling.keywords.term_scores import (
    choose_terms,
    closeness,
    find_members,
    is_safe,
    typicality,
)

MOST_TEXTS = 20_000
SAMPLE_WORDS = 70_000  # for a first model: a few seconds of the encoder's time
MOST_TERMS, MOST_FOR_A_LABEL = 3_000, 600  # whose meaning is weighed, unless n asks for more


def _named(options: Options, in_rows: list[Label]) -> tuple[list[Label], list[list[str]]]:
    """Every label and its keywords, in the caller's order and spelling."""
    without_keywords = in_rows if options.other is None else [options.other, *in_rows]
    entries = options.keywords + [(label, []) for label in without_keywords]
    rows, multilabel = read_labels([label for label, _ in entries], len(entries))
    if multilabel or None in rows or not rows:
        raise KeysiftError(
            "keywords names no label, or an empty one. Give some, like {'billing': ['refund']}."
        )
    numbered, names = number_labels([row or () for row in rows], [], False)
    seeds: list[list[str]] = [[] for _ in names]
    for number, (_, words) in zip(numbered.numbers.tolist(), entries, strict=True):
        seeds[number] += words
    return names, seeds


def _shuffled(count: int) -> Array:
    return np.random.default_rng(0).permutation(count)


def _first_guesses(rows: Rows, lengths: Array, options: Options, threads: int) -> list[tuple[Any, ...]]:
    """Each text's label: the given one, or that of a model trained on a sample."""
    order = _shuffled(len(rows))
    sample = rows.take(np.sort(order[np.cumsum(np.minimum(lengths, MOST_TOKENS)[order]) <= SAMPLE_WORDS]))
    # Its warnings would be of the sample.
    with running(threads, False) as job, warnings.catch_warnings(action="ignore", category=KeysiftWarning):
        model = fit_rows(sample, options, job)
    guesses = model.predict(rows.texts, threads=threads)
    return [given or (guess,) for given, guess in zip(rows.labels, guesses, strict=True)]


def _shortlist(scores: Array, n: int) -> Array:
    """The terms that are among the best of some label."""
    most = max(min(MOST_TERMS // scores.shape[1], MOST_FOR_A_LABEL), 3 * n)
    best = np.argsort(-scores, axis=0, kind="stable")[:most]
    return np.unique(best[np.take_along_axis(scores, best, 0) > 0])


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
    """Propose more keywords for each label, from your own texts. The texts need no labels.

    Read the result before you train on it, since training trusts every keyword.

    Args:
        texts, keywords, ignore_words, ignore_patterns, strip, threads, progress: As for `keysift.train`.
        labels: The texts' labels, if some or all have one. Those that `keywords` lacks are added.
        n: The most words to add to a label.
        vectors: As for `keysift.discover`.
        other: The label for texts that fit no other. Nothing is proposed for it.

    Returns:
        `{label: [word or phrase, ...]}`. Your own keywords come first, and then the proposals, the best
        first.

    Example:
        >>> keysift.propose_keywords(texts, {"delivery": ["parcel"]}, labels, n=2, vectors="none")["delivery"]
        ['parcel', 'courier', 'late']
    """
    options = Options.of(Options.among(locals()))
    n, threads, given = checked("n", n, whole_number), thread_count(threads), as_texts(texts)
    if not len(given):
        raise KeysiftError("There are no texts to take words from. Give some.")
    rows = Rows.of(given, labels)
    names, seeds = _named(options, distinct_labels(count_spellings([row or () for row in rows.labels])))
    options = replace(options, keywords=list(zip(names, seeds, strict=True)))
    rest = None if other is None else find_label(options.other, names, "other")
    rows = rows.take(np.sort(np.lexsort((_shuffled(len(rows)), ~rows.has_label))[:MOST_TEXTS]))

    with reporting(progress) as report, one_blas_thread():
        report("Scanning texts", 0, 1)
        scanned = ScannedTexts(rows.texts, options.training_ignore_rules(), threads)
        lengths = np.diff(scanned.text_words)
        if not lengths.any():
            raise KeysiftError(f"None of the {len(given):,} rows has text. Check the columns.")
        numbered = number_words(scanned)
        terms = Terms.of(scanned, numbered, LEAST_TEXTS_TO_SHOW)
        is_shown = terms.are_widespread(group_copies(scanned, numbered, threads))
        report("Looking up words", 0, 1)
        source = source_of(options.vectors, True, scanned)
        options = replace(options, vectors=source or "none")  # the first model sees only a sample
        hints = MatchedHints.of(scanned, numbered, LabelHints.of(names, seeds, rest), source)
        targets, _ = number_labels([row or () for row in rows.labels], names, True)
        members = guesses = find_members(hints, targets.table(), rows.has_label)
        if len(names) > 1 and not rows.multilabel and lengths[~rows.has_label].any():
            report("Guessing labels", 0, 1)
            with suppress(KeysiftError):  # no model can be trained on the sample, so the members must do
                guessed = _first_guesses(rows, lengths, options, threads)
                guesses = number_labels(guessed, names, False)[0].table()
        scores = typicality(terms, members) * is_safe(terms, members, guesses) * is_shown[:, None]
        if rest is not None:
            scores[:, rest] = 0
        report("Weighing words", 0, 1)
        best = _shortlist(scores, n)
        spellings = scanned.phrases(terms.last_words[best], terms.lengths[best])
        scores = scores[best] * closeness(hints, spellings, threads)
        proposed = choose_terms(
            spellings, scores, [name + words for name, words in hints.given.descriptions], n
        )
        report("Done", 1, 1)
    if n and (empty := [name for at, name in enumerate(names) if not proposed[at] and at != rest]):
        warn(f"Found no more words for {listed(empty, 10)}. Give more texts, or keywords that they hold.")
    return {name: [*first, *more] for name, first, more in zip(names, seeds, proposed, strict=True)}
