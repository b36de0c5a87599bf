"""What training is for every method: folds before it, and calibration, `unsure` and the score after it."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from keysift.arrays import Array
from keysift.examples import Examples
from keysift.files.model_file import Section
from keysift.folds import FOLDS, by_time, can_be_learnt, half_of, stratified, with_groups
from keysift.judge import Judge
from keysift.labels import find_label
from keysift.method import HeldOut, Method, Progress, TrainingSet
from keysift.metrics import Report
from keysift.options import Options
from keysift.text.copies import group_copies
from keysift.text.counting import number_hashes
from keysift.text.scanner import SCANNER_VERSION
from keysift.text.vocabulary import Vocabulary
from keysift.version import __version__

# With fewer different texts, a cross-validated score misses the true one by 15 points or so.
FEWEST_TO_TELL, FEWEST_FOR_A_LABEL = 20, 8
FEWEST_TO_FIT = 16  # with fewer, whatever is fitted on held-out rows is chance, so all stays at its start
AMPLE_VALIDATION = 400  # rows of a fold; from here half of them will do, and the others train


def _can_tell(examples: Examples, copy_shares: Array, folds: Array, held: Array) -> bool:
    targets = examples.targets
    typical_label = np.median(targets.sizes(copy_shares)[targets.numbers])
    is_fair = can_be_learnt(folds, targets)[held].sum() > len(held) / 2
    return bool(
        is_fair
        and round(copy_shares[held].sum()) >= FEWEST_TO_TELL
        and round(typical_label) >= FEWEST_FOR_A_LABEL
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
) -> dict[str, Section]:
    """The sections of a model."""
    texts, targets = examples.texts, examples.targets
    words = number_hashes(texts, lambda scan: scan.hashes[:, 0].copy())
    copies = group_copies(texts, words, threads)
    together = copies if groups is None else with_groups(copies, groups)
    folds = stratified(together, targets, options.seed) if times is None else by_time(together, times)
    copy_shares = 1 / np.bincount(copies)[copies]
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
        vectors=None if options.vectors in ("auto", "none") else options.vectors,
        validation=validation if telling[validation].sum() >= FEWEST_TO_FIT else validation[:0],
        checkpoint=checkpoint,
        data_hash=examples.digest(),
        texts=texts,
        words=words,
        vocabulary=Vocabulary.of(texts, words),
        targets=targets,
        row_weights=examples.row_weights,
        held_out_weights=examples.row_weights * telling * (telling.sum() >= FEWEST_TO_FIT),
        folds=folds,
        seed=options.seed,
        threads=threads,
        progress=progress,
    )
    saved, held_out = method.train(data, options.settings)
    if times is not None:  # only the latest rows were judged by weights that had seen nothing later
        held_out = HeldOut(*(column[folds[held_out.rows] == FOLDS - 1] for column in held_out))
    judge, verdict = Judge.fit(data, held_out, copy_shares, options)
    report = None
    if _can_tell(examples, copy_shares, folds, held_out.rows):
        truth = targets.take(held_out.rows)
        report = Report.of(truth, verdict.predicted, verdict.confidences, verdict.unsure, examples.labels)
    facts = {
        "keysift_version": __version__,
        "scanner_version": SCANNER_VERSION,
        "labels": examples.labels,
        "multilabel": targets.multilabel,
        "label_counts": targets.sizes().tolist(),
        "rows": len(targets),
        "rows_without_text": examples.without_text,
        "rows_without_label": examples.without_label,
        "near_copies": len(copies) - int(copies.max()) - 1,
        "split": "time" if times is not None else "folds" if groups is None else "groups",
        "options": asdict(options),
        "data_hash": data.data_hash,
        "validation": report and report.saved(),
    }
    return {"model": Section(facts), "method": saved, **judge.saved()}
