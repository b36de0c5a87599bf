"""Find the rows whose label is probably wrong, the labels that may be one, and copies that disagree."""

import os
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from keysift.core.arrays import Array
from keysift.core.phrasing import counted
from keysift.core.progress import Progress
from keysift.data.folds import FOLDS, stratified, with_groups
from keysift.data.text.containers import as_texts
from keysift.data.text.near_copies import group_copies
from keysift.data.text.word_ids import number_words
from keysift.data.vectors.word_table import WordTable
from keysift.errors import KeysiftError
from keysift.methods.losses import fit_temperature, probabilities_of
from keysift.model.model import Model
from keysift.model.options import Options
from keysift.training.examples import Examples, read_examples
from keysift.training.label_scorers import NaiveBayesScorer, standard
from keysift.training.pipeline import Job, ModelFit, fit, running
from keysift.training.rows import Rows
from keysift.training.validation import FEWEST_FOR_A_LABEL, FEWEST_TO_TELL, ValidationPlan
from keysift.workflows.audit.suspects import Audit, AuditFindings, confused_pairs, findings_of

PART_WORDS = 5_000_000  # training on so many takes under 1 GB
BAYES_PARTS, BAYES_SHARES = 10, (0.0, 0.25, 0.5)
SET_ASIDE = 1e-3  # the weight of a suspect in the model that gives the evidence


def _blended(fitted: ModelFit, examples: Examples) -> Array:
    """sift's probabilities mixed with those of naive Bayes, which errs elsewhere and minds noise less."""
    truth, words = examples.targets.table(), WordTable.of(examples.texts, fitted.words, None, [])
    parts = np.random.default_rng(0).permutation(len(truth))[fitted.together] % BAYES_PARTS
    scores = NaiveBayesScorer(words, parts).scores(truth.astype(np.float32), np.zeros(len(truth), np.bool_))
    scores, truth = standard(scores[fitted.rows]), truth[fitted.rows]
    bayes = probabilities_of(scores * fit_temperature(scores, truth, np.ones(len(truth)), False)[0], False)
    blends = [share * bayes + (1 - share) * fitted.probabilities for share in BAYES_SHARES]
    return np.asarray(max(blends, key=lambda blend: np.log(blend[truth] + 1e-9).sum()))


def _held_out(fitted: ModelFit, examples: Examples) -> Array:
    """(rows, labels); NaN for a row that cannot be checked."""
    targets = examples.targets
    probabilities = np.full((len(targets), targets.count), np.nan, np.float32)
    probabilities[fitted.rows] = fitted.probabilities if targets.multilabel else _blended(fitted, examples)
    # Too few rows could teach such a label, so all of them would look wrong.
    probabilities[targets.table()[:, targets.sizes() < FOLDS].any(1)] = np.nan
    return probabilities


def _refuse_too_few(examples: Examples) -> KeysiftError:
    rows, labels = counted(len(examples.rows), "row"), counted(len(examples.labels), "label")
    return KeysiftError(
        f"There are too few different rows to tell which labels are wrong: {rows} would be checked together, "
        f"with {labels}. It takes {FEWEST_TO_TELL} different texts, and most need a label that has "
        f"{FEWEST_FOR_A_LABEL} or more. Add rows, or merge labels."
    )


def _check_size(examples: Examples, seed: int, threads: int) -> None:
    """The test that training applies to its score, before any training."""
    plan = ValidationPlan(examples, group_copies(examples.texts, number_words(examples.texts), threads), seed)
    rows = np.arange(len(examples.rows))
    if not plan.can_tell(plan.scored(rows)):
        raise _refuse_too_few(examples)


def _audited(examples: Examples, options: Options, job: Job) -> AuditFindings:
    first = fit(examples, options, job)
    if first.model.facts.validation is None:  # with very many labels, only a part of the rows gives the score
        raise _refuse_too_few(examples)
    job.progress("Taking a second opinion", 0, 1)

    def without(suspects: Array) -> Model:
        weights = np.ones(len(examples.rows))
        weights[suspects] = SET_ASIDE
        settings = {name: first.model.settings[name] for name in ("recipe", "cost")} | {"rounds": 1}
        cleaned = replace(examples, rows=replace(examples.rows, groups=None), row_weights=weights)
        return fit(cleaned, replace(options, settings=settings), job).model

    return findings_of(examples, _held_out(first, examples), first, without, job.threads)


def _parts(examples: Examples, seed: int, threads: int) -> list[Array]:
    """Rows to audit by themselves, so that memory stays bounded. Copies and groups stay together."""
    texts, groups = examples.texts, examples.rows.groups
    count = int(texts.text_words[-1]) // PART_WORDS + 1
    if count == 1:
        return [np.arange(len(examples.rows))]
    together = group_copies(texts, number_words(texts), threads)
    if groups is not None:
        together = with_groups(together, groups)
    part_of = stratified(together, examples.targets, seed, count)
    return [np.flatnonzero(part_of == part) for part in np.unique(part_of)]


def audit(
    texts: Iterable[str | None],
    labels: Iterable[Any],
    *,
    groups: Iterable[Any] | None = None,
    vectors: str | os.PathLike[str] | None = None,
    ignore_words: Iterable[str] | None = None,
    ignore_patterns: Iterable[str] | None = None,
    strip: Iterable[str] | None = None,
    seed: int | None = None,
    threads: int | None = None,
    progress: bool | Progress = False,
) -> Audit:
    """Find the rows whose label is probably wrong, by models that did not see the row or a copy of it.

    It needs 20 different texts, and most of them need a label that has eight or more. To train on what you
    decide, give `corrections` to `keysift.train`.

    A row's doubt comes from sift's cross-validation, mixed with naive Bayes where a text has one label. The
    evidence comes from a second sift model, which has not learnt the doubtful rows. Data of over 5 million
    words is audited in parts of that size, with copies and groups kept together.

    Args:
        texts, labels, groups, ignore_words, ignore_patterns, strip, seed, threads, progress: As for
            `keysift.train`.
        vectors: As for `keysift.train`, but nothing is fetched unless you name it.

    Returns:
        A `keysift.Audit`.

    Example:
        >>> found = keysift.audit(texts, ["praise", *labels[1:]])  # the first text is about delivery
        >>> found.suspects[0].row, found.suspects[0].suggested
        (0, 'delivery')
    """
    options, given = Options.of(Options.among(locals()) | {"balance": 0}), as_texts(texts)
    doubts, parts = np.full(len(given), np.nan), []
    with running(threads, progress) as job:
        examples = read_examples(Rows.of(given, labels, groups=groups), options, job.threads)
        part_rows = _parts(examples, options.seed, job.threads)
        for rows in part_rows:
            _check_size(examples.take(rows, job.threads), options.seed, job.threads)
        for rows in part_rows:
            parts.append(_audited(examples.take(rows, job.threads), options, job))
            doubts[examples.rows.numbers[rows]] = parts[-1].doubts
    return Audit(
        int(np.isfinite(doubts).sum()),
        examples.labels,
        sorted((one for part in parts for one in part.suspects), key=lambda one: -one.doubt),
        confused_pairs([part.report for part in parts]),
        sorted(group for part in parts for group in part.conflicting_copies),
        doubts,
    )
