"""Find the rows whose label is probably wrong, the labels that may be one, and copies that disagree."""

import os
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from keysift.core.arrays import Array
from keysift.core.progress import Progress
from keysift.data.folds import FOLDS, stratified, with_groups
from keysift.data.text.containers import Texts, as_texts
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
from keysift.workflows.audit.suspects import Audit, AuditFindings, confused_pairs, findings_of

PART_WORDS = 5_000_000  # training on so many takes under 1 GB
BAYES_PARTS, BAYES_SHARES = 10, (0.0, 0.25, 0.5)
SET_ASIDE = 1e-3  # the weight of a suspect in the model that gives the evidence


def _with_second_opinion(sifts: Array, fitted: ModelFit, examples: Examples) -> Array:
    """Naive Bayes errs on other texts than sift does, and a wrong label sways it less."""
    truth, words = examples.targets.table(), WordTable.of(examples.texts, fitted.words, None, [])
    parts = np.random.default_rng(0).permutation(len(truth))[fitted.together] % BAYES_PARTS
    scores = NaiveBayesScorer(words, parts).scores(truth.astype(np.float32), np.zeros(len(truth), np.bool_))
    scores, truth = standard(scores[fitted.rows]), truth[fitted.rows]
    bayes = probabilities_of(scores * fit_temperature(scores, truth, np.ones(len(truth)), False)[0], False)
    share = max(
        BAYES_SHARES, key=lambda part: np.log(part * bayes[truth] + (1 - part) * sifts[truth] + 1e-9).sum()
    )
    return np.asarray(share * bayes + (1 - share) * sifts)


def _held_out(fitted: ModelFit, examples: Examples) -> Array:
    """(rows, labels); NaN for a row that cannot be checked."""
    targets = examples.targets
    probabilities = np.full((len(targets), targets.count), np.nan, np.float32)
    sifts = fitted.probabilities
    probabilities[fitted.rows] = (
        sifts if targets.multilabel else _with_second_opinion(sifts, fitted, examples)
    )
    # Too few rows could teach such a label, so all of them would look wrong.
    probabilities[targets.table()[:, targets.sizes() < FOLDS].any(1)] = np.nan
    return probabilities


def _audited(given: Texts, examples: Examples, options: Options, job: Job) -> AuditFindings:
    first = fit(examples, options, job)
    if first.model.facts.validation is None:
        raise KeysiftError(
            "There are too few different rows to tell which labels are wrong. Give 8 or more for a label."
        )
    job.progress("Taking a second opinion", 0, 1)

    def without(suspects: Array) -> Model:
        weights = np.ones(len(examples.rows))
        weights[suspects] = SET_ASIDE
        settings = first.model.info(keywords=0)["settings"]
        again = replace(
            options, settings={"recipe": settings["recipe"], "cost": settings["cost"], "rounds": 1}
        )
        cleaned = replace(examples, rows=replace(examples.rows, groups=None), row_weights=weights)
        return fit(cleaned, again, job).model

    return findings_of(given, examples, _held_out(first, examples), first, without, job.threads)


def _parts(examples: Examples, seed: int, threads: int) -> list[Array]:
    """Rows to audit by themselves, so that memory stays bounded. Copies and groups stay together."""
    texts, groups = examples.texts, examples.rows.groups
    count = int(texts.text_words[-1]) // PART_WORDS + 1
    if count == 1:
        return [np.arange(len(examples.rows))]
    together = group_copies(texts, number_words(texts), threads)
    homes = stratified(
        together if groups is None else with_groups(together, groups), examples.targets, seed, count
    )
    return [np.flatnonzero(homes == home) for home in np.unique(homes)]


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
    """Judge each label by models that did not see its row. The arguments are those of `train`."""
    hidden = {"ignore_words": ignore_words, "ignore_patterns": ignore_patterns, "strip": strip}
    options = Options.of({"vectors": vectors, "seed": seed, "balance": 0, **hidden})
    given = as_texts(texts)
    doubts, parts = np.full(len(given), np.nan), []
    with running(threads, progress) as job:
        examples = read_examples(Rows.of(given, labels, groups=groups), options, job.threads)
        for rows in _parts(examples, options.seed, job.threads):
            parts.append(_audited(given, examples.take(rows, job.threads), options, job))
            doubts[examples.rows.numbers[rows]] = parts[-1].doubts
    return Audit(
        int(np.isfinite(doubts).sum()),
        examples.labels,
        sorted((one for part in parts for one in part.suspects), key=lambda one: -one.doubt),
        confused_pairs([part.report for part in parts]),
        sorted(group for part in parts for group in part.conflicting_copies),
        doubts,
    )
