"""What training is for every method: folds before it, and calibration, `unsure` and the score after it."""

from collections.abc import Callable
from dataclasses import asdict
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from keysift.arrays import Array
from keysift.efforts import with_point
from keysift.examples import Examples
from keysift.fairness import NEW_LABEL, OLD_LABEL, is_fair
from keysift.files.model_file import FORMAT_VERSION, Section
from keysift.folds import FOLDS, by_time, can_be_learnt, can_check, half_of, stratified, with_groups
from keysift.judge import Judge, Verdict
from keysift.labels import find_label
from keysift.method import HeldOut, Method, Progress, TrainingSet
from keysift.metrics import Report
from keysift.options import Options
from keysift.text.collection import Collection
from keysift.text.copies import copy_damping, group_copies, originals
from keysift.text.counting import Numbered, number_words
from keysift.text.scanner import SCANNER_VERSION
from keysift.text.vocabulary import Vocabulary
from keysift.vectors import source_of
from keysift.version import __version__

# With fewer different texts, a cross-validated score misses the true one by 15 points or so.
FEWEST_TO_TELL, FEWEST_FOR_A_LABEL = 20, 8
FEWEST_TO_FIT = 16  # with fewer, whatever is fitted on held-out rows is chance, so all stays at its start
AMPLE_VALIDATION = 400  # rows of a fold; from here half of them will do, and the others train


class Fitted(NamedTuple):
    sections: dict[str, Section]  # of a model
    rows: Array  # that were held out
    probabilities: Array  # (those rows, labels)
    copies: Array  # a group number for each row
    together: Array  # the same, with the caller's groups joined in
    words: Numbered


def _unknown_word_share(texts: Collection, words: Numbered, copies: Array) -> float:
    """The share of a new text's words that will be unknown: that of the words which only one text has."""
    first_rows = np.searchsorted(texts.text_words, words.first_place, side="right") - 1
    is_alone = words.text_counts <= np.bincount(copies)[copies[first_rows]]
    return float(words.text_counts[is_alone].sum() / words.text_counts.sum())


def _learnt_logits(method: type[Method], saved: Section, data: TrainingSet) -> Array:
    """What the finished model makes of the texts whose labels were guessed."""
    if data.guesses is None:
        return np.zeros((0, len(data.labels)))
    finished = method.restore(saved, len(data.labels), False)
    return np.asarray(
        np.concatenate([finished.read(scan).logits for scan in data.texts.scans()])[~data.is_labelled]
    )


def _folds(examples: Examples, copies: Array, together: Array, times: list[Any] | None, seed: int) -> Array:
    """By time, if there are times. Rows whose labels are to be guessed are dealt evenly even then."""
    is_labelled = examples.is_labelled
    if times is not None and is_labelled.all():
        return by_time(together, times)
    folds = stratified(together, examples.targets, seed, copies=copies)
    if times is not None and is_labelled.any():
        folds[is_labelled] = by_time(together[is_labelled], list(compress(times, is_labelled)))
    return folds


def _shares(copies: Array, counts: Array) -> Array:
    """How much each row counts, if the copies of a text count as one. Only the rows that `counts` do."""
    return np.asarray(counts / np.bincount(copies, counts)[copies].clip(1))


def _validation(
    examples: Examples, copies: Array, together: Array, folds: Array, telling: Array, seed: int | None
) -> Array:
    """The rows that a method holds out if it does so only once. With a seed, half of a large fold will do."""
    # Such a method never learns these rows, so a text that comes again and again is not among them.
    is_spare = (copy_damping(copies) == 1) & is_fair(examples.roles)
    rows = np.flatnonzero((folds == FOLDS - 1) & (telling > 0) & is_spare)
    if seed is not None and telling[rows].sum() >= AMPLE_VALIDATION:
        rows = half_of(rows, together, examples.targets, seed)
    return rows if telling[rows].sum() >= FEWEST_TO_FIT else rows[:0]


def _can_tell(examples: Examples, copy_shares: Array, folds: Array, held: Array) -> bool:
    targets = examples.targets
    return bool(
        can_be_learnt(folds, targets)[held].sum() > len(held) / 2
        and len(held) >= FEWEST_TO_TELL
        and round(np.median(targets.sizes(copy_shares)[targets.numbers])) >= FEWEST_FOR_A_LABEL
    )


def fit(
    method: type[Method],
    examples: Examples,
    options: Options,
    groups: list[Any] | None,
    times: list[Any] | None,
    threads: int | None,
    progress: Progress,
    checkpoint: Path | None,
    widen: Callable[[TrainingSet], TrainingSet] | None = None,
) -> Fitted:
    """If the examples are a sample, `widen` adds the shards."""
    texts, targets, is_labelled = examples.texts, examples.targets, examples.is_labelled
    words = number_words(texts)
    copies = group_copies(texts, words, threads)
    together = copies if groups is None else with_groups(copies, groups)
    folds = _folds(examples, copies, together, times, options.seed)
    roles = examples.roles
    is_final, is_validated = roles != OLD_LABEL, roles != NEW_LABEL
    can_be_scored = is_labelled & is_fair(roles)
    is_typical = np.ones(len(targets), np.bool_) if examples.is_typical is None else examples.is_typical
    fair_shares = _shares(copies, can_be_scored)
    is_checked = can_be_scored[is_validated].all() or can_check(round(fair_shares.sum()), targets.count)
    # Where enough rows are fair they alone are fitted to. Otherwise picked rows are better than none.
    telling = (fair_shares if is_checked else _shares(copies, is_labelled & is_validated)) * can_be_learnt(
        folds, targets
    )
    keywords: list[list[str]] = [[] for _ in examples.labels]
    for label, words_of_label in options.keywords:
        keywords[find_label(label, examples.labels, "keywords")] += words_of_label
    data = TrainingSet(
        labels=examples.labels,
        keywords=keywords,
        vectors=source_of(options.vectors, method.takes_guide and bool(options.keywords)),
        validation=_validation(
            examples, copies, together, folds, telling, options.seed if times is None else None
        ),
        checkpoint=checkpoint,
        data_hash=examples.digest(),
        texts=texts,
        words=words,
        vocabulary=Vocabulary.of(texts, words),
        targets=targets,
        is_labelled=is_labelled,
        row_weights=examples.row_weights * copy_damping(copies),
        roles=roles,
        held_out_weights=examples.row_weights * telling * (telling.sum() >= FEWEST_TO_FIT),
        copies=copies,
        folds=folds,
        seed=options.seed,
        threads=threads,
        progress=progress,
    )
    if method.takes_guide and options.is_guided:
        from keysift.teaching.lesson import guided  # slow to import

        data = guided(data, options)
    saved, (held, logits), efforts = method.train(widen(data) if widen else data, options.settings)
    # With times, only the latest rows were judged by weights that had seen nothing later.
    fair = slice(None) if times is None else ((folds == FOLDS - 1) | ~is_labelled)[held]
    held, learnt = held[fair], _learnt_logits(method, saved, data)
    is_checked = is_checked and (data.guesses is None or bool(data.held_out_weights.any()))
    # Of the copies of a text, the first speaks for all.
    usual = np.flatnonzero(is_typical[held] & is_fair(roles[held]))
    usual = usual[np.argsort(held[usual])]
    scored = usual[is_labelled[held[usual]]]
    scored = scored[originals(copies[held[scored]])]

    def judged(logits: Array) -> tuple[Judge, Verdict, dict[str, Any]]:
        judge, verdict = Judge.fit(
            data,
            HeldOut(held, logits[fair]),
            fair_shares * is_typical if is_checked else None,
            options,
            learnt,
        )
        report = None
        if _can_tell(examples, fair_shares, folds, held[scored]):
            truth, own = targets.take(held[scored]), verdict.take(scored)
            report = Report.of(truth, own.predicted, own.confidences, own.unsure, examples.labels)
        is_told = report or not is_labelled.all()
        unsure_share = float(verdict.unsure[usual].mean()) if is_told else None
        return judge, verdict, {"validation": report and report.saved(), "unsure_share": unsure_share}

    judge, verdict, scores = judged(logits)
    is_counted = is_labelled & is_final
    facts = {
        "format_version": FORMAT_VERSION,
        "keysift_version": __version__,
        "scanner_version": SCANNER_VERSION,
        "labels": examples.labels,
        "multilabel": targets.multilabel,
        "label_counts": targets.take(np.flatnonzero(is_final)).sizes().tolist(),
        "guessed_counts": judge.calibration.decide(judge.calibration.probabilities(learnt)).sizes().tolist(),
        "rows": int(is_counted.sum()),
        "rows_picked": int((is_counted & ~can_be_scored).sum()),
        "rows_guessed": int((~is_labelled).sum()),
        "rows_without_text": examples.without_text,
        "rows_without_label": examples.without_label,
        "near_copies": int(is_counted.sum()) - len(np.unique(copies[is_counted])),
        "unsure_is_checked": bool(is_checked),
        "unknown_word_share": _unknown_word_share(texts, words, copies),
        "split": "time" if times is not None else "folds" if groups is None else "groups",
        "options": asdict(options),
        "data_hash": data.data_hash,
        **scores,
        "test": None,
        "source": {},
    }
    sections = {"model": Section(facts), "method": saved, **judge.saved()}
    for effort in efforts:
        own_judge, _, own_scores = judged(effort.logits)
        sections = with_point(sections, effort, own_judge, own_scores)
    return Fitted(sections, held, verdict.probabilities, copies, together, words)
