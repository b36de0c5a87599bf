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
from keysift.files.model_file import FORMAT_VERSION, Section
from keysift.folds import FOLDS, by_time, can_be_learnt, half_of, stratified, with_groups
from keysift.judge import Judge, Verdict
from keysift.labels import find_label
from keysift.method import HeldOut, Method, Progress, TrainingSet
from keysift.metrics import Report
from keysift.options import Options
from keysift.text.collection import Collection
from keysift.text.copies import group_copies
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


def _folds(examples: Examples, together: Array, times: list[Any] | None, seed: int) -> Array:
    """By time, if there are times. Rows whose labels are to be guessed are dealt evenly even then."""
    is_labelled = examples.is_labelled
    if times is not None and is_labelled.all():
        return by_time(together, times)
    folds = stratified(together, examples.targets, seed)
    if times is not None and is_labelled.any():
        folds[is_labelled] = by_time(together[is_labelled], list(compress(times, is_labelled)))
    return folds


def _can_tell(examples: Examples, copy_shares: Array, folds: Array, held: Array) -> bool:
    targets = examples.targets
    return bool(
        can_be_learnt(folds, targets)[held].sum() > len(held) / 2
        and round(copy_shares[held].sum()) >= FEWEST_TO_TELL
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
    folds = _folds(examples, together, times, options.seed)
    copy_shares = is_labelled / np.bincount(copies, is_labelled)[copies].clip(1)
    telling = copy_shares * can_be_learnt(folds, targets)
    validation = np.flatnonzero((folds == FOLDS - 1) & (telling > 0))
    if times is None and telling[validation].sum() >= AMPLE_VALIDATION:
        validation = half_of(validation, together, targets, options.seed)
    keywords: list[list[str]] = [[] for _ in examples.labels]
    for label, words_of_label in options.keywords:
        keywords[find_label(label, examples.labels, "keywords")] += words_of_label
    data = TrainingSet(
        labels=examples.labels,
        keywords=keywords,
        vectors=source_of(options.vectors, method.takes_guide and bool(options.keywords)),
        validation=validation if telling[validation].sum() >= FEWEST_TO_FIT else validation[:0],
        checkpoint=checkpoint,
        data_hash=examples.digest(),
        texts=texts,
        words=words,
        vocabulary=Vocabulary.of(texts, words),
        targets=targets,
        is_labelled=is_labelled,
        row_weights=examples.row_weights,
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
    is_given = is_labelled[held]
    is_typical = np.ones(len(targets), np.bool_) if examples.is_typical is None else examples.is_typical
    is_scored = is_given & is_typical[held]

    def judged(logits: Array) -> tuple[Judge, Verdict, dict[str, Any]]:
        judge, verdict = Judge.fit(
            data, HeldOut(held, logits[fair]), copy_shares * is_typical, options, learnt
        )
        report = None
        if _can_tell(examples, copy_shares, folds, held[is_scored]):
            truth, scored = targets.take(held[is_scored]), verdict.take(np.flatnonzero(is_scored))
            report = Report.of(truth, scored.predicted, scored.confidences, scored.unsure, examples.labels)
        is_told = report or not is_labelled.all()
        unsure_share = float(verdict.unsure[is_typical[held]].mean()) if is_told else None
        return judge, verdict, {"validation": report and report.saved(), "unsure_share": unsure_share}

    judge, verdict, scores = judged(logits)
    facts = {
        "format_version": FORMAT_VERSION,
        "keysift_version": __version__,
        "scanner_version": SCANNER_VERSION,
        "labels": examples.labels,
        "multilabel": targets.multilabel,
        "label_counts": targets.sizes().tolist(),
        "guessed_counts": verdict.predicted.take(np.flatnonzero(~is_given)).sizes().tolist(),
        "rows": int(is_labelled.sum()),
        "rows_guessed": int((~is_labelled).sum()),
        "rows_without_text": examples.without_text,
        "rows_without_label": examples.without_label,
        "near_copies": int(is_labelled.sum()) - len(np.unique(copies[is_labelled])),
        "unsure_is_checked": data.guesses is None or bool(data.held_out_weights.any()),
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
